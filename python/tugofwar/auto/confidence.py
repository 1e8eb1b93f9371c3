"""The default's confidence: tuned log odds that a row is right, corrected by the hidden labels."""

from functools import cached_property
from typing import get_args

import numpy as np
from scipy.special import expit

from .._base.arguments import Flags, Floats, Integers, Singles
from ..validation.accuracy import accuracy_range
from ..validation.calibration import MarginCalibrator
from ..validation.folds import importance_weights
from .diagnostics import PRIORS, Diagnostics
from .fit import AutoFit
from .novelty import Novelty
from .scores import EVERY_ROW, CombinedScores, Rows
from .views import Kind

CAUTION = 0.55  # taken off the log odds at one label a class, where nothing can correct a claim
SUREST = 0.998  # a top chance beyond this tells no more
CENTRALITY_RANGE = -1.5, 1.0  # in which centrality counts
# How far one problem's line strays from the tuned one: in its intercept, in that by more at one
# label a class, and in its slope.
INTERCEPT_SPREAD, SCARCITY_SPREAD, SLOPE_SPREAD = 0.35, 0.45, 0.25


class AutoConfidence:
    """A ``Confidence`` whose margins are the tuned log odds."""

    def __init__(self, fit: AutoFit) -> None:
        self._fit, self._problem = fit, fit.problem
        self._caution = CAUTION / fit.problem.labels_per_class**2

    @cached_property
    def novelty(self) -> Novelty:
        return Novelty(self._fit.views, self._problem)

    def chance_of(self, nodes: Integers, codes: Integers) -> Floats:
        chances = self._chance_of(self._fit.combined, nodes, codes) * self._class_is_known(nodes)
        given = self._problem.given[nodes]
        return np.where(given < 0, chances * self._problem.reachable[nodes], given == codes)

    @cached_property
    def agreement(self) -> Floats:
        hidden, agreement = self._fit.all_hidden, np.full(self._problem.graph.n_nodes, np.nan)
        rows, codes = np.arange(hidden.nodes.size), self._problem.given[hidden.nodes]
        agreement[hidden.nodes] = self._chance_of(hidden, rows, codes)
        return agreement

    @property
    def hidden_predictions(self) -> tuple[Integers, Integers]:
        return self._fit.all_hidden.nodes, self._fit.all_hidden.codes

    @property
    def hidden_right(self) -> Flags:
        """Which of the labels that the fit hid were predicted rightly."""
        return self._fit.hidden.codes == self._fit.checks.held_out.codes

    def accuracy_range(self, confidence: Floats) -> tuple[float, float, float]:
        return accuracy_range(confidence, self._calibrator.uncertainty(confidence), self._caution)

    @cached_property
    def _calibrator(self) -> MarginCalibrator:
        fit = self._fit
        # Suggested rows are no fair sample of the others, so they correct the odds less.
        fairness = max(1 - fit.diagnostics.suggested_share, 0.5) ** 2
        weights = fairness * importance_weights(fit.checks.held_out.codes, fit.shares)
        scarcity = SCARCITY_SPREAD / np.sqrt(self._problem.labels_per_class)
        prior = np.array([-self._caution, 1.0])
        spread = np.array([INTERCEPT_SPREAD + scarcity, SLOPE_SPREAD])
        return MarginCalibrator(
            self.hidden_right, self._log_odds(fit.hidden, EVERY_ROW), weights, prior, spread
        )

    def _chance_of(self, scores: CombinedScores, rows: Integers, codes: Integers) -> Floats:
        chances = self._calibrator.chance_right(
            self._log_odds(scores, rows), self._problem.n_classes
        )
        other = np.flatnonzero(codes != scores.codes[rows])
        chances[other] = (1 - chances[other]) * scores.chance_among_rivals(
            rows[other], codes[other]
        )
        return chances

    def _log_odds(self, scores: CombinedScores, rows: Rows) -> Floats:
        """``design`` times the tuned slopes.

        That is linear in a row's three terms, so the design of four rows gives it for all rows.
        """
        fit = self._fit
        per_class_if_hidden = None if scores is fit.combined else self._problem.labels_per_class
        corners = design(np.eye(4, 3, -1), fit.diagnostics, fit.views.kind, per_class_if_hidden)
        base, *units = corners @ PRIORS["right"]
        centrality = fit.views.centrality[scores.nodes[rows]]
        terms = row_terms(scores.top_chances[rows], scores.consensus[rows], centrality)
        return base + np.einsum("ij,j->i", terms, np.array(units) - base)

    def _class_is_known(self, nodes: Integers) -> Floats | float:
        """The chance that a node's class is among the labelled ones at all."""
        counts = self._problem.label_counts
        if not unseen_share(counts):
            return 1.0
        return expit(known_class_design(self.novelty.log_odds(nodes), counts) @ PRIORS["known"])


def row_terms(top_chances: Singles, consensus: Singles, centrality: Floats) -> Floats:
    """What tells of one row whether it is right: its top log odds, consensus and centrality."""
    tops = np.clip(top_chances, 1 - SUREST, SUREST)
    return np.c_[
        np.log(tops / (1 - tops)), 2 * consensus - 1, np.clip(centrality, *CENTRALITY_RANGE)
    ]


def design(
    terms: Floats, diagnostics: Diagnostics, kind: Kind, per_class_if_hidden: float | None
) -> Floats:
    """The columns that the log odds of being right are tuned on, for rows with these ``terms``.

    For hidden labels, ``per_class_if_hidden`` is the number of labels a class. They have columns of
    their own, since they were predicted from fewer labels and helped to choose the weights. If they
    were suggested, no other label is near them.
    """
    hidden = (
        [0.0] * 3
        if per_class_if_hidden is None
        else [1.0, 1 / per_class_if_hidden, diagnostics.suggested_share]
    )
    shared = np.r_[diagnostics, [kind == other for other in get_args(Kind)[1:]], hidden]
    return np.hstack([terms, np.tile(shared, (len(terms), 1)), terms[:, :1] * shared[1:] / 3])


def unseen_share(counts: Integers) -> float:
    """Good and Turing's estimate of the share of rows whose class has no label.

    Exactly one label for every class is no chance draw, and says nothing.
    """
    return float(np.sum(counts == 1) / counts.sum()) if counts.max() > 1 else 0.0


def known_class_design(novelty_log_odds: Floats, counts: Integers) -> Floats:
    """The columns for the log odds that a row's class has a label, if some class has just one."""
    dispersion = min(counts.var() / counts.mean(), 1.5)
    shared = [1.0, np.log(unseen_share(counts)), dispersion, 1 / counts.mean()]
    return np.c_[np.clip(novelty_log_odds, -12, 4) / 4, np.tile(shared, (novelty_log_odds.size, 1))]
