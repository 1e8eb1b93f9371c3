"""The ingredients of the bounds: how soon a game ends, and the error that follows from that."""

import math

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import gcrotmk

from .._base import arguments
from .._base.arguments import Flags, Floats, Integers
from .._base.docstrings import documented_like
from ..solvers import solve

# Judgements: policy iteration stops after so many rounds, or once its proof has this much slack.
MAX_POLICIES, ENOUGH_SLACK = 60, 0.9999


def walk_chance(p: float) -> float:
    """The paper's α: the chance that a step is one of the random walk."""
    if not arguments.number("p", p) >= 2:
        raise ValueError(f"p is {p}, but must be from 2 to infinity.")
    return 1 / (p - 1)


def exit_chance(p: float, delta: float) -> float:
    """The least chance that a step ends the game, if one player takes any label in reach."""
    alpha = walk_chance(p)
    return (1 - alpha) / 2 + alpha * delta


def horizon(largest: float, gradient: float, chance: float) -> float:
    """The k of Theorem 4.5. Its proof needs a whole number that is not negative."""
    if gradient == 0 or gradient >= largest:
        return 0.0
    steps = (math.log(largest) - math.log(gradient)) / chance
    return float(math.ceil(steps)) if steps < math.inf else steps


@documented_like(solve)
def geometric_bound(
    epsilon: float, *, lipschitz: float, largest: float, delta: float, p: float = 3.0
) -> float:
    """The most that the solution can differ from a true function ``g`` on an ε-graph.

    It assumes (A1): every node has a labelled neighbour.

    Parameters
    ----------
    epsilon : float
        The radius of the graph.
    lipschitz : float
        The Lipschitz constant of ``g``.
    largest : float
        The largest magnitude of ``g``.
    delta : float
        The smallest labelled share of a node's weight, above 0 and at most 1.

    Returns
    -------
    float

    References
    ----------
    [Calder and Drenska], Corollary 4.20.

    Examples
    --------
    >>> round(geometric_bound(0.01, lipschitz=1.0, largest=1.0, delta=0.1), 2)
    0.18
    """
    gradient = arguments.positive("epsilon", epsilon) * arguments.positive("lipschitz", lipschitz)
    if not 0 < arguments.number("delta", delta) <= 1:
        raise ValueError(f"delta is {delta}, but must be above 0, as (A1) says, and at most 1.")
    largest = arguments.positive("largest", largest)
    return (horizon(largest, gradient, exit_chance(p, delta)) + 2) * gradient


def stalled_lengths(walk: sp.csr_array, free: Flags, homeward: Integers, p: float) -> Floats:
    """Bounds a game's mean length if one player heads for a label and the other stalls.

    ``homeward`` holds the first player's moves. The bound is 0 off ``free``, and infinite where it
    is unproven. The length solves ``t = 1 + α mean(t) + (1 - α) (t(homeward) + max(t)) / 2``, which
    is linear once the staller's moves are fixed, so we use policy iteration. Any ``t`` that leaves
    a slack of ``s > 0`` in place of that 1 proves the bound ``t / s``, however it was found.
    """
    alpha, lengths, rows = walk_chance(p), np.zeros(free.size), np.flatnonzero(free)
    if rows.size == 0:
        return lengths
    walk, pull, best = walk[rows], (1 - alpha) / 2, np.where(free, np.inf, 0.0)

    def jump(targets: Integers) -> sp.csr_array:
        entries = np.full(rows.size, pull), targets, np.arange(rows.size + 1)
        return sp.csr_array(entries, shape=walk.shape)

    fixed, stalls = alpha * walk + jump(homeward[rows]), homeward[rows]
    for _ in range(MAX_POLICIES):
        system = sp.eye_array(rows.size, format="csr") - (fixed + jump(stalls))[:, rows]
        lengths[rows], _ = gcrotmk(
            system, np.ones(rows.size), lengths[rows], rtol=1e-7, maxiter=200
        )
        around = lengths[walk.indices]
        longest = np.maximum.reduceat(around, walk.indptr[:-1])
        slack = np.min(lengths[rows] - fixed @ lengths - pull * longest) - 1e-12 * lengths.max()
        if slack > 0:
            best = np.minimum(best, lengths / slack)
        if not slack <= ENOUGH_SLACK:  # This also stops on NaN.
            break
        winners = np.flatnonzero(around == np.repeat(longest, np.diff(walk.indptr)))
        firsts = winners[np.searchsorted(winners, walk.indptr[:-1])]
        before, stalls = stalls, walk.indices[firsts].astype(np.intp)
        if np.array_equal(before, stalls):
            break
    return best
