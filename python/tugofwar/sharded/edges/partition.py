"""Cuts the graph into parts, by way of cells that grow from random seeds an edge at a time.

The graph of the cells is small enough for one worker. It decides the parts, tells which nodes a
label can reach, and is the coarse level of the solver.
"""

from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import scipy.sparse as sp
from scipy.sparse import csgraph

from ..._base.arguments import Integers
from ...storage import checkpoints
from ...storage.checkpoints import Partition, Spill
from ..pools import Pool
from . import spills
from .numbering import Adjacency, NumberedGraph

NO_CELL = np.iinfo(np.int32).max
CELLS_FILE, NUMBERS_FILE = "cells.npy", "places.npy"
CELL_GRAPH = "cell-graph"  # The number of edges between any two cells, and their summed weights.
# These are judgements.
CELL_SIZE, MAX_CELLS = 32, 400_000  # A cell has about CELL_SIZE nodes, or more in a huge graph.
NODE_COST = 8  # Parts get equal loads, in which a node counts as much as this many edges.
N_SEARCHES, N_SMOOTHINGS = 3, 30  # See _bisect.


class _Cut(NamedTuple):
    order: Integers  # the cells that have nodes, part by part
    part_cells: Integers  # where each part starts in that order
    component: Integers  # of each cell in that order, or -1 if no label reaches it


def partition(
    pool: Pool, scratch: Path, graph: NumberedGraph, labelled: Integers, n_parts: int, seed: int
) -> Partition:
    """Also moves each node's edges into the files of its part, and renumbers the nodes."""
    cells, n_grown = _grow_cells(pool, scratch, graph, labelled, seed)
    buckets = range(graph.starts.size - 1)
    pool.map("Joining cells", partial(_join_cells, scratch, graph, n_grown), buckets)
    # Nodes that no seed reached have nothing to solve, and make one more cell in each part.
    unreached = np.flatnonzero(cells == NO_CELL)
    cells[unreached] = n_grown + unreached % n_parts
    sizes = np.bincount(cells, minlength=n_grown + n_parts)
    cut = partial(_cut, scratch, buckets, labelled.size, n_parts)
    ((order, part_cells, component),) = pool.map("Cutting the graph", cut, [sizes])
    # Renumber the cells part by part and the nodes cell by cell, so that each is one range.
    ranks = np.zeros(sizes.size, np.uint32)
    ranks[order] = np.arange(order.size)
    numbers = np.empty(cells.size, np.uint32)
    numbers[np.argsort(ranks[cells], kind="stable")] = np.arange(cells.size, dtype=np.uint32)
    spills.save(scratch / NUMBERS_FILE, numbers)
    cell_starts = np.r_[0, np.cumsum(sizes[order])]
    move = partial(_move, scratch, graph.starts, cell_starts[part_cells])
    rows = pool.map("Moving the rows", move, buckets)
    spills.remove(scratch, "rows-*", "ids-*", "joined-*", "*.npy")
    return Partition(
        cell_starts=cell_starts,
        part_cells=part_cells,
        is_free=(component >= 0) & (order >= labelled.size),
        component=component,
        label_cells=ranks[: labelled.size].astype(np.intp),
        rows=rows,
        n_edges=graph.n_edges,
        unit=graph.unit,
    )


def _grow_cells(
    pool: Pool, scratch: Path, graph: NumberedGraph, labelled: Integers, seed: int
) -> tuple[Any, int]:
    """The cell of each node, and the number of cells."""
    n, buckets = int(graph.starts[-1]), range(graph.starts.size - 1)
    drawn = np.random.default_rng(seed).integers(n, size=min(n // CELL_SIZE, MAX_CELLS))
    seeds, cells = np.union1d(drawn, labelled), np.full(n, NO_CELL, np.int32)
    # A tie goes to the lowest cell. That favours no region, as nodes are ordered by a hash.
    cells[seeds] = labelled.size + np.arange(seeds.size)
    for turn in range(n):
        spills.save(path := scratch / f"cells-{turn}.npy", cells)
        growth = pool.map("Growing cells", partial(_grow_once, path, graph.starts), buckets)
        path.unlink()
        for nodes, new_cells in growth:
            cells[nodes] = new_cells
        if not any(nodes.size for nodes, _ in growth):
            break
    # A label's value is fixed, so it leaves the cell that it seeded for one of its own.
    cells[labelled] = np.arange(labelled.size)
    spills.save(scratch / CELLS_FILE, cells)
    return cells, labelled.size + seeds.size


def _grow_once(path: Path, starts: Integers, bucket: int) -> tuple[Any, Any]:
    """The nodes that join a cell now, each that of the heaviest neighbour that has one."""
    cells, rows = np.load(path, mmap_mode="r"), Adjacency.read(path.parent, bucket)
    counts = np.diff(rows.offsets)
    waiting = (cells[starts[bucket] : starts[bucket + 1]] == NO_CELL) & (counts > 0)
    entries, counts = np.repeat(waiting, counts), counts[waiting]
    around, firsts = cells[rows.targets[entries]], np.cumsum(counts) - counts
    weights = np.where(around == NO_CELL, 0.0, rows.weights[entries])
    around[weights < np.repeat(np.maximum.reduceat(weights, firsts), counts)] = NO_CELL
    chosen = np.minimum.reduceat(around, firsts)
    nodes = starts[bucket] + np.flatnonzero(waiting)[chosen != NO_CELL]
    return nodes.astype(np.uint32), chosen[chosen != NO_CELL]


def _join_cells(scratch: Path, graph: NumberedGraph, n_cells: int, bucket: int) -> None:
    """Sums counts and weights in one matrix, as the real and imaginary parts of its entries."""
    cells, rows = np.load(scratch / CELLS_FILE, mmap_mode="r"), Adjacency.read(scratch, bucket)
    sources = np.repeat(cells[slice(*graph.starts[bucket : bucket + 2])], np.diff(rows.offsets))
    kept = sources != NO_CELL
    entries = 1 + 1j * (rows.weights[kept] / graph.unit), (sources[kept], cells[rows.targets[kept]])
    checkpoints.save(scratch / f"joined-{bucket}", sp.csr_array(entries, (n_cells, n_cells)))


def _cut(scratch: Path, buckets: range, n_labels: int, n_parts: int, sizes: Integers) -> _Cut:
    """Deals the cells out to the parts, and saves their graph in the new order."""
    pieces = (checkpoints.load(scratch / f"joined-{bucket}") for bucket in buckets)
    total = sum(pieces, next(pieces))
    counts, n_grown = total.real, total.shape[0]
    component = csgraph.connected_components(counts, directed=False)[1]
    component[~np.isin(component, component[:n_labels])] = -1
    loads = counts.sum(axis=1) + NODE_COST * sizes[:n_grown]
    parts = _bisect(counts, loads, np.flatnonzero(sizes[:n_grown]), n_parts)
    parts = [np.r_[part, n_grown + number] for number, part in enumerate(parts)]
    parts = [part[sizes[part] > 0] for part in parts if sizes[part].any()]
    order = np.concatenate(parts)

    def ordered(matrix: sp.csr_array) -> sp.csr_array:
        """Adds empty rows for the cells of unreached nodes, and takes the new order."""
        entries = matrix.data, matrix.indices, np.pad(matrix.indptr, (0, n_parts), "edge")
        return sp.csr_array(entries, (sizes.size, sizes.size))[order][:, order]

    checkpoints.save(scratch / CELL_GRAPH, [ordered(counts), ordered(total.imag)])
    return _Cut(order, np.cumsum([0, *map(len, parts)]), np.r_[component, [-1] * n_parts][order])


def _bisect(counts: sp.csr_array, loads: Any, cells: Integers, n_parts: int) -> list[Integers]:
    """Splits the cells again and again, across the line between two of them that are far apart."""
    edges: Any = counts[cells][:, cells]
    if not cells.size:
        return [cells] * n_parts
    if n_parts == 1:  # This order puts neighbours close together in memory.
        return [cells[csgraph.reverse_cuthill_mckee(edges, symmetric_mode=True)]]
    component = csgraph.connected_components(edges, directed=False)[1]
    # Cells that many edges join count as close together.
    lengths, distances = edges.power(-0.5), [np.zeros(cells.size)]
    for _ in range(N_SEARCHES):  # Each starts from the farthest cell that the last one found.
        order = np.lexsort((-distances[-1], component))
        ends = order[np.unique(component[order], return_index=True)[1]]
        distances.append(csgraph.dijkstra(lengths, indices=ends, min_only=True))
    # Averaging over neighbours gives a cluster one value, so that the cut runs between clusters.
    along, degrees = distances[-1] - distances[-2], edges.sum(axis=1) + 1e-9
    for _ in range(N_SMOOTHINGS):
        along = edges @ along / degrees
    cells, half = cells[np.lexsort((along, component))], n_parts // 2
    totals = np.cumsum(loads[cells])
    left, right = np.split(cells, [np.searchsorted(totals, totals[-1] * half / n_parts, "right")])
    return _bisect(counts, loads, left, half) + _bisect(counts, loads, right, n_parts - half)


def _move(scratch: Path, starts: Integers, part_starts: Integers, bucket: int) -> Spill:
    numbers, rows = np.load(scratch / NUMBERS_FILE, mmap_mode="r"), Adjacency.read(scratch, bucket)
    nodes = np.array(numbers[starts[bucket] : starts[bucket + 1]])
    columns = {"place": nodes, "id": spills.read(scratch / f"ids-{bucket}")["id"]}
    table = pa.table(columns | rows._replace(targets=numbers[rows.targets]).columns())
    parts = np.searchsorted(part_starts, nodes, "right") - 1
    return spills.spill(scratch / f"moved-{bucket}", table, parts, part_starts.size - 1)
