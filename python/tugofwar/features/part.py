"""A part turns some columns into a block of features. This is what it gets and what it reports."""

import os
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, Protocol

import pandas as pd
import pyarrow as pa

from .._base.messages import warn
from .._base.runtime import Runtime
from .tables.conventions import Conventions
from .tables.drift import Drift

MAX_WARNINGS = 20  # A judgement: any further unreadable images share one message.


@dataclass(frozen=True)
class Resources:
    """What encoding may use. None of it changes the result beyond rounding."""

    runtime: Runtime = field(default_factory=Runtime)
    device: str = "auto"
    cache: bool | str | os.PathLike[str] = True


@dataclass
class EncodingReport:
    """Counts and faults noticed while encoding one table, added up over its batches."""

    n_empty: int = 0
    n_no_path: int = 0
    n_cut: int = 0
    cut_to: str = ""  # the limit, with its unit
    n_cached: int = 0
    n_encoded: int = 0  # distinct texts and images that went through a model
    unreadable: dict[str, str] = field(default_factory=dict)  # the reason, by path
    invalid: dict[Hashable, tuple[int, str]] = field(default_factory=dict)  # a count and an example
    conventions: Conventions = field(default_factory=Conventions)
    drift: Drift = field(default_factory=Drift)

    def add_invalid(self, column: Hashable, cells: pa.Array) -> None:
        if len(cells):
            count, first = self.invalid.get(column, (0, cells[0].as_py()[:40]))
            self.invalid[column] = count + len(cells), first
            self.drift.add(column, len(cells), f"has {first!r}, which is not of the fitted kind")

    def add_cut(self, count: int, limit: str) -> None:
        if count:
            self.n_cut, self.cut_to = self.n_cut + count, limit

    @property
    def lengths(self) -> str:
        cut = f"{self.n_cut:,} cut to {self.cut_to}"
        return f"{cut if self.n_cut else '0 cut'}, {self.n_empty:,} empty"

    def faults(self) -> list[str]:
        """A sentence for each image and column that is at fault."""
        images = [f"{path} is left blank, as {why}." for path, why in self.unreadable.items()]
        if rest := list(self.unreadable)[MAX_WARNINGS:]:
            images[MAX_WARNINGS:] = [
                f"{len(rest):,} more images cannot be read: {', '.join(rest)}."
            ]
        return images + [
            f"column {name!r} has {count:,} cells that are not of its kind, such as {first!r}. "
            "They count as gaps: mend them if they are none."
            for name, (count, first) in self.invalid.items()
        ]

    def warn(self) -> None:
        for fault in self.faults():
            warn(fault)
        if finding := self.drift.finding:
            warn(f"{finding}.")
        if self.n_cut or self.n_empty:
            warn(f"some texts are not encoded in full: {self.lengths}.")


class Part(Protocol):
    """A fitted dataclass of plain values, which a saved model holds."""

    @property
    def columns(self) -> list[Hashable]: ...

    @property
    def width(self) -> int: ...

    @property
    def title(self) -> str:
        """How the columns are taken."""

    def encode(self, frame: pd.DataFrame, resources: Resources, findings: EncodingReport) -> Any:
        """A row for each of the frame's, dense or sparse."""


class SingleColumn:
    """The base of the parts that read one column."""

    column: Hashable

    @property
    def columns(self) -> list[Hashable]:
        return [self.column]
