"""A column of categories. A gap is one more."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from .._base.arguments import Singles
from .frames import filled
from .part import Findings, Resources

MOST = 100  # categories that get a feature. The rarer ones have none, like a new one.


def _names(column: pd.Series) -> pd.Series:
    """Case does not count, so that True is TRUE."""
    return filled(column).str.casefold().reindex(column.index, fill_value="")


@dataclass(frozen=True)
class Categories:
    column: Hashable
    names: list[str]

    @classmethod
    def fit(cls, column: Hashable, cells: pd.Series) -> Self:
        counts = _names(cells).value_counts().sort_index()
        return cls(column, sorted(counts.sort_values(kind="stable").index[-MOST:]))

    @property
    def columns(self) -> list[Hashable]:
        return [self.column]

    @property
    def width(self) -> int:
        return len(self.names)

    @property
    def title(self) -> str:
        return "categories" + ", with gaps" * ("" in self.names)

    def encode(self, frame: pd.DataFrame, resources: Resources, findings: Findings) -> Singles:
        places = pd.Index(self.names).get_indexer(_names(frame[self.column]))
        return (places[:, None] == np.arange(self.width)).astype(np.float32)
