"""Reads the edges of a shard, in chunks of bounded size."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from ..._base.arguments import Floats
from ..._base.messages import Argument
from ...io.graphs.ends import find_ends, find_weights
from ...io.options import EdgeOptions
from ...io.tables.arrow import arrow_texts
from ...io.tables.parquet import stream_parquet
from ...io.tables.table import Table
from ..inputs import Shard

CHUNK_BATCHES = 128  # A judgement: this many of the reader's batches are about a million edges.
WHOLE_FLOAT = r"^(-?(?:0|[1-9]\d{0,14}))\.0+$"  # Such as 7.0. A double holds 15 digits exactly.


@dataclass(frozen=True)
class EdgeColumns:
    ends: list[str]
    weight: str | None
    are_integers: bool
    keep_spellings: bool

    @classmethod
    def of(
        cls, shards: list[Shard], options: EdgeOptions, keep_spellings: bool, notes: list[str]
    ) -> Self:
        """Finds the columns in the first shard, by the rules for one file of edges."""
        with closing(stream_parquet(shards[0].source)) as readers:
            table = Table(reader := next(readers))
        cells, names = table.cells(), reader.names or []
        ends = find_ends(table, cells, options)
        weight = find_weights(table, cells, ends, options)
        table.require(k for k in (*ends, weight) if k is not None)
        weights = "no weights" if weight is None else f"the weights from {table.title(weight)}"
        notes.append(f"took the ends from {' and '.join(map(table.title, ends))}, and {weights}")
        schemas = (pyarrow.parquet.read_schema(shard.path) for shard in shards)
        end_names = [names[k] for k in ends]
        types = (f.type for schema in schemas for f in schema if f.name.strip() in end_names)
        are_integers = all(map(pa.types.is_signed_integer, types))
        weight_name = None if weight is None else names[weight]
        return cls(end_names, weight_name, are_integers, keep_spellings)

    def chunks(self, shard: Shard) -> Iterator[tuple[Any, Floats]]:
        """For each chunk, the ids of all its sources and then all its targets, and the weights."""
        tables = shard.tables([*self.ends, *filter(None, [self.weight])])
        while batches := list(islice(tables, CHUNK_BATCHES)):
            first, table = batches[0][0] - shard.first + 1, pa.concat_tables(t for _, t in batches)
            with shard.source.parsing("a list of edges with plain ids"):
                ends = [self._ids(table[name]) for name in self.ends]
            for ids in ends:
                gaps = np.asarray(ids.is_null() if self.are_integers else pc.equal(ids, ""))
                if gaps.any():
                    problem = "an edge needs two ids, and this has fewer. Mend or drop it."
                    raise shard.source.error(problem, row=first + int(gaps.argmax()))
            yield pa.concat_arrays(ends), self._weights(table, shard, first)

    def _ids(self, column: Any) -> Any:
        if self.are_integers:
            return column.combine_chunks().cast(pa.int64())
        texts = arrow_texts(column)
        if self.keep_spellings:
            return texts
        return pc.replace_substring_regex(texts, WHOLE_FLOAT, r"\1")

    def _weights(self, table: pa.Table, shard: Shard, first: int) -> Floats:
        if self.weight is None:
            return np.ones(len(table))
        with shard.source.parsing(f"a list of edges with numbers in {self.weight!r}"):
            weights = table[self.weight].cast(pa.float64(), safe=False).to_numpy()
        if (bad := ~((weights >= 0) & (weights < np.inf))).any():
            weight = weights[bad][0]
            problem = f"the weight is {weight}, but must be a finite number, and not negative. "
            cure = "Mend it, or pass ", Argument("unweighted"), "."
            raise shard.source.error(problem, *cure, row=first + int(bad.argmax()))
        return weights
