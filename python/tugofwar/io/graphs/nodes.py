"""A table of a graph's nodes: their ids, and perhaps their labels."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from ..._base.arguments import Integers
from ..._base.messages import Argument
from ..ids import NodeIds, id_column, require_distinct, row_numbers
from ..input_file import InputFile
from ..labels.content import Content
from ..labels.labels_file import Given
from ..names import IDS, name_rows, words
from ..options import Columns, Context
from ..rows.arrays import ARRAYS, read_array
from ..rows.points import feature_columns, raw_table
from ..rows.raw import ColumnReader, as_typed, titles
from ..rows.roles import open_points
from ..tables.headers import either_way

WIDEST = 50  # columns in which to look for ids


class NodesFile:
    """It is read before the edges, and joined to them after."""

    def __init__(self, source: InputFile, columns: Columns, context: Context) -> None:
        self._source, self._context = source, context
        self.used, self._candidates = Columns(), list[int]()
        if source.kind in ARRAYS:
            self._cells = pd.DataFrame(index=range(read_array(source).shape[0]))
            return
        self._table, self._roles = table, roles = open_points(source, columns, context)
        named = [k for k in roles.features if words(table.names[k]) & IDS]
        likely = dict.fromkeys([*roles.index, *roles.features[:1], *named])
        self._candidates = [k for k in likely if k not in table.lists]
        others = (k for k in roles.features[:WIDEST] if k not in likely and k not in table.lists)
        self._others = [k for k in others if name_rows(table.sample(k))]
        if roles.id is not None:
            self._candidates, self._others = [roles.id], []
        texts = [k for k in {*self._candidates, *self._others, roles.label} if k is not None]
        self._cells, self.used = ColumnReader(table, [], texts).whole(), roles.used

    @property
    def ids(self) -> set[str]:
        """The cells that may be ids."""
        return {cell for k in self._candidates for cell in self._cells[k].tolist()}

    def join(self, ids: NodeIds) -> tuple[NodeIds, Given | None]:
        """The graph's ids and then those of the rows with no edge."""
        source, at = self._source, self._id_column(ids)
        own = pd.Series(row_numbers(len(self._cells)), self._cells.index)
        header = ""
        if at is not None:
            own, header = self._cells[at], self._table.names[at]
            require_distinct(source, own)
        self.id_name, places = header, ids.find(own, header, source)
        lone = places < 0
        self._check(ids, own, places, has_ids=at is not None)
        if lone.any():
            source.note(f"{lone.sum():,} rows have no edge, such as {own[lone].iloc[0]!r}")
            prefix = f"{side}:" if (side := ids.side(header)) else ""
            places[lone] = len(ids) + np.arange(lone.sum())
            ids = ids.extended(prefix + pd.Index(own[lone], dtype=str))
        require_distinct(source, matched := pd.Series(ids.texts[places], own.index))
        self._id_at, self._rows = at, np.full(len(ids), -1)  # the table's row for each node
        self._rows[places] = np.arange(len(places))
        given = None
        if self.used.label_column is not None:
            given = Given(source, matched, self._cells[self._roles.label])
        return ids, given

    def features(self) -> tuple[Any, pd.DataFrame | None, Content | None]:
        """After ``join``: a ``RawTable`` or an array, the columns to keep, and the content.

        All are in the order of the nodes, and a node that has no row has gaps.
        """
        rows, options = self._rows, self._context.raw
        if self._source.kind in ARRAYS:
            array, listed = read_array(self._source), (rows >= 0)[:, None]
            if sp.issparse(array):
                return sp.csr_array(array[rows] * listed), None, None
            return (
                array[rows] if listed.all() else np.where(listed, array[rows], np.nan),
                None,
                None,
            )
        table = self._table
        others = [k for k in self._roles.features if k != self._id_at]
        roles = replace(self._roles, features=others)
        columns = feature_columns(table, roles, options)
        declared = [table.find(name, "kinds") for name in options.kinds]
        reader = ColumnReader(table, columns, [*roles.named, *roles.kept, *declared], [roles.image])
        cells = reader.whole()
        frame = reader.frame(cells)
        vectors = titles(table, filter(table.holds_vectors, columns))
        blanks = {name: np.full_like(frame[name].iloc[0], np.nan) for name in vectors}
        frame = frame.reindex(rows).reset_index(drop=True)
        for name, blank in blanks.items():
            frame[name] = [
                cell if row >= 0 else blank for cell, row in zip(frame[name], rows, strict=True)
            ]
        kept = as_typed(table, cells, roles.kept).reindex(rows, fill_value="")
        raw = raw_table(table, roles, options, frame) if columns else None
        content = Content.of_table(frame, titles(table, reader.numeric))
        return raw, kept.reset_index(drop=True), content

    def _id_column(self, ids: NodeIds) -> int | None:
        if not self._candidates:
            return None
        table, at = self._table, self._roles.id
        if at is None:
            # A column that nothing marks as ids must name as many nodes as the row numbers do.
            most = min(len(ids), len(self._cells))
            least = max(most / 2, ids.count(row_numbers(len(self._cells)))) if self._others else 0
            fitting = [k for k in self._others if ids.count(self._cells[k]) >= least]
            distinct = [k for k in [*self._candidates, *fitting] if self._cells[k].is_unique]
            if (at := id_column(table, self._cells[distinct], ids)) is None:
                return None
            self._source.note(f"took the ids from {table.title(at)}")
        guessed = table.headed and table.source.format.header is None
        by_number = (self.used.label_column or "").isdecimal()
        if guessed and by_number and ids.count([table.names[at]]):
            raise self._source.error(
                f"its first row may be a header, but {table.names[at]!r} is a node. Say which: ",
                either_way(table),
            )
        return at

    def _check(self, ids: NodeIds, own: pd.Series, places: Integers, has_ids: bool) -> None:
        """Rows with no edge and nodes with no row may be the same things under other ids."""
        source, found = self._source, np.count_nonzero(places >= 0)
        if not has_ids:
            source.note(f"the ids are the rows, from 0 to {len(own) - 1}")
        if found in (len(own), len(ids)):
            return
        unlisted = ids.texts[np.setdiff1d(np.arange(len(ids)), places)]
        if ids.sides and found:  # a table may list one side
            return
        problem = (
            f"{len(own) - found:,} of its rows have no edge, such as {own[places < 0].iloc[0]!r}, "
            f"and {len(unlisted):,} nodes have no row, such as {unlisted[0]!r}. Check that both "
            "files have the same ids, or see "
        )
        if not (found and has_ids) or ids.are_shifted(own):
            raise source.error(problem, Argument("id_column"), ".")
        source.warn(problem, Argument("id_column"), ".")
