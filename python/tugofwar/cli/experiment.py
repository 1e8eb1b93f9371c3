"""``tugofwar experiment``."""

import sys
from typing import Any

from ..experiments import runner
from ..experiments.experiment import Settings


def run(
    name: str, trials: int | None, scheduler: str | None, n_jobs: int | None, **settings: Any
) -> None:
    chosen = Settings(**settings, progress=sys.stderr.isatty())
    table, figure = runner.run(name, chosen, trials=trials, scheduler=scheduler, n_jobs=n_jobs)
    print(f"Wrote {table} and {figure}.", file=sys.stderr)
