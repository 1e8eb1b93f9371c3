"""The text of errors and warnings, and how warnings reach the user.

Python calls an argument ``n_jobs`` where the command line calls it ``--jobs``. So a ``Message``
remembers which of its parts name arguments. It is raised like any text, and reads as in Python::

    raise ValueError(Message(Argument("n_jobs"), f" is {jobs!r}, but must be positive."))

A front end passes ``error.args[0]`` to :func:`spell`. Only the ``Argument`` parts change, so
users' own text is never mistaken for the name of an argument.

Warnings go through :func:`warn`, which one thread can collect or silence without affecting others.
"""

import inspect
import os
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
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


_collected: ContextVar[list[str] | None] = ContextVar("collected", default=None)
_silenced: ContextVar[tuple[type[Warning], ...]] = ContextVar("silenced", default=())


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warns from the line of the user's code that called this package."""
    if issubclass(category, _silenced.get()):
        return
    if (collected := _collected.get()) is not None:
        collected.append(message)
        return
    package, frame, level = f"{Path(__file__).parents[1]}{os.sep}", inspect.currentframe(), 1
    while frame is not None and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


@contextmanager
def collected_warnings() -> Iterator[list[str]]:
    """Gathers this thread's warnings in a list, in place of showing them."""
    messages: list[str] = []
    token = _collected.set(messages)
    try:
        yield messages
    finally:
        _collected.reset(token)


@contextmanager
def silenced(*categories: type[Warning]) -> Iterator[None]:
    """Drops this thread's warnings of these categories."""
    token = _silenced.set((*_silenced.get(), *categories))
    try:
        yield
    finally:
        _silenced.reset(token)


def warn_unconverged(error: float, iterations: int, max_iter: int) -> None:
    """Warns that a solve missed ``tol``. ``error`` is its proven bound, or infinite if none."""
    from sklearn.exceptions import ConvergenceWarning  # slow to import, and seldom needed

    proof = ""
    if error < float("inf"):
        proof = f"The bounds still hold, and prove an error of {error:.2g}. "
    cure = Message("Rounding is the limit: raise ", Argument("tol"))
    if iterations >= max_iter:
        cure = Message("Raise ", Argument("max_iter"))
    missed = Message(Argument("tol"), f" was not reached in {iterations} iterations. ")
    warn(Message(missed, proof, cure, "."), ConvergenceWarning)
