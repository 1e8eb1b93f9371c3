"""A graph together with what the methods derive from it, each computed once."""

from collections.abc import Callable, Hashable, Iterator
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from .. import _core
from .._base.arguments import Floats, Integers, Singles
from .._base.runtime import Runtime
from .._base.series import heat
from .graph import Graph

T = TypeVar("T")
Table = TypeVar("Table", Floats, Singles)
HEAT_ERROR = 1e-3  # A judgement: smoothing needs no more accuracy than this.


class PreparedGraph:
    """Shared by a fit, its folds and its suggestions. Callers must not change its arrays.

    Weights and degrees are in units of the largest weight, so that their sums stay finite.
    """

    def __init__(self, original: Graph, n_jobs: int | None) -> None:
        self.original, self.n_jobs = original, n_jobs
        self.n_nodes, self.n_edges = original.n_nodes, original.n_edges
        self.n_rows = self.n_nodes  # A coarse graph has fewer nodes than rows.
        self._derived: dict[Callable[..., Any], tuple[tuple[Hashable, ...], Any]] = {}
        self._subgraphs: dict[int, tuple[Integers, PreparedGraph]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return PreparedGraph, (self.original, self.n_jobs)

    @property
    def runner(self) -> _core.Runner:
        return Runtime(self.n_jobs).quiet()

    def derived(self, make: Callable[..., T], *arguments: Hashable) -> T:
        """Caches ``make(self, *arguments)``. For each ``make``, only the latest result is kept."""
        if make not in self._derived or self._derived[make][0] != arguments:
            self._derived[make] = arguments, make(self, *arguments)
        return self._derived[make][1]

    @cached_property
    def matrix(self) -> sp.csr_array:
        matrix = self.original.to_scipy()
        matrix.data /= self.unit
        return matrix

    @cached_property
    def unit(self) -> float:
        """The largest weight."""
        return self.original._core.largest_weight(self.runner)

    @cached_property
    def degrees(self) -> Floats:
        return self.original._core.degrees(self.runner)

    @cached_property
    def rates(self) -> Floats:
        """The chance that a step of the walk leaves each node."""
        return (self.degrees > 0).astype(np.float64)

    @cached_property
    def sizes(self) -> Floats:
        """The number of rows that each node stands for."""
        return np.ones(self.n_nodes)

    @cached_property
    def component(self) -> Integers:
        return self.original.components(n_jobs=self.n_jobs)

    def component_maxima(self, values: Floats) -> Floats:
        """The largest of the nodes' values in each component."""
        maxima = np.full(self.component.max() + 1, -np.inf)
        np.maximum.at(maxima, self.component, values)
        return maxima

    def at_ends(self, values: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        """A value for each node, read at the row and at the column of each entry of ``matrix``."""
        return np.repeat(values, np.diff(self.matrix.indptr)), values[self.matrix.indices]

    def reweighted(self, factors: Floats) -> "PreparedGraph":
        """The graph with each entry of ``matrix`` multiplied by its factor. No edge is lost."""
        weights = np.maximum(self.matrix.data * factors, 1e-300)
        core = self.original._core.reweighted(weights, self.runner)
        graph = PreparedGraph(Graph._wrap(core), self.n_jobs)
        graph.component = self.component
        return graph

    def subgraphs(self, components: Integers) -> Iterator[tuple[Integers, "PreparedGraph"]]:
        """The nodes and the graph of each of these components."""
        if missing := [part for part in components.tolist() if part not in self._subgraphs]:
            order = np.argsort(self.component, kind="stable")
            starts = np.r_[0, np.cumsum(np.bincount(self.component))]
            # With the nodes sorted by component, each component is a block on the diagonal.
            matrix = self.original.to_scipy()[order][:, order]
            for part in missing:
                block = slice(starts[part], starts[part + 1])
                graph = Graph(matrix[block, block], n_jobs=self.n_jobs)
                self._subgraphs[part] = order[block], PreparedGraph(graph, self.n_jobs)
        return (self._subgraphs[part] for part in components.tolist())

    def diffuse(self, table: Table, series: Floats, rates: Floats | None = None) -> Table:
        """Multiplies ``table`` by a Chebyshev series of ``I + rates (P - I)``.

        ``P`` is the matrix of the random walk, and ``rates`` is the chance of leaving each node.
        """
        rates, table = self.rates if rates is None else rates, np.ascontiguousarray(table)
        return _core.diffuse(self.original._core, rates, series, table, self.runner)

    def heat(self, table: Table, time: float) -> Table:
        """The mean of ``table`` where a walk ends that takes ``time`` steps on average."""
        return self.diffuse(table, heat(time, HEAT_ERROR))
