"""How a saved model takes new rows: by which columns, and what it does to them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..features.frames import is_frame
from ..features.part import Findings, Resources
from ..features.recipe import Recipe
from ..features.tables.vectors import Vectors
from ..graph.build import precomputed
from ..graph.convert.containers import unpack
from ..graph.convert.matrices import Features
from ..graph.ids import Ids


@dataclass(frozen=True)
class Intake:
    recipe: Recipe
    fitted_ids: Ids | None = None  # which name the columns of a precomputed matrix
    id_column: str | None = None  # of the file that was fitted
    by_place: bool = False  # whether that file had no header

    def features(self, X: Any, resources: Resources, findings: Findings) -> Features:
        if not is_frame(X) and (
            self.recipe.vectors or hasattr(X, "edge_index") or hasattr(X, "obs")
        ):
            X = unpack(X).features
        if X is None:
            raise ValueError("predict compares features, and a graph has none. Give a table.")
        return self.recipe.encode(precomputed.in_order(X, self.fitted_ids), resources, findings)

    def blank(self) -> Features:
        """The features of a row with nothing in it."""
        recipe, row = self.recipe, pd.DataFrame("", [0], self.recipe.columns)
        for vectors in (part for part in recipe.parts if isinstance(part, Vectors)):
            row[vectors.columns] = 0.0
            if len(vectors.columns) < vectors.width and vectors.columns:
                row[vectors.columns[0]] = [np.zeros(vectors.width - len(vectors.columns) + 1)]
        zeros = np.zeros((1, recipe.width))
        return recipe.encode(zeros if recipe.vectors else row, Resources(cache=False), Findings())
