"""Deals the cells out to the parts, and moves each node's row to its part."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import scipy.sparse as sp
from scipy.sparse import csgraph

from ..._base.arguments import Flags, Integers
from ..pools import Pool
from . import spills
from .cells import NONE, Cells
from .numbering import Bucket
from .spills import Spill

FILE = "places.npy"
SMOOTHINGS = 30


@dataclass(frozen=True)
class Plan:
    """Nodes have places in the order of their cells, and cells in the order of their parts."""

    cell_starts: Integers  # the first place of each cell
    part_cells: Integers  # the first cell of each part
    is_free: Flags  # of each cell: whether the equation applies in it
    component: Integers  # of each cell, or -1 if no label reaches it
    label_cells: Integers  # of the labelled nodes, in their order
    counts: sp.csr_array  # of the edges between cells
    weights: sp.csr_array
    rows: list[Spill]
    n_edges: int
    unit: float  # the largest weight

    @property
    def n_parts(self) -> int:
        return self.part_cells.size - 1


def partition(
    pool: Pool,
    work: Path,
    starts: Integers,
    cells: Cells,
    n_labels: int,
    n_parts: int,
    n_edges: int,
    unit: float,
) -> Plan:
    # Nodes that no seed reached have nothing to solve, and make one more cell in each part.
    count = cells.counts.shape[0]
    of_nodes, lost = cells.of_nodes, np.flatnonzero(cells.of_nodes == NONE)
    of_nodes[lost] = count + lost % n_parts
    component = csgraph.connected_components(cells.counts, directed=False)[1]
    component = np.r_[
        np.where(np.isin(component, component[:n_labels]), component, -1), [-1] * n_parts
    ]
    sizes = np.bincount(of_nodes, minlength=count + n_parts)
    loads = cells.counts.sum(axis=1) + 8 * sizes[:count]
    groups = _bisected(cells.counts, loads, np.flatnonzero(sizes[:count]), n_parts)
    groups = [np.r_[own, count + part] for part, own in enumerate(groups)]
    groups = [own[sizes[own] > 0] for own in groups]
    order = np.concatenate(groups := [own for own in groups if own.size])
    ranks = np.zeros(sizes.size, np.uint32)
    ranks[order] = np.arange(order.size)
    places = np.empty(of_nodes.size, np.uint32)
    places[np.argsort(ranks[of_nodes], kind="stable")] = np.arange(places.size, dtype=np.uint32)
    spills.save(work / FILE, places)
    cell_starts, part_cells = np.r_[0, np.cumsum(sizes[order])], np.cumsum([0, *map(len, groups)])
    move = partial(_move, work, starts, cell_starts[part_cells])
    rows = pool.map("Moving the rows", move, range(starts.size - 1))
    for path in [*work.glob("rows-*"), *work.glob("ids-*"), *work.glob("*.npy")]:
        path.unlink()

    def ordered(matrix: sp.csr_array) -> sp.csr_array:
        entries = matrix.data, matrix.indices, np.pad(matrix.indptr, (0, n_parts), "edge")
        return sp.csr_array(entries, (sizes.size, sizes.size))[order][:, order]

    is_free, label_cells = (
        (component[order] >= 0) & (order >= n_labels),
        ranks[:n_labels].astype(np.intp),
    )
    return Plan(
        cell_starts,
        part_cells,
        is_free,
        component[order],
        label_cells,
        ordered(cells.counts),
        ordered(cells.weights),
        rows,
        n_edges,
        unit,
    )


def _bisected(counts: sp.csr_array, loads: Any, cells: Integers, n_parts: int) -> list[Integers]:
    """Cuts across the way between two cells that are far apart, until there are so many parts."""
    own: Any = counts[cells][:, cells]
    if not cells.size:
        return [cells] * n_parts
    if n_parts == 1:  # neighbours are then close in memory
        return [cells[csgraph.reverse_cuthill_mckee(own, symmetric_mode=True)]]
    component = csgraph.connected_components(own, directed=False)[1]
    lengths, far = own.power(-0.5), [np.zeros(cells.size)]
    for _ in range(3):  # from the farthest cell of each component
        order = np.lexsort((-far[-1], component))
        ends = order[np.unique(component[order], return_index=True)[1]]
        far.append(csgraph.dijkstra(lengths, indices=ends, min_only=True))
    # Averaging over neighbours gives a cluster one value, so that the cut runs between clusters.
    along, degrees = far[-1] - far[-2], own.sum(axis=1) + 1e-9
    for _ in range(SMOOTHINGS):
        along = own @ along / degrees
    cells, half = cells[np.lexsort((along, component))], n_parts // 2
    totals = np.cumsum(loads[cells])
    left, right = np.split(cells, [np.searchsorted(totals, totals[-1] * half / n_parts, "right")])
    return _bisected(counts, loads, left, half) + _bisected(counts, loads, right, n_parts - half)


def _move(work: Path, starts: Integers, part_starts: Integers, bucket: int) -> Spill:
    places, rows = np.load(work / FILE, mmap_mode="r"), Bucket.read(work, bucket)
    own = np.array(places[starts[bucket] : starts[bucket + 1]])
    columns = {"place": own, "id": spills.read(work / f"ids-{bucket}")["id"]}
    table = pa.table(columns | rows._replace(targets=places[rows.targets]).columns())
    parts = np.searchsorted(part_starts, own, "right") - 1
    return spills.spill(work / f"moved-{bucket}", table, parts, part_starts.size - 1)
