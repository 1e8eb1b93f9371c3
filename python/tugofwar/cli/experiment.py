"""``tugofwar experiment``."""

import sys
from argparse import Namespace
from dataclasses import fields

from ..experiments import runner
from ..experiments.experiment import Settings


def run(flags: Namespace) -> None:
    flags.progress = sys.stderr.isatty()
    settings = Settings(**{field.name: getattr(flags, field.name) for field in fields(Settings)})
    table, figure = runner.run(
        flags.name, settings, trials=flags.trials, scheduler=flags.scheduler, n_jobs=flags.jobs
    )
    print(f"Wrote {table} and {figure}.", file=sys.stderr)
