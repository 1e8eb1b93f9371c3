"""How a saved model takes new rows: by which columns, and what it does to them."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import scipy.sparse as sp

from .._base.arguments import Floats
from ..encoders.frames import select
from ..encoders.part import Resources
from ..encoders.recipe import Recipe
from ..graph import matrices, precomputed
from ..graph.attributes import Attributes
from ..graph.ids import Ids
from ..graph.matrices import Features, Matrix


@dataclass(frozen=True)
class Scaling:
    """Gives every column the same spread. A sparse table is not centred."""

    centers: Floats | None
    units: Floats

    @classmethod
    def fit(cls, table: Features) -> Self:
        from sklearn.preprocessing import StandardScaler  # slow to import

        scaler = StandardScaler(with_mean=not sp.issparse(table)).fit(table)
        return cls(scaler.mean_ if scaler.with_mean else None, scaler.scale_)

    def __call__(self, table: Features) -> Features:
        if self.centers is None:
            return sp.csr_array(table @ sp.diags_array(1 / self.units))
        scaled = np.array(table.toarray() if isinstance(table, sp.csr_array) else table)
        scaled = scaled if scaled.dtype.kind == "f" else scaled.astype(np.float64)
        scaled -= self.centers
        scaled /= self.units
        return scaled


@dataclass(frozen=True)
class Intake:
    """It has a recipe for raw data, the attributes of a graph's nodes, or plain numbers."""

    width: int  # of the features
    columns: list[Hashable] | None = None  # the names of plain numbers, or of their vectors
    recipe: Recipe | None = None
    attributes: Attributes | None = None
    scaling: Scaling | None = None
    fitted_ids: Ids | None = None  # which name the columns of a precomputed matrix
    id_column: str | None = None  # of the file that was fitted

    def features(self, table: Matrix, first: int = 0) -> Features:
        """For a model without a recipe. ``first`` is the number of the first row."""
        if table is None:
            raise ValueError("predict compares features, and a graph has none. Give a table.")
        if self.attributes is not None:
            return self.attributes.transform(table)
        table = precomputed.in_order(table, self.fitted_ids)
        if self.columns is not None and hasattr(table, "columns"):
            table = select(table, self.columns)
        found = matrices.features(table)
        if found.shape[1] != self.width:
            raise ValueError(
                f"the new rows have {found.shape[1]:,} features, but the model was fitted on "
                f"{self.width:,}. Give the same columns."
            )
        matrices.check_finite(found, first)
        return found if self.scaling is None else self.scaling(found)

    def blank(self) -> Features:
        """The features of a row with nothing in it."""
        if self.recipe is not None:
            return self.recipe.transform(
                pd.DataFrame("", [0], self.recipe.columns), Resources(cache=False)
            )
        if self.attributes is not None:
            return self.features(pd.DataFrame(np.nan, [0], self.attributes.used))
        return self.features(np.zeros((1, self.width)))
