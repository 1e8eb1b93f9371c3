"""The ids of nodes and rows, and how labels, rows and nodes are matched by them.

Integer ids are held in an ``int64`` array, and any others in an object array.
"""

from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._base.arguments import Integers
from .._base.extras import is_instance

Ids: TypeAlias = NDArray[Any]


def pack(values: Iterable[Hashable]) -> Ids:
    """An array of any hashable ids. Unlike ``numpy.array``, it never turns numbers into text."""
    items = [value.item() if isinstance(value, np.generic) else value for value in values]
    if all(type(item) is int and -(2**63) <= item < 2**63 for item in items):
        return np.array(items, dtype=np.int64)
    return np.fromiter(items, dtype=object, count=len(items))


def parse(name: str, values: Iterable[Hashable]) -> Ids:
    """Checks that ids are integers or text. Whole floats, as from ``loadtxt``, become integers."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise ValueError(f"{name} is {values!r}, but must be a list of ids.")
    if hasattr(values, "dtype"):
        array = np.asarray(values)
        if array.ndim == 1 and array.dtype.kind in "iu" and np.can_cast(array.dtype, np.int64):
            return array.astype(np.int64)
        values = array.tolist()
    items: list[Any] = list(values)
    for place, item in enumerate(items):
        if isinstance(item, float | np.floating) and item.is_integer() and abs(float(item)) < 2**53:
            items[place] = int(item)
        elif not isinstance(item, str | int | np.integer):
            raise ValueError(
                f"{name}[{place}] is {item!r}, but ids must be integers or text. Mend or drop it."
            )
    return pack(items)


def sorted_distinct(ids: Ids) -> Ids:
    if ids.dtype != object:
        return np.unique(ids)
    try:
        return pack(sorted(set(ids)))
    except TypeError:
        raise ValueError(
            "sources and targets mix integers and text, so 7 and '7' would be two nodes. "
            "Convert them to one type, or list every node in ids."
        ) from None


class Index:
    """Finds the positions of ids."""

    def __init__(self, ids: Ids) -> None:
        self._ids = ids
        self._table: dict[Hashable, int] | None = None
        self._order: Integers | None = None

    def find(self, keys: Ids) -> Integers:
        """The position of each key, or -1 for an unknown one."""
        ids = self._ids
        if keys.dtype == ids.dtype == np.int64 and ids.size:
            if self._order is None:
                self._order = np.argsort(ids, kind="stable")
            places = self._order[np.searchsorted(ids, keys, sorter=self._order) % ids.size]
            return np.where(ids[places] == keys, places, -1)
        if self._table is None:
            self._table = {name: place for place, name in enumerate(ids.tolist())}
        return np.array([self._table.get(name, -1) for name in keys.tolist()], dtype=np.intp)

    def require(self, name: str, keys: Ids, cure: str) -> Integers:
        places = self.find(keys)
        if (bad := np.flatnonzero(places < 0)).size:
            raise ValueError(f"{name}[{bad[0]}] is {keys.item(bad[0])!r}, which {cure}")
        return places

    def check_distinct(self) -> None:
        if (bad := np.flatnonzero(self.find(self._ids) != np.arange(self._ids.size))).size:
            raise ValueError(f"ids holds {self._ids.item(bad[0])!r} twice. Keep one.")


def of_frame(data: Any) -> Ids | None:
    """The index of a pandas frame or Series, and None for anything else."""
    if not is_instance(data, "pandas", "DataFrame", "Series"):
        return None
    index = data.index
    if index.nlevels == 1 and index.hasnans:  # Missing ids become None, since NaN != NaN.
        return pack(np.where(index.isna(), np.array(None), index.astype(object)))
    return parse("index", index) if index.dtype.kind in "iu" else pack(index)


def are_positions(ids: Ids) -> bool:
    """Whether they are 0 to n - 1 in order, as in a default index."""
    return ids.dtype == np.int64 and np.array_equal(ids, np.arange(ids.size))


def are_shuffled_positions(ids: Ids) -> bool:
    return ids.dtype == np.int64 and not are_positions(ids) and are_positions(np.sort(ids))


def match(name: str, keys: Ids, ids: Ids) -> Integers:
    """For each of ``ids``, its place in ``keys`` or -1. Each key must name exactly one row."""
    rows = Index(ids).find(keys)
    if (unknown := np.flatnonzero(rows < 0)).size:
        key = keys.item(unknown[0])
        lookalike = next((row_id for row_id in ids.tolist() if str(row_id) == str(key)), None)
        cure = f"Their ids are like {ids[:3].tolist()}. Correct it, or leave it out."
        if lookalike is not None:
            cure = f"There is a row {lookalike!r}: convert the ids to one type."
        raise ValueError(
            f"{name} has the id {key!r}, but no row has ({unknown.size} of its {keys.size} ids "
            f"are unknown). {cure}"
        )
    if (again := np.flatnonzero(np.bincount(rows) > 1)).size:
        raise ValueError(f"{name} has the id {ids.item(again[0])!r} more than once. Keep one.")
    places = Index(keys).find(ids)
    if (shared := np.flatnonzero(np.bincount(places[places >= 0]) > 1)).size:
        raise ValueError(
            f"{name} has the id {keys.item(shared[0])!r}, which several rows share. Give each "
            "row an id of its own."
        )
    return places


def pair(name: str, keys: Ids, ids: Ids | None) -> Integers | None:
    """As :func:`match`, for keys that may not be meant as ids. None means to match by position.

    Keys are matched by position if there is one for each row, and they either equal the ids in
    order or have nothing in common with them.
    """
    if ids is None:
        return None
    if keys.size == ids.size:
        if np.array_equal(keys, ids):
            return None
        # A default index overlaps other integers by chance, unless they are all the same ones.
        if are_positions(ids):
            return match(name, keys, ids) if are_shuffled_positions(keys) else None
        if (Index(ids).find(keys) < 0).all():
            theirs, ours = ([str(one) for one in side.tolist()] for side in (keys, ids))
            if theirs == ours or set(ours).isdisjoint(theirs):
                return None
    return match(name, keys, ids)


def locate(name: str, values: Any, ids: Ids | None, n: int) -> Integers | None:
    """For each of ``n`` rows, its place in a mapping or Series, or -1. None means by position."""
    if isinstance(values, Mapping):
        return match(name, pack(values), np.arange(n, dtype=np.int64) if ids is None else ids)
    if ids is None or (keys := of_frame(values)) is None:
        return None
    if values.index.name is not None or not are_positions(keys):
        try:
            return pair(name, keys, ids)
        except ValueError as error:
            cure = f" To go by position, pass {name}.to_numpy()." * (keys.size == n)
            raise ValueError(f"{error}{cure}") from None
    if keys.size == n and are_shuffled_positions(ids):
        raise ValueError(
            f"{name} has the default index, and the rows have the "
            f"same numbers as ids in another order. Pass {name}.to_dict() to go by id, or "
            f"{name}.to_numpy() to go by position."
        )
    return None


def refuse_if_shuffled(y: object) -> None:
    """Refuses a shuffled Series beside a graph without ids, where its order is ambiguous."""
    if (keys := of_frame(y)) is not None and are_shuffled_positions(keys):
        raise ValueError(
            "y has a shuffled index, but the graph has no ids to match it by. Pass "
            "y.to_dict() if the index holds node numbers, or else y.to_numpy()."
        )


class Lookup:
    """Finds the rows that a user names. An id that matches none is compared as text: "7" is 7."""

    def __init__(self, ids: Ids) -> None:
        self._ids, self._index = ids, Index(ids)

    @cached_property
    def _by_text(self) -> Index:
        return Index(pack(map(str, self._ids.tolist())))

    def rows(self, ids: Iterable[Hashable]) -> list[int]:
        names = pack(ids)
        rows = self._index.find(names)
        if (missing := rows < 0).any():
            rows[missing] = self._by_text.find(pack(map(str, names[missing].tolist())))
        if (unknown := np.flatnonzero(rows < 0)).size:
            raise ValueError(
                f"no row has the id {names.item(unknown[0])!r}, so nothing was changed. The ids "
                f"are like {self._ids[:3].tolist()}."
            )
        return rows.tolist()


def as_list(ids: Iterable[Hashable] | Hashable) -> Iterable[Hashable]:
    """For an argument that takes several ids, or one."""
    return ids if isinstance(ids, Iterable) and not isinstance(ids, str) else [ids]
