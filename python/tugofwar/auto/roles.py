"""A node's role in a network, as a few numbers: how many links it has, and of what kind."""

import numpy as np
import scipy.sparse as sp

from .. import _core
from .._base.arguments import Floats, Singles
from ..graph.prepared import PreparedGraph
from ..graph.principal import randomized_svd

MAX_VECTORS = 4  # of the net flow between nodes. A cycle of groups shows in two of them.
# By these factors the nodes' squared imbalance, or a singular value, must exceed what chance gives.
CLEAR_IMBALANCE, CLEAR_VALUE = 1.4, 1.08
ONE_STEP = np.array([0.0, 1.0])  # the series that takes the mean over a node's neighbours


def roles(links: PreparedGraph) -> Singles:
    """A row for each node: its own numbers, and the means of its neighbours'."""
    counts = np.diff(links.matrix.indptr).astype(np.float64)
    triangles = _core.triangles(links.original._core, links.runner).astype(np.float64)
    neighbor_counts = counts * links.diffuse(counts[:, None], ONE_STEP)[:, 0]
    columns = [np.log1p(np.maximum(sums, 0)) for sums in (counts, neighbor_counts, triangles)]
    columns.append(2 * triangles / np.maximum(counts * (counts - 1), 1))  # the clustering
    if not np.allclose(links.degrees, counts):
        columns.append(np.log1p(links.degrees * (counts.sum() / links.degrees.sum())))
    table = np.column_stack(columns)
    # Equal roles must get equal numbers, or trees would split on the rounding of their sums.
    return np.c_[table, links.diffuse(table, ONE_STEP)].round(4).astype(np.float32)


def directed_roles(links: PreparedGraph) -> Singles:
    """What the direction of its links says of each node, and of the nodes on each side of it."""
    assert links.original._arcs is not None
    outward = links.original._arcs.astype(np.float64)
    inward = sp.csr_array(outward.T)
    n_out, n_in, n_mutual = (arcs.sum(axis=1) for arcs in (outward, inward, outward * inward))
    shares = np.c_[n_out - n_in, n_mutual] / np.maximum(n_out + n_in, 1)[:, None]
    table = np.c_[np.log1p(n_out), np.log1p(n_in), shares]
    sides = (_means(arcs, table[:, :3]) for arcs in (outward, inward))
    return np.hstack([table, *sides, links.derived(_cycles)]).round(4).astype(np.float32)


def direction_stands_out(links: PreparedGraph) -> bool:
    """Whether the links' directions show more order than tossing a coin for each would give."""
    if (net := _net_flow(links)) is None:
        return False
    imbalance = np.sum(net.sum(axis=1) ** 2) / net.nnz
    return bool(imbalance > CLEAR_IMBALANCE or links.derived(_cycles).size)


def _net_flow(links: PreparedGraph) -> sp.csr_array | None:
    """1 for a link that goes only one way, and -1 against it. None if there is no such link."""
    if links.original._arcs is None:
        return None
    outward = links.original._arcs.astype(np.float64)
    return net if (net := sp.csr_array(outward - outward.T)).nnz else None


def _cycles(links: PreparedGraph) -> Floats:
    """Those leading singular vectors of the net flow that random directions would not give.

    They tell groups apart that pass links on in a cycle, though every node sends as many as it
    gets. See Cucuringu et al., "Hermitian matrices for clustering directed graphs".
    """
    if (net := _net_flow(links)) is None:
        return np.empty((links.n_nodes, 0))
    counts, tossed = np.diff(net.indptr), sp.triu(net, format="csr")
    tossed.data = np.random.default_rng(0).choice([-1.0, 1.0], tossed.nnz)
    scales = sp.diags_array(1 / np.sqrt(counts + counts.mean()))
    (vectors, values, _), (_, by_chance, _) = (
        randomized_svd(
            scales @ flow @ scales, min(MAX_VECTORS, counts.size), n_iter=7, random_state=0
        )
        for flow in (net, tossed - tossed.T)
    )
    return vectors[:, values > CLEAR_VALUE * by_chance[0]] * np.sqrt(counts.size)


def _means(arcs: sp.csr_array, table: Floats) -> Floats:
    return arcs @ table / np.maximum(arcs.sum(axis=1), 1)[:, None]
