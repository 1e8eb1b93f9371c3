"""The default's confidence: prior odds that a row is right, corrected by the hidden labels."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import scipy
from scipy.special import expit, logit

from .._base.arguments import Flags, Floats, Integers
from ..graph.convert.matrices import as_dense
from ..methods.arrays import evenly
from ..methods.problem import Problem
from ..validation.accuracy import ENOUGH_HIDDEN, UnseenShare, accuracy_range, unseen_share
from ..validation.calibration import MarginCalibrator
from ..validation.folds import importance_weights
from .diagnostics import PRIORS
from .fit import AutoFit
from .novelty import Novelty
from .scores import EVERY_ROW, CombinedScores, Rows

SUREST = 0.998  # a top chance beyond this tells no more
CENTRALITY_RANGE = -1.5, 1.0  # in which centrality counts
# The calibrator fits a line from the prior's log odds to the true ones. These are the prior spreads
# of its intercept, of what that gains at one label a class, and of its slope. The first makes the
# prior worth about ten hidden labels.
INTERCEPT_SPREAD, SCARCITY_SPREAD, SLOPE_SPREAD = 0.7, 0.45, 0.25
UNCHECKED_SPREAD = 1.4  # of the intercept, where no label at all could be hidden
# What a row's novelty adds to the log odds that its class has no label, within this range.
NOVELTY_SLOPE, NOVELTY_RANGE = 0.3, (-12, 4)
SAMPLE = 4096  # rows, over which the classes without a label get their share


class WeighedFit(Protocol):
    """A weighted sum of scores. ``AutoFit`` says what the attributes are."""

    @property
    def problem(self) -> Problem: ...
    @property
    def shares(self) -> Floats: ...
    @property
    def combined(self) -> CombinedScores: ...
    @property
    def hidden(self) -> CombinedScores: ...
    @property
    def all_hidden(self) -> CombinedScores: ...


class ScoreConfidence(ABC):
    """A ``Confidence`` whose margins are a prior's log odds that each row is right."""

    def __init__(
        self, fit: WeighedFit, unseen: UnseenShare, representativeness: float, scarcity: float
    ) -> None:
        """``Diagnostics`` explains the last two."""
        self._fit, self._problem, self._unseen = fit, fit.problem, unseen
        self._representativeness, self._scarcity = representativeness, scarcity

    @abstractmethod
    def prior_log_odds(self, scores: CombinedScores, rows: Rows) -> Floats: ...

    @property
    @abstractmethod
    def novelty(self) -> Novelty: ...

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
    def hidden_chances(self) -> tuple[Integers, Floats]:
        hidden = self._fit.all_hidden
        return hidden.nodes, as_dense(hidden.columns.by_class(hidden.chances()))

    @property
    def _hidden_codes(self) -> Integers:
        return self._problem.given[self._fit.hidden.nodes]

    @property
    def _hidden_weights(self) -> Floats:
        return importance_weights(self._hidden_codes, self._fit.shares)

    @property
    def hidden_right(self) -> Flags:
        """Which of the labels that the fit hid were predicted rightly."""
        return self._fit.hidden.codes == self._hidden_codes

    def accuracy_range(self, confidence: Floats) -> tuple[float, float, float]:
        if self._problem.n_classes == 1 and confidence.size:
            # The labels may be random ones of a class that has most rows, or examples of a rare
            # one.
            return 0.0, float(confidence.mean()), 1.0
        if_known = np.minimum(confidence / (1 - self._unseen.estimate), 1.0)
        uncertainty, codes = self._calibrator.uncertainty(if_known), self._hidden_codes
        low, estimate, high = accuracy_range(confidence, uncertainty, self._unseen)
        if codes.size < ENOUGH_HIDDEN or not confidence.size:
            return low, estimate, high
        # Whatever the tuned odds say, the range includes what the hidden labels themselves show.
        right = [np.average(self.hidden_right, weights=self._hidden_weights)]
        if self._problem.shares is not None:  # Given shares may be wrong, and the counts right.
            right.append(self.hidden_right.mean())
        shown = np.array(right) * (1 - self._unseen.estimate) * np.mean(confidence > 0)
        return min(low, float(shown.min())), estimate, max(high, float(shown.max()))

    @cached_property
    def _calibrator(self) -> MarginCalibrator:
        fit, scarcity = self._fit, self._scarcity
        # Hidden labels stand less well for the other rows if they were suggested, and if hiding one
        # takes away much of what is known of its class.
        representativeness = self._representativeness * max(1 - scarcity, 0.5)
        weights = representativeness * self._hidden_weights
        spread = np.array([INTERCEPT_SPREAD + SCARCITY_SPREAD * scarcity, SLOPE_SPREAD])
        if not weights.size:
            spread[0] = UNCHECKED_SPREAD
        log_odds = self.prior_log_odds(fit.hidden, EVERY_ROW)
        return MarginCalibrator(self.hidden_right, log_odds, weights, np.array([0.0, 1.0]), spread)

    def _chance_of(self, scores: CombinedScores, rows: Integers, codes: Integers) -> Floats:
        chances = self._calibrator.chance_right(
            self.prior_log_odds(scores, rows), self._problem.n_classes
        )
        other = np.flatnonzero(codes != scores.codes[rows])
        chances[other] = (1 - chances[other]) * scores.chance_among_rivals(
            rows[other], codes[other]
        )
        return chances

    def _class_is_known(self, nodes: Integers) -> Floats | float:
        """The chance that a node's class is among the labelled ones at all."""
        if not self._unseen.estimate:
            return 1.0
        return expit(self._known_intercept - self._strangeness(nodes))

    def _strangeness(self, nodes: Integers) -> Floats:
        return NOVELTY_SLOPE * np.clip(self.novelty.log_odds(nodes), *NOVELTY_RANGE)

    @cached_property
    def _known_intercept(self) -> float:
        """It gives the classes without a label their estimated share, mostly among novel rows."""
        strangeness = self._strangeness(evenly(self._problem.graph.n_nodes, SAMPLE))
        unseen = self._unseen.estimate
        return scipy.optimize.brentq(
            lambda middle: expit(strangeness - middle).mean() - unseen, -50, 50
        )


class AutoConfidence(ScoreConfidence):
    _fit: AutoFit

    def __init__(self, fit: AutoFit) -> None:
        diagnostics = fit.diagnostics
        unseen = unseen_share(fit.problem.label_counts, diagnostics.suggested_share)
        super().__init__(fit, unseen, diagnostics.representativeness, diagnostics.scarcity)

    def prior_log_odds(self, scores: CombinedScores, rows: Rows) -> Floats:
        terms = signs_of_being_right(self._fit, scores, rows)
        total = sum(slope * terms[name] for name, slope in PRIORS["right"].items())
        return np.asarray(total, np.float64)

    @cached_property
    def novelty(self) -> Novelty:
        return Novelty(self._fit.views, self._problem)


def top_odds(scores: CombinedScores, rows: Rows) -> Floats:
    return logit(np.clip(scores.top_chances[rows], 1 - SUREST, SUREST))


def signs_of_being_right(fit: AutoFit, scores: CombinedScores, rows: Rows) -> dict[str, Any]:
    """What the prior's log odds are linear in. ``priors.json`` has a slope for each.

    Hidden labels have terms of their own, since they were predicted from fewer labels. If they were
    suggested, no other label is near them.
    """
    diagnostics, is_hidden = fit.diagnostics, float(scores is not fit.combined)
    odds = top_odds(scores, rows)
    return {
        "constant": 1.0,
        "top odds": odds,
        "top odds, by scarcity": odds * diagnostics.scarcity,
        "top odds, by vote_cut": odds * diagnostics.vote_cut,
        "consensus": 2 * scores.consensus[rows] - 1,
        "centrality": np.clip(fit.views.centrality[scores.nodes[rows]], *CENTRALITY_RANGE),
        "scarcity": diagnostics.scarcity,
        "n_classes": diagnostics.n_classes,
        "rival_agreement": diagnostics.rival_agreement,
        "vote_stability": diagnostics.vote_stability,
        "hidden, by scarcity": is_hidden * diagnostics.scarcity,
        "hidden, by suggested_share": is_hidden * diagnostics.suggested_share,
    }
