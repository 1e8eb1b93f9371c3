"""Encodes texts by TF-IDF, which needs no model. The terms are word stems and runs of letters."""

import re
from array import array
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy.sparse as sp

from ..._base.arguments import Singles
from ...graph.convert.matrices import normalize
from ..part import EncodingReport, Resources
from .cleaning import Cleaning
from .languages import languages_of, report_unknown_languages

NAME = "tfidf"
STEMS, LETTERS = "word stems", "letters"  # The two kinds of term.
# To a regular expression, the vowel signs of Indic scripts and of Thai are no part of a word.
IN_WORD = r"(?:[^\W\u3040-\u9fff]|[\u0900-\u0963\u0966-\u0eff])"
STEM_PATTERNS = {
    # The first five letters of a word, or one character of Chinese or Japanese.
    STEMS: re.compile(rf"[\u3040-\u9fff]|(?<!{IN_WORD}){IN_WORD}{{1,5}}"),
    # The terms of a model that was stored in format 1 are of this kind.
    "stems": re.compile(r"([\u3040-\u9fff]|\w{1,5})(?:(?<![\u3040-\u9fff])\w*)?"),
}
# These are judgements.
MAX_TERMS = 2**15  # Of each kind.
SAMPLE_TEXTS, BLOCK_TEXTS = 20_000, 4096  # So many choose the terms, and are counted at a time.
MAX_CHARACTERS = 10**5  # The rest of a text is ignored.


def _counter(kind: str, **options: Any) -> Any:
    """Runs of letters let a misspelt word still match."""
    from sklearn.feature_extraction.text import CountVectorizer  # slow to import

    if kind == LETTERS:
        return CountVectorizer(analyzer="char_wb", ngram_range=(3, 4), dtype=np.float32, **options)
    return CountVectorizer(
        tokenizer=STEM_PATTERNS[kind].findall, token_pattern=None, dtype=np.float32, **options
    )


def _counts(texts: list[str], count_terms: Callable[[list[str]], Any]) -> sp.csr_array:
    """How often each text has each term.

    No term reaches across a space. So each distinct word is split into terms only once, which on
    long texts is many times faster.
    """
    numbers = {"": 0}  # scikit-learn refuses an empty list of words.
    places, ends = array("i"), array("i", [0])
    for text in texts:
        places.extend([numbers.setdefault(word, len(numbers)) for word in text.split()])
        ends.append(len(places))
    uses = sp.csr_array(
        (np.ones(len(places), np.float32), places, ends), (len(texts), len(numbers))
    )
    uses.sum_duplicates()
    counts = uses @ sp.csr_array(count_terms(list(numbers)))
    counts.sort_indices()
    return counts


def sample(texts: Sequence[str]) -> Sequence[str]:
    return texts[:: 1 + len(texts) // SAMPLE_TEXTS]


@dataclass(frozen=True)
class Terms:
    kind: str
    terms: list[str]
    weights: Singles
    max_characters: int

    @classmethod
    def fit(cls, kind: str, texts: Sequence[str], limit: int) -> Self:
        """Keeps the ``limit`` commonest terms.

        A term that only one text has joins it to no other, so it is dropped, unless all are such.
        """
        heads, counter = [text[:MAX_CHARACTERS] for text in sample(texts)], _counter(kind)
        # The extra text keeps scikit-learn from refusing an empty vocabulary.
        uses = np.bincount(_counts([*heads, "text"], counter.fit_transform).indices)
        n_kept = min(np.count_nonzero(uses > 1) or uses.size, limit)
        kept = np.sort(np.argsort(-uses, kind="stable")[:n_kept])
        weights = 1 + np.log((1 + len(heads)) / (1 + uses[kept]), dtype=np.float32)
        return cls(kind, counter.get_feature_names_out()[kept].tolist(), weights, MAX_CHARACTERS)

    def matrix(self, texts: Sequence[str]) -> sp.csr_array:
        """TF-IDF rows of length 1, or of zeros for a text without a known term."""
        counter, blocks = _counter(self.kind, vocabulary=self.terms), []
        for start in range(0, len(texts), BLOCK_TEXTS):
            heads = [text[: self.max_characters] for text in texts[start : start + BLOCK_TEXTS]]
            counts = _counts(heads, counter.transform)
            counts.data = (1 + np.log(counts.data)) * self.weights[counts.indices]
            blocks.append(sp.csr_array(normalize(counts)))
        return sp.vstack(blocks, format="csr")


@dataclass(frozen=True)
class Words:
    columns: list[Hashable]
    terms: list[Terms]
    cleaning: Cleaning
    languages: list[str] | None  # of the fitted texts; None if we cannot tell

    @classmethod
    def fit(cls, columns: list[Hashable], cleaning: Cleaning, texts: list[str]) -> Self:
        terms = [Terms.fit(kind, texts, MAX_TERMS) for kind in (STEMS, LETTERS)]
        return cls(columns, terms, cleaning, languages_of(texts) or None)

    @property
    def width(self) -> int:
        return sum(len(vocabulary.terms) for vocabulary in self.terms)

    @property
    def title(self) -> str:
        return f"{self.cleaning.title}, by TF-IDF"

    def encode(
        self, frame: pd.DataFrame, resources: Resources, findings: EncodingReport
    ) -> sp.csr_array:
        """A text that has no known term is reported as empty."""
        texts = self.cleaning.texts(frame, self.columns)
        if self.languages:
            report_unknown_languages(texts, self.languages, self.columns[0], findings.drift)
        limit = min(vocabulary.max_characters for vocabulary in self.terms)
        findings.add_cut(sum(len(text) > limit for text in texts), f"{limit:,} characters")
        table = sp.hstack([vocabulary.matrix(texts) for vocabulary in self.terms], format="csr")
        findings.n_empty += int(np.count_nonzero(np.diff(table.indptr) == 0))
        return sp.csr_array(normalize(table))
