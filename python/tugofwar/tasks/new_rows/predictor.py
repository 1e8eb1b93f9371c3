"""A model that only predicts: from new raw rows to answers. It is what a saved model holds."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..._base.arguments import Flags, Floats, Integers
from ..._base.messages import silenced
from ..._base.runtime import Runtime
from ...features.frames import is_frame
from ...features.part import EncodingReport, Resources
from ...features.recipe import Recipe
from ...features.tables.vectors import Vectors
from ...graph.build import precomputed
from ...graph.convert.containers import unpack
from ...graph.convert.matrices import Features
from ...graph.ids import Ids
from ..targets.guesses import RawGuesses, read_guesses
from .induction import Induced, Induction
from .outputs import Output

BLOCK = 2**14  # rows to predict at a time, so that the chances of many classes need little memory
UNLIKE = 0.5  # what is left of the confidence for each cell that is unlike the fitted ones


@dataclass(frozen=True)
class Intake:
    """By which columns a model takes new rows, and how it makes features of them."""

    recipe: Recipe
    fitted_ids: Ids | None = None  # which name the columns of a precomputed matrix
    id_column: str | None = None  # of the file that was fitted
    by_place: bool = False  # whether that file had no header

    def features(self, X: Any, resources: Resources, findings: EncodingReport) -> Features:
        if not is_frame(X) and (
            self.recipe.vectors or hasattr(X, "edge_index") or hasattr(X, "obs")
        ):
            X = unpack(X).features
        if X is None:
            raise ValueError("predict compares features, and a graph has none. Give a table.")
        return self.recipe.encode(
            precomputed.align_columns(X, self.fitted_ids), resources, findings
        )

    def blank(self) -> Features:
        """The features of a row with nothing in it."""
        recipe, row = self.recipe, pd.DataFrame("", [0], self.recipe.columns)
        for vectors in (part for part in recipe.parts if isinstance(part, Vectors)):
            row[vectors.columns] = 0.0
            if len(vectors.columns) < vectors.width and vectors.columns:
                row[vectors.columns[0]] = [np.zeros(vectors.width - len(vectors.columns) + 1)]
        zeros = np.zeros((1, recipe.width))
        return recipe.encode(
            zeros if recipe.vectors else row, Resources(cache=False), EncodingReport()
        )


@dataclass(frozen=True)
class Predictor:
    intake: Intake
    induction: Induction
    output: Output

    def answers(
        self,
        features: Features,
        decode: Callable[[Floats, Flags], NDArray[Any]],
        runtime: Runtime,
        guesses: RawGuesses | None = None,
    ) -> NDArray[Any]:
        """``decode`` is ``output.decode`` or ``output.probabilities``."""
        return np.concatenate(
            [decode(*induced[:2]) for _, induced in self._blocks(features, guesses, runtime)]
        )

    def table(
        self,
        features: Features,
        n_unlike: Integers,
        runtime: Runtime,
        guesses: RawGuesses | None = None,
    ) -> pd.DataFrame:
        """``n_unlike`` counts each row's cells that are unlike the fitted ones."""
        tables = []
        for rows, induced in self._blocks(features, guesses, runtime):
            familiarity = self.induction.familiarity(features[rows], induced, runtime)
            tables.append(
                self.output.table(induced, familiarity * UNLIKE ** n_unlike[rows], runtime)
            )
        return pd.concat(tables, ignore_index=True)

    def check(self, runtime: Runtime) -> None:
        """Predicts a row, so that stored parts that do not fit together show at once."""
        width = self.intake.recipe.width
        with silenced(Warning), np.errstate(all="ignore"):
            if self.intake.blank().shape[1] != width:
                raise ValueError("its columns do not match its features")
            induced = self.induction(np.ones((1, width), np.float32), runtime.silent)
            self.output.table(induced, np.ones(1), runtime.silent)

    def guesses_in(self, frame: pd.DataFrame) -> RawGuesses | None:
        """From those of the fit's columns of guesses that the frame has, if it has any."""
        if (fitted := self.output.guesses) is None or set(fitted.columns).isdisjoint(frame):
            return None
        cells = frame.loc[:, ~frame.columns.duplicated()]
        names = fitted.confidence_columns  # of the first columns of guesses
        scores = cells.reindex(columns=[*names, *[None] * (len(fitted.columns) - len(names))])
        return read_guesses(cells.reindex(columns=fitted.columns), scores, len(frame))

    def _blocks(
        self, features: Features, raw: RawGuesses | None, runtime: Runtime
    ) -> Iterator[tuple[slice, Induced]]:
        guesses = self.output.coded(raw)
        for rows in (slice(start, start + BLOCK) for start in range(0, features.shape[0], BLOCK)):
            induced = self.induction(features[rows], runtime)
            yield rows, self.output.with_guesses(induced, guesses and guesses.of(rows))
