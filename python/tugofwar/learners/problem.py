"""What a learner is asked, and what it answers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arguments import Flags, Floats, Integers
from ..graph import Graph
from ..runtime import Runtime
from .base import Points

MAX_STEPS = 2000  # of conjugate gradients


@dataclass(frozen=True)
class Problem:
    graph: Graph
    nodes: Integers  # the labelled ones
    codes: Integers  # their classes, numbered from 0
    n_classes: int
    runtime: Runtime
    points: Points | None = None
    shares: Floats | None = None  # the class prior
    slack: float = 0.0  # by what fraction a class may miss its share
    seed: int = 0
    start: Floats | None = None  # earlier scores on this graph

    @property
    def indicators(self) -> Floats:
        return np.eye(self.n_classes)[self.codes]

    def first_guess(self, given: Floats) -> Floats:
        """The earlier scores or else the mean of ``given``, with ``given`` on the labels."""
        guess = np.tile(given.mean(axis=0), (self.graph.n_nodes, 1))
        if self.start is not None:
            guess = np.nan_to_num(self.start)
        guess[self.nodes] = given
        return guess

    @cached_property
    def component(self) -> Integers:
        return self.graph.components(n_jobs=self.runtime.n_jobs)

    @cached_property
    def present(self) -> Flags:
        """For each component, the classes that have a label in it."""
        present = np.zeros((self.component.max() + 1, self.n_classes), dtype=bool)
        present[self.component[self.nodes], self.codes] = True
        return present

    @cached_property
    def reachable(self) -> Flags:
        return np.isin(self.component, self.component[self.nodes])

    @cached_property
    def allowed(self) -> Flags:
        """The classes that each node may get: those of its component, or its given one."""
        allowed = self.present[self.component]
        allowed[self.nodes] = self.indicators
        return allowed


@dataclass(frozen=True)
class Scores:
    """One column a class, the largest the best, and NaN where unreachable."""

    values: Floats
    resolution: float | Floats  # smaller differences mean nothing at the tolerance; (n, 1) or one
    converged: bool
    iterations: int
    bounds: tuple[Floats, Floats] | None = None  # proven, from below and from above
    are_shares: bool = False  # whether a row is a distribution but for its sum

    @cached_property
    def errors(self) -> Floats:
        """The proven error of each column, which is endless without a proof."""
        if self.bounds is None:
            return np.full(self.values.shape[1], np.inf)
        lower, upper = self.bounds
        return np.fmax.reduce(np.maximum(upper - self.values, self.values - lower), axis=0)
