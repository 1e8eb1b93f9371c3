"""What each column of the shards is for, as the first shard shows it."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pyarrow as pa

from ...features.part import EncodingReport
from ...features.tables.vectors import stacked
from ...io.names import NAMELESS
from ...io.options import Columns, Context, RawOptions
from ...io.rows.new_rows import ModelColumns, batches
from ...io.rows.roles import assign
from ...io.tables.arrow import arrow_texts
from ...io.tables.parquet import stream_parquet
from ...io.tables.table import Table
from ..inputs import Shard

NO_IDS = "", "__null_dask_index__"  # Such an index may start again from 0 in each shard.


@dataclass(frozen=True)
class RowColumns:
    id: str | None  # its name in the file; with none, the ids are the positions among all rows
    id_column: str | None  # as a user would give it, which for a nameless index is a number
    label: str | None
    needs: ModelColumns  # the columns with the features
    unused: list[str]  # the columns of a stored index that does not hold the ids
    used: Columns  # the columns named by the user that belong to the shards, not to a labels file
    has_words: bool  # whether a feature is anything but numbers or lists of them

    @classmethod
    def of(
        cls,
        shard: Shard,
        columns: Columns,
        raw: RawOptions,
        id_names: Iterable[str],
        elsewhere: Collection[str] = (),
    ) -> Self:
        """``id_names`` are likely names of the ids, and ``elsewhere`` the labels files' columns."""
        with closing(stream_parquet(shard.source)) as readers:
            reader = next(readers)
        table, names = Table(reader), reader.names or []
        context = Context(id_columns=set(id_names), columns=set(elsewhere), raw=raw)
        roles = assign(table, columns, context)
        index = [k for k in roles.index if names[k] not in NO_IDS and k not in table.lists]
        named = [k for k in index if not NAMELESS.fullmatch(names[k])]
        at = roles.id if roles.id is not None else next(iter(named or index), None)
        declared = [table.find(name, "kinds") for name in raw.kinds]
        features = [*roles.named, *(k for k in roles.features if raw.others or k in declared)]
        if not features:
            raise table.source.error(f"no column is left for features, of {table.listing}.")
        texts = tuple(names[k] for k in roles.texts)
        return cls(
            None if at is None else names[at],
            None if at is None else table.names[at] or str(at + 1),
            None if roles.label is None else names[roles.label],
            ModelColumns([names[k] for k in features], texts, texts),
            [names[k] for k in roles.index if k != at],
            roles.used,
            not all(table.is_numeric(k) or table.holds_vectors(k) for k in features),
        )

    def ids(self, table: pa.Table, first: int) -> Any:
        ids = pa.array(first + np.arange(len(table))) if self.id is None else table[self.id]
        return arrow_texts(ids)

    def features(self, shard: Shard) -> Iterator[tuple[int, Any]]:
        """Batches of rows, each with the position of its first: frames, or arrays if numeric."""
        first = shard.first
        for batch in batches(shard.source, self.needs, Columns(self.id_column), None):
            rows = batch.rows
            if not self.has_words:
                rows = np.nan_to_num(stacked(rows, list(rows), EncodingReport())[0])
            yield first, rows
            first += len(rows)
