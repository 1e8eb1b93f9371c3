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
from ..._base.messages import warn
from ..._base.runtime import Runtime
from ..convert.matrices import Features, as_dense, check_finite
from ..graph import Graph
from ..search.neighbors import connected_groups, query

DIRECTIONS = 4  # The number that the core's ``places`` takes.
# The rest are judgements.
NEAR = 1e-3  # Near-copies lie within this share of the distance to the k-th distinct neighbour.
CELL_SIDE = 32  # In radii of near-copies, so that two of them seldom fall into different cells.
MAX_DEVIATIONS = 5  # Rows so many radii apart along a random direction are surely not close.
BLOCK_CELLS = 2**17  # So many numbers are worked on at a time.
# These are judgements.
MIN_WIDTH = 16  # With so many columns, as of words or pixels, no row is all zeros by chance.
SAMPLE_ROWS, SAME_LENGTH = 1024, 0.99  # Rows are normalised if their lengths agree to this ratio.


@dataclass(frozen=True, eq=False)
class DistinctRows:
    """Maps rows to the nodes of a graph. Copies share a node, and an empty row has none."""

    nodes: Integers  # for each row its node, or -1
    firsts: Integers  # for each node its first row, in rising order

    @classmethod
    def identity(cls, n: int) -> Self:
        rows = np.arange(n)
        return cls(rows, rows)

    @classmethod
    def led_by(cls, leaders: Integers) -> Self:
        """``leaders`` gives each row's leader, which is its first copy, or -1 for an empty row."""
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
        """Keeps one row for each node."""
        return table if self.is_identity else table[self.firsts]

    def expand(self, values: NDArray[Any], fill: object) -> NDArray[Any]:
        """Gives each row the value of its node. Empty rows get ``fill``."""
        if self.is_identity:
            return values
        expanded = values[self.nodes]
        expanded[self.nodes < 0] = fill
        return expanded

    def expand_graph(self, graph: Graph) -> Graph:
        """The graph with a node for each row. A copy is joined to its leader by the top weight."""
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
        projection = _Projection(table, metric, runtime)
        if not np.isfinite(projection.places).all():
            check_finite(table)
            projection.places = np.nan_to_num(projection.places)
        order = np.argsort(projection.places[0])
        order = order[~empty[order]]
        exact = np.where(empty, -1, projection.leaders([order], 0.0))
        order = order[exact[order] == order]

        def leaders(radius: float) -> Integers:
            return np.where(
                empty, -1, projection.leaders(projection.by_cell(order, radius), radius)[exact]
            )

        def radii(queries: Integers, among: Integers) -> Floats:
            return query(table[among], table[queries], k + 1, metric, runtime.silent).distances[
                :, -1
            ]

        # n rows in d columns have k neighbours within about (k / n)^(1/d) of their spread. Starting
        # from a generous multiple of that saves a round.
        scale = projection.spread(order) * min(
            1, 16 * (k / order.size) ** (1 / max(table.shape[1], 2))
        )
        return DistinctRows.led_by(near_copies(exact, leaders, radii, scale, k))


def near_copies(
    exact: Integers,
    leaders: Callable[[float], Integers],
    radii: Callable[[Integers, Integers], Floats],
    scale: float,
    k: int,
) -> Integers:
    """Each row's first near-copy, given in ``exact`` its first exact copy.

    ``leaders`` finds first near-copies within a given radius. ``radii`` measures the distance from
    some rows to their k-th neighbour among others. The right radius depends on that distance, which
    is only known once copies are merged. So we start from ``scale``, a generous guess, and shrink.
    """
    rows, radius = np.arange(exact.size), NEAR * scale
    while 0 < radius < np.inf:
        candidates = leaders(radius)
        sizes = np.bincount(candidates[exact == rows], minlength=rows.size)
        # Mere pairs arise by chance in few dimensions, and cannot fill a list of neighbours.
        if sizes.max() <= min(k, 2):
            break
        if np.count_nonzero(sizes) <= k:  # So few groups are distant clusters, and not copies.
            radius *= NEAR
            continue
        groups = np.flatnonzero(sizes > 1)
        sample = groups[:: 1 + groups.size // 32]
        estimate = NEAR * float(np.median(radii(sample, np.flatnonzero(sizes))))
        if radius <= 4 * estimate:
            return candidates
        radius = estimate
    return exact


class _Projection:
    """A table with the place of each row along a few random directions."""

    def __init__(self, table: Features, metric: str, runtime: Runtime) -> None:
        self.table, self.metric = table, metric
        self.random = np.random.default_rng(0)
        n, width = table.shape
        sparse = isinstance(table, sp.csr_array)
        self.step = 1 + BLOCK_CELLS * n // max(table.size, n)  # a sparse size counts the entries
        # The columns of a very wide sparse table share their random numbers.
        shape = DIRECTIONS, min(width, BLOCK_CELLS) if sparse else width
        directions, runner = self.random.standard_normal(shape).T.copy(), runtime.quiet()

        @np.errstate(all="ignore")
        def places(rows: slice) -> Floats:
            block = self._rows(rows)
            if not sparse:
                return _core.places(block, directions, runner)
            folded = block.data, block.indices % BLOCK_CELLS, block.indptr
            return sp.csr_array(folded, (block.shape[0], len(directions))) @ directions

        if isinstance(table, np.ndarray) and metric != "cosine":
            self.places = _core.places(table, directions, runner).T.copy()
        else:
            self.places = runtime.by_blocks(places, n, self.step).T.copy()

    def _rows(self, which: Integers | slice) -> Any:
        """These rows in ``float64``, scaled to unit length if the metric is "cosine"."""
        block: Any = self.table[which].astype(np.float64)
        if self.metric == "cosine":
            block = _divide_rows(block, as_dense(abs(block).max(axis=1)))  # against overflow
            block = _divide_rows(block, np.sqrt((block * block).sum(axis=1)))
        return block

    def spread(self, rows: Integers) -> float:
        """About the typical distance between two of these rows."""
        one, other = self.random.choice(rows, (2, 1024))
        distances = np.hypot.reduce(self.places[:, one] - self.places[:, other]) / DIRECTIONS**0.5
        return float(np.quantile(distances, 0.75, method="lower"))

    def by_cell(self, order: Integers, radius: float) -> Iterator[Integers]:
        """Yields ``order`` regrouped by the cells of a grid, and then of a shifted grid."""
        places = self.places[1:, order] / (CELL_SIDE * radius)
        factors = self.random.integers(2**63, size=len(places))
        for shift in 0.25, 0.75:
            cells = factors @ np.floor(places + shift).astype(np.int64)
            # The high bits are a hash of the cell, and the low ones keep the order within it.
            yield order[np.sort(cells >> 32 << 32 | np.arange(order.size)) & (2**32 - 1)]

    def leaders(self, orders: Any, radius: float) -> Integers:
        """Each row's first row within ``radius``. Only rows adjacent in an order are compared."""
        rows = np.arange(self.table.shape[0])
        pairs = [
            np.array([order[:-1], order[1:]])[:, self._close(order[:-1], order[1:], radius)]
            for order in orders
        ]
        one, other = np.hstack(pairs)
        if not one.size:
            return rows
        group, firsts = connected_groups(one, other, rows.size)
        leaders = firsts[group]
        if radius:  # The ends of a chain of close rows may be far apart.
            led = np.flatnonzero(leaders != rows)
            far = led[~self._close(led, leaders[led], radius)]
            leaders[far] = far
        return leaders

    def _close(self, one: Integers, other: Integers, radius: float) -> Flags:
        pairs = np.arange(one.size)
        for places in self.places:  # A gap here has the rows' distance as its standard deviation.
            pairs = pairs[
                np.abs(places[one[pairs]] - places[other[pairs]]) <= MAX_DEVIATIONS * radius
            ]
        close = np.zeros(one.size, dtype=bool)
        for start in range(0, pairs.size, self.step):
            part = pairs[start : start + self.step]
            gaps = self._rows(one[part]) - self._rows(other[part])
            if radius:
                close[part] = ((gaps / radius) ** 2).sum(axis=1) <= 1
            else:
                close[part] = abs(gaps).sum(axis=1) == 0
        return close


def _divide_rows(block: Any, divisors: Floats) -> Any:
    """Divides each row by its divisor, in place, unless that is 0."""
    divisors = np.where(divisors > 0, divisors, 1.0).ravel()
    if isinstance(block, sp.csr_array):
        block.data /= np.repeat(divisors, np.diff(block.indptr))
    else:
        block /= divisors[:, None]
    return block


class EmptyWarning(UserWarning):
    """The warning about empty rows. A caller that reports them itself can filter it out."""


def empty_rows(table: Features, metric: str, like: Features | None = None) -> Flags:
    """The rows to set aside, with a warning. ``like`` is the fitted table, if these are new rows.

    An empty row has no direction, and under Euclidean distance it is often nearer to every row
    than their true neighbours are.
    """
    zero = _zero_rows(table)
    if not zero.any():
        return zero
    like = table if like is None else like
    if not (metric == "cosine" or table.shape[1] >= MIN_WIDTH or _is_normalized(like)):
        return np.zeros_like(zero)
    check_finite(table)
    warn(
        f"{np.count_nonzero(zero)} of {zero.size} rows are empty (all zeros), the first being row "
        f"{zero.argmax()}. They are set aside, and get no label unless one is given. Fill in their "
        "features, or drop them.",
        EmptyWarning,
    )
    return zero


def _zero_rows(table: Features) -> Flags:
    if isinstance(table, sp.csr_array):
        return np.diff(np.r_[0, np.cumsum(table.data != 0)][table.indptr]) == 0
    # Seven columns, from the middle outward, rule out most rows without a pass over the table.
    rows = np.arange(len(table))
    for column in np.linspace(0, table.shape[1] - 1, 12).astype(int)[[6, 4, 8, 2, 10, 5, 7]]:
        rows = rows[table[rows, column] == 0]
    if 8 * rows.size > len(table):  # copying so many would cost more than reading all
        return np.logical_not(table.any(axis=1))
    return np.isin(np.arange(len(table)), rows[~table[rows].any(axis=1)])


def _is_normalized(table: Features) -> bool:
    """Whether the other rows were scaled to one length, which leaves a row of zeros as it is."""
    rows = np.flatnonzero(~_zero_rows(table))
    sample = as_dense(table[rows[:: 1 + rows.size // SAMPLE_ROWS]])
    # One-hot rows share a length too, but there a row of zeros is just one more category.
    if len(np.unique(sample, axis=0)) <= 2 * table.shape[1]:
        return False
    lengths = np.hypot.reduce(sample, axis=1)
    return bool(lengths.min() > SAME_LENGTH * lengths.max())
