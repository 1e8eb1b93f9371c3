"""Checks of arguments, each with an error that names the argument."""

import numbers
import secrets
from collections.abc import Collection
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .messages import Argument, Message

Floats: TypeAlias = NDArray[np.float64]
Singles: TypeAlias = NDArray[np.float32]
Integers: TypeAlias = NDArray[np.intp]
Flags: TypeAlias = NDArray[np.bool_]
Seed: TypeAlias = int | np.random.Generator | np.random.RandomState | None

MAX_COUNT = 2**62  # No real count reaches this, and it fits the core's 64-bit integers.


def refusal(name: str, value: object, requirement: str) -> ValueError:
    return ValueError(Message(Argument(name), f" is {value!r}, but must be {requirement}."))


def count(name: str, value: object, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < least:
        raise refusal(name, value, f"a whole number, at least {least}")
    return min(int(value), MAX_COUNT)


def number(name: str, value: object) -> float:
    if not isinstance(value, numbers.Real):
        raise refusal(name, value, "a number")
    return float(value)


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise refusal(name, value, "True or False")
    return bool(value)


def positive(name: str, value: object) -> float:
    if not 0 < (result := number(name, value)) < np.inf:
        raise refusal(name, value, "a positive number")
    return result


def choice(name: str, value: object, options: Collection[str | None]) -> None:
    if not (isinstance(value, str | None) and value in options):
        raise refusal(name, value, f"one of {list(options)}")


def seed(name: str, value: Seed) -> int:
    """Returns a 64-bit seed: the integer itself, a draw from a generator, or entropy for None."""
    if value is None:
        return secrets.randbits(64)
    if isinstance(value, np.random.Generator | np.random.RandomState):
        return int.from_bytes(value.bytes(8))
    count(name, value, least=0)
    return int(value) % 2**64


def reals(name: str, values: ArrayLike) -> NDArray[Any]:
    """An array of real numbers, not copied if it is one already."""
    try:
        array = np.asarray(values)
        if np.ma.is_masked(values):
            raise ValueError("some are masked")
        if array.dtype.kind == "O":
            return array.astype(np.float64)
        if array.dtype.kind not in "biuf":
            raise ValueError(f"its type is {array.dtype}")
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be an array of real numbers, but {error}.") from None
    return array


def floats(name: str, values: ArrayLike) -> Floats:
    return np.require(reals(name, values), np.float64, ["C", "A"])


def positions(name: str, values: ArrayLike, n: int) -> NDArray[np.uint32]:
    """Checks a list of node positions for a graph of ``n`` nodes."""
    array = np.asarray(values)
    if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
        raise ValueError(
            f"{name} must be a flat list of integer positions, but has shape {array.shape} and "
            f"type {array.dtype}. Use graph.index(ids) for ids, or numpy.flatnonzero for a mask."
        )
    if (bad := np.flatnonzero((array < 0) | (array >= n))).size:
        raise ValueError(
            f"{name}[{bad[0]}] is {array[bad[0]]}, but the graph has {n} nodes, numbered from 0."
        )
    return array.astype(np.uint32)
