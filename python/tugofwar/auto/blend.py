"""The blend: an average of Poisson and PWLL learning, unless hidden labels show a better method.

It is ``AutoClassifier(method="blend")``, and it also judges the confidence of every single method.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .._base.arguments import Floats, Integers
from ..graph.coarse import CoarseGraph, coarsened
from ..graph.prepared import PreparedGraph
from ..methods import registry
from ..methods.arrays import soft_labels, standardized
from ..methods.decision import balanced, best_allowed, priced
from ..methods.problem import Problem, Scores
from ..validation.confidence import MarginConfidence, Prediction
from ..validation.folds import HeldOut, hold_out

# A fold only has to get the labels right. This looser tolerance changed no accuracy by 0.1 points.
FOLD_TOL, FOLD_SWEEPS = 1e-2, 500
# Graphs with more edges times classes get fewer folds, and only the rivals that cost no solve.
LARGE, FOLDS, LARGE_FOLDS = 10**6, 5, 3
# A rival must lead on hidden labels by this many standard errors, which takes at least 5 of them.
LEAD = 2.2
LEAST_VALIDATED = 0.75  # the share of the classes that must have a label to hide
# A coarse graph judges as well as the fine one if its groups have at most this many times as many
# neighbours as the nodes do. That holds for points in two or three dimensions, and not for images.
MAX_DEGREE_GROWTH = 1.5
SHARPNESS, SUPPORT_STEPS = 2.0, 3.0  # of the soft labels, and of the walk that averages them


@dataclass(frozen=True)
class Candidate:
    title: str
    method: str  # its name in the registry
    options: Mapping[str, Any] = field(default_factory=dict)
    balance: bool = False


MIXTURE = Candidate("Poisson and PWLL learning, balanced, averaged and sharpened", "poisson-pwll")

# The mixture solves these two on its way.
PARTS = (
    Candidate("PWLL learning, balanced", "pwll", {"even": True}),
    Candidate("Poisson learning, balanced", "poisson", {"even": True}),
)

CANDIDATES = (
    MIXTURE,
    *PARTS,
    Candidate("Poisson learning", "poisson"),
    Candidate("Laplace learning", "p-laplace", {"p": 2.0}),
    Candidate("p-Laplace learning, p = 3", "p-laplace", {"p": 3.0}),
    Candidate("p-Laplace learning, p = 10, balanced", "p-laplace", {"p": 10.0}, balance=True),
)


class Winner(NamedTuple):
    candidate: Candidate
    reason: str
    held_out: HeldOut[Prediction]


class Blend:
    """The best of ``CANDIDATES`` for a problem. It works on first use, as most fits never ask."""

    def __init__(self, problem: Problem, tol: float, earlier: "Blend | None" = None) -> None:
        self.problem, self._tol = replace(problem, start=None), tol
        self._starts = {} if earlier is None else earlier._solved_parts()

    def confidence(self) -> MarginConfidence:
        return MarginConfidence(
            self.problem,
            lambda: _predict(self.problem, self.scores, slice(None)),
            lambda: self.winner.held_out,
        )

    @cached_property
    def winner(self) -> Winner:
        problem = self.problem
        graph = problem.graph
        # A coarse graph, which has fewer nodes than rows, stands for a large one.
        is_large = graph.n_edges * problem.n_classes > LARGE or graph.n_rows > graph.n_nodes
        candidates = (MIXTURE, *PARTS) if is_large else CANDIDATES

        def predict(rest: Problem, nodes: Integers) -> list[Prediction]:
            mixture = _solve(MIXTURE, rest, FOLD_TOL, {})
            rivals = (
                mixture.parts[rival.method] if rival in PARTS else _solve(rival, rest, FOLD_TOL, {})
                for rival in candidates[1:]
            )
            return [_predict(rest, scores, nodes) for scores in (mixture, *rivals)]

        def concatenate(folds: list[list[Prediction]]) -> list[Prediction]:
            by_candidate = ([fold[k] for fold in folds] for k in range(len(candidates)))
            return [Prediction.concatenate(parts, problem.n_classes) for parts in by_candidate]

        hidden = hold_out(problem, LARGE_FOLDS if is_large else FOLDS, predict, concatenate)
        best, reason = _best(hidden, problem.n_classes)
        return Winner(
            candidates[best],
            reason,
            HeldOut(hidden.nodes, hidden.codes, hidden.answers[best], True),
        )

    @cached_property
    def scores(self) -> Scores:
        scores = _solve(self.winner.candidate, self.problem, self._tol, self._starts)
        self._starts = {}
        return scores

    def _solved_parts(self) -> dict[str, Floats]:
        """The scores that a refit can start from."""
        if "scores" not in vars(self):
            return {}
        chosen = self.winner.candidate
        parts = {chosen.method: self.scores} if chosen in PARTS else self.scores.parts
        return {name: scores.values for name, scores in parts.items()}


class Judge:
    """Gives another method's labels their confidence, by the blend.

    It runs on a coarse graph where that judges as well.
    """

    def __init__(self, problem: Problem) -> None:
        self._problem = problem

    def confidence(self) -> MarginConfidence:
        return MarginConfidence(self._problem, self._predict_all, self._hold_out)

    @cached_property
    def coarse(self) -> CoarseGraph | None:
        fine = self._problem.graph
        # Known class sizes count rows, which a group's one vote would not.
        if self._problem.shares is not None or not (coarse := coarsened(fine, self._problem.nodes)):
            return None
        growth = (coarse.n_edges / coarse.n_nodes) / (fine.n_edges / fine.n_nodes)
        return coarse if growth <= MAX_DEGREE_GROWTH else None

    def on_coarse_graph(self, problem: Problem) -> Problem:
        """The fitted problem or one of its folds, on the coarse graph if there is one."""
        if (coarse := self.coarse) is None:
            return problem
        graph = coarse.derived(_as_plain_graph)
        return replace(
            problem, graph=graph, nodes=coarse.groups[problem.nodes], space=None, start=None
        )

    @cached_property
    def _blend(self) -> Blend:
        return Blend(self.on_coarse_graph(self._problem), FOLD_TOL)

    def _predict_all(self) -> Prediction:
        rows = slice(None) if self.coarse is None else self.coarse.groups
        return _predict(self._blend.problem, self._blend.scores, rows)

    def _hold_out(self) -> HeldOut[Prediction]:
        hidden, coarse = self._blend.winner.held_out, self.coarse
        return hidden if coarse is None else replace(hidden, nodes=coarse.members[hidden.nodes])


def _as_plain_graph(coarse: PreparedGraph) -> PreparedGraph:
    """The solvers need the degrees of the edges between groups, and no walk that stays in one."""
    graph = PreparedGraph(coarse.original, coarse.n_jobs)
    graph.sizes, graph.n_rows = coarse.sizes, coarse.n_rows
    return graph


def _solve(
    candidate: Candidate, problem: Problem, tol: float, starts: Mapping[str, Floats]
) -> Scores:
    options = {"tol": tol, **candidate.options}
    if candidate == MIXTURE:
        options["starts"] = starts
    elif candidate in PARTS:
        problem = replace(problem, start=starts.get(candidate.method))
    elif candidate.method == "p-laplace" and tol == FOLD_TOL:
        options["max_iter"] = FOLD_SWEEPS
    scores = registry.find(candidate.method)(problem, **options)
    return balanced(problem, scores) if candidate.balance else scores


def _predict(problem: Problem, scores: Scores, rows: Integers | slice) -> Prediction:
    """The support for a class is its share of the soft labels around a node."""
    logits = standardized(problem, scores.values) if scores.logits is None else scores.logits
    if problem.shares is not None:
        scores = priced(problem, scores)
    around = problem.graph.heat(soft_labels(problem, SHARPNESS * logits), SUPPORT_STEPS)[rows]
    codes, support = Prediction.of_probabilities(
        best_allowed(problem, scores, rows), np.maximum(around, 0.0)
    )
    # The fewer neighbours a node has, the less their agreement says.
    counts = np.diff(problem.graph.matrix.indptr)[rows, None]
    return Prediction(codes, support * (counts / (counts + 2)))


def _best(hidden: HeldOut[list[Prediction]], n_classes: int) -> tuple[int, str]:
    """The first candidate, unless a rival is clearly better and no worse on the average class."""
    truth, counts = hidden.codes, np.bincount(hidden.codes, minlength=n_classes)
    # A class with one label is never hidden, so validation cannot see what happens to it.
    if np.count_nonzero(counts) < LEAST_VALIDATED * n_classes:
        return 0, "the default, since too few classes have a label to spare for validation"
    right, best, best_lead = [answer.codes == truth for answer in hidden.answers], 0, LEAD
    for place, is_right in enumerate(right):
        gains = is_right.astype(int) - right[0]
        lead = gains.sum() / max(np.sqrt(np.count_nonzero(gains)), 1)  # the sign test
        if lead > best_lead and np.sum(gains / counts[truth]) >= 0:
            best, best_lead = place, lead
    count = f"{right[best].sum()} of {truth.size} hidden labels right"
    if best == 0:
        return best, f"the default, with {count} and no rival clearly better"
    return best, f"{count}, against {right[0].sum()} for the default"
