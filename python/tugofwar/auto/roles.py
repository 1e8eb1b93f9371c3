"""A node's role in a network, as a few numbers: how many links it has, and of what kind."""

import numpy as np
import scipy.sparse as sp
from sklearn.utils.extmath import randomized_svd

from .. import _core
from .._base.arguments import Floats, Singles
from ..graph.prepared import PreparedGraph

FLOWS = 4  # singular vectors, of which each circle of groups takes two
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
    return (
        np.hstack([table, *sides, _flows(outward - inward, n_out + n_in)])
        .round(4)
        .astype(np.float32)
    )


def _flows(net: sp.csr_array, counts: Floats) -> Floats:
    """The leading singular vectors of the net flow between nodes.

    They tell groups apart that pass links on in a circle, though every node sends as many as it
    gets. See Cucuringu et al., "Hermitian matrices for clustering directed graphs".
    """
    scales = sp.diags_array(1 / np.sqrt(counts + counts.mean() + 1e-9))
    vectors = randomized_svd(
        scales @ net @ scales, min(FLOWS, counts.size), n_iter=7, random_state=0
    )[0]
    return vectors * np.sqrt(counts.size)


def _means(arcs: sp.csr_array, table: Floats) -> Floats:
    return arcs @ table / np.maximum(arcs.sum(axis=1), 1)[:, None]
