"""Runs any experiment: seeded, resumable, here or on a cluster."""

import importlib
import json
import pickle
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from tqdm import tqdm

from .._base import arguments
from .._base.atomic import replacing
from .._base.cluster import connected
from .._base.runtime import Runtime
from ..storage.journals import Journal
from . import CATALOG
from .experiment import Experiment, Figure, Row, Settings

Work: TypeAlias = Callable[[Any, str], list[Row]]  # Runs the trial that has this key.
Results: TypeAlias = Generator[tuple[str, list[Row]], None, None]  # In the order of finishing.


def find(name: str) -> Experiment:
    arguments.choice("the experiment", name, CATALOG)
    module, attribute = CATALOG[name][0].split(".")
    return getattr(importlib.import_module(f"{__package__}.{module}"), attribute)


def run(
    name: str,
    settings: Settings,
    *,
    trials: int | None = None,
    scheduler: str | None = None,
    n_jobs: int | None = None,
) -> tuple[Path, Path]:
    """Runs the trials that are not in the journal yet, and writes the table and the figure."""
    experiment, seed = find(name), arguments.count("seed", settings.seed, least=0)
    for option in ("embedding", "device", "root", "reference"):
        if getattr(settings, option) is not None and option not in experiment.options:
            raise ValueError(f"{name} has no use for --{option}. Leave it out.")
    if trials is None:
        trials = min(experiment.trials, 2) if settings.tiny else experiment.trials
    keys = [
        json.dumps({**case, "trial": trial})
        for trial in range(arguments.count("trials", trials))
        for case in experiment.cases(settings)
    ]
    threads = 1 if experiment.alone else Runtime(n_jobs).threads
    settings.out.mkdir(parents=True, exist_ok=True)
    fixed = {"seed": seed, "tiny": settings.tiny, "embedding": settings.embedding}
    with closing(Journal(settings.out / f"{name}.journal", fixed)) as journal:
        finished = journal.finished()
        if waiting := [key for key in keys if key not in finished]:
            job = partial(_trial, name, seed), experiment.prepare(settings), waiting
            results = on_cluster(*job, scheduler) if scheduler else on_threads(*job, threads)
            done, hidden = len(keys) - len(waiting), not settings.progress
            with closing(results):
                for key, rows in tqdm(results, name, len(keys), initial=done, disable=hidden):
                    journal.add(key, rows)
        table = pd.DataFrame([json.loads(key) | row for key in keys for row in journal.rows(key)])
    paths = settings.out / f"{name}.csv", settings.out / f"{name}.png"
    with replacing(paths[0]) as file:
        table.to_csv(file, index=False)
    experiment.draw(table, figure := Figure(figsize=(10, 4), layout="constrained"), settings)
    with replacing(paths[1]) as file:
        figure.savefig(file, format="png", dpi=100)
    return paths


def _trial(name: str, seed: int, shared: Any, key: str) -> list[Row]:
    return find(name).trial(shared, json.loads(key), np.random.default_rng([seed, *key.encode()]))


def on_threads(work: Work, shared: Any, keys: Sequence[str], threads: int) -> Results:
    if threads == 1:
        yield from ((key, work(shared, key)) for key in keys)
        return
    pool = ThreadPoolExecutor(threads)
    try:
        futures = {pool.submit(work, shared, key): key for key in keys}
        for future in as_completed(futures):
            yield futures.pop(future), future.result()
    finally:
        pool.shutdown(cancel_futures=True)


def on_cluster(work: Work, shared: Any, keys: Sequence[str], address: str) -> Results:
    with connected(address) as client:
        import distributed

        # A worker fetches a task's result once and keeps it. Unlike scattered data, the scheduler
        # can make it again if every worker that holds it dies.
        on_workers = client.submit(pickle.loads, pickle.dumps(shared), pure=False)
        futures = {client.submit(work, on_workers, key, pure=False): key for key in keys}
        # Dask's with_results would hand over a cancelled future's error as if it were the result.
        for future in distributed.as_completed(futures, loop=client.loop):
            try:
                rows = future.result()
            except CancelledError as error:
                raise OSError(
                    f"the Dask scheduler at {address} cancelled a trial, or went away. Run the "
                    "same command again: the finished trials are kept."
                ) from error
            yield futures.pop(future), rows
