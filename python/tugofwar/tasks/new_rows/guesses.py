"""Weighs a new row's own guesses against what the fitted rows say of it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax

from ..._base.arguments import Floats
from ...auto.hints.guesses import Guesses, GuessTables
from ...methods.problem import BLANK
from ...validation.calibration import NewRowCalibrator
from ..targets.guesses import RawGuesses
from .induction import FLOOR, Induced


@dataclass(frozen=True)
class NewRowGuesses:
    columns: list[str]  # of the guesses, if the fitted ones had names
    confidence_columns: list[str]
    tables: GuessTables
    weights: list[float]  # of the guesses, and of their confidence
    data_weight: float
    shares: Floats
    calibrator: NewRowCalibrator | None = None  # for the rows that have a guess

    def coded(self, raw: RawGuesses, classes: Any) -> Guesses:
        if raw.codes.shape[1] != (n_columns := self.tables.trusts.size):
            raise ValueError(
                f"guesses has {raw.codes.shape[1]} columns, but the fit had {n_columns}. Give the "
                "same ones in the same order, with blanks where there is no guess."
            )
        raw.warn_of_strays(places := raw.places_among(classes.tolist()))
        guesses = Guesses(raw.coded(places), raw.confidence)
        if sorted(raw.columns) == sorted(self.columns) != [] and len(set(raw.columns)) == n_columns:
            order = [raw.columns.index(name) for name in self.columns]
            return Guesses(guesses.codes[:, order], guesses.confidence[:, order])
        return guesses

    def applied(self, rows: Induced, guesses: Guesses) -> Induced:
        has_guess = (guesses.codes != BLANK).any(axis=1)
        values = np.where(has_guess[:, None], self.chances(rows.values, guesses), rows.values)
        return rows._replace(values=values, has_guess=has_guess)

    def chances(self, by_data: Floats, guesses: Guesses) -> Floats:
        logits = self.data_weight * np.log(by_data + FLOOR)
        logits += (1 - self.data_weight) * np.log(self.shares)
        logits += self.weights[0] * self.tables.scores(guesses)
        return softmax(logits + self.weights[1] * self.tables.confidence_scores(guesses), axis=1)
