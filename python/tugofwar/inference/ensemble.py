"""The default learner: a softmax of the sources' scores, each with its weight."""

from dataclasses import replace

import numpy as np
from scipy.special import softmax

from .._base.arguments import Floats, Integers
from ..methods.problem import Problem, Scores
from ..methods.sources.opinions import EMPTY, RIDGE, SIZES, Opinions
from ..methods.sources.views import Views
from .evidence import Evidence, Reusable
from .verdict import RESOLUTION, Verdict
from .weights import first_weights, hedged, signs, updated_weights

FITTING_ROUNDS = 20
SAMPLE = 2**15  # scores, on which the sources' parts in the decision are measured


class Ensemble:
    """It keeps a verdict on all nodes, and one on the hidden labels of its trial."""

    def __init__(self, views: Views, problem: Problem, earlier: Reusable | None = None) -> None:
        evidence = Evidence.gather(views, problem, earlier)
        self.views, self.problem = views, replace(problem, start=None)
        self.shares, self.signs, self.reusable = evidence.shares, signs(evidence), evidence.reusable
        self.trial, found, names = evidence.trial, evidence.opinions, evidence.names
        weights = first_weights(evidence, self.signs)
        hidden = self.trial.opinions.stacked(), self.trial.codes, self.trial.columns()
        weights = updated_weights(weights, *hidden, self.shares)
        self.weights = hedged(weights, views.kind, names, problem.labels_per_class)
        self._offsets = None if problem.shares is None else self._fitted_offsets(found)
        self.verdict = self.judge(found, np.arange(problem.graph.n_nodes))
        self.hidden = self.judge(self.trial.opinions, self.trial.nodes)
        self.parts = dict(zip(names, self._parts(found).tolist(), strict=True))
        by_name = dict(zip(names, self.weights, strict=True))
        self.ridge_weight = by_name[RIDGE] / evidence.units[RIDGE] if RIDGE in by_name else 0.0

    def judge(self, found: Opinions, nodes: Integers) -> Verdict:
        if self._offsets is not None:
            sizes = found.scores[SIZES] + (self._offsets / self.weights[-1]).astype(np.float32)
            found = found._replace(scores=found.scores | {SIZES: sizes})
        return Verdict.of(found, self.weights, self.problem, nodes)

    def scores(self) -> Scores:
        """With a column for every class."""
        values = self.verdict.by_class(self.verdict.chances(slice(None)))
        values = values if isinstance(values, np.ndarray) else values.toarray()
        values[~self.problem.reachable] = np.nan
        solved = self.reusable.solved
        return Scores(values, RESOLUTION, solved.converged, solved.iterations, are_shares=True)

    def _parts(self, found: Opinions) -> Floats:
        """Each source's share of all that is said between a row's two best classes."""
        rows = np.flatnonzero(self.problem.reachable)[:: 1 + self.verdict.logits.size // SAMPLE]
        scores, places = found.stacked(rows), np.arange(rows.size)
        order = np.argsort(self.verdict.logits[rows], axis=1)[:, -2:]
        gaps = np.abs(scores[:, places, order[:, -1]] - scores[:, places, order[:, 0]])
        gaps[-1, gaps[-1] > -EMPTY / 2] = 0.0
        said = self.weights * (gaps.mean(axis=1) + 1e-12) + 1e-300
        return said / said.sum()

    def _fitted_offsets(self, found: Opinions) -> Floats:
        """What to add to each class, so that its mean chance is its given share."""
        rows = np.flatnonzero(self.problem.reachable)[:: 1 + np.prod(found.shape) // 2**20]
        logits, offsets = np.tensordot(self.weights, found.stacked(rows), 1), 0 * self.shares
        for _ in range(FITTING_ROUNDS):
            offsets += np.log(self.shares / (softmax(logits + offsets, 1).mean(axis=0) + 1e-12))
        return offsets
