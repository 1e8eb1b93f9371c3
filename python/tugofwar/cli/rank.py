"""``tugofwar rank``."""

from argparse import Namespace

from ..io.names import some
from ..jobs.unsupervised import rank
from . import settings
from .results import report


def run(flags: Namespace) -> None:
    result = rank(settings.table_job(flags), flags.like, flags.positive)
    table = result.table
    best = table[table.status == "predicted"].nlargest(5, "score").id
    lines = [
        ("positives", f"{sum(table.status == 'given'):,}"),
        ("most alike", some(best.tolist())),
    ]
    report(result, lines, flags)
