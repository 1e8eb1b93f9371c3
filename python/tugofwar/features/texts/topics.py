"""Topics: the leading components of the texts' TF-IDF.

Beside a model's vectors, they separate texts that the model finds alike, such as questions that
differ in their first word, and they cover the words that it does not know.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..._base.arguments import Singles
from ..._base.runtime import serial_blas
from ...graph.convert.matrices import normalize
from ...graph.principal import randomized_svd
from .words import STEMS, Terms, sample

# These are judgements.
TOPICS, TOPIC_TERMS = 256, 2**13
NEGLIGIBLE = 1e-3  # A topic this much weaker than the first is dropped.
# These were chosen on the development sets of `make bench ONLY=texts`.
RELATIVE_LENGTH = 0.6  # The length of a text's topics, over the spread of the model's vectors.
MIN_TEXTS = 300  # The fewest distinct texts on which topics were seen to help.


@dataclass(frozen=True)
class Topics:
    terms: Terms
    axes: Singles
    length: float  # of a text's topics, beside the model's vector of length 1

    @classmethod
    @serial_blas()
    def fit(cls, texts: list[str], spread: float) -> Self | None:
        if len(distinct := list(dict.fromkeys(texts))) < MIN_TEXTS:
            return None
        table = (terms := Terms.fit(STEMS, distinct, TOPIC_TERMS)).matrix(sample(distinct))
        _, sizes, axes = randomized_svd(table, min(TOPICS, *table.shape), n_iter=2, random_state=0)
        axes = np.ascontiguousarray(axes[sizes >= NEGLIGIBLE * sizes[0]].T, np.float32)
        return cls(terms, axes, RELATIVE_LENGTH * spread)

    def appended_to(self, vectors: Singles, texts: list[str]) -> Singles:
        topics = self.length * normalize(self.terms.matrix(texts) @ self.axes)
        return normalize(np.hstack([vectors, topics]))
