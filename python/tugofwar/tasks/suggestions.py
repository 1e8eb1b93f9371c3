"""Active learning: which rows to label first, and which next.

The first rows are the most typical ones of the graph's clusters. For the next, the classes are
modelled as a Gaussian field whose covariance is the graph's heat kernel. Each suggestion is the
row whose label would take away the most variance, weighted by how unsure each row's class is:
V-optimal design. Variance does not depend on the answers, so a whole batch can be planned, and it
comes out varied. The constants of that plan were chosen on Fashion-MNIST.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._base import arguments
from .._base.arguments import Flags, Floats, Integers, Singles
from .._base.runtime import serial_blas
from ..auto.views import make_views, with_weak_bridges
from ..graph.coarse import coarsened
from ..graph.convert.matrices import normalize
from ..graph.prepared import PreparedGraph
from ..graph.spectral import eigenvectors, large_component_nodes
from ..methods.problem import Problem
from .clustering import k_means
from .data import GraphData

MAX_VECTORS, CLUSTER_SAMPLE = 160, 20_000  # eigenvectors and rows, for the first clusters
CORE = 0.1  # the share of a cluster, nearest its centre, from which the densest row is taken
# The kernel is sketched by smoothed random columns: so many batches, of so many columns each.
BATCHES, BATCH = 12, 16
SAMPLE, COARSE_SAMPLE = 8000, 3000  # rows whose variance counts. A coarse graph tells fewer apart.
CANDIDATES = 1500  # rows from which the plan picks
HUB_STEPS = 10.0  # of the walk that finds the surroundings which a hub stands out from
NOISE = 0.2  # the variance of a label around the field
FLOOR = 0.1  # the weight of a row that looks sure: a whole cluster can be confidently wrong
ROUNDING = 1.25  # the number of modes is rounded to a power of this, so that calls share a sketch


def typical_rows(data: GraphData, n: int) -> Integers:
    """Up to ``n`` rows to label first, those of the largest clusters first."""
    if not arguments.count("n", n, least=0):
        return np.empty(0, np.intp)
    # Someone who asks for n labels expects about half as many classes.
    graph, n_classes = data.prepared_graph(), max(n // 2, 2)
    if data.domain.space is not None:
        clustered = with_weak_bridges(graph, n_classes, data.seed)
    else:
        clustered = make_views(
            graph, None, data.node_features, n_classes, data.seed, data.runtime
        ).graph
    density = (graph if data.node_features is None else clustered).degrees
    return data.distinct.firsts[typical_nodes(clustered, density, n, data.seed)]


def typical_nodes(graph: PreparedGraph, density: Floats, n: int, seed: int) -> Integers:
    """A dense node near the centre of each of ``n`` spectral clusters."""
    rows = large_component_nodes(graph, n)
    picks = rows[:0]
    if rows.size > n:
        random = np.random.default_rng(seed)
        points = normalize(eigenvectors(graph, rows, min(max(n, 2), MAX_VECTORS), random))
        picks = rows[_typical(points.astype(np.float32), density[rows], n, random)]
    others = np.setdiff1d(np.arange(graph.n_nodes), picks)
    return np.r_[picks, others[np.argsort(-density[others], kind="stable")]][:n]


def _typical(points: Singles, density: Floats, n: int, random: np.random.Generator) -> Integers:
    clusters, centers = k_means(points, n, max(CLUSTER_SAMPLE, 5 * n), random)
    gaps = np.linalg.norm(points - centers[clusters], axis=1)
    sizes = np.bincount(clusters)
    members = np.split(np.lexsort((gaps, clusters)), np.cumsum(sizes)[:-1])
    cores = [rows[: 1 + int(CORE * rows.size)] for rows in sorted(members, key=len, reverse=True)]
    return np.array([core[density[core].argmax()] for core in cores if core.size])


class ExcludedNodes(NamedTuple):
    """What someone who labels in turn has ruled out."""

    taken: Integers  # nodes that were offered already, and count as labelled
    barred: Flags  # nodes that are not worth a label


@serial_blas()
def suggest(
    problem: Problem,
    graph: PreparedGraph,
    chance_right: Callable[[Integers], Floats],
    guesses: Integers,
    n: int,
    excluded: ExcludedNodes | None = None,
    appeal: Floats | None = None,
) -> Integers:
    """``chance_right`` gives some nodes' chances of having the classes in ``guesses``.

    Parts of the graph that no label reaches come first. For the others, the kernel is made about
    as detailed as the labels can pin down, which ``modes`` counts. What a label would gain is
    multiplied by its node's ``appeal``.
    """
    labeled, is_free = problem.nodes, problem.free
    if excluded is not None:
        labeled, is_free = np.r_[labeled, excluded.taken], is_free & ~excluded.barred
        is_free[excluded.taken] = False
    first = unreachable_hubs(problem.component, is_free & ~problem.reachable, graph.degrees)[:n]
    labeled = np.r_[labeled, first]
    is_free[first] = False
    free = np.flatnonzero(is_free)
    if (n_picks := min(n - first.size, free.size)) == 0:
        return first
    random, hubs = np.random.default_rng(problem.seed), graph.derived(_hubs)
    candidates = random.permutation(hubs[is_free[hubs]][: max(free.size // 16, 200, 3 * n_picks)])
    candidates = candidates[: max(CANDIDATES, 3 * n_picks)]
    sample = random.permutation(free)[:SAMPLE]

    modes = np.clip((problem.nodes.size + n_picks) / 4, problem.n_classes, BATCHES * BATCH / 4)
    coarse = graph.derived(coarsened)
    sample = sample if coarse is None else sample[:COARSE_SAMPLE]
    rows = np.r_[candidates, sample, labeled]
    if coarse is None and excluded is None:
        sketch: Any = _sketch(graph, _diffusion_time(graph, modes, random), rows, random)
    else:
        rounded, sketched = ROUNDING ** round(np.log(modes) / np.log(ROUNDING)), coarse or graph
        sketch = sketched.derived(
            _kept_sketch, sketched.derived(_kept_time, rounded, problem.seed), problem.seed
        )
        sketch = sketch[rows if coarse is None else coarse.groups[rows]]
    offered, points, seen = np.split(sketch, np.cumsum([candidates.size, sample.size]))
    points = points * np.sqrt(1 - chance_right(sample) + FLOOR, dtype=sketch.dtype)[:, None]
    counts = np.maximum(np.bincount(problem.codes, minlength=problem.n_classes), 1.0)
    factors = np.ones(candidates.size) if appeal is None else appeal[candidates]
    picks = _plan(offered, points.T @ points, seen, guesses[candidates], counts, factors, n_picks)
    return np.r_[first, candidates[picks]]


def _hubs(graph: PreparedGraph) -> Integers:
    """All nodes, hubs first. A hub's label is the most likely to be that of its surroundings."""
    around = graph.heat(graph.degrees[:, None], HUB_STEPS)[:, 0]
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
    factors: Floats,
    n_picks: int,
) -> Integers:
    """Greedy picks among rows of the sketch, each lessening the variance left for the next.

    A class that has many labels gains less, which keeps the counts even.
    """
    precision = np.eye(len(importance)) + labeled.T @ labeled / NOISE
    covariances = candidates @ np.linalg.inv(precision).astype(candidates.dtype)
    weighted, picks = covariances @ importance, np.empty(n_picks, np.intp)
    for turn in range(n_picks):
        variances = np.einsum("ij,ij->i", covariances, candidates) + NOISE
        gains = np.einsum("ij,ij->i", covariances, weighted) / variances / counts[guesses] * factors
        gains[picks[:turn]] = -np.inf
        picks[turn] = best = gains.argmax()
        if turn + 1 == n_picks:
            break
        counts[guesses[best]] += 1
        shares = (covariances @ candidates[best] / variances[best])[:, None]
        covariances = covariances - shares * covariances[best]
        weighted = weighted - shares * weighted[best]
    return picks
