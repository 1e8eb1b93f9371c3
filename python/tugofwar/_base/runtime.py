"""Threads and progress bars for calls into the core."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

import joblib
import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from .. import _core
from .arguments import refusal

MAX_THREADS = 1024  # A judgement: a larger n_jobs is surely a mistake.


def cores() -> int:
    """The cores that this process may use now.

    joblib and Dask tell each of their workers its share in ``OMP_NUM_THREADS``.
    """
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else None
    count = _cpu_count(allowed, os.environ.get("LOKY_MAX_CPU_COUNT"))
    share = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return min(count, int(share) or count) if share.isdecimal() else count


@cache
def _cpu_count(*settings: object) -> int:
    """joblib heeds container quotas, but is slow to. ``settings`` only serve as the cache's key."""
    return joblib.cpu_count()


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keeps BLAS to one thread, for work that alternates between BLAS and the core.

    Idle BLAS threads spin, which slows the core's threads, and BLAS rounds its sums differently for
    each number of threads.
    """
    import scipy.linalg  # noqa: F401  # The controller sees SciPy's BLAS only once it is loaded.

    with _blas("SciPy").limit(limits=1, user_api="blas"):
        yield


@contextmanager
def serial_numpy_blas() -> Iterator[None]:
    """The same for work that needs only NumPy's BLAS, and should not wait for SciPy's to load."""
    with _blas("NumPy").limit(limits=1, user_api="blas"):
        yield


@cache
def _blas(loaded: str) -> ThreadpoolController:
    """``loaded`` only serves as the cache's key."""
    return ThreadpoolController()


@dataclass(frozen=True)
class Runtime:
    """The ``n_jobs`` and ``progress`` of one call."""

    n_jobs: int | None = None
    progress: bool = False

    @property
    def threads(self) -> int:
        jobs = -1 if self.n_jobs is None else self.n_jobs
        if not isinstance(jobs, int | np.integer) or jobs == 0 or jobs > MAX_THREADS:
            raise refusal("n_jobs", jobs, f"from 1 to {MAX_THREADS}, or -1 for all cores")
        return int(jobs if jobs > 0 else max(1, cores() + 1 + jobs))

    @property
    def silent(self) -> "Runtime":
        return Runtime(self.n_jobs)

    def quiet(self) -> _core.Runner:
        return self._runner(None)

    def _runner(self, report: Callable[[float], object] | None) -> _core.Runner:
        return _core.Runner(self.threads, report, os.environ.get("TUGOFWAR_SIMD"))

    def by_blocks(self, work: Callable[[slice], NDArray[Any]], n: int, step: int) -> NDArray[Any]:
        """Runs ``work`` on blocks of ``step`` rows in parallel, and stacks the results.

        Under ``serial_blas`` a product then uses all cores, and its result does not depend on them.
        """
        first, later = work(slice(0, step)), range(step, n, step)
        if not later:
            return first
        result = np.empty((n, *first.shape[1:]), first.dtype)
        result[:step] = first

        def fill(start: int) -> None:
            result[start : start + step] = work(slice(start, start + step))

        with ThreadPoolExecutor(min(self.threads, len(later))) as pool:
            list(pool.map(fill, later))  # after an error or Ctrl-C, this cancels the rest
        return result

    @contextmanager
    def step(self, title: str) -> Iterator[_core.Runner]:
        """A runner whose progress, if it was asked for, shows under ``title``."""
        if not self.progress:
            yield self.quiet()
            return
        with tqdm(total=100, desc=title, bar_format="{l_bar}{bar}| {elapsed}", miniters=0) as bar:
            yield self._runner(lambda done: bar.update(int(100 * done) - bar.n))
            bar.update(100 - bar.n)
