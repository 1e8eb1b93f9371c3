"""``tugofwar label``."""

import sys
from argparse import Namespace

from ..io.output import write_text
from ..jobs.label import LabelResult, label
from . import settings, shards
from .spelling import say
from .summary import describe, describe_start


def run(flags: Namespace) -> None:
    job = settings.label_job(flags)
    if shards.are_shards(flags.edges):
        from ..sharded.edges.job import label_edges

        shards.refuse(flags, "on a folder of edges", "memory")
        return shards.report(label_edges(job, flags.scheduler, flags.parts), flags)
    shards.refuse(flags, "without a folder of edges", "parts")
    if shards.are_shards(flags.points):
        from ..sharded.rows.label import label_rows

        shards.refuse(flags, "on a folder of rows", "edges")
        return shards.report(label_rows(job, flags.scheduler, flags.memory), flags)
    shards.refuse(flags, "without a folder of Parquet files", "scheduler", "memory")
    result = label(job)
    if isinstance(result, LabelResult) and flags.output is None:
        write_text([result.table], sys.stdout.buffer, ",")
        sys.stdout.flush()
    lines = describe(result) if isinstance(result, LabelResult) else describe_start(result)
    for title, text in lines:
        say(f"{title:13}", text, flags)
