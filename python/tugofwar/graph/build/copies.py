"""Finds the copies among a table's rows, so that they cannot fill each other's neighbour lists.

Copies are next to each other when the rows are sorted along a random direction. Near-copies are,
too, within the cells of a coarse grid in a few more directions. Every pair found that way is
checked on the rows themselves. It all takes one pass over the table and a few sorts.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from ... import _core
from ..._base.arguments import Flags, Floats, Integers
from ..._base.runtime import Runtime
from ..convert.matrices import Features, check_finite
from ..graph import Graph
from ..search.neighbors import query
from .empty import empty_rows

# Rows are near-copies within this share of the distance to their k-th distinct neighbour.
NEAR = 1e-3
DIRECTIONS = 4  # as the core takes them
CELL = 32  # the side of a cell over that reach, so that a wall seldom parts two near-copies
BLOCK = 2**17  # numbers to work on at a time


@dataclass(frozen=True, eq=False)
class DistinctRows:
    """Rows and their nodes. Copies share a node, and an empty row has none."""

    nodes: Integers  # for each row its node, or -1
    firsts: Integers  # for each node its first row, in rising order

    @classmethod
    def identity(cls, n: int) -> Self:
        rows = np.arange(n)
        return cls(rows, rows)

    @classmethod
    def led_by(cls, leaders: Integers) -> Self:
        """From the first copy of each row, or -1 for an empty one."""
        first = leaders == np.arange(leaders.size)
        return cls(np.where(leaders < 0, -1, np.cumsum(first)[leaders] - 1), np.flatnonzero(first))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, DistinctRows) and np.array_equal(self.nodes, other.nodes)

    @property
    def is_identity(self) -> bool:
        return self.firsts.size == self.nodes.size

    def merged(self, leaders: Integers) -> Self:
        """With each node joined to its leader, which is an earlier node or itself."""
        return self.led_by(self.expand(self.firsts[leaders], -1))

    def select(self, table: Features) -> Features:
        """From a row for each row to one for each node."""
        return table if self.is_identity else table[self.firsts]

    def expand(self, values: NDArray[Any], fill: object) -> NDArray[Any]:
        """From an entry for each node to one for each row. Empty rows get ``fill``."""
        if self.is_identity:
            return values
        expanded = values[self.nodes]
        expanded[self.nodes < 0] = fill
        return expanded

    def expand_graph(self, graph: Graph) -> Graph:
        """With a node for each row: a copy is joined to its first row, by the largest weight."""
        if self.is_identity:
            return graph
        n, matrix = self.nodes.size, graph.to_scipy()
        leaders = self.expand(self.firsts, -1)
        copies = np.flatnonzero((leaders >= 0) & (leaders != np.arange(n)))
        offsets = np.r_[0, matrix.indptr[np.searchsorted(self.firsts, np.arange(n), "right")]]
        edges = sp.csr_array((matrix.data, self.firsts[matrix.indices], offsets), (n, n))
        weights = np.full(copies.size, matrix.data.max(initial=0.0) or 1.0)
        ties = sp.csr_array((weights, (copies, leaders[copies])), (n, n))
        return Graph(edges + (ties + ties.T), n_jobs=1)


def distinct_rows(table: Features, k: int, metric: str, runtime: Runtime) -> DistinctRows:
    """Merges copies and near-copies, and sets empty rows aside."""
    empty = empty_rows(table, metric)
    if empty.all():
        raise ValueError("every row of the features is all zeros. Check how they were made.")
    with np.errstate(all="ignore"):  # numbers that overflow are not close to anything
        rows = _Sketch(table, metric, runtime)
        if not np.isfinite(rows.places).all():
            check_finite(table)
            rows.places = np.nan_to_num(rows.places)
        order = np.argsort(rows.places[0])
        order = order[~empty[order]]
        exact = np.where(empty, -1, rows.leaders([order], 0.0))
        order = order[exact[order] == order]

        def leaders(reach: float) -> Integers:
            return np.where(empty, -1, rows.leaders(rows.by_cell(order, reach), reach)[exact])

        def radii(some: Integers, among: Integers) -> Floats:
            return query(table[among], table[some], k + 1, metric, runtime.silent).distances[:, -1]

        # Many rows in few columns must have close neighbours, and knowing so saves a round.
        scale = rows.spread(order) * min(1, 16 * (k / order.size) ** (1 / max(table.shape[1], 2)))
        return DistinctRows.led_by(near_copies(exact, leaders, radii, scale, k))


def near_copies(
    exact: Integers,
    leaders: Callable[[float], Integers],
    radii: Callable[[Integers, Integers], Floats],
    scale: float,
    k: int,
) -> Integers:
    """Each row's first near-copy, where ``exact`` holds its first copy.

    ``leaders`` finds them within a given reach, and ``radii`` the distance from some rows to their
    k-th neighbour among others. That distance is only known once the copies are merged, so the
    reach starts from ``scale``, a generous guess at it, and shrinks to fit.
    """
    rows, reach = np.arange(exact.size), NEAR * scale
    while 0 < reach < np.inf:
        found = leaders(reach)
        sizes = np.bincount(found[exact == rows], minlength=rows.size)
        # Pairs come up by chance in few dimensions, and take only one place in a list.
        if sizes.max() <= min(k, 2):
            break
        if np.count_nonzero(sizes) <= k:  # these are clusters far apart
            reach *= NEAR
            continue
        groups = np.flatnonzero(sizes > 1)
        sample = groups[:: 1 + groups.size // 32]
        fitting = NEAR * float(np.median(radii(sample, np.flatnonzero(sizes))))
        if reach <= 4 * fitting:
            return found
        reach = fitting
    return exact


class _Sketch:
    """A table with the place of each row along a few random directions."""

    def __init__(self, table: Features, metric: str, runtime: Runtime) -> None:
        self.table, self.metric = table, metric
        self.random = np.random.default_rng(0)
        n, width = table.shape
        sparse = isinstance(table, sp.csr_array)
        self.step = 1 + BLOCK * n // max(table.size, n)  # a sparse size counts the entries
        # The columns of a very wide sparse table share their random numbers.
        shape = DIRECTIONS, min(width, BLOCK) if sparse else width
        directions, runner = self.random.standard_normal(shape).T.copy(), runtime.quiet()

        @np.errstate(all="ignore")
        def places(rows: slice) -> Floats:
            block = self._rows(rows)
            if not sparse:
                return _core.places(block, directions, runner)
            folded = block.data, block.indices % BLOCK, block.indptr
            return sp.csr_array(folded, (block.shape[0], len(directions))) @ directions

        if isinstance(table, np.ndarray) and metric != "cosine":
            self.places = _core.places(table, directions, runner).T.copy()
        else:
            self.places = runtime.by_blocks(places, n, self.step).T.copy()

    def _rows(self, which: Integers | slice) -> Any:
        """As the metric sees them."""
        block: Any = self.table[which].astype(np.float64)
        if self.metric == "cosine":
            largest = abs(block).max(axis=1)
            block = _divided(
                block, largest if isinstance(largest, np.ndarray) else largest.toarray()
            )
            block = _divided(block, np.sqrt((block * block).sum(axis=1)))
        return block

    def spread(self, rows: Integers) -> float:
        """About the typical distance between two of these rows."""
        one, other = self.random.choice(rows, (2, 1024))
        distances = np.hypot.reduce(self.places[:, one] - self.places[:, other]) / DIRECTIONS**0.5
        return float(np.quantile(distances, 0.75, method="lower"))

    def by_cell(self, order: Integers, reach: float) -> Iterator[Integers]:
        """``order`` regrouped by the cells of a grid, and again for a grid with other walls."""
        places = self.places[1:, order] / (CELL * reach)
        factors = self.random.integers(2**63, size=len(places))
        for shift in 0.25, 0.75:
            cells = factors @ np.floor(places + shift).astype(np.int64)
            # The high bits are a hash of the cell, and the low ones keep the order within it.
            yield order[np.sort(cells >> 32 << 32 | np.arange(order.size)) & (2**32 - 1)]

    def leaders(self, orders: Any, reach: float) -> Integers:
        """For each row the first one within ``reach``, found through neighbours in ``orders``."""
        rows = np.arange(self.table.shape[0])
        pairs = [
            np.array([own[:-1], own[1:]])[:, self._close(own[:-1], own[1:], reach)]
            for own in orders
        ]
        one, other = np.hstack(pairs)
        if not one.size:
            return rows
        joined = sp.coo_array((np.ones(one.size), (one, other)), (rows.size, rows.size))
        group = sp.csgraph.connected_components(joined, directed=False)[1]
        leaders = np.unique(group, return_index=True)[1][group]
        if reach:  # a chain of close rows can lead far
            led = np.flatnonzero(leaders != rows)
            far = led[~self._close(led, leaders[led], reach)]
            leaders[far] = far
        return leaders

    def _close(self, one: Integers, other: Integers, reach: float) -> Flags:
        pairs = np.arange(one.size)
        for places in self.places:  # a difference has the distance as its standard deviation
            pairs = pairs[np.abs(places[one[pairs]] - places[other[pairs]]) <= 5 * reach]
        close = np.zeros(one.size, dtype=bool)
        for start in range(0, pairs.size, self.step):
            part = pairs[start : start + self.step]
            gaps = self._rows(one[part]) - self._rows(other[part])
            if reach:
                close[part] = ((gaps / reach) ** 2).sum(axis=1) <= 1
            else:
                close[part] = abs(gaps).sum(axis=1) == 0
        return close


def _divided(block: Any, divisors: Floats) -> Any:
    """Each row by its own divisor, in place. Rows of zeros stay."""
    divisors = np.where(divisors > 0, divisors, 1.0).ravel()
    if isinstance(block, sp.csr_array):
        block.data /= np.repeat(divisors, np.diff(block.indptr))
    else:
        block /= divisors[:, None]
    return block
