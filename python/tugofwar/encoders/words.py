"""Texts by TF-IDF, which needs no model."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.preprocessing import normalize

from .frames import joined
from .part import Findings, Resources
from .terms import LETTERS, STEMS, Terms

NAME = "tfidf"
MOST_TERMS = 2**15  # of each kind


@dataclass(frozen=True)
class Words:
    columns: list[Hashable]
    terms: list[Terms]

    @classmethod
    def fit(cls, columns: list[Hashable], texts: list[str]) -> Self:
        return cls(columns, [Terms.fit(kind, texts, MOST_TERMS) for kind in (STEMS, LETTERS)])

    @property
    def width(self) -> int:
        return sum(len(own.terms) for own in self.terms)

    @property
    def title(self) -> str:
        return "text, by TF-IDF"

    def encode(self, frame: pd.DataFrame, resources: Resources, findings: Findings) -> sp.csr_array:
        """A text without one known term is empty too."""
        texts = joined(frame, self.columns)
        table = sp.hstack([own.matrix(texts) for own in self.terms], format="csr")
        findings.n_empty += int(np.count_nonzero(np.diff(table.indptr) == 0))
        return sp.csr_array(normalize(table))
