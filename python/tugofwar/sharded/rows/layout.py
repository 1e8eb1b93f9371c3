"""What each column of the shards is for, as the first shard shows it."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pyarrow as pa

from ...features.part import Findings
from ...features.tables.vectors import stacked
from ...io.names import NAMELESS
from ...io.options import Columns, Context, RawOptions
from ...io.rows.new_rows import Needs, batches
from ...io.rows.roles import assign
from ...io.tables.arrow import arrow_texts
from ...io.tables.parquet import stream_parquet
from ...io.tables.table import Table
from ..shards import Shard

DASKS_INDEX = "__null_dask_index__"  # which starts again in each shard


@dataclass(frozen=True)
class Layout:
    id: str | None  # with none, the ids are the positions among all rows
    id_column: str | None  # as a user would name it: an index without a name goes by its number
    label: str | None
    needs: Needs  # the features
    unused: list[str]  # a writer's index
    used: Columns  # the names that were given and are the shards'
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
        """``id_names`` may name the ids, and ``elsewhere`` are the labels files' columns."""
        with closing(stream_parquet(shard.source)) as readers:
            reader = next(readers)
        table, names = Table(reader), reader.names or []
        context = Context(id_columns=set(id_names), columns=set(elsewhere), raw=raw)
        roles = assign(table, columns, context)
        index = [
            k for k in roles.index if names[k] not in ("", DASKS_INDEX) and k not in table.lists
        ]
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
            Needs([names[k] for k in features], texts, texts),
            [names[k] for k in roles.index if k != at],
            roles.used,
            not all(table.is_numeric(k) or table.holds_vectors(k) for k in features),
        )

    def ids(self, table: pa.Table, first: int) -> Any:
        return arrow_texts(
            pa.array(np.arange(first, first + len(table))) if self.id is None else table[self.id]
        )

    def features(self, shard: Shard) -> Iterator[tuple[int, Any]]:
        """A few rows at a time, each after the position of the first. Numbers come as an array."""
        first = shard.first
        for batch in batches(shard.source, self.needs, Columns(self.id_column), None):
            rows = batch.rows
            yield (
                first,
                rows if self.has_words else np.nan_to_num(stacked(rows, list(rows), Findings())[0]),
            )
            first += len(rows)
