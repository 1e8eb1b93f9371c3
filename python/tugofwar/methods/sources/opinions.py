"""The names of the sources, and the form in which they answer."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ... import _core
from ..._base.arguments import Floats, Integers, Singles

GRAPH, NEARBY, PATTERNS = "graph", "nearby labels", "link patterns"
RIDGE, LOGISTIC, GAUSSIANS = "kernel ridge", "logistic regression", "refitted Gaussians"
SMOOTHED, AROUND, SIZES = "smoothed features", "neighbours' features", "class sizes"

# Added to chances before their logarithm is taken, so that no source can veto a class.
VOTE_FLOOR, GAUSSIAN_FLOOR = 0.02, 0.005
EMPTY = -1e9  # the score by size of a column that holds no class


class Opinions(NamedTuple):
    """Each source's rough log odds for some rows, each known up to a constant of the row.

    The last source is ``SIZES``, which has one row for all unless there are ``classes``.
    """

    scores: dict[str, Singles]
    # With many classes a row has only a shortlist: the class in each column, rising, or -1.
    classes: NDArray[np.int32] | None = None

    @property
    def shape(self) -> tuple[int, int]:
        rows, width = self.scores[GRAPH].shape
        return rows, width

    def codes(self, columns: Integers) -> Integers:
        """The class in one column of each row."""
        if self.classes is None:
            return columns
        return self.classes[np.arange(columns.size), columns].astype(np.intp)

    def picks(self, name: str, runner: _core.Runner) -> Integers:
        """Each row's best class by one source, or else by the graph."""
        scores = self.scores.get(name, self.scores[GRAPH])
        if self.classes is not None:
            scores = np.where(self.classes < 0, np.float32(EMPTY), scores)
        return np.maximum(self.codes(_core.best_columns(scores, runner).astype(np.intp)), 0)

    def stacked(self, rows: Integers | slice = slice(None)) -> Singles:
        """As (source, row, column)."""
        return np.stack([np.broadcast_to(own, self.shape)[rows] for own in self.scores.values()])


def by_size(shares: Floats) -> Singles:
    logs = np.log(shares)
    return (logs - logs.mean()).astype(np.float32)


def logs(chances: Singles, floor: float) -> Singles:
    shifted = chances + np.float32(floor)
    return np.log(shifted, out=shifted)
