"""The ids of the data, and how the ids in another file find them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from .._base.arguments import Integers
from .._base.messages import Argument, Message
from ..graph.ids import Index
from .folders import as_id
from .input_file import FileError, InputFile, see
from .names import IDS, counts_rows, kind_of_node, words
from .output import unescape
from .tables.table import Table

# A whole number that is written as a float, as in 7.0 or R's 1e+05. A double holds 15 digits.
AS_FLOAT = r"-?((0|[1-9][0-9]{0,14})\.0+|[0-9](\.[0-9]+)?[eE]\+(0[0-9]|1[0-4]))"
COUNTED_IDS = 1000  # a judgement of how many first ids show that all of them count the rows


def row_numbers(n: int, first: int = 0) -> pd.Index:
    return pd.Index(
        pa.array(np.arange(first, first + n))
        .cast(pa.string())
        .to_pandas(deduplicate_objects=False),
        dtype=str,
    )


@dataclass(frozen=True)
class NodeIds:
    texts: pd.Index
    sides: tuple[str, ...] = ()  # of a bipartite graph, whose ids are side:id
    are_paths: bool = False  # whether the ids are the paths of files within a folder
    are_some: bool = False  # whether these are only a part of the ids, as in a sharded job

    def __len__(self) -> int:
        return len(self.texts)

    @cached_property
    def are_row_numbers(self) -> bool:
        """Whether they only count the rows, from 0 or 1, and so change when rows are moved."""
        first = self.texts[0] if len(self) else ""
        return first in ("0", "1") and self.texts.equals(row_numbers(len(self), int(first)))

    def extended(self, texts: pd.Index) -> "NodeIds":
        return replace(self, texts=self.texts.append(texts))

    @cached_property
    def _index(self) -> Index:
        return Index(self.texts.to_numpy(object))

    def _find_as_typed(self, names: pd.Index) -> Integers:
        """An id may also have the apostrophe of our output, or be a number in another spelling."""
        names = names.map(as_id).astype(str) if self.are_paths else names
        places = self._index.find(names.to_numpy(object))
        if (escaped := (places < 0) & names.str.startswith("'")).any():
            places[escaped] = self._index.find(names[escaped].map(unescape).to_numpy(object))
        if (missing := places < 0).any():
            places[missing] = self._by_number.find(as_integers(names[missing]).to_numpy(object))
        return places

    @cached_property
    def _by_number(self) -> Index:
        keys = as_integers(self.texts)
        return self._index if keys is self.texts else Index(keys.to_numpy(object))

    def _on_each_side(self, names: pd.Index, sides: Sequence[str]) -> Integers:
        choices = [names, *(f"{side}:" + names for side in sides)]
        return np.array([self._find_as_typed(choice) for choice in choices])

    def count(self, cells: Collection[str]) -> int:
        """How many of the distinct cells are ids."""
        names = pd.Index(cells, dtype=str).unique()
        return int(np.count_nonzero(self._on_each_side(names, self.sides).max(axis=0) >= 0))

    def side(self, header: str) -> str | None:
        """The side that a column of this name holds."""
        kind = kind_of_node(header).casefold()
        return next((side for side in self.sides if side.casefold() == kind), None)

    def find(self, cells: pd.Series, header: str, source: InputFile) -> Integers:
        """The place of each, or -1. ``header`` names their column, and the index their rows."""
        sides = [side] if (side := self.side(header)) else self.sides
        places = self._on_each_side(pd.Index(cells, dtype=str), sides)
        if (unclear := (places[0] < 0) & ((places >= 0).sum(axis=0) > 1)).any():
            name, (one, other) = cells.iloc[unclear.argmax()], self.sides
            raise source.error(
                f"the id {name!r} is on both sides of the graph. Write {one}:{name} or "
                f"{other}:{name}, or call the column of ids {one} or {other}.",
                row=cells.index[unclear.argmax()],
            )
        return np.where(places[0] >= 0, places[0], places.max(axis=0))

    def are_shifted(self, cells: pd.Series) -> bool:
        """Whether the cells count from 1 where the ids count from 0, or the other way round."""
        n = len(self)
        if self.are_some or not n or not counts_rows(self.texts[:COUNTED_IDS].tolist()):
            return False
        # Shifted cells hold a number just past one end of the ids, and lack the id at the other.
        lacked, last, beyond = ("0", n - 1, str(n)) if self.texts[0] == "0" else (str(n), n, "0")
        present = cells[cells.isin([lacked, beyond])].unique().tolist()
        return self.texts[-1] == str(last) and present == [beyond]


def id_column(table: Table, cells: pd.DataFrame, ids: NodeIds) -> int | None:
    """The one of these columns that holds the ids, if any does.

    Numbers may be ids by chance. So a column with a name such as node goes first, and a writer's
    count of the rows last.
    """
    counts = {k: ids.count(cells[k]) for k in cells}
    # A column may hold the ids if it has at least half as many as the best one: a judgement.
    holding = [k for k, count in counts.items() if 2 * count >= max(counts.values()) > 0]
    counters = [k for k in table.index if counts_rows(table.sample(k))]
    named = [k for k in cells if k not in table.index and words(table.names[k]) & IDS]
    named += [k for k in cells if ids.side(table.names[k])]
    preferred = [k for k in holding if k in named] or [k for k in holding if k not in counters]
    most = max((counts[k] for k in preferred or holding), default=0)
    best = [k for k in preferred or holding if counts[k] == most]
    rivals = [k for k in best[1:] if not cells[k].equals(cells[best[0]])]
    # A short table counts its own rows, which need not be the first rows of the data.
    if best and not preferred and len(cells) < len(ids):
        rivals += named
    if rivals:
        raise two_id_columns(table, best[0], rivals[0])
    return best[0] if best else None


def two_id_columns(table: Table, one: int, other: int) -> FileError:
    return table.source.error(
        f"the ids may be in {table.title(one)} or in {table.title(other)}. Call only that column "
        "id in a header, or name it with ",
        Argument("id_column"),
    )


def require_distinct(source: InputFile, ids: pd.Series) -> None:
    """The index of ``ids`` holds row numbers."""
    if (empty := ids == "").any():
        raise source.error("the id is empty. Fill it in.", row=empty.idxmax())
    if (again := ids.duplicated()).any():
        name = ids[row := again.idxmax()]
        raise source.error(
            f"the id {name!r} is also in row {ids.index[ids == name][0]}. Make ids unique.", row=row
        )


def as_integers(texts: pd.Index) -> pd.Index:
    """Respells whole numbers that are written as floats, so that 7.0 becomes 7. 007 stays."""
    joined = "".join(texts.tolist())  # One search rules out most sets of ids.
    if not ("." in joined or "+" in joined) or not (floats := texts.str.fullmatch(AS_FLOAT)).any():
        return texts
    whole = {text: str(int(float(text))) for text in texts[floats] if float(text).is_integer()}
    return pd.Index([whole.get(text, text) for text in texts.tolist()], dtype=str)


def respellings(texts: pd.Index, keys: pd.Index) -> dict[str, str]:
    """Of distinct ``texts`` that share a key, maps all others to the one with the plainest form."""
    is_shared = keys.duplicated(keep=False)
    pairs = list(zip(texts[is_shared], keys[is_shared], strict=True))
    pairs.sort(key=lambda pair: (pair[0] != pair[1], len(pair[0])))
    plainest = {key: text for text, key in reversed(pairs)}
    return {text: plainest[key] for text, key in pairs if plainest[key] != text}


def respellings_note(merged: dict[str, str], noun: str) -> Message:
    other, plain = next(iter(merged.items()))
    more = f", and {len(merged) - 1:,} more likewise" if len(merged) > 1 else ""
    return Message(f"took {other!r} and {plain!r} as one {noun}{more}", see("keep_spellings"))
