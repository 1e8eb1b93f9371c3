"""Forests, which find classes that follow thresholds and rules on a few columns.

In a network the columns describe each node's role, so these also find classes such as the large
airports, which no spreading does. Random trees are smooth, and use many columns. Greedy trees try
all columns for each split, and so pick the few that matter out of many that are noise.
"""

from dataclasses import dataclass

import numpy as np

from ..._base.arguments import Floats, Integers, Singles
from ..._base.runtime import Runtime
from ...methods.arrays import floored_log, sample_of_labels
from ...methods.forest import Forest, ForestParams
from ...methods.problem import Problem
from ..roles import direction_stands_out
from ..views import Views
from .source import Context, Source, at, nearness_in

MAX_LABELS = 10_000
MAX_CANDIDATES = 64  # columns that a greedy tree tries for a split
BOOTSTRAP_LABELS = 3  # a class. With fewer, drawing them at random would often lose a whole class.
LEAST_TRUST = 0.1  # the factor on the starting weight where roles look random
# A forest has the most trees until its labels times candidates times trees reach the budget.
MIN_TREES, MAX_TREES, BUDGET = 16, 64, 2**20
# Before its logarithm is taken, a chance gets this much, divided by a number that grows with the
# classes. So no forest can veto a class.
FLOOR = 0.1


@dataclass(frozen=True)
class TreeScores:
    """A forest's log chances, moved from the labels' class shares to those of all rows."""

    forest: Forest
    factors: Floats

    def __call__(self, columns: Singles, runtime: Runtime) -> Singles:
        return _log_chances(self.forest.predict(columns, runtime), self.factors)


@dataclass(frozen=True)
class Trees(Source):
    name: str
    is_greedy: bool
    gives_log_odds = uses_shares = True

    def applies(self, views: Views) -> bool:
        return views.columns is not None

    def score(self, context: Context, rows: Integers | None) -> Singles:
        return self.model(context)(at(context.views.columns, rows), context.problem.runtime)

    def model(self, context: Context) -> TreeScores:
        factors = context.shares / np.maximum(context.problem.label_counts, 1)
        return TreeScores(context.once(self.grow), factors)

    def grow(self, context: Context) -> Forest:
        problem, columns = context.problem, context.views.columns
        assert columns is not None
        places, width = sample_of_labels(problem, MAX_LABELS), columns.shape[1]
        n_candidates = min(width, MAX_CANDIDATES) if self.is_greedy else int(np.ceil(width**0.5))
        params = ForestParams(
            n_trees=int(np.clip(BUDGET // (places.size * n_candidates), MIN_TREES, MAX_TREES)),
            n_candidates=n_candidates,
            random_thresholds=not self.is_greedy,
            bootstrap=self.is_greedy and problem.labels_per_class >= BOOTSTRAP_LABELS,
            min_leaf_rows=1,
            seed=problem.seed,
        )
        # A sample is even over the classes, and these weights undo that.
        codes = problem.codes[places]
        weights = problem.label_counts[codes] / np.bincount(codes)[codes]
        labeled = columns[problem.nodes[places]]
        return Forest.of_classes(
            labeled, codes, weights, problem.n_classes, params, problem.runtime
        )

    def weight_factor(self, views: Views) -> float:
        return trust_in_columns(views)

    def for_other_shares(self, scores: Singles, factors: Floats) -> Singles:
        return _log_chances(np.maximum(np.exp(scores) - _floor(factors.size), 0), factors)

    def nearness(self, views: Views, problem: Problem, node: int) -> Floats:
        return nearness_in(views.columns, problem, node)


RANDOM_TREES = Trees("random trees", is_greedy=False)
GREEDY_TREES = Trees("greedy trees", is_greedy=True)


def trust_in_columns(views: Views) -> float:
    """Roles alone say little where degrees and directions differ no more than by chance."""
    if views.points is not None or views.links is None or views.links.derived(direction_stands_out):
        return 1.0
    return min(LEAST_TRUST + 2 * views.degree_spread, 1.0)


def _floor(n_classes: int) -> float:
    return FLOOR / max(n_classes**0.5, 2)


def _log_chances(chances: Singles, factors: Floats) -> Singles:
    chances = chances * (factors / factors.max()).astype(np.float32)
    chances /= chances @ np.ones((factors.size, 1), np.float32) + np.float32(1e-30)
    return floored_log(chances, _floor(factors.size))
