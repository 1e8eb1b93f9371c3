"""From what a user asks for, and the look of the columns, to a recipe."""

import os
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import pandas as pd

from .._base.messages import Argument, Message
from . import kinds, pictures, sentences, words
from .categories import Categories
from .frames import filled, joined, select
from .part import Part, Resources
from .pretrained import Pretrained
from .recipe import Recipe

TABLE = "table"
# Beside texts or images, whose rows have length 1: a column's variance, and the most of them all.
COLUMN_SHARE, TABLE_SHARE = 0.05, 0.25


@dataclass(frozen=True)
class Request:
    model: str | None = None  # for the texts, or for the images if there are none
    table: bool = False
    texts: tuple[Hashable, ...] = ()
    image: Hashable | None = None

    @classmethod
    def of(cls, encoder: Any, text_column: Any, image_column: Hashable | None) -> Self:
        names = _several(encoder)
        if not all(isinstance(name, str | os.PathLike) and name for name in names):
            problem = f" is {encoder!r}, but must be 'table', 'tfidf', or a model's name or folder."
            raise ValueError(Message(Argument("encoder"), problem))
        models = list(dict.fromkeys(os.fspath(name) for name in names if name != TABLE))
        if len(models) > 1:
            problem = f" names {models}, but takes one model, and 'table' beside it. Keep one."
            raise ValueError(Message(Argument("encoder"), problem))
        texts = tuple(dict.fromkeys(_several(text_column)))
        return cls(next(iter(models), None), TABLE in names, texts, image_column)

    @property
    def named(self) -> list[Hashable]:
        return [*self.texts, *[self.image] * (self.image is not None)]

    @property
    def looks(self) -> bool:
        """Whether the columns that are not named count too."""
        return self.table or not self.named


def _several(value: Any) -> list[Any]:
    if isinstance(value, str | os.PathLike | int):
        return [value]
    return [] if value is None else list(value)


def plan(table: pd.DataFrame | pd.Series, request: Request, resources: Resources) -> Recipe:
    if isinstance(table, pd.Series):
        name = request.named[0] if request.named else table.name or 0
        if not (request.named or request.table) and table.dtype.kind in "OU":
            are_paths = kinds.are_paths(filled(table))
            request = replace(request, image=name) if are_paths else replace(request, texts=(name,))
        table = table.to_frame(name)
    select(table, [*request.named, *(table.columns if request.looks else [])])
    others = [name for name in table if name not in request.named]
    judged = {
        name: kinds.judge(name, table[name]) if request.looks else "no text or image column"
        for name in others
    }
    texts, image = list(request.texts), request.image
    if not request.named and (request.model or not request.table):
        texts, image = _by_look(table, judged)
    fields = [own for name, own in judged.items() if not isinstance(own, str) and name not in texts]
    media = _media(table, texts, image, request.model, resources)
    used = {name for part in [*media, *fields] for name in part.columns}
    left_out = {name: str(why) for name, why in judged.items() if name not in used}
    if not used:
        raise _nothing_left(left_out)
    share = min(COLUMN_SHARE, TABLE_SHARE / max(len(fields), 1)) if media else 1.0
    return Recipe([*media, *fields], [1.0] * len(media) + [share**0.5] * len(fields), left_out)


def _by_look(
    table: pd.DataFrame, judged: dict[Hashable, Part | str]
) -> tuple[list[Hashable], Hashable | None]:
    """The columns of text, and the one of images."""
    texts = [name for name, own in judged.items() if own == kinds.TEXT]
    image = next((name for name, own in judged.items() if own == kinds.PATHS), None)
    if not texts and image is None and all(isinstance(own, str) for own in judged.values()):
        texts = [name for name, own in judged.items() if own == kinds.NAMES]  # however short
    if len(judged) == 1 and isinstance(only := next(iter(judged.values())), Categories):
        texts = only.columns * (only.width > len(table) / 2)  # too few rows to tell by their look
    return texts, image


def _media(
    table: pd.DataFrame,
    texts: Sequence[Hashable],
    image: Hashable | None,
    model: str | None,
    resources: Resources,
) -> list[Part]:
    parts: list[Part] = []
    if model and not texts and (image is None or model == words.NAME):
        needed = Message(" Name the column of texts with ", Argument("text_column"), ".")
        raise ValueError(Message(Argument("encoder", model), " has nothing to encode.", needed))
    rows = joined(table, texts)
    if texts and not any(rows):
        raise ValueError(f"every text in {texts} is empty. Check that it is the right column.")
    if texts and model == words.NAME:
        parts.append(words.Words.fit(list(texts), rows))
    elif texts:
        found = Pretrained.find("text", model or sentences.DEFAULT, resources)
        topics = None if model else sentences.Topics.fit(rows)
        parts.append(sentences.Sentences(list(texts), found, topics))
    if image is not None:
        paths = table[image][filled(table[image]).index]
        if not any(os.path.isfile(str(path)) for path in paths):
            example = f", such as {str(paths.iloc[0])[:200]!r}" if len(paths) else ""
            raise ValueError(f"no path in column {image!r} names a file{example}. Check the paths.")
        name = pictures.DEFAULT if texts else model or pictures.DEFAULT
        parts.append(pictures.Pictures(image, Pretrained.find("image", name, resources)))
    return parts


def _nothing_left(left_out: dict[Hashable, str]) -> ValueError:
    reasons = "; ".join(f"{name!r} holds {why}" for name, why in list(left_out.items())[:8])
    return ValueError(
        Message(
            f"no column can be a feature: {reasons}. Name texts with ",
            Argument("text_column"),
            ", or paths with ",
            Argument("image_column"),
            ".",
        )
    )
