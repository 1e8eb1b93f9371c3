"""A column of short texts or names, by the words that several of its cells share."""

import re
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa

from ..._base.arguments import Singles
from ..cells import cell_texts, spread_sample
from ..part import EncodingReport, Resources, SingleColumn

# A Chinese or Japanese character, or a word. Digits may follow it, as in the code AB1234.
WORD = re.compile(r"[\u3040-\u9fff]|(?<![^\W_])[^\W\d_]{2,}(?=\d*(?![^\W_]))")
# These are judgements.
MAX_WORDS, MAX_CHARACTERS, SAMPLE_ROWS = 96, 2000, 5000
# A word is kept if it is in MIN_CELLS cells, and in one of every MAX_RARITY, but not in nearly all.
MIN_CELLS, MAX_RARITY, MAX_SHARE = 3, 500, 0.9
ROW_LENGTH = 0.6  # A category has length 1. Labels depend on words less often than on categories.


def _words(text: str) -> set[str]:
    return set(WORD.findall(text[:MAX_CHARACTERS].casefold()))


@dataclass(frozen=True)
class Keywords(SingleColumn):
    column: Hashable
    words: list[str]
    weights: Singles  # inverse document frequencies

    @classmethod
    def fit(cls, column: Hashable, cells: pa.Array) -> Self | None:
        """None if most cells share no word with others, so that the column tells nothing."""
        bags = [_words(text) for text in spread_sample(cells, SAMPLE_ROWS).to_pylist()]
        counts = Counter(word for bag in bags for word in sorted(bag))
        shared = [
            (word, count)
            for word, count in counts.most_common()
            if max(MIN_CELLS, len(bags) / MAX_RARITY) <= count <= MAX_SHARE * len(bags)
        ]
        uses = dict(sorted(shared[:MAX_WORDS]))
        if sum(not bag.isdisjoint(uses) for bag in bags) <= len(bags) / 3:
            return None
        weights = np.log(len(bags) / np.array([*uses.values()])).astype(np.float32)
        return cls(column, list(uses), weights)

    @property
    def width(self) -> int:
        return len(self.words)

    @property
    def title(self) -> str:
        return "text, by its commonest words"

    def encode(
        self, frame: pd.DataFrame, resources: Resources, findings: EncodingReport
    ) -> Singles:
        """Rows of one length, whatever the number of their words."""
        places = {word: place for place, word in enumerate(self.words)}
        features = np.zeros((len(frame), self.width), np.float32)
        for row, text in enumerate(cell_texts(frame[self.column]).to_pylist()):
            features[row, [places[word] for word in _words(text) if word in places]] = 1
        features *= self.weights
        lengths = np.linalg.norm(features, axis=1, keepdims=True)
        return ROW_LENGTH * features / np.maximum(lengths, 1e-12)
