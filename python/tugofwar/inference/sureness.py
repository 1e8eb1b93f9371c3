"""The confidence of a new row.

A sample of the unlabelled rows is predicted as if it were new, and the fit says how likely each of
those predictions is to be right. A new row gets the confidence of those with the same best chance.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.isotonic import isotonic_regression
from sklearn.preprocessing import normalize

from .._base.arguments import Floats
from ..methods.sources.tables import evenly
from .calibration import Calibrator
from .induction import Induction

ENOUGH = 30  # unlabelled rows. With fewer, the labelled ones count too, by their neighbours' vote.
STEPS, LEAST_ROWS = 50, 10  # of the curve, and in each step
SAMPLE = 4096


@dataclass(frozen=True)
class Sureness:
    """A rising curve from the chance of a row's best class to the chance that it is right."""

    chances: Floats
    confidence: Floats

    @classmethod
    def fit(cls, calibrator: Calibrator, induction: Induction, words: Any) -> Self:
        """``words`` are the nodes' weighted counts, if the features are a bag of words."""
        problem, tops, sure = calibrator.problem, np.empty(0), np.empty(0)
        if (nodes := np.flatnonzero(problem.reachable & problem.free)).size:
            nodes = nodes[evenly(nodes.size, SAMPLE)]
            chances = induction.as_if_new(nodes, problem.graph, words, problem.runtime.silent)
            tops, sure = chances.max(axis=1), calibrator.chance_of(nodes, chances.argmax(axis=1))
        if nodes.size < ENOUGH:
            places = np.flatnonzero(problem.graph.degrees[problem.nodes])
            if (places := places[evenly(places.size, SAMPLE)]).size:
                votes = induction.mean(normalize(problem.graph.matrix[problem.nodes[places]], "l1"))
                right = votes.argmax(axis=1) == problem.codes[places]
                # A few labels that agree prove little.
                tops = np.r_[tops, votes.max(axis=1)]
                sure = np.r_[sure, (right * places.size + 1) / (places.size + 2)]
        guess = 1 / problem.n_classes
        if not tops.size:  # nothing tells how often it is right
            return cls(np.array([guess, 1.0]), np.array([guess, max(guess, 0.5)]))
        steps = np.array_split(np.argsort(tops), np.clip(tops.size // LEAST_ROWS, 1, STEPS))
        chances, means = (np.array([own[step].mean() for step in steps]) for own in (tops, sure))
        means = isotonic_regression(means)
        return cls(np.r_[min(guess, chances[0]), chances], np.r_[min(guess, means[0]), means])

    def __call__(self, tops: Floats) -> Floats:
        return np.interp(tops, self.chances, self.confidence)
