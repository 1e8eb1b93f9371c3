"""The user's options for making features."""

import os
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Literal, Self, TypeAlias

from .._base.messages import Argument, Message

TABLE = "table"
# How to treat a table of plain numbers. "by column" encodes each column as in a mixed table. "auto"
# keeps the numbers as they are if they share a scale, and otherwise goes by column. Both of
# these normalise raw counts.
Scaling: TypeAlias = Literal["auto", "keep", "standardize", "by column"]


@dataclass(frozen=True)
class Request:
    model: str | None = None  # for the texts, or for the images if there are none
    table: bool = False  # Use every column, but run a model only on those that are named.
    texts: tuple[Hashable, ...] = ()
    image: Hashable | None = None
    scaling: Scaling = "by column"
    prefix: str | None = None  # before each text; None is the one that the model was trained with

    @classmethod
    def of(
        cls, encoder: Any, text_column: Any, image_column: Hashable | None, prefix: str | None
    ) -> Self:
        if not isinstance(prefix, str | None):
            raise ValueError(Message(Argument("prefix"), f" is {prefix!r}, but must be text."))
        names = several(encoder)
        if not all(isinstance(name, str | os.PathLike) and name for name in names):
            problem = f" is {encoder!r}, but must be 'table', 'tfidf', or a model's name or folder."
            raise ValueError(Message(Argument("encoder"), problem))
        models = list(dict.fromkeys(os.fspath(name) for name in names if name != TABLE))
        if len(models) > 1:
            problem = f" names {models}, but takes one model, and 'table' beside it. Keep one."
            raise ValueError(Message(Argument("encoder"), problem))
        texts = tuple(dict.fromkeys(several(text_column)))
        return cls(next(iter(models), None), TABLE in names, texts, image_column, prefix=prefix)

    @property
    def named(self) -> list[Hashable]:
        return [*self.texts, *[self.image] * (self.image is not None)]

    @property
    def normalizes_counts(self) -> bool:
        return self.scaling in ("auto", "by column")

    @property
    def takes_all_columns(self) -> bool:
        return self.table or not self.named


def scaling_for(standardize: bool | None) -> Scaling:
    return "auto" if standardize is None else "standardize" if standardize else "keep"


def several(value: Any) -> list[Any]:
    if isinstance(value, str | os.PathLike | int):
        return [value]
    return [] if value is None else list(value)
