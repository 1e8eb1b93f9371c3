"""Texts by a pretrained model.

The default adds the leading components of the texts' own TF-IDF. They tell apart texts that the
model finds alike, and they see the words past its length and those of other languages.
"""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from ..._base.arguments import Integers, Singles
from ..._base.runtime import serial_blas
from ..cache import Embedded, digest
from ..part import Findings, Resources
from ..pretrained import Pretrained
from .templates import Templates, joined_texts, without_references
from .terms import STEMS, Terms, sample

DEFAULT = "sentence-transformers/all-MiniLM-L12-v2"
TOPICS, TOPIC_TERMS, TOPIC_WEIGHT = 256, 2**13, 0.55
ENOUGH = 2000  # distinct texts, for their words to have patterns


@dataclass(frozen=True)
class Topics:
    terms: Terms
    axes: Singles

    @classmethod
    @serial_blas()
    def fit(cls, texts: list[str]) -> Self | None:
        if len(distinct := list(dict.fromkeys(texts))) < ENOUGH:
            return None
        table = (terms := Terms.fit(STEMS, distinct, TOPIC_TERMS)).matrix(sample(distinct))
        _, sizes, axes = randomized_svd(table, min(TOPICS, *table.shape), n_iter=2, random_state=0)
        return cls(terms, np.ascontiguousarray(axes[sizes >= 1e-3 * sizes[0]].T, np.float32))

    def beside(self, vectors: Singles, texts: list[str]) -> Singles:
        own = TOPIC_WEIGHT * normalize(self.terms.matrix(texts) @ self.axes)
        return normalize(np.hstack([vectors, own]), copy=False)


@dataclass(frozen=True)
class Sentences:
    columns: list[Hashable]
    model: Pretrained
    topics: Topics | None
    templates: Templates

    @property
    def width(self) -> int:
        return self.model.width + (self.topics.axes.shape[1] if self.topics else 0)

    @property
    def title(self) -> str:
        return f"text, by {self.model.name}" + " and its words" * bool(self.topics)

    def encode(self, frame: pd.DataFrame, resources: Resources, findings: Findings) -> Singles:
        texts = without_references(joined_texts(frame, self.columns), self.templates)
        findings.n_empty += texts.count("")

        def embed(rows: Integers) -> Iterator[Embedded]:
            network, new = self.model.network(resources), [texts[row] for row in rows]
            for places, vectors, cut in network.batches(new, resources.runtime):
                yield Embedded(places, vectors, np.where(cut, network.max_tokens, 0))

        keys = [digest(text.encode()) if text else None for text in texts]
        vectors = self.model.cache(resources).fill(keys, self.model.width, embed, findings)
        return self.topics.beside(vectors, texts) if self.topics else vectors
