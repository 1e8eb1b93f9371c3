"""All the sources that apply to the data, fitted to one set of labels, with every class scored."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from ... import _core
from ..._base.arguments import Floats, Integers, Singles
from ...graph.coarse import LARGE
from ..problem import Problem
from . import spread
from .columns import Columns, by_class
from .gaussians import ONE_STEP, gaussians
from .likeness import largeness
from .logistic import logistic
from .opinions import (
    AROUND,
    GAUSSIAN_FLOOR,
    GAUSSIANS,
    GRAPH,
    LOGISTIC,
    NEARBY,
    PATTERNS,
    RIDGE,
    SIZES,
    SMOOTHED,
    VOTE_FLOOR,
    Opinions,
    by_size,
    logs,
)
from .ridge import KernelRidge
from .tables import balancing, centered, evenly, product
from .views import Views

NEARBY_SHARE, LOGISTIC_SHARE = 0.4, 0.45  # of the vote's start, at most
LINEAR_SHARE = 0.62  # of the Gaussians' first guess. The vote's start has the rest.
# Rows that set the unit of a source. Folds on a coarse graph would spend much time on more.
SAMPLE, LARGE_SAMPLE = 512, 128
COUNTED = 1000  # rows a class, which tell the class sizes well enough
# The sources whose labelling tells the class sizes best.
COUNTERS = {
    "features": [RIDGE],
    "links": [PATTERNS, NEARBY],
    "joined": [SMOOTHED],
    "apart": [RIDGE, AROUND, PATTERNS],
}


class Solved(NamedTuple):
    """What a refit can keep, and how the solves that were needed went."""

    greens: Columns | None = None
    ranks: Columns | None = None
    converged: bool = True
    iterations: int = 0


class Panel:
    """``problem`` is on ``views.graph``. ``rows=None`` asks about every row."""

    def __init__(self, views: Views, problem: Problem, earlier: Solved | None = None) -> None:
        self.views, self.problem = views, problem
        self.solved = (earlier or Solved())._replace(iterations=0)
        self.units: dict[str, float] = {}  # what each source was divided by

    def ask(self, shares: Floats, rows: Integers | None = None) -> Opinions:
        others = self._classified if rows is None else self.compared(rows) | self.spread(rows)
        clustered = self.clustered(shares, rows).scores
        return Opinions(clustered | others | {SIZES: by_size(shares)[None]})

    def classified_sizes(self) -> Floats:
        """By the sources that need no shares. Tied rows do not count."""
        found, graph = self._classified, self.problem.graph
        rows = evenly(graph.n_nodes, COUNTED * self.problem.n_classes)
        tables = [found[name][rows] for name in COUNTERS[self.views.kind] if name in found]
        shape = rows.size, self.problem.n_classes
        _, picks, (leads, _, _) = _core.combine(tables, np.ones(len(tables)), shape, graph.runner)
        counts = np.bincount(picks[leads > 1e-4], minlength=shape[1]).astype(np.float64)
        return counts * (graph.n_nodes / rows.size)

    def voted_sizes(self) -> Floats:
        even = np.full(self.problem.n_classes, 1 / self.problem.n_classes)
        sizes = self.problem.graph.sizes.astype(np.float32)
        return (sizes @ spread.vote(self.problem, self._start, even)).astype(np.float64)

    def clustered(self, shares: Floats, rows: Integers | None) -> Opinions:
        """The sources that group all rows, and so depend on the classes' ``shares``."""
        views, problem = self.views, self.problem
        found = {GRAPH: logs(_at(spread.vote(problem, self._start, shares), rows), VOTE_FLOOR)}
        if views.compact is not None:
            guess = _linear_guess(views.compact, problem)
            if smooth := views.kind != "apart":
                guess += np.float32(1 - LINEAR_SHARE) * (self._start - guess)
            chances = gaussians(views.compact, problem, guess, shares, smooth)
            found[GAUSSIANS] = logs(_at(chances, rows), GAUSSIAN_FLOOR)
        return Opinions(found)

    def spread(self, rows: Integers | None) -> dict[str, Singles]:
        """The sources that reach a row from the labels by short walks."""
        found = {}
        if self.views.links is not None:
            scores = spread.link_patterns(self.problem, self.views.patterns)
            found[PATTERNS] = self._in_units(PATTERNS, _at(scores, self._wanted(rows)), rows)
        return found | {NEARBY: _at(self._nearby, rows)}

    def compared(self, rows: Integers | None) -> dict[str, Singles]:
        """The sources that compare a row's features with those of the labelled ones."""
        views, wanted, found = self.views, self._wanted(rows), {}
        if views.points is not None:
            found[LOGISTIC] = self._logistic_scores(wanted)
            found[RIDGE] = self._ridge(views.table, wanted, smooth=views.kind == "features")
        if views.smoothed is not None:
            found[SMOOTHED] = self._ridge(views.smoothed, wanted, smooth=True)
        if views.around is not None:
            found[AROUND] = self._ridge(views.around, wanted, smooth=False)
        return {name: self._in_units(name, scores, rows) for name, scores in found.items()}

    @cached_property
    def _classified(self) -> dict[str, Singles]:
        return self.compared(None) | self.spread(None)

    @cached_property
    def _sample(self) -> Integers:
        free = np.flatnonzero(self.problem.free)
        size = SAMPLE if free.size < LARGE else LARGE_SAMPLE
        return free[:: 1 + free.size // size] if free.size else self.problem.nodes[:size]

    def _wanted(self, rows: Integers | None) -> Integers | None:
        return None if rows is None else np.r_[rows, self._sample]

    def _in_units(self, name: str, wanted: Singles, rows: Integers | None) -> Singles:
        """These sources have no natural unit, so their typical top score is made 1."""
        sample = wanted[self._sample] if rows is None else wanted[rows.size :]
        self.units[name] = max(float(centered(sample).max(axis=1).mean()), 1e-6)
        return wanted[: None if rows is None else rows.size] * np.float32(1 / self.units[name])

    @cached_property
    def _start(self) -> Singles:
        """Poisson learning looks too far for small classes, so there other sources take part."""
        problem = self.problem

        def solve(part: Problem) -> Singles:
            values, converged, iterations = spread.greens(part)
            converged &= self.solved.converged
            self.solved = self.solved._replace(converged=converged, iterations=iterations)
            return values

        def mix(other: Singles, share: float) -> None:
            start[:] += np.float32(share) * (spread.standardized(problem, other) - start)

        greens = by_class(solve, problem, self.solved.greens)
        self.solved = self.solved._replace(greens=greens)
        start = spread.standardized(problem, spread.poisson(problem, greens.values))
        if smallness := 1 - largeness(problem.graph.n_rows, problem.n_classes):
            mix(self._nearby, smallness * NEARBY_SHARE)
            if self.views.kind == "features":
                trust = problem.nodes.size / (problem.nodes.size + problem.n_classes)
                mix(self._logistic_scores(None), smallness * trust * LOGISTIC_SHARE)
        return start

    @cached_property
    def _nearby(self) -> Singles:
        ranks = by_class(spread.pagerank, self.problem, self.solved.ranks)
        self.solved = self.solved._replace(ranks=ranks)
        return logs(spread.nearby(self.problem, ranks.values), VOTE_FLOOR)

    @cached_property
    def _logistic(self) -> tuple[Singles, Singles]:
        assert self.views.points is not None
        return logistic(self.views.points, self.problem)

    def _logistic_scores(self, rows: Integers | None) -> Singles:
        slopes, intercepts = self._logistic
        return product(_at(self.views.points, rows), slopes, self.problem.runtime) + intercepts

    def _ridge(self, table: Any, rows: Integers | None, smooth: bool) -> Singles:
        """If ``smooth``, half a row's own score and half its neighbours' mean."""
        model, graph = KernelRidge.fit(table, self.problem), self.views.graph
        if not smooth or rows is None:
            scores = model.scores(_at(table, rows), self.problem.runtime)
            return graph.diffuse(scores, np.array(ONE_STEP)) if smooth else scores
        steps = sp.diags_array(1 / np.maximum(graph.degrees[rows], 1e-300)) @ graph.matrix[rows]
        needed, places = np.unique(np.r_[rows, steps.indices], return_inverse=True)
        scores, shape = model.scores(table[needed], self.problem.runtime), (rows.size, needed.size)
        steps = sp.csr_array((steps.data, places[rows.size :], steps.indptr), shape)
        return ((scores[places[: rows.size]] + steps @ scores) / 2).astype(np.float32)


def _at(table: Any, rows: Integers | None) -> Any:
    return table if rows is None else table[rows]


def _linear_guess(points: Singles, problem: Problem) -> Singles:
    """Linear ridge regression, scaled to a mean size of 1."""
    labeled = points[problem.nodes].astype(np.float64)
    weighted = labeled.T * balancing(problem.codes)
    penalty = np.mean(np.sum(labeled**2, axis=1)) + 1e-12
    system = weighted @ labeled + penalty * np.eye(points.shape[1])
    slopes = np.linalg.solve(system, weighted @ (problem.indicators - 1 / problem.n_classes))
    guess = product(points, slopes.astype(np.float32), problem.runtime)
    return np.divide(guess, np.abs(guess).mean() + np.float32(1e-30), out=guess)
