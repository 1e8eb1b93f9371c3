"""``tugofwar predict``."""

import sys
from argparse import Namespace

from ..io.output import write_tables, write_text
from ..workflow.predict import Prediction
from . import settings, shards
from .spelling import say
from .summary import describe_prediction


def run(flags: Namespace) -> None:
    job = settings.predict_job(flags)
    if shards.are_shards(flags.rows):
        from ..sharded.rows.jobs import predict_rows

        return shards.report(predict_rows(job, flags.scheduler), flags)
    shards.refuse(flags, "without a folder of Parquet files", "scheduler")
    prediction = Prediction(job)
    if flags.output is None:
        write_text(prediction.tables(), sys.stdout.buffer, ",")
        sys.stdout.flush()
    else:
        write_tables(prediction.tables(), flags.output)
    for title, text in describe_prediction(prediction):
        say(f"{title:13}", text, flags)
