"""Turns the values that new rows get into answers. There is one kind of output for each task."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..._base.arguments import Flags, Floats
from ..._base.runtime import Runtime
from ...auto.hints.guesses import Guesses
from ...auto.scores import RESOLUTION
from ...methods.problem import BLANK
from ...validation.calibration import NewRowCalibrator, TagCalibrator
from ..targets.guesses import RawGuesses
from ..targets.labels import Labels
from .guesses import NewRowGuesses
from .induction import Induced
from .novelty import NewRowNovelty
from .released_novelty import ReleasedNovelty

Columns: TypeAlias = dict[str, Any]
LEAST_FAMILIARITY = 0.01  # so that an interval grows at most a hundredfold


def framed(columns: Columns, status: NDArray[Any]) -> pd.DataFrame:
    """A table that has labels starts with the columns of a classifier's."""
    first = {"label": None, "confidence": np.nan, "status": status} if "label" in columns else {}
    return pd.DataFrame(first | columns | {"status": status})


class Output(ABC):
    guesses: NewRowGuesses | None = None  # how to weigh those of new rows, if the fit had any
    had_labels: bool = True  # Without them, nothing has checked the confidence.

    @property
    def title(self) -> str:
        """What follows "a model" in a message."""
        return "of quantities"

    @abstractmethod
    def decode(self, values: Floats, known: Flags) -> NDArray[Any]:
        """What ``predict`` returns."""

    @abstractmethod
    def table(self, rows: Induced, familiarity: Floats, runtime: Runtime) -> pd.DataFrame:
        """The answers with how sure they are, which is less for unfamiliar rows."""

    def coded(self, raw: RawGuesses | None) -> Guesses | None:
        if raw is None:
            return None
        if self.guesses is None:
            raise ValueError("the fit had no guesses, so it cannot weigh any. Leave them out.")
        return self.guesses.coded(raw, self.class_names())

    def with_guesses(self, rows: Induced, guesses: Guesses | None) -> Induced:
        return self.guesses.applied(rows, guesses) if self.guesses and guesses else rows

    def class_names(self) -> NDArray[Any]:
        raise AttributeError(f"this is a model {self.title}, and has no classes.")

    def probabilities(self, values: Floats, known: Flags) -> Floats:
        raise AttributeError(f"this is a model {self.title}, and has no classes.")


def _status(rows: Induced) -> NDArray[Any]:
    return np.where(rows.known, "predicted", "unreachable")


@dataclass(frozen=True)
class Classes(Output):
    """The values are the chances of the classes."""

    labels: Labels
    calibrator: NewRowCalibrator | None = None  # it takes time, so only a saved model has one
    novelty: NewRowNovelty | ReleasedNovelty | None = None
    guesses: NewRowGuesses | None = None
    had_labels: bool = True

    @property
    def title(self) -> str:
        return f"with {self.labels.classes.size} classes"

    def class_names(self) -> NDArray[Any]:
        return self.labels.classes

    def decode(self, values: Floats, known: Flags) -> NDArray[Any]:
        return self.labels.decode(np.where(known, values.argmax(axis=1), BLANK))

    def probabilities(self, values: Floats, known: Flags) -> Floats:
        return np.where(known[:, None], values, 1 / self.labels.classes.size)

    def table(self, rows: Induced, familiarity: Floats, runtime: Runtime) -> pd.DataFrame:
        assert self.calibrator is not None
        tops, status = rows.values.max(axis=1), _status(rows)
        n_best = np.count_nonzero(rows.values >= tops[:, None] - RESOLUTION, axis=1)
        status[rows.known & (n_best > 1)] = "tied"
        confidence = self.calibrator(tops)
        if rows.has_guess is not None and self.guesses and self.guesses.calibrator:
            confidence = np.where(rows.has_guess, self.guesses.calibrator(tops), confidence)
        columns = {
            "label": self.decode(rows.values, rows.known),
            "confidence": np.where(rows.known, confidence * familiarity, 0.0),
            "novelty": np.nan if self.novelty is None else self.novelty(rows, runtime),
        }
        return framed(columns, status)


@dataclass(frozen=True)
class Quantities(Output):
    def decode(self, values: Floats, known: Flags) -> Floats:
        return np.where(known, values, np.nan)

    def table(self, rows: Induced, familiarity: Floats, runtime: Runtime) -> pd.DataFrame:
        return framed(
            {"label": self.decode(rows.values, rows.known), "novelty": np.nan}, _status(rows)
        )


@dataclass(frozen=True)
class Intervals(Output):
    """The values are a quantity and the half width of its interval, in a unit of their own."""

    center: float
    unit: float
    are_written: bool = True  # whether a table has columns for the intervals' ends

    def decode(self, values: Floats, known: Flags) -> Floats:
        return np.where(known, self.center + self.unit * values[:, 0], np.nan)

    def table(self, rows: Induced, familiarity: Floats, runtime: Runtime) -> pd.DataFrame:
        middle = self.decode(rows.values, rows.known)
        half = self.unit * rows.values[:, 1] / np.maximum(familiarity, LEAST_FAMILIARITY)
        return framed(self.columns(middle, middle - half, middle + half), _status(rows))

    def columns(self, middle: Floats, low: Floats, high: Floats) -> Columns:
        return {"label": middle} | ({"low": low, "high": high} if self.are_written else {})


@dataclass(frozen=True)
class Tags(Output):
    """For several labels a row. The values are a regression on each label."""

    classes: NDArray[Any]
    chances: TagCalibrator
    thresholds: Floats
    separator: str = ";"

    title = "of several labels a row"

    def class_names(self) -> NDArray[Any]:
        return self.classes

    def decode(self, values: Floats, known: Flags) -> Floats:
        return np.where(known[:, None], self.chances(values) >= self.thresholds, np.nan)

    def probabilities(self, values: Floats, known: Flags) -> Floats:
        return np.where(known[:, None], self.chances(values), np.nan)

    def table(self, rows: Induced, familiarity: Floats, runtime: Runtime) -> pd.DataFrame:
        columns = self.columns(self.decode(*rows[:2]), self.probabilities(*rows[:2]))
        return framed(columns | {"confidence": columns["confidence"] * familiarity}, _status(rows))

    def columns(self, answers: Floats, chances: Floats) -> Columns:
        """The confidence is that of the row's least sure answer."""
        names = np.array(list(map(str, self.classes)), object)
        labels = np.array([self.separator.join(names[row]) for row in answers == 1], object)
        confidence = np.nan_to_num(np.where(answers == 1, chances, 1 - chances).min(axis=1))
        by_name = {f"chance_{name}": column for name, column in zip(names, chances.T, strict=True)}
        return {"label": labels, "confidence": confidence} | by_name


@dataclass(frozen=True)
class Clusters(Output):
    """The values are the shares of the clusters among a row's neighbours."""

    title = "of clusters"

    def decode(self, values: Floats, known: Flags) -> NDArray[Any]:
        return np.where(known, values.argmax(axis=1), BLANK)

    def table(self, rows: Induced, familiarity: Floats, runtime: Runtime) -> pd.DataFrame:
        names = np.where(rows.known, rows.values.argmax(axis=1).astype(str), "").astype(object)
        return framed({"cluster": names}, _status(rows))


@dataclass(frozen=True)
class Ranks(Quantities):
    title = "that ranks rows"

    def table(self, rows: Induced, familiarity: Floats, runtime: Runtime) -> pd.DataFrame:
        return framed({"score": self.decode(rows.values, rows.known)}, _status(rows))
