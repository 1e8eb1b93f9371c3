"""Where tasks run: in this process, or on the workers of a Dask cluster."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from tqdm import tqdm

from .._base import cluster
from .._base.messages import warn
from .peers import ClusterPeers, Peers, WorkerLostError, listen

T = TypeVar("T")

# Judgements, in seconds: how often a wait checks on the workers, and how long one may stay paused.
POLL_SECONDS, MAX_PAUSE = 1.0, 30.0


class Pool:
    """Runs tasks in this process, one at a time."""

    def __init__(self, progress: bool) -> None:
        self._progress = progress

    def map(self, title: str, task: Callable[[Any], T], items: Iterable[Any]) -> list[T]:
        """``task`` may run again if its worker dies, so it must be repeatable."""
        return [task(item) for item in tqdm(list(items), title, disable=not self._progress)]

    def workers(self) -> list[str]:
        return [""]

    def lead(self, task: Callable[[Peers, list[str]], T]) -> T:
        """Runs ``task`` on one worker, with the means to call all workers and their addresses.

        It raises ``WorkerLostError`` if one of them dies.
        """
        return task(Peers(), self.workers())

    def everywhere(self, call: Callable[[], None]) -> None:
        """Runs the call on every worker. It is meant for tidying up, so failures are ignored."""
        call()


class ClusterPool(Pool):
    def __init__(self, client: Any, paths: Sequence[Path], progress: bool) -> None:
        super().__init__(progress)
        self._client, self._paths = client, paths
        self._paused_since: float | None = None

    def map(self, title: str, task: Callable[[Any], T], items: Iterable[Any]) -> list[T]:
        from distributed import KilledWorker, wait

        futures = self._client.map(task, list(items), pure=False)
        waiting = set(futures)
        try:
            with tqdm(desc=title, total=len(futures), disable=not self._progress) as bar:
                while waiting:
                    try:
                        done, waiting = wait(waiting, POLL_SECONDS, return_when="FIRST_COMPLETED")
                    except TimeoutError:
                        self._check_paused(None)
                        continue
                    for future in (future for future in done if future.status != "finished"):
                        future.result()
                    self._paused_since = None
                    bar.update(len(done))
            return self._client.gather(futures)
        except KilledWorker:
            raise OSError(
                f"{title.lower()} killed its workers several times, perhaps for want of memory. "
                "Give them more, and run the same command again."
            ) from None

    def _check_paused(self, needed: Sequence[str] | None) -> None:
        """Dask pauses a worker that is short of memory, and would then wait for it without end.

        The job stands still if one of the ``needed`` workers is paused, or with None if all are.
        """
        statuses = self._client.run(_status, on_error="ignore")
        paused = sorted(worker for worker, status in statuses.items() if status == "paused")
        is_stuck = len(paused) == len(statuses) if needed is None else {*paused} & {*needed}
        if not (paused and is_stuck):
            self._paused_since = None
            return
        problem = f"the worker {paused[0]} is paused, as it has used 80% of its memory"
        if self._paused_since is None:
            self._paused_since = time.monotonic()
            warn(f"{problem}. The job waits for it, for up to {MAX_PAUSE:.0f} seconds.")
        elif time.monotonic() - self._paused_since > MAX_PAUSE:
            raise OSError(f"{problem}. Give the workers more, and run the same command again.")

    def workers(self) -> list[str]:
        addresses = cluster.check_workers(self._client)
        for path in self._paths:
            for worker, sees in self._client.run(os.path.exists, path, on_error="return").items():
                if sees is False:
                    raise OSError(
                        f"the worker {worker} cannot see {path.parent}. Put the input and the "
                        "output on a file system that every worker has, under the same path."
                    )
        return addresses

    def lead(self, task: Callable[[Peers, list[str]], T]) -> T:
        from distributed import KilledWorker, wait

        workers = self.workers()
        self._client.run(listen, on_error="ignore")
        future = self._client.submit(_lead, task, workers, workers=workers[:1], pure=False)
        try:
            while True:
                with suppress(TimeoutError):
                    wait([future], POLL_SECONDS)
                    self._paused_since = None
                    return self._client.sync(self._gathered, future)
                if lost := set(workers) - self._client.nthreads().keys():
                    raise WorkerLostError(f"the worker {min(lost)} died")
                # A paused worker starts no task, but it goes on with one and answers its calls.
                if not self._client.run(_runs, future.key, on_error="ignore").get(workers[0]):
                    self._check_paused(workers[:1])
        except KilledWorker:
            raise WorkerLostError(f"the worker {workers[0]} died") from None
        finally:
            future.release()

    async def _gathered(self, future: Any) -> Any:
        """Fetches the result. Dask alone would wait for ever if a worker died holding it."""
        import asyncio

        task = asyncio.ensure_future(self._client.gather(future, asynchronous=True))
        while not (await asyncio.wait([task], timeout=POLL_SECONDS))[0]:
            if future.status != "finished":
                task.cancel()
                raise TimeoutError
        return task.result()

    def everywhere(self, call: Callable[[], None]) -> None:
        if self._client.status == "running":
            with suppress(OSError):
                self._client.run(call, on_error="ignore")


def _lead(task: Callable[[Peers, list[str]], T], workers: list[str]) -> T:
    return task(ClusterPeers(), workers)


def _runs(key: str, dask_worker: Any) -> bool:
    return key in dask_worker.active_keys


def _status(dask_worker: Any) -> str:
    return dask_worker.status.name


@contextmanager
def pool_at(address: str | None, paths: Sequence[Path], progress: bool) -> Iterator[Pool]:
    """Connects to a scheduler, if there is one. Every worker must see the files at ``paths``."""
    if address is None:
        yield Pool(progress)
        return
    with cluster.connected(address) as client, client.as_current():
        (pool := ClusterPool(client, paths, progress)).workers()
        try:
            yield pool
        except Exception as error:
            if client.status == "running" and not isinstance(error, CancelledError):
                raise
            raise OSError(
                f"the Dask scheduler at {address} cancelled the work, or went away. Run the same "
                "command again: it goes on where it stopped."
            ) from error
