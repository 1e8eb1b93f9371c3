"""A fitted way from raw rows to features, and its stored form."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from .._base.archive import ArchiveFormat
from ..graph.matrices import Features
from .categories import Categories
from .dates import Dates
from .frames import as_table, select
from .numbers import Numbers
from .part import Findings, Part, Resources
from .pictures import Pictures
from .pretrained import Pretrained
from .sentences import Sentences, Topics
from .terms import Terms
from .words import Words


@dataclass(frozen=True)
class Recipe:
    """The blocks of the parts stand side by side, each times its weight."""

    parts: list[Part]
    weights: list[float]
    left_out: dict[Hashable, str]  # the reason, by column

    @property
    def columns(self) -> list[Hashable]:
        return [name for part in self.parts for name in part.columns]

    @property
    def width(self) -> int:
        return sum(part.width for part in self.parts)

    def columns_of(self, *kinds: type) -> list[Hashable]:
        return [name for part in self.parts if isinstance(part, kinds) for name in part.columns]

    @property
    def titles(self) -> dict[Hashable, str]:
        """How each column is taken."""
        taken = {name: f"as {part.title}" for part in self.parts for name in part.columns}
        return taken | {name: f"left out, as {why}" for name, why in self.left_out.items()}

    def frame(self, X: Any) -> pd.DataFrame:
        """The columns that the parts read. One part alone also takes a flat list."""
        table, names = as_table(X), self.columns
        if isinstance(table, pd.DataFrame) and names == [0] and table.shape[1] == 1:
            table = table.iloc[:, 0]
        if isinstance(table, pd.Series):
            others = dict.fromkeys(names[1:] if len(self.parts) == 1 else [], "")
            table = pd.DataFrame({names[0]: table} | others)
        return select(table, names)

    def transform(self, X: Any, resources: Resources) -> Features:
        """Warns of what was not encoded in full."""
        features = self.encode(self.frame(X), resources, findings := Findings())
        findings.warn()
        return features

    def encode(self, frame: pd.DataFrame, resources: Resources, findings: Findings) -> Features:
        blocks = [part.encode(frame, resources, findings) for part in self.parts]
        if self.weights == [1.0]:
            return blocks[0].astype(np.float32, copy=False)
        blocks = [block * weight for block, weight in zip(blocks, self.weights, strict=True)]
        if any(map(sp.issparse, blocks)):
            return sp.hstack([sp.csr_array(own) for own in blocks], format="csr", dtype=np.float32)
        return np.hstack(blocks, dtype=np.float32)


FORMAT = ArchiveFormat(
    "tugofwar encoder",
    1,
    {
        "recipe": Recipe,
        "numbers": Numbers,
        "categories": Categories,
        "dates": Dates,
        "terms": Terms,
        "words": Words,
        "topics": Topics,
        "sentences": Sentences,
        "pictures": Pictures,
        "pretrained": Pretrained,
    },
)
