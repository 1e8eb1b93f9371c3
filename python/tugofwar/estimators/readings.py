"""How a saved model turns the values of new rows into columns, for jobs other than one class."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._base.arguments import Flags, Floats
from ..inference.tags import Chances

Columns: TypeAlias = dict[str, Any]


@dataclass(frozen=True)
class Intervals:
    """The values are a quantity and the half width of its interval, in a unit of their own."""

    center: float
    unit: float
    are_written: bool = True  # whether a table has columns for the intervals' ends
    title = "of quantities"

    def decode(self, values: Floats, known: Flags) -> Floats:
        return np.where(known, self.center + self.unit * values[:, 0], np.nan)

    def columns(self, values: Floats, known: Flags) -> Columns:
        found, half = self.decode(values, known), self.unit * values[:, 1]
        ends = {"low": found - half, "high": found + half} if self.are_written else {}
        return {"label": found} | ends


@dataclass(frozen=True)
class Tags:
    """The values are a regression on each label."""

    classes: NDArray[Any]
    chances: Chances
    thresholds: Floats
    separator: str = ";"
    title = "of several labels a row"

    def decode(self, values: Floats, known: Flags) -> Floats:
        return np.where(known[:, None], self.chances(values) >= self.thresholds, np.nan)

    def columns(self, values: Floats, known: Flags) -> Columns:
        return self.described(self.decode(values, known), self.probabilities(values, known))

    def probabilities(self, values: Floats, known: Flags) -> Floats:
        return np.where(known[:, None], self.chances(values), np.nan)

    def described(self, answers: Floats, chances: Floats) -> Columns:
        """The confidence is that of the row's least sure answer."""
        names = np.array(list(map(str, self.classes)), object)
        labels = np.array([self.separator.join(names[row]) for row in answers == 1], object)
        confidence = np.nan_to_num(np.where(answers == 1, chances, 1 - chances).min(axis=1))
        own = {f"chance_{name}": column for name, column in zip(names, chances.T, strict=True)}
        return {"label": labels, "confidence": confidence} | own


@dataclass(frozen=True)
class Clusters:
    """The values are the shares of the clusters among a row's neighbours."""

    title = "of clusters"

    def decode(self, values: Floats, known: Flags) -> NDArray[Any]:
        return np.where(known, values.argmax(axis=1), -1)

    def columns(self, values: Floats, known: Flags) -> Columns:
        return {"cluster": np.where(known, values.argmax(axis=1).astype(str), "").astype(object)}


@dataclass(frozen=True)
class Ranks:
    title = "that ranks rows"

    def decode(self, values: Floats, known: Flags) -> Floats:
        return np.where(known, values, np.nan)

    def columns(self, values: Floats, known: Flags) -> Columns:
        return {"score": self.decode(values, known)}


Reading: TypeAlias = Intervals | Tags | Clusters | Ranks


def framed(columns: Columns, status: NDArray[Any]) -> pd.DataFrame:
    """A table that has labels starts with the columns of a classifier's."""
    first = {"label": None, "confidence": np.nan, "status": status} if "label" in columns else {}
    return pd.DataFrame(first | columns | {"status": status})


def less_sure(columns: Columns, familiarity: Floats) -> Columns:
    """For rows unlike the fitted ones: a lower confidence, or a wider interval."""
    if "confidence" in columns:
        return columns | {"confidence": columns["confidence"] * familiarity}
    if "low" not in columns:
        return columns
    half = (columns["high"] - columns["label"]) / np.maximum(familiarity, 0.01)
    return columns | {"low": columns["label"] - half, "high": columns["label"] + half}
