"""The default's fit, from top to bottom. ``confidence.py`` then says how far to trust it."""

from dataclasses import dataclass, fields, replace
from functools import cached_property, partial

import numpy as np
from scipy.special import softmax

from .._base.arguments import Floats, Integers
from .._base.runtime import serial_blas
from ..methods.arrays import balanced_weights
from ..methods.decision import Decision, decide
from ..methods.problem import BLANK, Problem, Scores
from ..validation.accuracy import is_near_chance
from ..validation.folds import HeldOut
from .checks import Checker, Checks
from .diagnostics import Diagnostics, diagnose
from .reach import bridged
from .scores import EVERY_ROW, NO_CLASS, RESOLUTION, CombinedScores, SourceScores
from .scoring import Scorer, make_scorer
from .sources.class_sizes import CLASS_SIZES, estimate_shares
from .sources.source import Solves, Source
from .sources.trees import Trees, TreeScores
from .views import Views
from .weights import hedged, starting_weights, toward_class_sizes, updated_weights

OFFSET_ROUNDS, OFFSET_SAMPLE = 20, 2**20  # rounds and scores, to meet given class shares
EVIDENCE_SAMPLE = 2**15  # scores, on which the sources' shares of the decision are measured


@serial_blas()
def fit_auto(views: Views, problem: Problem, earlier: "AutoFit | None" = None) -> "AutoFit":
    """``earlier`` is a fit on the same views, whose solves and checks may be reused."""
    return weigh(score_sources(views, problem, earlier))


def score_sources(views: Views, problem: Problem, earlier: "AutoFit | None" = None) -> "Scored":
    # 1. Features carry the labels to some rows that the graph does not.
    problem = replace(bridged(views, problem), start=None)
    scorer = make_scorer(views, problem, earlier.solves if earlier else None)
    checker = Checker(type(scorer), views, problem)
    checks = earlier.checks if earlier and earlier.checks.still_valid_for(problem) else None

    # 2. Estimate the share of each class from a first labelling, unless the shares are given.
    shares, reliance_on_counts, voted_sizes = problem.shares, 1.0, None
    if shares is None:
        voted_sizes = checks.voted_sizes if checks else checker.voted_sizes(scorer)
        assert voted_sizes is not None
        estimate = partial(
            estimate_shares, scorer.classified_sizes(), voted_sizes, problem.label_counts
        )
        shares, reliance_on_counts = estimate(checks.sizing_skill if checks else 1.0)
        scorer.context.shares = shares

    # 3. Each source scores every row, and then each label while it is hidden. If that shows the
    # first labelling to be poor, the shares are estimated again with less trust in it.
    scores = scorer.score()
    if checks is None:
        held_out = checker.hold_out(shares, scores, scorer.enough_hidden)
        stability, skill = checker.stability(shares, scores), scorer.sizing_skill(held_out)
        if problem.shares is None and skill < 1:
            shares, reliance_on_counts = estimate(skill)
            factors, scorer.context.shares = shares / scorer.context.shares, shares
            scores = scorer.for_other_shares(scores, factors)
            held_out = replace(held_out, answers=scorer.for_other_shares(held_out.answers, factors))
        checks = Checks(problem, voted_sizes, held_out, stability, skill)

    sources = scorer.sources
    return Scored(
        *(views, problem, sources, shares, checks),
        nodes=np.arange(problem.graph.n_nodes),
        scores=scores,
        diagnostics=diagnose(views, scorer.problem, scores, checks.stability, reliance_on_counts),
        untuned_weights=scorer.untuned_weights(),
        tree_models={
            tree: tree.model(scorer.context) for tree in sources if isinstance(tree, Trees)
        },
        units=scorer.units,
        solves=scorer.context.solves,
        scorer_kind=type(scorer),
    )


def weigh(scored: "Scored") -> "AutoFit":
    """The second half of a fit. The tuner runs it again and again, on a sample of the nodes."""
    # 4. The weights start from what the data looks like, and then follow the hidden labels.
    if (prior := scored.untuned_weights) is None:
        prior = starting_weights(scored.views, scored.sources, scored.diagnostics)
    held_out, reliance = scored.checks.held_out, scored.diagnostics.reliance_on_counts
    weights, impartial_scores = updated_weights(
        prior, held_out, scored.shares, scored.diagnostics.representativeness
    )
    weights = hedged(weights, scored.views, scored.sources, scored.diagnostics)
    weights = toward_class_sizes(weights, impartial_scores, held_out.codes, scored.shares, reliance)

    # 5. Add the scores up.
    weighting = WeightsAndOffsets(weights, _offsets(scored.problem, scored.scores, weights))
    combined = weighting.combine(scored.scores, scored.problem, scored.nodes)
    return AutoFit(
        **{field.name: getattr(scored, field.name) for field in fields(SourceFits)},
        impartial_scores=impartial_scores,
        weighting=weighting,
        combined=combined,
        evidence=evidence_of(scored.scores, weights, combined),
    )


@dataclass(frozen=True)
class WeightsAndOffsets:
    weights: Floats  # of the sources
    offsets: Floats | None  # added to each class, so that the classes get their given shares

    def combine(self, scores: SourceScores, problem: Problem, nodes: Integers) -> CombinedScores:
        if self.offsets is not None:
            name = CLASS_SIZES.name
            shift = self.offsets / self.weights[list(scores.tables).index(name)]
            scores = replace(
                scores,
                tables=scores.tables | {name: scores.tables[name] + shift.astype(np.float32)},
            )
        return CombinedScores.of(scores, self.weights, problem, nodes)


@dataclass(frozen=True, eq=False)
class SourceFits:
    """What is known of a problem once the sources have run."""

    views: Views
    problem: Problem  # with the reach that the features give
    sources: list[Source]
    shares: Floats  # of the classes
    checks: Checks
    diagnostics: Diagnostics
    tree_models: dict[Source, TreeScores]  # for new rows
    units: dict[str, float]  # what each source's scores were divided by
    solves: Solves
    scorer_kind: type[Scorer]


@dataclass(frozen=True, eq=False)
class Scored(SourceFits):
    nodes: Integers
    scores: SourceScores  # for those nodes. They take much memory, so a finished fit drops them.
    untuned_weights: Floats | None


@dataclass(frozen=True, eq=False)
class AutoFit(SourceFits):
    weighting: WeightsAndOffsets
    combined: CombinedScores  # for every node
    impartial_scores: SourceScores  # of the hidden labels; see ``updated_weights``
    evidence: dict[str, float]  # each source's share of the decision

    def decide(self, balance: bool) -> Decision:
        problem, combined, solves = self.problem, self.combined, self.solves
        if balance or problem.shares is not None:
            scores = Scores(
                self._chances(), RESOLUTION, solves.converged, solves.iterations, are_shares=True
            )
            return decide(problem, scores, balance)
        codes = np.where(problem.reachable, combined.codes, BLANK)
        codes[problem.nodes] = problem.codes
        # Nothing is proven, but a node that only one class reaches can have no other.
        certified = (problem.present.sum(axis=1) == 1)[problem.component] | ~problem.free
        return Decision(
            *(
                codes,
                combined.tied & problem.free,
                certified,
                self._chances,
                combined.distributions,
            ),
            converged=solves.converged,
            iterations=solves.iterations,
        )

    def _chances(self) -> Floats:
        values = self.combined.columns.by_class(self.combined.chances())
        values = values if isinstance(values, np.ndarray) else values.toarray()
        values[~self.problem.reachable] = np.nan
        return values

    @cached_property
    @serial_blas()
    def hidden(self) -> CombinedScores:
        """The weighted scores of the labels that the fit hid, in the order of ``checks``."""
        return self._combine_hidden(replace(self.checks.held_out, answers=self.impartial_scores))

    @cached_property
    def all_hidden(self) -> CombinedScores:
        """The same for every label that can be hidden. The fit may have hidden fewer."""
        checks = self.checks
        if checks.held_out.is_complete and checks.problem.nodes.size == self.problem.nodes.size:
            return self.hidden
        checker = Checker(self.scorer_kind, self.views, self.problem)
        return self._combine_hidden(checker.hold_out(self.shares, checks.held_out.answers, np.inf))

    def _combine_hidden(self, held_out: HeldOut[SourceScores]) -> CombinedScores:
        return self.weighting.combine(held_out.answers, self.problem, held_out.nodes)

    def is_near_chance(self) -> bool:
        """Whether the hidden labels show no skill, neither as predicted nor with even classes.

        With uneven classes the best answer may always be the largest one, though the sources can
        tell the classes apart.
        """
        hidden, codes = self.hidden, self.checks.held_out.codes
        evened = hidden.logits - np.log(self.shares)[hidden.columns.classes(EVERY_ROW)]
        predictions = hidden.codes, hidden.columns.class_in(evened.argmax(axis=1))
        return all(
            is_near_chance(codes, some == codes, self.problem.n_classes) for some in predictions
        )

    def raw_weight(self, source: Source) -> float:
        """What a source's scores weigh as it gave them, or 0 if it took no part."""
        if source not in self.sources:
            return 0.0
        return float(
            self.weighting.weights[self.sources.index(source)] / self.units.get(source.name, 1.0)
        )


def _offsets(problem: Problem, scores: SourceScores, weights: Floats) -> Floats | None:
    """What to add to each class, so that its mean chance is its given share."""
    if problem.shares is None:
        return None
    rows = np.flatnonzero(problem.reachable)[:: 1 + np.prod(scores.shape) // OFFSET_SAMPLE]
    logits, offsets = np.tensordot(weights, scores.stacked(rows), 1), np.zeros(problem.n_classes)
    for _ in range(OFFSET_ROUNDS):
        offsets += np.log(problem.shares / (softmax(logits + offsets, 1).mean(axis=0) + 1e-12))
    return offsets


def evidence_of(
    scores: SourceScores, weights: Floats, combined: CombinedScores
) -> dict[str, float]:
    """Each source's share of the weighted differences between a row's two best classes."""
    rows = np.flatnonzero(combined.problem.reachable[combined.nodes])[
        :: 1 + combined.logits.size // EVIDENCE_SAMPLE
    ]
    tables, places = scores.stacked(rows), np.arange(rows.size)
    order = np.argsort(combined.logits[rows], axis=1)[:, -2:]
    gaps = np.abs(tables[:, places, order[:, -1]] - tables[:, places, order[:, 0]])
    gaps[gaps > -NO_CLASS / 2] = 0.0  # the row's shortlist has only one class
    totals = weights * (gaps.mean(axis=1) + 1e-12) + 1e-300
    return dict(zip(scores.tables, (totals / totals.sum()).tolist(), strict=True))


def influence(views: Views, problem: Problem, evidence: dict[Source, float], node: int) -> Floats:
    """How much each label bears on a node. The weights sum to 1, or to 0 if none does.

    Each source hands its share of the decision to the labels that are near in its own view.
    """
    balance, total = balanced_weights(problem.codes), np.zeros(problem.nodes.size)
    for source, share in evidence.items():
        if (nearness := source.nearness(views, problem, node)) is not None:
            total += share * nearness * balance / (nearness @ balance or 1.0)
    return total / (total.sum() or 1.0)
