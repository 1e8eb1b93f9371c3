"""Forests of randomised decision trees, which the core grows."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._base.arguments import Floats, Integers, Singles
from .._base.runtime import Runtime


class ForestParams(NamedTuple):
    n_trees: int
    n_candidates: int  # the columns that are tried for a split
    random_thresholds: bool  # as in extra trees; otherwise a column is split at its best one
    bootstrap: bool  # whether each tree gets rows drawn with replacement
    min_leaf_rows: int
    seed: int


@dataclass(frozen=True)
class Forest:
    arrays: tuple[NDArray[Any], ...]  # as ``Forest`` in rust/core/src/forest/mod.rs lists them
    n_outputs: int
    gains: Floats  # how much of the squared error each column removes

    @classmethod
    def of_classes(
        cls,
        table: Singles,
        codes: Integers,
        weights: Floats,
        n_classes: int,
        params: ForestParams,
        runtime: Runtime,
    ) -> Self:
        """It predicts the chance of each class."""
        targets = codes.astype(np.uint32), np.ones(codes.size, np.float32)
        return cls._grown(table, (*targets, weights.astype(np.float32), n_classes), params, runtime)

    @classmethod
    def of_values(
        cls, table: Singles, values: Floats, params: ForestParams, runtime: Runtime
    ) -> Self:
        """It predicts one column. The values should be centred, as it has single precision."""
        outputs, weights = np.zeros(values.size, np.uint32), np.ones(values.size, np.float32)
        return cls._grown(table, (outputs, values.astype(np.float32), weights, 1), params, runtime)

    @classmethod
    def _grown(cls, table: Singles, targets: Any, params: ForestParams, runtime: Runtime) -> Self:
        columns = np.ascontiguousarray(table.T, np.float32)
        arrays, gains = _core.grow_forest(columns, targets, params, runtime.quiet())
        return cls(arrays, targets[-1], gains)

    def predict(self, table: Singles, runtime: Runtime) -> Singles:
        arrays: Any = self.arrays
        rows = np.ascontiguousarray(table, np.float32)
        return _core.predict_forest(arrays, rows, self.n_outputs, runtime.quiet())
