"""What ``rank`` and ``cluster`` print."""

import sys
from argparse import Namespace

from ..io.output import write_text
from ..jobs.unsupervised import JobResult
from .spelling import say


def report(result: JobResult, lines: list[tuple[str, str]], flags: Namespace) -> None:
    if flags.output is None:
        write_text([result.table], sys.stdout.buffer, ",")
        sys.stdout.flush()
    first = [*(("read", note) for note in result.notes), ("rows", f"{len(result.table):,}")]
    lost = f"{sum(result.table.status == 'unreachable'):,}"
    for title, text in [*first, *lines, ("unreachable", lost), ("time", f"{result.seconds:.1f} s")]:
        say(f"{title:13}", text, flags)
