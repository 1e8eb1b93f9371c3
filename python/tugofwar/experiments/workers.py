"""Runs ``work(shared, key)`` for many keys, here or on a Dask cluster, yielding as they finish."""

import pickle
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from typing import Any, TypeAlias

from .._base.cluster import connected
from .experiment import Row

Work: TypeAlias = Callable[[Any, str], list[Row]]
Results: TypeAlias = Generator[tuple[str, list[Row]], None, None]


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
        home = client.submit(pickle.loads, pickle.dumps(shared), pure=False)
        futures = {client.submit(work, home, key, pure=False): key for key in keys}
        # Not with_results, which hands over a cancelled future's error as if it were the result.
        for future in distributed.as_completed(futures, loop=client.loop):
            try:
                rows = future.result()
            except CancelledError as error:
                raise OSError(
                    f"the Dask scheduler at {address} cancelled a trial, or went away. Run the "
                    "same command again: the finished trials are kept."
                ) from error
            yield futures.pop(future), rows
