"""A map of all a graph's nodes, on which linked nodes lie close."""

import numpy as np
from sklearn.preprocessing import normalize

from .. import _core
from .._base.arguments import Singles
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
