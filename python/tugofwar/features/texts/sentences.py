"""Encodes texts with a pretrained model.

With the default model we add topics, which are the leading components of the texts' TF-IDF. They
separate texts that the model finds alike, and cover words past its length or in other languages.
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
from ..part import EncodingReport, Resources
from ..pretrained import Embedded, Pretrained, digest
from .templates import Templates, joined_texts, without_references
from .words import STEMS, Terms, sample

DEFAULT = "sentence-transformers/all-MiniLM-L12-v2"  # docs/raw-data.md says how it was chosen.
# These are judgements.
TOPICS, TOPIC_TERMS = 256, 2**13
TOPIC_WEIGHT = 0.55  # The length of a text's topics, beside the model's vector of length 1.
MIN_TEXTS = 2000  # Fewer distinct texts are too few to learn topics from.
NEGLIGIBLE = 1e-3  # A topic this much weaker than the first is dropped.


@dataclass(frozen=True)
class Topics:
    terms: Terms
    axes: Singles

    @classmethod
    @serial_blas()
    def fit(cls, texts: list[str]) -> Self | None:
        if len(distinct := list(dict.fromkeys(texts))) < MIN_TEXTS:
            return None
        table = (terms := Terms.fit(STEMS, distinct, TOPIC_TERMS)).matrix(sample(distinct))
        _, sizes, axes = randomized_svd(table, min(TOPICS, *table.shape), n_iter=2, random_state=0)
        return cls(terms, np.ascontiguousarray(axes[sizes >= NEGLIGIBLE * sizes[0]].T, np.float32))

    def appended_to(self, vectors: Singles, texts: list[str]) -> Singles:
        topics = TOPIC_WEIGHT * normalize(self.terms.matrix(texts) @ self.axes)
        return normalize(np.hstack([vectors, topics]), copy=False)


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

    def encode(
        self, frame: pd.DataFrame, resources: Resources, findings: EncodingReport
    ) -> Singles:
        texts = without_references(joined_texts(frame, self.columns), self.templates)
        findings.n_empty += texts.count("")

        def embed(rows: Integers) -> Iterator[Embedded]:
            network, new = self.model.network(resources), [texts[row] for row in rows]
            for places, vectors, cut in network.batches(new, resources.runtime):
                yield Embedded(places, vectors, np.where(cut, network.max_tokens, 0))

        keys = [digest(text.encode()) if text else None for text in texts]
        vectors = self.model.cache(resources).fill(keys, self.model.width, embed, findings)
        return self.topics.appended_to(vectors, texts) if self.topics else vectors
