"""The confidence of a fit with hints. Only its prior differs from that of the default."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from ..._base.arguments import Floats
from ...methods.arrays import evenly, ranks_within_class
from ...methods.problem import Problem
from ...validation.accuracy import UnseenShare, unseen_share
from ..confidence import AutoConfidence, ScoreConfidence, top_odds
from ..fit import AutoFit
from ..novelty import Novelty
from ..scores import CombinedScores, Rows
from ..sources.class_sizes import CLASS_SIZES
from ..views import Views
from .fit import LABELS, HintedFit

# The line from the log odds of a row's best class to those of its being right, where hints decide.
# It was set by hand, on the texts of the benchmark ``hints``.
HINTS_LINE = np.array([-0.1, 0.7])
STAND_INS = 5  # rows that stand for a class without a label, where an example is needed
SAMPLE = 1024  # rows


class HintedConfidence(ScoreConfidence):
    _fit: HintedFit

    def __init__(self, fit: HintedFit, views: Views, base: AutoFit | None) -> None:
        self._views, self._line, self._labels_share = views, HINTS_LINE, 0.0
        if base is None:
            super().__init__(fit, UnseenShare(), 1.0, 1.0)
            return
        # As far as the labels decide, the prior is the one that they would have by themselves.
        rows, diagnostics = evenly(base.combined.nodes.size, SAMPLE), base.diagnostics
        odds = top_odds(base.combined, rows)
        design = np.c_[np.ones(odds.size), odds]
        line = np.linalg.lstsq(design, AutoConfidence(base).prior_log_odds(base.combined, rows))[0]
        share = fit.evidence[LABELS] / (1 - fit.evidence[CLASS_SIZES.name] + 1e-12)
        self._labels_share = share
        line[1] /= fit.weights[LABELS]
        self._line = share * np.maximum(line, [-np.inf, 0.1]) + (1 - share) * HINTS_LINE
        # Classes that the labels have missed are lost, unless they are known and a hint finds them.
        unseen = unseen_share(base.problem.label_counts, diagnostics.suggested_share)
        if fit.named or base.problem.n_classes < fit.problem.n_classes:
            unseen = UnseenShare(*((1 - fit.best_trust) * end for end in unseen))
        super().__init__(fit, unseen, diagnostics.representativeness, diagnostics.scarcity)

    def prior_log_odds(self, scores: CombinedScores, rows: Rows) -> Floats:
        return self._line[0] + self._line[1] * top_odds(scores, rows)

    @property
    def _hidden_weights(self) -> Floats:
        """A label that only the hints could judge says little of a fit that rests on the labels."""
        return super()._hidden_weights * np.where(
            self._fit.was_hidden, 1, (1.001 - self._labels_share) ** 2
        )

    def accuracy_range(self, confidence: Floats) -> tuple[float, float, float]:
        """Without a label, the hints may be anything from blind guesses to the truth."""
        low, estimate, high = super().accuracy_range(confidence)
        if self._problem.nodes.size or not confidence.size:
            return low, estimate, high
        return min(estimate, 1 / self._problem.n_classes), estimate, 1.0

    @cached_property
    def novelty(self) -> Novelty:
        return Novelty(self._views, self.examples)

    @cached_property
    def examples(self) -> Problem:
        """The labels, and for each class that has none a few of the rows predicted for it."""
        problem, codes = self._problem, self._fit.combined.codes
        rows = np.flatnonzero(problem.reachable & problem.free & (problem.label_counts[codes] == 0))
        rows, ranks = ranks_within_class(
            np.random.default_rng(problem.seed).permutation(rows), codes
        )
        rows = rows[ranks < STAND_INS]
        return replace(
            problem, nodes=np.r_[problem.nodes, rows], codes=np.r_[problem.codes, codes[rows]]
        )
