"""A table of a graph's nodes: their ids, and perhaps their labels and features."""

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
from ..labels.labels_file import GivenLabels
from ..names import IDS, could_be_ids, words
from ..options import Columns, Context
from ..rows.arrays import ARRAYS, read_array
from ..rows.points import feature_columns, raw_table
from ..rows.raw import ColumnReader, as_typed
from ..rows.roles import open_points

MAX_SEARCHED = 50  # a judgement of how many columns to search for the ids


class NodesFile:
    """It is read before the edges, to help find their header, and is joined to them after."""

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
        others = (k for k in roles.features[:MAX_SEARCHED] if k not in {*likely, *table.lists})
        self._others = [k for k in others if could_be_ids(table.sample(k))]
        if roles.id is not None:
            self._candidates, self._others = [roles.id], []
        texts = [*self._candidates, *self._others, roles.label]
        self._cells, self.used = ColumnReader(table, [], texts).whole(), roles.used

    @property
    def ids(self) -> set[str]:
        """The cells that may be ids."""
        return {cell for k in self._candidates for cell in self._cells[k].tolist()}

    def join(self, ids: NodeIds) -> tuple[NodeIds, GivenLabels | None]:
        """The graph's ids followed by those of the rows with no edge, and the table's labels."""
        source, at = self._source, self._id_column(ids)
        row_ids = pd.Series(row_numbers(len(self._cells)), self._cells.index)
        header = ""
        if at is not None:
            row_ids, header = self._cells[at], self._table.names[at]
            require_distinct(source, row_ids)
        self.id_name, places = header, ids.find(row_ids, header, source)
        is_isolated = places < 0
        self._check(ids, row_ids, places, has_ids=at is not None)
        if is_isolated.any():
            source.note(
                f"{is_isolated.sum():,} rows have no edge, such as {row_ids[is_isolated].iloc[0]!r}"
            )
            prefix = f"{side}:" if (side := ids.side(header)) else ""
            places[is_isolated] = len(ids) + np.arange(is_isolated.sum())
            ids = ids.extended(prefix + pd.Index(row_ids[is_isolated], dtype=str))
        require_distinct(source, matched := pd.Series(ids.texts[places], row_ids.index))
        self._id_at, self._rows = at, np.full(len(ids), -1)  # the table's row for each node
        self._rows[places] = np.arange(len(places))
        given = None
        if self.used.label_column is not None:
            given = GivenLabels(source, matched, self._cells[self._roles.label])
        return ids, given

    @property
    def aside(self) -> list[str]:
        """As in ``Roles``."""
        return [] if self._source.kind in ARRAYS else self._roles.aside

    def features(self) -> tuple[Any, pd.DataFrame | None, Content | None]:
        """After ``join``: a ``RawTable`` or an array, the columns to keep, and the content.

        All are in the order of the nodes, and a node that has no row has gaps.
        """
        rows, options = self._rows, self._context.raw
        if self._source.kind in ARRAYS:
            array, has_row = read_array(self._source), (rows >= 0)[:, None]
            if sp.issparse(array):
                return sp.csr_array(array[rows] * has_row), None, None
            ordered = array[rows] if has_row.all() else np.where(has_row, array[rows], np.nan)
            return ordered, None, None
        table = self._table
        others = [k for k in self._roles.features if k != self._id_at]
        roles = replace(self._roles, features=others)
        columns = feature_columns(table, roles, options)
        declared = [table.find(name, "kinds") for name in options.kinds]
        reader = ColumnReader(table, columns, [*roles.named, *roles.kept, *declared], [roles.image])
        cells = reader.whole()
        frame = reader.frame(cells)
        vectors = table.unique_names(filter(table.holds_vectors, columns))
        blanks = {name: np.full_like(frame[name].iloc[0], np.nan) for name in vectors}
        frame = frame.reindex(rows).reset_index(drop=True)
        for name, blank in blanks.items():
            frame[name] = [cell if isinstance(cell, np.ndarray) else blank for cell in frame[name]]
        kept = as_typed(table, cells, roles.kept).reindex(rows, fill_value="")
        raw = raw_table(table, roles, options, frame) if columns else None
        content = Content.of_table(frame, table.unique_names(reader.numeric))
        return raw, kept.reset_index(drop=True), content

    def _id_column(self, ids: NodeIds) -> int | None:
        if not self._candidates:
            return None
        table, at = self._table, self._roles.id
        if at is None:
            # A column that nothing marks as ids must name half of the nodes (a judgement), and no
            # fewer than the row numbers do.
            most = min(len(ids), len(self._cells))
            least = max(most / 2, ids.count(row_numbers(len(self._cells)))) if self._others else 0
            fitting = [k for k in self._others if ids.count(self._cells[k]) >= least]
            distinct = [k for k in [*self._candidates, *fitting] if self._cells[k].is_unique]
            if (at := id_column(table, self._cells[distinct], ids)) is None:
                return None
            self._source.note(f"took the ids from {table.title(at)}")
        guessed = table.has_header and table.source.format.header is None
        by_number = (self.used.label_column or "").isdecimal()
        if guessed and by_number and ids.count([table.names[at]]):
            raise self._source.error(
                f"its first row may be a header, but {table.names[at]!r} is a node. Say which: ",
                self._source.on_or_off("header"),
            )
        return at

    def _check(self, ids: NodeIds, row_ids: pd.Series, places: Integers, has_ids: bool) -> None:
        """Rows with no edge and nodes with no row may be the same things under other ids."""
        source, n_joined = self._source, np.count_nonzero(places >= 0)
        if not has_ids:
            source.note(f"the ids are the rows, from 0 to {len(row_ids) - 1}")
        if n_joined in (len(row_ids), len(ids)) or (
            ids.sides and n_joined
        ):  # a table may list one side
            return
        unlisted = ids.texts[np.setdiff1d(np.arange(len(ids)), places)]
        problem = (
            f"{len(row_ids) - n_joined:,} of its rows have no edge, such as "
            f"{row_ids[places < 0].iloc[0]!r}, and {len(unlisted):,} nodes have no row, such as "
            f"{unlisted[0]!r}. Check that both files have the same ids, or see "
        )
        if not (n_joined and has_ids) or ids.are_shifted(row_ids):
            raise source.error(problem, Argument("id_column"))
        source.warn(problem, Argument("id_column"))
