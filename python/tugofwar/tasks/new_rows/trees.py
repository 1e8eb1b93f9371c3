"""The part of a quantity or a rank that trees give, which a new row gets from its own columns."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from ..._base.arguments import Floats, Singles
from ..._base.runtime import Runtime
from ...graph.convert.matrices import Features, as_dense
from ...methods.forest import Forest
from .induction import Induced, Induction

LARGEST = float(np.finfo(np.float32).max) / 4  # so that the range of a column stays finite


def for_trees(table: Features) -> Singles:
    return np.clip(as_dense(table), -LARGEST, LARGEST).astype(np.float32)


@dataclass(frozen=True)
class Trees:
    """Each forest adds its last output, times its weight, to one column of the values."""

    forests: list[Forest]
    columns: list[int]
    weights: list[float]

    def __call__(self, table: Singles, shape: tuple[int, ...], runtime: Runtime) -> Floats:
        """``shape`` is that of the values, which may have one dimension."""
        values = np.zeros(shape).reshape(len(table), -1)
        for forest, column, weight in zip(self.forests, self.columns, self.weights, strict=True):
            values[:, column] += weight * forest.predict(table, runtime)[:, -1]
        return values.reshape(shape)


@dataclass(frozen=True, kw_only=True)
class TreeInduction(Induction):
    """The inherited fields give what the trees leave of the values."""

    trees: Trees

    @classmethod
    def of(cls, rest: Induction, trees: Trees) -> Self:
        return cls(**{field.name: getattr(rest, field.name) for field in fields(rest)}, trees=trees)

    def __call__(self, table: Features, runtime: Runtime) -> Induced:
        rest = super().__call__(table, runtime)
        direct = self.trees(for_trees(table), rest.values.shape, runtime)
        return rest._replace(values=rest.values + direct)
