"""Small connected groups of nodes, grown from random seeds and from the labels a step at a time.

The graph of these cells is small enough for one process. It decides the parts, tells which nodes a
label can reach, and is the coarse level of the solver.
"""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

from ..._base.arguments import Integers
from ..pools import Pool
from . import spills
from .numbering import Bucket

SIZE, MAX_CELLS = 32, 400_000  # nodes in a cell, unless that would make more cells
NONE = np.iinfo(np.int32).max
FILE = "cells.npy"


@dataclass(frozen=True)
class Cells:
    of_nodes: Any  # NONE where no seed reaches. The first cells are the labelled nodes, one each.
    counts: sp.csr_array  # of the edges between cells, and on the diagonal within them
    weights: sp.csr_array  # their sums, in units of the largest


def grow(
    pool: Pool, work: Path, starts: Integers, labelled: Integers, unit: float, seed: int
) -> Cells:
    n, buckets = int(starts[-1]), range(starts.size - 1)
    drawn = np.random.default_rng(seed).integers(n, size=min(n // SIZE, MAX_CELLS))
    seeds, cells = np.union1d(drawn, labelled), np.full(n, NONE, np.int32)
    # Buckets are in no order, so this gives ties to a random seed.
    cells[seeds] = labelled.size + np.arange(seeds.size)
    for turn in range(n):
        spills.save(path := work / f"cells-{turn}.npy", cells)
        found = pool.map("Growing cells", partial(_step, path, starts), buckets)
        path.unlink()
        for nodes, own in found:
            cells[nodes] = own
        if not any(nodes.size for nodes, _ in found):
            break
    cells[labelled] = np.arange(labelled.size)
    spills.save(work / FILE, cells)
    count = labelled.size + seeds.size
    sums = pool.map("Joining cells", partial(_edges, work, starts, count, unit), buckets)
    both = sum(sums[1:], sums[0])
    return Cells(cells, both.real, both.imag)


def _step(path: Path, starts: Integers, bucket: int) -> tuple[Any, Any]:
    """The nodes without a cell that have a neighbour with one, and the closest one's cell."""
    cells, rows = np.load(path, mmap_mode="r"), Bucket.read(path.parent, bucket)
    counts = np.diff(rows.offsets)
    waiting = (cells[starts[bucket] : starts[bucket + 1]] == NONE) & (counts > 0)
    entries, counts = np.repeat(waiting, counts), counts[waiting]
    around, firsts = cells[rows.targets[entries]], np.cumsum(counts) - counts
    weights = np.where(around == NONE, 0.0, rows.weights[entries])
    around[weights < np.repeat(np.maximum.reduceat(weights, firsts), counts)] = NONE
    chosen = np.minimum.reduceat(around, firsts)
    nodes = starts[bucket] + np.flatnonzero(waiting)[chosen != NONE]
    return nodes.astype(np.uint32), chosen[chosen != NONE]


def _edges(work: Path, starts: Integers, count: int, unit: float, bucket: int) -> Any:
    """Counts and weights are summed at once, as the two parts of a complex number."""
    cells, rows = np.load(work / FILE, mmap_mode="r"), Bucket.read(work, bucket)
    own = np.repeat(cells[starts[bucket] : starts[bucket + 1]], np.diff(rows.offsets))
    kept = own != NONE
    entries = 1 + 1j * (rows.weights[kept] / unit), (own[kept], cells[rows.targets[kept]])
    return sp.csr_array(entries, (count, count))
