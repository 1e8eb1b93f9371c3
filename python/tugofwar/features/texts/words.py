"""Encodes texts by TF-IDF, which needs no model. The terms are word stems and runs of letters."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize

from ..._base.arguments import Singles
from ..part import EncodingReport, Resources
from .templates import Templates, joined_texts, without_references

NAME = "tfidf"
STEMS, LETTERS = "stems", "letters"  # The two kinds of term.
# The first five letters of a word, or one character of Chinese or Japanese, which have no spaces.
STEM = re.compile(r"([\u3040-\u9fff]|\w{1,5})(?:(?<![\u3040-\u9fff])\w*)?")
# These are judgements.
MAX_TERMS = 2**15  # Of each kind.
SAMPLE_TEXTS, BLOCK_TEXTS = 20_000, 4096  # So many choose the terms, and are counted at a time.
MAX_CHARACTERS = {STEMS: 10**5, LETTERS: 2000}  # The rest of a text is ignored.


def _counter(kind: str, **options: Any) -> CountVectorizer:
    """Runs of letters let a misspelt word still match."""
    if kind == LETTERS:
        return CountVectorizer(analyzer="char_wb", ngram_range=(3, 4), dtype=np.float32, **options)
    return CountVectorizer(tokenizer=STEM.findall, token_pattern=None, dtype=np.float32, **options)


def sample(texts: Sequence[str]) -> Sequence[str]:
    return texts[:: 1 + len(texts) // SAMPLE_TEXTS]


@dataclass(frozen=True)
class Terms:
    kind: str
    terms: list[str]
    weights: Singles

    @classmethod
    def fit(cls, kind: str, texts: Sequence[str], limit: int) -> Self:
        """Keeps the ``limit`` commonest terms.

        A term that only one text has joins it to no other, so it is dropped, unless all are such.
        """
        heads, counter = [text[: MAX_CHARACTERS[kind]] for text in sample(texts)], _counter(kind)
        # The extra text keeps scikit-learn from refusing an empty vocabulary.
        uses = np.bincount(counter.fit_transform([*heads, "text"]).indices)
        n_kept = min(np.count_nonzero(uses > 1) or uses.size, limit)
        kept = np.sort(np.argsort(-uses, kind="stable")[:n_kept])
        weights = 1 + np.log((1 + len(heads)) / (1 + uses[kept]), dtype=np.float32)
        return cls(kind, counter.get_feature_names_out()[kept].tolist(), weights)

    def matrix(self, texts: Sequence[str]) -> sp.csr_array:
        """TF-IDF rows of length 1, or of zeros for a text without a known term."""
        counter, blocks = _counter(self.kind, vocabulary=self.terms), []
        for start in range(0, len(texts), BLOCK_TEXTS):
            heads = (
                text[: MAX_CHARACTERS[self.kind]] for text in texts[start : start + BLOCK_TEXTS]
            )
            counts = counter.transform(heads)
            counts.data = (1 + np.log(counts.data)) * self.weights[counts.indices]
            blocks.append(sp.csr_array(normalize(counts)))
        return sp.vstack(blocks, format="csr")


@dataclass(frozen=True)
class Words:
    columns: list[Hashable]
    terms: list[Terms]
    templates: Templates

    @classmethod
    def fit(cls, columns: list[Hashable], texts: list[str], templates: Templates) -> Self:
        terms = [Terms.fit(kind, texts, MAX_TERMS) for kind in (STEMS, LETTERS)]
        return cls(columns, terms, templates)

    @property
    def width(self) -> int:
        return sum(len(vocabulary.terms) for vocabulary in self.terms)

    @property
    def title(self) -> str:
        return "text, by TF-IDF"

    def encode(
        self, frame: pd.DataFrame, resources: Resources, findings: EncodingReport
    ) -> sp.csr_array:
        """A text that has no known term is reported as empty."""
        texts = without_references(joined_texts(frame, self.columns), self.templates)
        table = sp.hstack([vocabulary.matrix(texts) for vocabulary in self.terms], format="csr")
        findings.n_empty += int(np.count_nonzero(np.diff(table.indptr) == 0))
        return sp.csr_array(normalize(table))
