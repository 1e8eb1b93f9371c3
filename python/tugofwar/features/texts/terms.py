"""TF-IDF over the stems of words, or over runs of letters."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize

from ..._base.arguments import Singles

STEMS, LETTERS = "stems", "letters"
# The first five letters of a word, or one sign of a script that has no spaces.
STEM = re.compile(r"([\u3040-\u9fff]|\w{1,5})(?:(?<![\u3040-\u9fff])\w*)?")
SAMPLE, BLOCK = 20_000, 4096  # texts that choose the terms, and that are counted at a time
LONGEST = {STEMS: 10**5, LETTERS: 2000}  # characters of a text that count


def _counter(kind: str, **options: Any) -> CountVectorizer:
    """Runs of letters forgive slips of spelling."""
    if kind == LETTERS:
        return CountVectorizer(analyzer="char_wb", ngram_range=(3, 4), dtype=np.float32, **options)
    return CountVectorizer(tokenizer=STEM.findall, token_pattern=None, dtype=np.float32, **options)


def sample(texts: Sequence[str]) -> Sequence[str]:
    return texts[:: 1 + len(texts) // SAMPLE]


@dataclass(frozen=True)
class Terms:
    kind: str
    terms: list[str]
    weights: Singles

    @classmethod
    def fit(cls, kind: str, texts: Sequence[str], most: int) -> Self:
        """The commonest terms. Those of one text join it to no other, and come last."""
        some, counter = [text[: LONGEST[kind]] for text in sample(texts)], _counter(kind)
        uses = np.bincount(counter.fit_transform([*some, "text"]).indices)  # never no term at all
        n_kept = min(np.count_nonzero(uses > 1) or uses.size, most)
        kept = np.sort(np.argsort(-uses, kind="stable")[:n_kept])
        weights = 1 + np.log((1 + len(some)) / (1 + uses[kept]), dtype=np.float32)
        return cls(kind, counter.get_feature_names_out()[kept].tolist(), weights)

    def matrix(self, texts: Sequence[str]) -> sp.csr_array:
        """Rows of length 1, or 0."""
        counter, blocks = _counter(self.kind, vocabulary=self.terms), []
        for start in range(0, len(texts), BLOCK):
            some = (text[: LONGEST[self.kind]] for text in texts[start : start + BLOCK])
            counts = counter.transform(some)
            counts.data = (1 + np.log(counts.data)) * self.weights[counts.indices]
            blocks.append(sp.csr_array(normalize(counts)))
        return sp.vstack(blocks, format="csr")
