"""The sources' scores for some rows, and their weighted sum.

A table of scores has a row for each row. Its columns are either all the classes, or with many
classes a shortlist that differs from row to row. ``Columns`` hides which of the two it is.
"""

from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy.special import softmax

from .. import _core
from .._base.arguments import Flags, Floats, Integers, Singles
from ..methods.problem import Problem

RESOLUTION = 1e-4  # chances that differ by less are tied, as the sources have single precision
NO_CLASS = -1e9  # the score of a place on a shortlist that holds no class
Rows: TypeAlias = Integers | slice
EVERY_ROW = slice(None)


@dataclass(frozen=True)
class AllClasses:
    """Column k is class k, in every row."""

    n_classes: int

    def __getitem__(self, rows: Rows) -> Self:
        return self

    def joined(self, others: list[Self]) -> Self:
        """The columns of several tables, one below the other."""
        return self

    def classes(self, rows: Rows) -> NDArray[Any]:
        """The class in each column of these rows, or -1. It broadcasts to their scores."""
        return np.arange(self.n_classes)[None]

    def class_in(self, columns: Integers, rows: Rows = EVERY_ROW) -> Integers:
        """The class in one column of each row."""
        return columns

    def column_of(self, codes: Integers) -> Integers:
        """The column of one class in each row, or -1."""
        return codes

    def masked(self, scores: Singles) -> Singles:
        """With the lowest score in the columns that hold no class."""
        return scores

    def by_class(self, table: Floats, problem: Problem | None = None) -> Any:
        """With a column for each class. A ``problem`` has its labels written into the table."""
        if problem is not None:
            table[problem.nodes] = problem.indicators
            table[~problem.reachable] = 1 / self.n_classes
        return table


@dataclass(frozen=True)
class Shortlists:
    """Each row has a few classes. The methods are those of ``AllClasses``."""

    n_classes: int
    listed: NDArray[np.int32]  # the class in each column, rising, or -1

    def __getitem__(self, rows: Rows) -> Self:
        return type(self)(self.n_classes, self.listed[rows])

    def joined(self, others: list[Self]) -> Self:
        return type(self)(self.n_classes, np.vstack([part.listed for part in (self, *others)]))

    def classes(self, rows: Rows) -> NDArray[Any]:
        return self.listed[rows]

    def class_in(self, columns: Integers, rows: Rows = EVERY_ROW) -> Integers:
        return np.maximum(self.listed[rows][np.arange(columns.size), columns], 0, dtype=np.intp)

    def column_of(self, codes: Integers) -> Integers:
        matches = self.listed == codes[:, None]
        return np.where(matches.any(axis=1), matches.argmax(axis=1), -1)

    def masked(self, scores: Singles) -> Singles:
        return np.where(self.listed < 0, np.float32(NO_CLASS), scores)

    def by_class(self, table: Floats, problem: Problem | None = None) -> Any:
        """The result is sparse."""
        shape, given = (len(table), self.n_classes), None
        if problem is not None:
            table[problem.nodes] = 0.0
            given = sp.csr_array(
                (np.ones(problem.nodes.size), (problem.nodes, problem.codes)), shape
            )
        offsets = np.arange(0, table.size + 1, table.shape[1])
        matrix = sp.csr_array((table.ravel(), np.maximum(self.listed, 0).ravel(), offsets), shape)
        return matrix if given is None else matrix + given


Columns: TypeAlias = AllClasses | Shortlists


@dataclass(frozen=True)
class SourceScores:
    """Each source's rough log odds, by its name. Adding a constant to a row changes nothing.

    A source that says the same of every row may have a table with one row.
    """

    tables: dict[str, Singles]
    columns: Any  # Columns
    n_rows: int

    @property
    def shape(self) -> tuple[int, int]:
        return self.n_rows, next(iter(self.tables.values())).shape[1]

    def stacked(self, rows: Rows = EVERY_ROW) -> Singles:
        """With the axes source, row and column."""
        return np.stack([self._whole(name)[rows] for name in self.tables])

    def best_classes(self, scores: Singles, runner: _core.Runner) -> Integers:
        """Each row's best class by a table with these columns."""
        columns = _core.best_columns(self.columns.masked(scores), runner)
        return self.columns.class_in(columns.astype(np.intp))

    def concatenate(self, parts: list[Self]) -> Self:
        """The rows of ``parts``, which have the same sources as this. There may be no part."""
        tables = {
            name: np.vstack([table[:0], *(part._whole(name) for part in parts)])
            for name, table in self.tables.items()
        }
        columns = self.columns[:0].joined([part.columns for part in parts])
        return type(self)(tables, columns, sum(part.n_rows for part in parts))

    def _whole(self, name: str) -> Singles:
        return np.broadcast_to(self.tables[name], self.shape)


@dataclass(frozen=True)
class CombinedScores:
    """The weighted sum of the sources' scores for some nodes, and the classes that it gives."""

    problem: Problem
    nodes: Integers
    logits: Singles
    columns: Columns
    codes: Integers  # the first of each row's best classes, among those that reach it
    tied: Flags
    top_chances: Singles  # of the best class, before any calibration
    consensus: Singles  # the share of the weight whose sources pick that class too

    @classmethod
    def of(cls, scores: SourceScores, weights: Floats, problem: Problem, nodes: Integers) -> Self:
        tables = list(map(np.ascontiguousarray, scores.tables.values()))
        runner = problem.graph.runner
        logits, best, (margins, tops, agreeing) = _core.combine(
            tables, weights, scores.shape, runner
        )
        codes, tied = scores.columns.class_in(best.astype(np.intp)), np.zeros(nodes.size, bool)
        consensus = agreeing / np.float32(weights.sum())
        combined = cls(problem, nodes, logits, scores.columns, codes, tied, tops, consensus)
        # The core knows of neither ties nor components, so the few rows that are close to a tie,
        # or that some class does not reach, are decided again here.
        unusual = tops * np.minimum(margins, 1) < 10 * RESOLUTION
        unusual |= np.logical_not(problem.present.all(axis=1))[problem.component[nodes]]
        rows = np.flatnonzero(unusual & problem.reachable[nodes])
        close = _near_the_best(combined.chances(rows))
        codes[rows] = scores.columns.class_in(close.argmax(axis=1), rows)
        tied[rows] = close.sum(axis=1) > 1
        return combined

    def chances(self, rows: Rows = EVERY_ROW) -> Floats:
        """The softmax of each row. It is 0 where a column's class does not reach the row."""
        components, classes = self.problem.component[self.nodes[rows]], self.columns.classes(rows)
        allowed = self.problem.present[components[:, None], classes] & (classes >= 0)
        return _softmax_among(self.logits[rows], allowed) * allowed

    def distributions(self) -> Any:
        """The chances by class, with tied classes made equal and given labels made certain."""
        chances, rows = self.chances(), np.flatnonzero(self.tied)
        tied = chances[rows]
        tied = np.where(_near_the_best(tied), tied.max(axis=1, keepdims=True), tied)
        chances[rows] = tied / tied.sum(axis=1, keepdims=True)
        return self.columns.by_class(chances, self.problem)

    def chance_among_rivals(self, rows: Integers, codes: Integers) -> Floats:
        """The chance of these classes, if each row's predicted class is wrong."""
        classes = self.columns.classes(rows)
        rivals = (classes != self.codes[rows, None]) & (classes >= 0)
        shares = _softmax_among(self.logits[rows], rivals)
        return np.sum(shares * (rivals & (classes == codes[:, None])), axis=1)


def _softmax_among(logits: Singles, allowed: Flags) -> Floats:
    return softmax(np.where(allowed, logits, -1e30).astype(float), axis=1)


def _near_the_best(chances: Floats) -> Flags:
    return (chances >= chances.max(axis=1, keepdims=True) - RESOLUTION) & (chances > 0)
