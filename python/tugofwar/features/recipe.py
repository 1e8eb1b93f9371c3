"""The fitted encoding of a table, which turns raw rows into features."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from .._base.arguments import Flags
from ..graph.convert import matrices
from ..graph.convert.matrices import Features
from .cells import are_gaps, cell_texts
from .frames import as_table, is_frame, select
from .part import EncodingReport, Part, Resources
from .tables.counts import Counts
from .tables.vectors import Vectors

MAX_NAMES = 12  # A judgement: a line of the summary names so many columns.


@dataclass(frozen=True)
class Recipe:
    """The features are the parts' blocks side by side, each multiplied by its weight."""

    parts: list[Part]
    weights: list[float]
    left_out: dict[Hashable, str]  # the reason, by column
    inputs: list[Hashable]  # all the fitted columns in their order, for rows that have no names

    @property
    def columns(self) -> list[Hashable]:
        return [name for part in self.parts for name in part.columns]

    @property
    def width(self) -> int:
        return sum(part.width for part in self.parts)

    @property
    def vectors(self) -> Vectors | None:
        """The only part, if the rows are plain numbers."""
        first = self.parts[0]
        return first if self.weights == [1.0] and isinstance(first, Vectors) else None

    def columns_of(self, *kinds: type) -> list[Hashable]:
        return [name for part in self.parts if isinstance(part, kinds) for name in part.columns]

    @property
    def titles(self) -> dict[Hashable, str]:
        """How each column is taken."""
        taken = {name: f"as {part.title}" for part in self.parts for name in part.columns}
        if isinstance(self.vectors, Counts) and not self.columns:
            # An array's columns have no names, but its user should know that they were changed.
            taken = dict.fromkeys(range(self.width), f"as {self.vectors.title}")
        return taken | {name: f"left out, as {why}" for name, why in self.left_out.items()}

    def summary(self) -> list[str]:
        """A line for each way in which columns are taken."""
        by_title = defaultdict(list)
        for name, title in self.titles.items():
            by_title[title].append(repr(name))
        return [
            ", ".join(names[:MAX_NAMES])
            + f", and {len(names) - MAX_NAMES:,} more" * (len(names) > MAX_NAMES)
            + f" {title}"
            for title, names in by_title.items()
        ]

    def frame(self, X: Any) -> pd.DataFrame:
        """The columns that the parts read. One part alone also takes a flat list."""
        table, names = as_table(X.toarray() if isinstance(X, sp.csr_array) else X), self.columns
        if isinstance(table, pd.DataFrame) and names == [0] and table.shape[1] == 1:
            table = table.iloc[:, 0]
        if isinstance(table, pd.Series):
            others = dict.fromkeys(names[1:] if len(self.parts) == 1 else [], "")
            table = pd.DataFrame({names[0]: table} | others)
        # Where either side has no names, the columns are matched by position.
        has_names = set(names) <= set(table)
        if not has_names and (_are_unnamed(list(table)) or _are_unnamed(self.inputs)):
            for fitted in self.inputs, [name for name in self.inputs if name in names]:
                if len(fitted) == table.shape[1]:
                    return select(table.set_axis(fitted, axis=1), names)
        return select(table, names)

    def encode(self, X: Any, resources: Resources, findings: EncodingReport) -> Features:
        """One batch of rows, in any container."""
        vectors = self.vectors
        if vectors is not None and not (is_frame(X) and vectors.columns):
            table: Any = as_table(X) if is_frame(X) else matrices.features(X)
            if table.shape[1] == len(self.inputs) > vectors.width == len(vectors.columns):
                table = table[:, [self.inputs.index(name) for name in vectors.columns]]
            findings.drift.begin_batch(table.shape[0])
            if isinstance(table, pd.DataFrame):
                return vectors.encode(table, resources, findings)
            return vectors.encode_array(table, findings, may_have_gaps=False)
        findings.drift.begin_batch(len(frame := self.frame(X)))
        blocks = [part.encode(frame, resources, findings) for part in self.parts]
        if self.weights == [1.0]:
            return blocks[0] if vectors else blocks[0].astype(np.float32, copy=False)
        blocks = [block * weight for block, weight in zip(blocks, self.weights, strict=True)]
        if any(map(sp.issparse, blocks)):
            return sp.hstack(
                [sp.csr_array(block) for block in blocks], format="csr", dtype=np.float32
            )
        # Numbers that keep their own scale keep their precision too.
        pairs = zip(self.parts, self.weights, strict=True)
        is_exact = any(isinstance(part, Vectors) and weight == 1 for part, weight in pairs)
        return np.hstack(blocks, dtype=np.float64 if is_exact else np.float32)

    def has_content(self, X: Any) -> Flags:
        """Which rows have anything in a column that is used."""
        frame = self.frame(X) if self.columns else pd.DataFrame(X)
        filled = frame.select_dtypes("number").notna().any(axis=1).to_numpy(copy=True)
        for _, column in frame.select_dtypes(exclude="number").items():
            filled[~filled] = ~are_gaps(cell_texts(column[~filled]))
        return filled


def _are_unnamed(columns: list[Hashable]) -> bool:
    return columns == list(range(len(columns)))
