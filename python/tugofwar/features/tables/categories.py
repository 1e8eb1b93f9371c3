"""Encodes a column of categories. A gap counts as one more category."""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from ..._base.arguments import Integers, Singles
from ..cells import GAP_WORDS, POSSIBLE_GAPS, cell_texts
from ..part import EncodingReport, Resources, SingleColumn
from .drift import GAP_WEIGHT
from .numerals import FALSE_WORDS, TRUE_WORDS

# These are judgements. Each category gets a feature, up to a limit that keeps the column's block to
# about MAX_CELLS numbers and lies within WIDTHS. With more categories, each gets a random vector of
# signs of that width, which keeps all of them about equally far apart.
WIDTHS, MAX_CELLS = (128, 1024), 2**26
RARELY_NEW = 0.05  # Below this chance of a new category, a row that has one is unusual.
MAX_CASE_VARIANTS = 4  # If more single letters come in both cases, as in chess, case has a meaning.


def _spellings(column: pd.Series) -> tuple[list[str], Integers]:
    """The distinct cells, and which of them each row holds."""
    coded = cell_texts(column).dictionary_encode()
    return coded.dictionary.to_pylist(), coded.indices.to_numpy().astype(np.intp)


def _folded(spelling: str) -> str:
    """Lower case with single spaces. A word that can only mean a gap becomes empty."""
    folded = " ".join(spelling.casefold().split())
    return "" if folded in GAP_WORDS and folded not in POSSIBLE_GAPS else folded


def _recoded(name: str) -> str:
    """A form that survives another program, which may turn 01103 into 1103, or Y into yes."""
    if name in GAP_WORDS:
        return ""
    if name in (*TRUE_WORDS, *FALSE_WORDS):
        return str(int(name in TRUE_WORDS))
    if number := re.fullmatch(r"0*(\d+)([.,]0+)?", name):
        return number[1]
    return re.sub(r"(?<=[^\W\d])[\s_.-]+(?=\w)|\.$", "", name)


@dataclass(frozen=True)
class Categories(SingleColumn):
    column: Hashable
    places: dict[str, int]  # the number of each category, by its spelling
    new_share: float  # of the rows that are expected to have a category that the fit never saw
    n_signs: int | None = None  # of the random codes, if the categories have those

    @classmethod
    def fit(cls, column: Hashable, cells: pd.Series) -> Self:
        spellings, rows = _spellings(cells)
        letters = {spelling for spelling in spellings if len(spelling) == 1}
        n_variants = sum(letter.swapcase() in letters - {letter} for letter in letters)
        keeps_case = n_variants > MAX_CASE_VARIANTS
        keys = [name if keeps_case and name in letters else _folded(name) for name in spellings]
        places = {name: place for place, name in enumerate(sorted(set(keys)))}
        counts = np.bincount(np.array([places[key] for key in keys])[rows])
        # Good and Turing's estimate: new categories are as common as those seen just once.
        new_share = float(np.sum(counts == 1) / rows.size)
        max_width = int(np.clip(MAX_CELLS // rows.size, *WIDTHS))
        return cls(column, places, new_share, max_width if len(places) > max_width else None)

    @cached_property
    def n_categories(self) -> int:
        return max(self.places.values()) + 1

    @property
    def width(self) -> int:
        return self.n_signs or self.n_categories

    @property
    def title(self) -> str:
        return "categories" + ", with gaps" * ("" in self.places)

    @cached_property
    def _by_recoding(self) -> dict[str, int]:
        """Each category's number by its recoded name, or -1 where several share that name."""
        places: dict[str, int] = {}
        for name, place in self.places.items():
            key = _recoded(name.casefold())
            places[key] = place if places.get(key, place) == place else -1
        return places | ({"": self.places[""]} if "" in self.places else {})

    @cached_property
    def _codes(self) -> Singles:
        """A row for each category, and a last one of zeros for those that are new."""
        if self.n_signs is None:
            return np.eye(self.width + 1, self.width, dtype=np.float32)
        # RandomState's stream is frozen, so a saved model gets the same codes in any NumPy.
        shape = self.n_categories + 1, self.width
        signs = np.random.RandomState(0).randint(2, size=shape, dtype=bool)
        size = np.float32(self.width**-0.5)
        codes = np.where(signs, size, -size)
        codes[-1] = 0
        return codes

    def _place(self, spelling: str) -> int:
        for key in spelling, _folded(spelling):
            if key in self.places:
                return self.places[key]
        return self._by_recoding.get(_recoded(_folded(spelling)), -1)

    def encode(
        self, frame: pd.DataFrame, resources: Resources, findings: EncodingReport
    ) -> Singles:
        spellings, rows = _spellings(frame[self.column])
        places = np.array([self._place(spelling) for spelling in spellings], np.intp)[rows]
        if (is_new := places < 0).any():
            example = spellings[rows[is_new.argmax()]][:40]
            fitted = ", ".join(repr(name[:40]) for name in list(self.places)[:4])
            weights = np.array([GAP_WEIGHT if _folded(name) == "" else 1.0 for name in spellings])
            findings.drift.add(
                self.column,
                weights[rows[is_new]].sum() - self.new_share * is_new.size,
                f"has {example!r}, and the fitted ones are like {fitted}",
            )
            findings.drift.by_row += is_new & (self.new_share < RARELY_NEW)
        return self._codes[places]
