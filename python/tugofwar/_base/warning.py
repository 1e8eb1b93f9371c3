"""Warnings that point at the user's own line, and that one thread can collect or silence.

``warnings.catch_warnings`` acts on the whole process, so with several threads it would lose
warnings or hand them to the wrong thread. Context variables belong to one thread.
"""

import inspect
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from .messages import Argument, Message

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
    """``error`` is the proven one, or infinite where there is no proof."""
    from sklearn.exceptions import ConvergenceWarning  # slow to import, and seldom needed

    proof = (
        f"The bounds still hold, and prove an error of {error:.2g}. "
        if error < float("inf")
        else ""
    )
    cure = Message("Rounding is the limit: raise ", Argument("tol"))
    if iterations >= max_iter:
        cure = Message("Raise ", Argument("max_iter"))
    missed = Message(Argument("tol"), f" was not reached in {iterations} iterations. ")
    warn(Message(missed, proof, cure, "."), ConvergenceWarning)
