"""Errors and warnings that carry the arguments they name, for each front end to spell.

A message is raised or warned like any text, and reads as Python spells it::

    raise ValueError(Message(Argument("n_jobs"), f" is {jobs!r}, but must be positive."))

A front end passes ``error.args[0]`` to :func:`spell`. Only the ``Argument`` parts change, so
users' own text is never mistaken for the name of an argument.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import EllipsisType
from typing import Any, Self, TypeAlias


@dataclass(frozen=True)
class Argument:
    """An argument by its name in Python, and the value to pass if the message gives one."""

    name: str
    value: str | float | Mapping[Any, str] | EllipsisType | None = ...

    def __str__(self) -> str:
        return self.name if self.value is ... else f"{self.name}={self.value!r}"


# A front end's words for an argument, or None if its users cannot pass that argument.
Spelling: TypeAlias = Callable[[Argument], str | None]


class Message(str):
    """Text joined from parts, each of them text, an ``Argument`` or another message."""

    parts: tuple[str | Argument, ...]

    def __new__(cls, *parts: str | Argument) -> Self:
        message = super().__new__(cls, "".join(map(str, parts)))
        message.parts = parts
        return message


class Advice(Message):
    """A part of a message that is left out for users who cannot pass an argument that it names."""


def spell(text: object, spelling: Spelling) -> str:
    """The text with its arguments in a front end's words."""
    if isinstance(text, Argument):
        return spelling(text) or str(text)
    if not isinstance(text, Message):
        return str(text)
    named = [part for part in text.parts if isinstance(part, Argument)]
    if isinstance(text, Advice) and not all(map(spelling, named)):
        return ""
    return "".join(spell(part, spelling) for part in text.parts)
