"""A map of all a graph's nodes, on which linked nodes lie close."""

import numpy as np
from sklearn.manifold import TSNE
from sklearn.preprocessing import normalize

from .. import _core
from .._base.arguments import Floats, Integers, Singles
from .graph import Graph
from .prepared import PreparedGraph

VECTORS = 16
SPAN = 5.0  # the standard deviation of the start, in the units of the core's forces
EPOCHS = {10_000: 800, 100_000: 300, 1_000_000: 120}  # by the number of nodes
CORE = 0.98  # the share of the nodes that is drawn to scale


def layout(graph: PreparedGraph, seed: int) -> Singles:
    """Places in the unit square."""
    random, n = np.random.default_rng(seed), graph.n_nodes
    sizes = np.bincount(graph.component)[graph.component]
    epochs = int(np.interp(np.log(n), np.log([*EPOCHS]), [*EPOCHS.values()]))
    places = _core.layout(graph.original._core, _start(graph, random).ravel(), epochs, graph.runner)
    # Small parts drift away, and would shrink the rest to a dot. They are drawn in to a rim.
    main = sizes >= min(n / 100, sizes.max())
    low, high = np.quantile(places[main], [(1 - CORE) / 2, (1 + CORE) / 2], axis=0)
    places = places - (low + high) / 2
    radii = np.linalg.norm(places, axis=1, keepdims=True) + 1e-9
    reach = np.quantile(radii[main], CORE) + 1e-9
    places *= np.minimum(radii, reach * (1 + 0.2 * np.tanh(radii / reach - 1))) / radii
    low, high = places.min(axis=0), places.max(axis=0)
    return (0.5 + (places - (low + high) / 2) / (np.max(high - low) or 1.0)).astype(np.float32)


def _start(graph: PreparedGraph, random: np.random.Generator) -> Singles:
    """The two main directions of random vectors that were smoothed over the edges."""
    noise = random.standard_normal((graph.n_nodes, VECTORS), dtype=np.float32)
    smooth = graph.heat(noise, min(graph.n_nodes**0.5 / 2, 150.0))
    smooth = normalize(smooth - np.median(smooth, axis=0))
    smooth -= smooth.mean(axis=0)
    flat = smooth @ np.linalg.eigh(smooth.T @ smooth)[1][:, -2:]
    return (SPAN * flat / (flat.std() + 1e-9) + 0.05 * noise[:, :2]).astype(np.float32)


MAX_ROWS, DIMENSIONS, STEPS = 3000, 48, 12


def flatten(graph: Graph, favored: Integers) -> tuple[Integers, Floats]:
    """A sample of the nodes, up to a third of it from ``favored``, and their places.

    Random vectors are smoothed along the edges, so that neighbours get alike ones, and t-SNE
    flattens those.
    """
    random, n = np.random.default_rng(0), graph.n_nodes
    first = random.permutation(favored)[: MAX_ROWS // 3]
    rest = random.permutation(np.setdiff1d(np.arange(n), first))
    rows = np.sort(np.r_[first, rest][:MAX_ROWS])
    walk = normalize(graph.to_scipy(), "l1").astype(np.float32)
    vectors = random.standard_normal((n, DIMENSIONS), dtype=np.float32)
    # A sample is sparser than the graph, so its neighbours lie more steps apart.
    for _ in range(int(STEPS * np.sqrt(np.clip(n / MAX_ROWS, 1, 36)))):
        vectors = (vectors + walk @ vectors) / 2
    vectors = normalize(vectors[rows] - np.median(vectors[rows], axis=0))
    if rows.size < 5:
        return rows, vectors[:, :2].astype(np.float64)
    flat = TSNE(perplexity=min(30, rows.size // 3), max_iter=500, random_state=0)
    return rows, flat.fit_transform(vectors).astype(np.float64)
