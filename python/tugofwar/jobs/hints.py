"""A job's class names and guesses, from its settings and its table."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from .._base.messages import Argument, Message
from ..features.cells import GAP_WORDS
from ..io.input_file import InputFile
from ..io.labels.classes_file import read_classes_file
from ..io.names import locate
from ..io.tables.table import numbers_in
from ..tasks.targets.guesses import RawGuesses, read_guesses
from .settings import HintSettings, no_effect


def checked(settings: HintSettings) -> HintSettings:
    """With the classes of the file among the others, as pairs of a name and a description."""
    n_guesses, n_scores = len(settings.guess_column), len(settings.guess_confidence_column)
    if n_scores and not n_guesses:
        raise no_effect("guess_confidence_column", "without ", Argument("guess_column"))
    if n_scores > n_guesses:
        problem = f" is given {n_scores} times, for {n_guesses} columns of guesses. "
        cure = "Give one for each of the first columns of guesses, in their order."
        raise ValueError(Message(Argument("guess_confidence_column"), problem, cure))
    if settings.classes_file is None:
        return settings
    if settings.classes:
        raise no_effect("classes", "beside ", Argument("classes_file"))
    return replace(settings, classes=tuple(read_classes_file(InputFile(settings.classes_file))))


def guesses_in(
    cells: pd.DataFrame, columns: list[str], confidence_columns: list[str], source: InputFile
) -> RawGuesses | None:
    """``cells`` are texts. A column that they lack is blank, and with none there are no guesses."""

    def column(name: str) -> pd.Series:
        places = locate(list(cells), name)
        return cells.iloc[:, places[0]] if places else pd.Series("", cells.index, dtype=str)

    if not any(locate(list(cells), name) for name in columns):
        return None
    scores = np.full((len(cells), len(columns)), np.nan)
    for place, name in enumerate(confidence_columns):
        texts = column(name).set_axis(range(2, len(cells) + 2))  # as a file numbers its rows
        if (is_number := ~texts.str.lower().isin(GAP_WORDS)).any():
            scores[is_number, place] = numbers_in(
                source, texts[is_number], name, "Mend or empty it"
            )
    table = np.column_stack([column(name).to_numpy(object) for name in columns])
    raw = read_guesses(table, scores, len(cells))
    return raw and replace(raw, columns=columns, confidence_columns=confidence_columns)


def without_aside(
    kept: pd.DataFrame, aside: Iterable[str], keep: tuple[str, ...] | None
) -> pd.DataFrame:
    """Drops the columns that were read only for their guesses. An empty ``keep`` keeps them all."""

    def places(names: Iterable[str]) -> set[int]:
        return {place for name in names for place in locate(list(kept), name)}

    wanted = places(name for entry in keep or () for name in (entry, *entry.split(",")))
    dropped = set() if keep == () else places(aside) - wanted
    return kept.iloc[:, [place for place in range(kept.shape[1]) if place not in dropped]]
