"""Places in the plane for a graph's nodes, such that linked nodes lie close.

``layout`` places every node, by UMAP's forces in the core. ``flatten`` places a sample, by t-SNE.
Both start from random vectors that are smoothed along the edges, which makes neighbours alike.
"""

import numpy as np
import scipy.sparse as sp

from .. import _core
from .._base.arguments import Floats, Integers, Singles
from .convert.matrices import normalize
from .graph import Graph
from .prepared import PreparedGraph

START_SPREAD = 5.0  # A standard deviation. The core asks for a start that spans about 20 units.
# The rest are judgements, which change only how a picture looks. These are for ``layout``.
START_VECTORS, MAX_SMOOTHING_TIME, START_JITTER = 16, 150.0, 0.05
EPOCHS = {10_000: 800, 100_000: 300, 1_000_000: 120}  # By the number of nodes.
TO_SCALE, RIM_WIDTH = 0.98, 0.2  # This share of the nodes is drawn to scale, and the rest on a rim.
# These are for ``extended``. Lengths are shares of the map's side.
NEARBY, JITTER, ISLAND_RADIUS, ISLAND_GRID = 0.05, 0.004, 0.015, 12
# These are for ``flatten``.
MAX_ROWS, DIMENSIONS, STEPS, MAX_THINNING = 3000, 48, 12, 36


def layout(graph: PreparedGraph, seed: int) -> Singles:
    """A place in the unit square for each node."""
    random, n = np.random.default_rng(seed), graph.n_nodes
    sizes = np.bincount(graph.component)[graph.component]
    epochs = int(np.interp(np.log(n), np.log([*EPOCHS]), [*EPOCHS.values()]))
    places = _core.layout(graph.original._core, _start(graph, random).ravel(), epochs, graph.runner)
    # Small components drift far away, and would shrink the rest to a dot, so we pull them in.
    main = sizes >= min(n / 100, sizes.max())
    low, high = np.quantile(places[main], [(1 - TO_SCALE) / 2, (1 + TO_SCALE) / 2], axis=0)
    places = places - (low + high) / 2
    radii = np.linalg.norm(places, axis=1, keepdims=True) + 1e-9
    rim = np.quantile(radii[main], TO_SCALE) + 1e-9
    places *= np.minimum(radii, rim * (1 + RIM_WIDTH * np.tanh(radii / rim - 1))) / radii
    low, high = places.min(axis=0), places.max(axis=0)
    return (0.5 + (places - (low + high) / 2) / (np.max(high - low) or 1.0)).astype(np.float32)


def extended(places: Singles, weights: sp.csr_array, seed: int) -> Singles:
    """Adds the nodes for which ``places`` has NaN, and moves no other.

    A node goes among its placed neighbours. Their mean could lie in the void between two clusters,
    so only those near the strongest one count. A new component goes where the map is emptiest.
    """
    random, places = np.random.default_rng(seed), places.copy()
    while (waiting := np.flatnonzero(np.isnan(places[:, 0]))).size:
        is_placed = ~np.isnan(places[:, 0])
        links = sp.csr_array(weights[waiting].multiply(is_placed[None]))
        links.eliminate_zeros()
        if not links.nnz:
            parts = sp.csgraph.connected_components(weights[waiting][:, waiting], False)[1]
            spots = _empty_spots(places[is_placed])
            noise = ISLAND_RADIUS * random.standard_normal((waiting.size, 2))
            places[waiting] = spots[parts % len(spots)] + noise
            break
        is_linked = np.diff(links.indptr) > 0
        links = links[is_linked]
        anchors = np.repeat(places[links.argmax(axis=1)], np.diff(links.indptr), axis=0)
        links.data *= np.linalg.norm(places[links.indices] - anchors, axis=1) <= NEARBY
        means = links @ np.nan_to_num(places) / links.sum(axis=1)[:, None]
        places[waiting[is_linked]] = means + JITTER * random.standard_normal(means.shape)
    return np.clip(places, 0, 1)


def _empty_spots(places: Singles) -> Floats:
    """The centres of the emptier half of a grid's cells, the emptiest first."""
    counts = np.histogramdd(places, ISLAND_GRID, [(0, 1), (0, 1)])[0]
    cells = np.argsort(counts, axis=None, kind="stable")[: counts.size // 2]
    return (np.column_stack(np.unravel_index(cells, counts.shape)) + 0.5) / ISLAND_GRID


def _start(graph: PreparedGraph, random: np.random.Generator) -> Singles:
    """The two main directions of random vectors that were smoothed over the edges."""
    noise = random.standard_normal((graph.n_nodes, START_VECTORS), dtype=np.float32)
    smooth = graph.heat(noise, min(graph.n_nodes**0.5 / 2, MAX_SMOOTHING_TIME))
    smooth = normalize(smooth - np.median(smooth, axis=0))
    smooth -= smooth.mean(axis=0)
    flat = smooth @ np.linalg.eigh(smooth.T @ smooth)[1][:, -2:]
    return (START_SPREAD * flat / (flat.std() + 1e-9) + START_JITTER * noise[:, :2]).astype(
        np.float32
    )


def flatten(graph: Graph, favored: Integers) -> tuple[Integers, Floats]:
    """A sample of the nodes, up to a third of it from ``favored``, and their places."""
    random, n = np.random.default_rng(0), graph.n_nodes
    first = random.permutation(favored)[: MAX_ROWS // 3]
    rest = random.permutation(np.setdiff1d(np.arange(n), first))
    rows = np.sort(np.r_[first, rest][:MAX_ROWS])
    walk = normalize(graph.to_scipy(), "l1").astype(np.float32)
    vectors = random.standard_normal((n, DIMENSIONS), dtype=np.float32)
    # A sample is sparser than the graph, so its neighbours lie more steps apart.
    for _ in range(int(STEPS * np.sqrt(np.clip(n / MAX_ROWS, 1, MAX_THINNING)))):
        vectors = (vectors + walk @ vectors) / 2
    vectors = normalize(vectors[rows] - np.median(vectors[rows], axis=0))
    if rows.size < 5:  # too few for t-SNE
        return rows, vectors[:, :2].astype(np.float64)
    from sklearn.manifold import TSNE  # It is slow to import.

    flat = TSNE(perplexity=min(30, rows.size // 3), max_iter=500, random_state=0)
    return rows, flat.fit_transform(vectors).astype(np.float64)
