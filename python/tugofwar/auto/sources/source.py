"""What a source is, and what it is given."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..._base.arguments import Floats, Integers, Singles
from ...methods.arrays import distances
from ...methods.problem import Problem
from ..views import Views

T = TypeVar("T")
SHARPNESS = 2.0  # in explanations, a label one standard deviation nearer counts exp(2) times more


class ClassColumns(NamedTuple):
    """A table in which a class's column depends on that class's labels alone."""

    values: Singles
    places: dict[bytes, int]  # the column for each set of labelled nodes


@dataclass
class Solves:
    """The solves that a refit can keep, and how those went that this fit needed."""

    columns: dict[Callable[..., Singles], ClassColumns] = field(default_factory=dict)
    converged: bool = True
    iterations: int = 0


@dataclass
class Context:
    """The data and one set of labels. A fit has one, and so has each of its folds."""

    views: Views
    problem: Problem  # the labels, on ``views.graph``
    shares: Floats  # of the classes among all rows. They are equal until they have been estimated.
    solves: Solves = field(default_factory=Solves)
    _results: dict[Callable[..., Any], Any] = field(default_factory=dict)

    def once(self, make: Callable[["Context"], T]) -> T:
        """``make(self)``, worked out on the first call. Sources share their work through this."""
        if make not in self._results:
            self._results[make] = make(self)
        return self._results[make]

    def solve_by_class(self, solve: Callable[[Problem, Solves], Singles]) -> Singles:
        """A column for each class. A refit solves only the classes whose labels have changed.

        Those are solved from the start, so no error builds up over refits.
        """
        problem, earlier = self.problem, self.solves.columns.get(solve)
        by_class = problem.nodes[np.argsort(problem.codes, kind="stable")]
        keys = [
            nodes.tobytes() for nodes in np.split(by_class, np.cumsum(problem.label_counts)[:-1])
        ]
        kept = np.array([earlier.places.get(key, -1) if earlier else -1 for key in keys])
        if earlier is None or (kept < 0).all():
            values = solve(problem, self.solves)
        else:
            values = earlier.values.take(kept, axis=1)
            if (changed := np.flatnonzero(kept < 0)).size:
                labels = kept[problem.codes] < 0
                nodes = problem.nodes[labels]
                codes = np.searchsorted(changed, problem.codes[labels])
                part = replace(problem, nodes=nodes, codes=codes, n_classes=changed.size)
                values[:, changed] = solve(part, self.solves)
        self.solves.columns[solve] = ClassColumns(values, {key: k for k, key in enumerate(keys)})
        return values


class Source(ABC):
    """One way to score the classes. Only ``name``, ``applies`` and ``score`` must be given."""

    name: str  # as ``evidence_`` shows it. No two sources may share one.
    # Whether the scores are log odds already. If not, they are scaled to a typical top score of 1.
    gives_log_odds = False
    # Whether it walks over the whole graph. In the folds of a large graph it then runs on a
    # coarse copy, where a node stands for a group of rows. See ``Views.on`` for what that has.
    walks_the_graph = False
    uses_shares = False  # whether ``score`` reads ``context.shares``

    @abstractmethod
    def applies(self, views: Views) -> bool:
        """Whether the data has what this source needs."""

    @abstractmethod
    def score(self, context: Context, rows: Integers | None) -> Singles:
        """A row for each of these nodes, or with None for all, and a column for each class."""

    def for_other_shares(self, scores: Singles, factors: Floats) -> Singles:
        """Its scores, corrected for class shares of ``factors * context.shares``."""
        return scores

    def weight_factor(self, views: Views) -> float:
        """By what its starting weight is multiplied on this data."""
        return 1.0

    def tells_class_sizes(self, views: Views) -> bool:
        """Whether its own labelling of this data helps to estimate the sizes of the classes."""
        return False

    def nearness(self, views: Views, problem: Problem, node: int) -> Floats | None:
        """For ``explain``: how near each label is to a node in this source's view, from 0 up."""
        return None

    # With many classes, each row has only a shortlist of them. A source takes part in that if it
    # has a weight for it.

    def shortlist_weight(self, views: Views) -> float | None:
        return None

    def shortlist(self, context: Context) -> NDArray[np.int32] | None:
        """The classes that it wants on each node's shortlist, with -1 for none."""
        return None

    def score_shortlists(self, context: Context, classes: NDArray[np.int32]) -> Singles:
        """The log odds of the classes on each node's shortlist."""
        raise NotImplementedError


def at(table: Any, rows: Integers | None) -> Any:
    return table if rows is None else table[rows]


def nearness_in(table: Any, problem: Problem, node: int) -> Floats:
    """``Source.nearness`` for a source that compares the rows of a table."""
    gaps = distances(table[[node]], table[problem.nodes])[0]
    return np.exp(SHARPNESS * (gaps.min() - gaps) / (gaps.std() + 1e-12)).astype(np.float64)
