"""The proof: how many labels can still be wrong, given the answers to some random samples.

A sample is drawn uniformly from a pool of rows. Go down the pool from its surest row. Of its first
m wrong labels, the number that were drawn follows the hypergeometric law, wherever those labels
lie. So if few draws are wrong, few labels are. A sample is read only as far as its ``limit`` of
wrong draws, and vouches for the rows up to there.

A draw without an answer counts as wrong. So the bound holds at every moment and for any order of
the answers, unless the whole sample is misleading, which has a chance of at most its ``alpha``.
"""

import hashlib
from bisect import bisect_left
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from ..._base.arguments import Flags, Floats, Integers

ROUNDING = 1e-6  # more than the relative error of ``chance_of_at_most``


class Sample(NamedTuple):
    """All of it is fixed before any of its draws is seen."""

    pool: Flags  # by place, which is the rank of a row when the surest comes first
    draws: Integers  # their places, rising
    limit: int  # of wrong draws. It vouches for no row from the next wrong draw on.
    alpha: float
    stream: int  # of random numbers. Each sample has its own, but for the stages of a measurement.

    @classmethod
    def draw(cls, pool: Flags, size: int, limit: int, alpha: float, key: int, stream: int) -> Self:
        places = np.flatnonzero(pool)
        lowest = np.argpartition(random_numbers(pool.size, key, stream)[places], size - 1)[:size]
        return cls(pool, np.sort(places[lowest]), limit, alpha, stream)


def key_for(seed: int, labels: Integers, confidence: Floats) -> int:
    """The source of all draws. It depends on the labels, and not on the seed alone.

    Someone may correct the errors that one audit found, and audit again with the same seed. With
    the same draws, the second audit would meet only corrected rows.
    """
    scores = np.nan_to_num(confidence, nan=-1.0).astype("<f8")
    content = seed.to_bytes(8) + labels.astype("<i8").tobytes() + scores.tobytes()
    return int.from_bytes(hashlib.sha256(content).digest()[:6])  # which JSON holds exactly


def random_numbers(n_rows: int, key: int, stream: int) -> NDArray[np.uint64]:
    """NumPy promises that these stay the same in all its releases, so anyone can redo a draw."""
    return np.random.PCG64([stream, key]).random_raw(n_rows)


def most_wrong(samples: Iterable[Sample], is_open: Flags, was_wrong: Flags) -> int:
    """The most labels that can be wrong, except with a chance of the samples' alphas together.

    ``is_open`` marks the rows with no answer, and ``was_wrong`` those that an answer corrected.
    """
    most = n_open = int(np.count_nonzero(is_open))
    for sample in samples:
        end, n_suspect = reach(sample, is_open, was_wrong)
        pool, n_pool = sample.pool[:end], int(np.count_nonzero(sample.pool))
        at_first = most_in_pool(n_suspect, n_pool, sample.draws.size, sample.alpha)
        left = at_first - np.count_nonzero(pool & was_wrong[:end])
        if left >= 0:  # Otherwise the answers have shown that this sample was misleading.
            most = min(most, int(left + n_open - np.count_nonzero(pool & is_open[:end])))
    return most


def reach(sample: Sample, is_open: Flags, was_wrong: Flags) -> tuple[int, int]:
    """The place before which the sample vouches, and how many draws there may be wrong."""
    suspect = sample.draws[is_open[sample.draws] | was_wrong[sample.draws]]
    if suspect.size > sample.limit:
        return int(suspect[sample.limit]), sample.limit
    return is_open.size, suspect.size


@lru_cache(maxsize=4096)
def most_in_pool(n_found: int, n_pool: int, n_draws: int, alpha: float) -> int:
    """The most wrong labels of which the draws find so few with a chance above ``alpha``."""

    def is_ruled_out(n_wrong: int) -> bool:
        return chance_of_at_most(n_found, n_pool, n_wrong, n_draws) <= alpha

    return bisect_left(range(n_pool + 1), True, lo=n_found + 1, key=is_ruled_out) - 1


def chance_of_at_most(n_found: int, n_pool: int, n_wrong: int, n_draws: int) -> float:
    """The hypergeometric distribution function, rounded up. SciPy's is too slow to bisect on."""
    found = np.arange(max(n_draws + n_wrong - n_pool, 0), min(n_found, n_wrong, n_draws) + 1)
    margins = gammaln(np.array([n_wrong, n_pool - n_wrong, n_draws, n_pool - n_draws]) + 1).sum()
    cells = np.array([found, n_wrong - found, n_draws - found, n_pool - n_wrong - n_draws + found])
    logs = margins - gammaln(n_pool + 1) - gammaln(cells + 1).sum(axis=0)
    return float(np.exp(logs).sum()) * (1 + ROUNDING)
