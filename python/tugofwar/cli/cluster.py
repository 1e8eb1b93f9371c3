"""``tugofwar cluster``."""

from argparse import Namespace

from ..io.names import some
from ..jobs.unsupervised import cluster
from . import settings
from .results import report


def run(flags: Namespace) -> None:
    result = cluster(settings.table_job(flags), flags.clusters)
    sizes = result.table.cluster[result.table.cluster != ""].value_counts()
    report(result, [("clusters", some([f"{k} ({size:,})" for k, size in sizes.items()]))], flags)
