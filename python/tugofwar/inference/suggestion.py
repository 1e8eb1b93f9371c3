"""Active learning: which rows to label next.

The classes are modelled as a Gaussian field whose covariance is the graph's heat kernel. Each
suggestion is the row whose label would take away the most variance, weighted by how unsure each
row's class is: V-optimal design.
Variance does not depend on the answers, so a whole batch can be planned, and it comes out varied.
The constants were chosen on Fashion-MNIST.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._base.arguments import Flags, Floats, Integers, Singles
from .._base.runtime import serial_blas
from ..graph.coarse import coarsened
from ..graph.prepared import PreparedGraph
from ..methods.problem import Problem

# The kernel is sketched by this many smoothed random columns, made a batch at a time.
BATCHES, BATCH = 12, 16
SAMPLE, CANDIDATES = 8000, 1500
COARSE_SAMPLE = 3000  # a coarse graph has few more nodes to tell apart
NOISE = 0.2  # the variance of a label around the field
FLOOR = 0.1  # the weight of a row that looks sure: a whole cluster can be confidently wrong


class Limits(NamedTuple):
    """What someone who labels in turn has ruled out."""

    taken: Integers  # nodes that were offered already, and count as labelled
    barred: Flags  # nodes that are not worth a label


@serial_blas()
def suggest(
    problem: Problem,
    graph: PreparedGraph,
    sureness: Callable[[Integers], Floats],
    guesses: Integers,
    n: int,
    limits: Limits | None = None,
) -> Integers:
    """``sureness`` gives some nodes' chances of having the classes in ``guesses``."""
    known, is_free = problem.nodes, problem.free
    if limits is not None:
        known, is_free = np.r_[known, limits.taken], is_free & ~limits.barred
        is_free[limits.taken] = False
    first = unreachable_hubs(problem.component, is_free & ~problem.reachable, graph.degrees)[:n]
    known = np.r_[known, first]
    is_free[first] = False
    free = np.flatnonzero(is_free)
    if (wanted := min(n - first.size, free.size)) == 0:
        return first
    random, hubs = np.random.default_rng(problem.seed), graph.derived(_hubs)
    candidates = random.permutation(hubs[is_free[hubs]][: max(free.size // 16, 200, 3 * wanted)])
    candidates = candidates[: max(CANDIDATES, 3 * wanted)]
    sample = random.permutation(free)[:SAMPLE]

    modes = np.clip((problem.nodes.size + wanted) / 4, problem.n_classes, BATCHES * BATCH / 4)
    coarse = graph.derived(coarsened)
    sample = sample if coarse is None else sample[:COARSE_SAMPLE]
    rows = np.r_[candidates, sample, known]
    if coarse is None and limits is None:
        sketch: Any = _sketch(graph, _diffusion_time(graph, modes, random), rows, random)
    else:
        # The modes are rounded, so that the next few calls find the same sketch.
        rounded, own = 1.25 ** round(np.log(modes) / np.log(1.25)), coarse or graph
        sketch = own.derived(
            _kept_sketch, own.derived(_kept_time, rounded, problem.seed), problem.seed
        )
        sketch = sketch[rows if coarse is None else coarse.groups[rows]]
    offered, points, seen = np.split(sketch, np.cumsum([candidates.size, sample.size]))
    points = points * np.sqrt(1 - sureness(sample) + FLOOR, dtype=sketch.dtype)[:, None]
    counts = np.maximum(np.bincount(problem.codes, minlength=problem.n_classes), 1.0)
    picks = _plan(offered, points.T @ points, seen, guesses[candidates], counts, wanted)
    return np.r_[first, candidates[picks]]


def _hubs(graph: PreparedGraph) -> Integers:
    """All nodes, hubs first. A hub's label is the most likely to be that of its surroundings."""
    around = graph.heat(graph.degrees[:, None], 10.0)[:, 0]
    return np.argsort(-graph.degrees / np.maximum(around, 1e-300), kind="stable")


def _kept_time(graph: PreparedGraph, modes: float, seed: int) -> float:
    return _diffusion_time(graph, modes, np.random.default_rng(seed))


def _kept_sketch(graph: PreparedGraph, time: float, seed: int) -> Singles:
    rows = np.arange(graph.n_nodes)
    return _sketch(graph, time, rows, np.random.default_rng(seed)).astype(np.float32)


def unreachable_hubs(component: Integers, is_lost: Flags, degrees: Floats) -> Integers:
    """The node of highest degree in each part without a label, the largest part first."""
    lost = np.flatnonzero(is_lost)
    lost = lost[np.argsort(-degrees[lost], kind="stable")]
    _, firsts, sizes = np.unique(component[lost], return_index=True, return_counts=True)
    return lost[firsts[np.argsort(-sizes, kind="stable")]]


def _noise(graph: PreparedGraph, random: np.random.Generator) -> Floats:
    noise = random.standard_normal((graph.n_nodes, BATCH))
    return noise / np.sqrt(np.maximum(graph.degrees, 1e-12))[:, None]


def _diffusion_time(graph: PreparedGraph, modes: float, random: np.random.Generator) -> float:
    """The time after which diffusion leaves about so many modes of the largest component."""
    masses = graph.degrees * (graph.component == np.bincount(graph.component).argmax())
    probes, time = graph.heat(_noise(graph, random), 1.0), 1.0
    while np.einsum("i,ij,ij", masses, probes, probes) / BATCH > modes and time < 1000:
        probes, time = graph.heat(probes, time / 2), 1.5 * time
    return time


def _sketch(
    graph: PreparedGraph, time: float, rows: Integers, random: np.random.Generator
) -> Floats:
    """Unit vectors whose inner products estimate the correlations of the field."""
    sketch = np.hstack([graph.heat(_noise(graph, random), time)[rows] for _ in range(BATCHES)])
    return sketch / np.linalg.norm(sketch, axis=1, keepdims=True)


def _plan(
    candidates: Floats,
    importance: Floats,
    labeled: Floats,
    guesses: Integers,
    counts: Floats,
    wanted: int,
) -> Integers:
    """Greedy picks among rows of the sketch, each lessening the variance left for the next.

    A class that has many labels gains less, which keeps the counts even.
    """
    precision = np.eye(len(importance)) + labeled.T @ labeled / NOISE
    covariances = candidates @ np.linalg.inv(precision).astype(candidates.dtype)
    weighted, picks = covariances @ importance, np.empty(wanted, np.intp)
    for turn in range(wanted):
        variances = np.einsum("ij,ij->i", covariances, candidates) + NOISE
        gains = np.einsum("ij,ij->i", covariances, weighted) / variances / counts[guesses]
        gains[picks[:turn]] = -np.inf
        picks[turn] = best = gains.argmax()
        if turn + 1 == wanted:
            break
        counts[guesses[best]] += 1
        shares = (covariances @ candidates[best] / variances[best])[:, None]
        covariances, weighted = (
            covariances - shares * covariances[best],
            weighted - shares * weighted[best],
        )
    return picks
