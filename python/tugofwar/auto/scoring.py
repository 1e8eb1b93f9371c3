"""Asks the sources for their scores, with one set of labels."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

import numpy as np

from .. import _core
from .._base.arguments import Floats, Integers, Singles
from ..graph.coarse import LARGE
from ..methods.arrays import centered, evenly
from ..methods.problem import Problem
from ..validation.folds import HeldOut
from .scores import EVERY_ROW, RESOLUTION, AllClasses, Shortlists, SourceScores
from .sources import all_sources
from .sources.class_sizes import skill_of
from .sources.graph_vote import starting_scores, vote
from .sources.nearby_labels import sparse_shares
from .sources.source import Context, Solves, Source
from .sources.sparse_chances import SparseChances, union
from .views import Views

MANY_CLASSES, MANY_SCORES = 64, 2**22  # above both of these, rows have shortlists
# Rows that set the unit of a source's scores, in a small graph and in a large one, whose folds
# would spend much of their time on more.
UNIT_SAMPLE, LARGE_UNIT_SAMPLE = 512, 128
COUNTED = 1000  # rows a class, which tell the class sizes well enough


class Scorer:
    """Scores every class for each row."""

    enough_hidden: float = np.inf  # labels, after which no further fold is run
    n_redraws = 3  # of labels, to measure how stable the result is
    can_coarsen = True  # whether the folds of a large graph may run on a coarse one

    def __init__(
        self, views: Views, labels: Problem, shares: Floats | None, earlier: Solves | None = None
    ) -> None:
        """Unknown ``shares`` start equal. ``earlier`` is from a fit on the same views."""
        shares = np.full(labels.n_classes, 1 / labels.n_classes) if shares is None else shares
        solves = Solves(dict(earlier.columns), earlier.converged) if earlier else Solves()
        self.views, self.problem = views, labels.on(views.graph)
        self.context = Context(views, self.problem, shares, solves)
        self.sources = [source for source in all_sources() if source.applies(views)]
        self.units: dict[str, float] = {}  # what each source's scores were divided by
        # The scores of all rows, by the sources that the shares do not change.
        self._kept: dict[str, Singles] = {}

    def score(
        self, rows: Integers | None = None, only: Iterable[Source] | None = None
    ) -> SourceScores:
        """For these nodes or for all, by some of the sources or by all."""
        sources = self.sources if only is None else filter(self.sources.__contains__, only)
        tables = {source.name: self._table(source, rows) for source in sources}
        n_rows = self.problem.graph.n_nodes if rows is None else rows.size
        return SourceScores(tables, AllClasses(self.problem.n_classes), n_rows)

    def untuned_weights(self) -> Floats | None:
        """The starting weights, if they do not come from the tuned prior."""
        return None

    def classified_sizes(self) -> Floats:
        """The class sizes by the sources that tell them best. Tied rows do not count."""
        graph, n_classes = self.problem.graph, self.problem.n_classes
        rows = evenly(graph.n_nodes, COUNTED * n_classes)
        tables = [self._table(source, None)[rows] for source in self._sizing_sources]
        shape = (rows.size, n_classes)
        _, best, (margins, _, _) = _core.combine(tables, np.ones(len(tables)), shape, graph.runner)
        counts = np.bincount(best[margins > RESOLUTION], minlength=n_classes).astype(np.float64)
        return counts * (graph.n_nodes / rows.size)

    def sizing_skill(self, held_out: HeldOut[SourceScores]) -> float:
        """How far ``classified_sizes`` can be trusted, by how its sources do on hidden labels."""
        scores = np.sum(
            [held_out.answers.tables[source.name] for source in self._sizing_sources], axis=0
        )
        right = scores.argmax(axis=1) == held_out.codes
        return skill_of(held_out.codes, right, self.problem.n_classes)

    def for_other_shares(self, scores: SourceScores, factors: Floats) -> SourceScores:
        """The scores, corrected for class shares that are these factors times the earlier ones."""
        tables = {
            source.name: source.for_other_shares(scores.tables[source.name], factors)
            for source in self.sources
        }
        return replace(scores, tables=tables)

    def voted_sizes(self) -> Floats:
        """The class sizes by the graph's vote."""
        chances = vote(self.problem, self.context.once(starting_scores), self.context.shares)
        return (self.problem.graph.sizes.astype(np.float32) @ chances).astype(np.float64)

    @property
    def _sizing_sources(self) -> list[Source]:
        return [source for source in self.sources if source.tells_class_sizes(self.views)]

    def _table(self, source: Source, rows: Integers | None) -> Singles:
        if rows is not None or source.uses_shares:
            return self._in_units(source, rows)
        if source.name not in self._kept:
            self._kept[source.name] = self._in_units(source, None)
        return self._kept[source.name]

    def _in_units(self, source: Source, rows: Integers | None) -> Singles:
        """Scores that are no log odds are divided by the typical top score of unlabelled rows."""
        if source.gives_log_odds:
            return self._checked(source, rows)
        if rows is None:
            scores = self._checked(source, None)
            sample = scores[self._sample]
        else:
            scores, sample = np.split(self._checked(source, np.r_[rows, self._sample]), [rows.size])
        self.units[source.name] = unit = max(float(centered(sample).max(axis=1).mean()), 1e-6)
        return np.multiply(scores, np.float32(1 / unit), dtype=np.float32)

    def _checked(self, source: Source, rows: Integers | None) -> Singles:
        scores = source.score(self.context, rows)
        n_rows = self.problem.graph.n_nodes if rows is None else rows.size
        if scores.shape not in [
            (n, self.problem.n_classes) for n in (1, n_rows)
        ] or not np.isfinite(scores.sum()):
            raise RuntimeError(
                f"the source {source.name!r} must give finite scores for {n_rows} rows."
            )
        return scores.astype(np.float32, copy=False)

    @cached_property
    def _sample(self) -> Integers:
        free = np.flatnonzero(self.problem.free)
        size = UNIT_SAMPLE if free.size < LARGE else LARGE_UNIT_SAMPLE
        return free[:: 1 + free.size // size] if free.size else self.problem.nodes[:size]


class ShortlistScorer(Scorer):
    """Scores only a few classes for each row, by the sources that can."""

    enough_hidden = 1000
    n_redraws = 1  # one draw averages over many classes
    can_coarsen = False

    def __init__(
        self, views: Views, labels: Problem, shares: Floats | None, earlier: Solves | None = None
    ) -> None:
        super().__init__(views, labels, shares)
        self.sources = [source for source in self.sources if source.shortlist_weight(views)]

    def score(
        self, rows: Integers | None = None, only: Iterable[Source] | None = None
    ) -> SourceScores:
        proposals = (source.shortlist(self.context) for source in self.sources)
        classes = union([proposal for proposal in proposals if proposal is not None])
        selection = EVERY_ROW if rows is None else rows
        tables = {
            source.name: source.score_shortlists(self.context, classes)[selection]
            for source in self.sources
        }
        columns = Shortlists(self.problem.n_classes, classes[selection])
        return SourceScores(tables, columns, len(columns.listed))

    def untuned_weights(self) -> Floats:
        """The prior was tuned without shortlists."""
        return np.array([source.shortlist_weight(self.views) for source in self.sources])

    def classified_sizes(self) -> Floats:
        classes, shares = self.context.once(sparse_shares)
        return SparseChances(classes[:, :1], np.sign(shares[:, :1])).totals(self.problem.n_classes)

    def sizing_skill(self, held_out: HeldOut[SourceScores]) -> float:
        """With so many classes, a labelling without skill is even anyway."""
        return 1.0

    def voted_sizes(self) -> Floats:
        return self.context.once(sparse_shares).totals(self.problem.n_classes)


def make_scorer(views: Views, problem: Problem, earlier: Solves | None = None) -> Scorer:
    """The one place that chooses shortlists. Meeting given class sizes needs every score."""
    is_large = (
        problem.n_classes > MANY_CLASSES and problem.graph.n_nodes * problem.n_classes > MANY_SCORES
    )
    kind = ShortlistScorer if is_large and problem.shares is None else Scorer
    return kind(views, problem, problem.shares, earlier)
