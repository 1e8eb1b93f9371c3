"""What a method is asked, and what it answers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
import scipy.sparse as sp

from .._base.arguments import Flags, Floats, Integers
from .._base.runtime import Runtime
from ..graph.build.space import FeatureSpace
from ..graph.prepared import PreparedGraph

BLANK = -1  # the code of a row without a class


@dataclass(frozen=True)
class Problem:
    """A graph with some labelled nodes. Labels reach as far as their component."""

    graph: PreparedGraph
    nodes: Integers  # the labelled ones
    codes: Integers  # their classes, numbered from 0
    n_classes: int
    runtime: Runtime
    space: FeatureSpace | None = None  # the features that the graph was built from
    shares: Floats | None = None  # the class prior
    slack: float = 0.0  # by what fraction a class may miss its share
    seed: int = 0
    start: Floats | None = None  # earlier scores on this graph

    @property
    def indicators(self) -> Floats:
        return (self.codes[:, None] == np.arange(self.n_classes)).astype(np.float64)

    @cached_property
    def given(self) -> Integers:
        """The class of each node, or ``BLANK``."""
        codes = np.full(self.graph.n_nodes, BLANK)
        codes[self.nodes] = self.codes
        return codes

    @property
    def free(self) -> Flags:
        return self.given == BLANK

    @property
    def for_core(self) -> Any:
        """The graph and the labels, as the default's kernels in the core take them."""
        graph, labels = self.graph, (self.nodes.astype(np.uint32), self.codes.astype(np.uint32))
        weights = graph.sizes, graph.degrees, graph.rates
        return graph.original._core, *weights, *labels, self.n_classes

    def on(self, graph: PreparedGraph) -> "Problem":
        """The labels alone, on another graph, whose components they reach."""
        return Problem(graph, self.nodes, self.codes, self.n_classes, self.runtime, seed=self.seed)

    @property
    def labels_per_class(self) -> float:
        return self.nodes.size / self.n_classes

    def first_guess(self, given: Floats) -> Floats:
        """The earlier scores or else the mean of ``given``, with ``given`` on the labels."""
        guess = np.tile(given.mean(axis=0), (self.graph.n_nodes, 1))
        if self.start is not None:
            guess = np.nan_to_num(self.start)
        guess[self.nodes] = given
        return guess

    def without(self, hidden: Integers) -> Self:
        """The same problem less the labels at these places in ``nodes``."""
        nodes, codes = np.delete(self.nodes, hidden), np.delete(self.codes, hidden)
        return replace(self, nodes=nodes, codes=codes, start=None, runtime=self.runtime.silent)

    @property
    def label_counts(self) -> Integers:
        return np.bincount(self.codes, minlength=self.n_classes)

    def masses(self, even: bool) -> Floats:
        """The strength of each label as a source. If ``even``, each class has the same in all.

        Many labels tell the class sizes by their counts, so that correction shrinks as labels are
        added, and is gone once half of a component's nodes have one.
        """
        if not even:
            return np.ones(self.nodes.size)
        parts = self.component[self.nodes]
        labeled = np.bincount(parts)[parts] / np.bincount(self.component, self.graph.sizes)[parts]
        groups = parts * self.n_classes + self.codes
        _, group, counts = np.unique(groups, return_inverse=True, return_counts=True)
        return counts[group].astype(np.float64) ** np.minimum(0.0, 2 * labeled - 1)

    def means(self, table: Floats) -> Floats:
        """At each node, the mean of the rows of ``table`` over its component.

        Scores spike at the labels, so all labelled rows of a component together weigh as two rows.
        """
        means = self._averaging @ table
        return means if len(means) == 1 else means[self.component]

    @cached_property
    def _averaging(self) -> sp.csc_array:
        shares, parts = np.ones(self.graph.n_nodes), self.component[self.nodes]
        shares[self.nodes] = 2 / np.bincount(parts)[parts]
        shares /= np.bincount(self.component, shares)[self.component]
        return sp.csc_array((shares, self.component, np.arange(shares.size + 1)))

    @property
    def component(self) -> Integers:
        return self.graph.component

    @cached_property
    def present(self) -> Flags:
        """For each component, the classes that have a label in it."""
        present = np.zeros((self.component.max() + 1, self.n_classes), dtype=bool)
        present[self.component[self.nodes], self.codes] = True
        return present

    @cached_property
    def reachable(self) -> Flags:
        labeled = np.zeros(self.component.max() + 1, dtype=bool)
        labeled[self.component[self.nodes]] = True
        return labeled[self.component]

    @cached_property
    def allowed(self) -> Flags:
        """The classes that each node may get: those of its component, or its given one."""
        allowed = self.present[self.component]
        allowed[self.nodes] = self.indicators
        return allowed


@dataclass(frozen=True)
class FeatureProblem(Problem):
    """A problem for methods that judge rows by their features, so that labels reach every row."""

    @property
    def component(self) -> Integers:
        return np.zeros(self.graph.n_nodes, dtype=np.intp)


@dataclass(frozen=True, kw_only=True)
class BridgedProblem(Problem):
    """A problem in which features carry the labels to more rows than the graph does."""

    reached: Flags

    @cached_property
    def component(self) -> Integers:
        return np.where(self.reached, 0, 1 + self.graph.component)


@dataclass(frozen=True)
class Scores:
    """One column a class, the largest the best, and NaN where unreachable."""

    values: Floats
    resolution: float | Floats  # smaller differences mean nothing at the tolerance; (n, 1) or one
    converged: bool
    iterations: int
    bounds: tuple[Floats, Floats] | None = None  # proven, from below and from above
    are_shares: bool = False  # whether a row, divided by its sum, is a distribution
    logits: Floats | None = None  # what grades the labels, if the values are too sharp for that
    parts: Mapping[str, "Scores"] = field(default_factory=dict)  # of the methods that it combines

    @cached_property
    def errors(self) -> Floats:
        """The proven error of each column, which is infinite without a proof."""
        if self.bounds is None:
            return np.full(self.values.shape[1], np.inf)
        lower, upper = self.bounds
        return np.fmax.reduce(np.maximum(upper - self.values, self.values - lower), axis=0)


Method: TypeAlias = Callable[[Problem], Scores]


def by_class(
    n_classes: int, values: Floats, lower: Floats, upper: Floats
) -> tuple[Floats, Floats, Floats]:
    """A solution and its bounds with a column for every class.

    Of two classes only the second is solved, since ``1 - u`` solves the first. That difference is
    rounded, so its bounds move outward by one step.
    """
    if n_classes != 2:
        return values, lower, upper
    below, above = np.nextafter(1 - upper, 0), np.nextafter(1 - lower, 1)
    return np.c_[1 - values, values], np.c_[below, lower], np.c_[above, upper]
