"""Texts by TF-IDF, which needs no model."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.preprocessing import normalize

from ..part import Findings, Resources
from .templates import Templates, joined_texts, without_references
from .terms import LETTERS, STEMS, Terms

NAME = "tfidf"
MOST_TERMS = 2**15  # of each kind


@dataclass(frozen=True)
class Words:
    columns: list[Hashable]
    terms: list[Terms]
    templates: Templates

    @classmethod
    def fit(cls, columns: list[Hashable], texts: list[str], templates: Templates) -> Self:
        terms = [Terms.fit(kind, texts, MOST_TERMS) for kind in (STEMS, LETTERS)]
        return cls(columns, terms, templates)

    @property
    def width(self) -> int:
        return sum(len(own.terms) for own in self.terms)

    @property
    def title(self) -> str:
        return "text, by TF-IDF"

    def encode(self, frame: pd.DataFrame, resources: Resources, findings: Findings) -> sp.csr_array:
        """A text without one known term is empty too."""
        texts = without_references(joined_texts(frame, self.columns), self.templates)
        table = sp.hstack([own.matrix(texts) for own in self.terms], format="csr")
        findings.n_empty += int(np.count_nonzero(np.diff(table.indptr) == 0))
        return sp.csr_array(normalize(table))
