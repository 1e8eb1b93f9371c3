"""The parts as the leader reaches them. Each stays in its worker's memory."""

import uuid
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from ..._base.arguments import Floats
from ..folder import Folder
from ..pools import LostError, Pool
from .part import Part
from .share import Share
from .state import Equation

Call: TypeAlias = tuple[Any, ...]  # the name of a method of Part, and its arguments
Key: TypeAlias = tuple[Path, str, int]  # the run's lease, the team, and the part

_held: dict[Key, Part] = {}


def _open(key: Key, share: Share, equation: Equation) -> Any:
    for stale in [
        own for own in _held if not own[0].exists() or (own[0] == key[0] and own[1] != key[1])
    ]:
        _held.pop(stale, None)
    _held[key] = Part(share, equation)
    return _held[key].borders()


def _run(key: Key, calls: Sequence[Call]) -> list[Any]:
    if key not in _held:  # a new worker has the address of the old one
        raise LostError
    return [getattr(_held[key], name)(*arguments) for name, *arguments in calls]


def release(lease: Path) -> None:
    for key in [own for own in _held if own[0] == lease]:
        _held.pop(key, None)


class Team:
    def __init__(self, pool: Pool, folder: Folder, shares: list[Share], equation: Equation) -> None:
        workers, name = pool.workers(), uuid.uuid4().hex
        self._pool, self._folder = pool, folder
        self._workers = [workers[own.number % len(workers)] for own in shares]
        self._keys = [(folder.lease, name, own.number) for own in shares]
        opens = [
            partial(_open, key, own, equation) for key, own in zip(self._keys, shares, strict=True)
        ]
        borders, ghosts, self.cells = zip(*pool.pinned(self._workers, opens), strict=True)
        told = np.concatenate(borders)
        self.size, self.n_boundary = len(shares), told.size
        self._routes = [np.searchsorted(told, own) for own in ghosts]

    def round(self, calls: Sequence[Sequence[Call]]) -> tuple[list[list[Any]], int]:
        """Each part's answers to its calls, and the bytes of the arrays that went either way."""
        self._folder.check_wanted()
        tasks = [partial(_run, key, own) for key, own in zip(self._keys, calls, strict=True)]
        answers = self._pool.pinned(self._workers, tasks)
        return answers, _size([calls, answers])

    def routed(self, borders: Sequence[Floats]) -> list[Floats]:
        """From the values of each part's border to those of each part's ghosts."""
        told = np.concatenate(borders)
        return [told[own] for own in self._routes]


def _size(value: Any) -> int:
    return (
        sum(map(_size, value)) if isinstance(value, list | tuple) else getattr(value, "nbytes", 0)
    )
