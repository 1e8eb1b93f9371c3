"""The weighted sum of the sources' scores for some rows, and the classes that it gives them."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy.special import softmax

from .. import _core
from .._base.arguments import Flags, Floats, Integers, Singles
from ..methods.problem import Problem
from ..methods.sources.opinions import Opinions
from .clues import row_clues

RESOLUTION = 1e-4  # chances that differ by less are tied: the sources have single precision


@dataclass(frozen=True)
class Verdict:
    """A row gets the first of its best classes, among those that reach it."""

    problem: Problem
    nodes: Integers  # of the rows
    logits: Singles
    classes: NDArray[np.int32] | None  # as in Opinions
    codes: Integers
    tied: Flags
    clues: Singles

    @classmethod
    def of(cls, found: Opinions, weights: Floats, problem: Problem, nodes: Integers) -> Self:
        tables, runner = (
            list(map(np.ascontiguousarray, found.scores.values())),
            problem.graph.runner,
        )
        logits, picks, (leads, tops, agreeing) = _core.combine(tables, weights, found.shape, runner)
        codes = np.maximum(found.codes(picks.astype(np.intp)), 0, dtype=np.intp)
        clues, tied = (
            row_clues(tops, agreeing / np.float32(weights.sum())),
            np.zeros(len(tops), bool),
        )
        verdict = cls(problem, nodes, logits, found.classes, codes, tied, clues)
        # The core knows of neither ties nor components.
        unusual = tops * np.minimum(leads, 1) < 10 * RESOLUTION
        unusual |= np.logical_not(problem.present.all(axis=1))[problem.component[nodes]]
        rows = np.flatnonzero(unusual & problem.reachable[nodes])
        close = _closest(verdict.chances(rows))
        columns, tied[rows] = close.argmax(axis=1), close.sum(axis=1) > 1
        codes[rows] = columns if found.classes is None else found.classes[rows, columns]
        return verdict

    def chances(self, rows: Integers | slice) -> Floats:
        """Of each column. It is 0 where a column's class does not reach the row."""
        parts = self.problem.component[self.nodes[rows]]
        if self.classes is None:
            allowed = self.problem.present[parts]
        else:
            own = self.classes[rows]
            allowed = self.problem.present[parts[:, None], own] & (own >= 0)
        return softmax(np.where(allowed, self.logits[rows], -1e30).astype(float), axis=1) * allowed

    def distributions(self) -> Floats:
        """The chances, with tied classes made equal."""
        chances = self.chances(slice(None))
        rows = np.flatnonzero(self.tied)
        own = chances[rows]
        own = np.where(_closest(own), own.max(axis=1, keepdims=True), own)
        chances[rows] = own / own.sum(axis=1, keepdims=True)
        return chances

    def by_class(self, table: Floats) -> Any:
        """With a column for each class. From shortlists it is sparse."""
        if self.classes is None:
            return table
        offsets, shape = np.arange(0, table.size + 1, table.shape[1]), self.problem.n_classes
        arrays = table.ravel(), np.maximum(self.classes, 0).ravel(), offsets
        return sp.csr_array(arrays, (len(table), shape))

    def among_rivals(self, rows: Integers, codes: Integers) -> Floats:
        """The chance of these classes, were each row's own class wrong."""
        classes = np.arange(self.problem.n_classes) if self.classes is None else self.classes[rows]
        rivals = (classes != self.codes[rows, None]) & (classes >= 0)
        shares = softmax(np.where(rivals, self.logits[rows], -1e30).astype(float), axis=1)
        return np.sum(shares * (rivals & (classes == codes[:, None])), axis=1)


def _closest(chances: Floats) -> Flags:
    return (chances >= chances.max(axis=1, keepdims=True) - RESOLUTION) & (chances > 0)
