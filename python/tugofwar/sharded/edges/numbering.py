"""From shards of edges to buckets of nodes, each node with its whole row.

A node's bucket follows from a hash of its id. Nodes are numbered bucket by bucket.
"""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..._base.arguments import Integers
from ...io.tables.arrow import arrow_texts
from ..folder import Folder
from ..pools import Pool
from ..shards import Shard
from . import spills
from .reading import EdgeColumns
from .spills import Spill, array

PER_BUCKET, MAX_BUCKETS = 2**20, 2048  # edges
MAX_NODES = 2**32 - 1
MERGES = {"max": np.maximum, "sum": np.add, "mean": np.add}


class Numbered(NamedTuple):
    starts: Integers  # the first node of each bucket
    chunks: list[Spill]
    replies: list[Spill]
    found: pd.Series  # the numbers of the wanted ids, and of the first few, by id


class Bucket(NamedTuple):
    """Its rows, with the neighbours by their numbers."""

    offsets: Integers
    targets: Any
    weights: Any

    @classmethod
    def read(cls, work: Path, number: int) -> "Bucket":
        return cls.of(spills.read(work / f"rows-{number}"))

    @classmethod
    def of(cls, table: pa.Table) -> "Bucket":
        counts = pc.list_value_length(table["targets"]).to_numpy()
        entries = (pc.list_flatten(table[name]).to_numpy() for name in ("targets", "weights"))
        return cls(np.r_[0, np.cumsum(counts)], *entries)

    def columns(self) -> dict[str, Any]:
        return {
            name: pa.LargeListArray.from_arrays(self.offsets, getattr(self, name))
            for name in ("targets", "weights")
        }


@dataclass(frozen=True)
class Numbering:
    folder: Folder
    work: Path
    n_buckets: int

    @classmethod
    def of(cls, folder: Folder, work: Path, shards: list[Shard], least: int) -> "Numbering":
        n_edges = sum(own.n_rows for own in shards)
        return cls(folder, work, min(max(n_edges // PER_BUCKET + 1, least), MAX_BUCKETS))

    def number(
        self, pool: Pool, shards: list[Shard], columns: EdgeColumns, wanted: Any
    ) -> Numbered:
        split = pool.map("Reading the edges", partial(self._split, columns), shards)
        chunks = [chunk for own in split for chunk in own]
        found = pool.map(
            "Numbering the nodes", partial(self._number, chunks, wanted), range(self.n_buckets)
        )
        if (starts := np.r_[0, np.cumsum([count for count, *_ in found])])[-1] > MAX_NODES:
            raise ValueError(
                f"the graph has {starts[-1]:,} nodes, past the limit of {MAX_NODES:,}."
            )
        matches = pd.concat([own[2] + start for own, start in zip(found, starts, strict=False)])
        return Numbered(starts, chunks, [own[1] for own in found], matches)

    def gather_rows(self, pool: Pool, numbered: Numbered, repeats: str) -> tuple[int, float]:
        """Writes each bucket's rows. Gives the number of edges, and the largest weight."""
        routed = pool.map(
            "Sorting the edges", partial(self._route, numbered), range(len(numbered.chunks))
        )
        found = pool.map(
            "Joining the rows",
            partial(self._join, numbered.starts, routed, repeats),
            range(self.n_buckets),
        )
        for pattern in "ends-*", "edges-*", "replies-*", "routed-*":
            for path in self.work.glob(pattern):
                path.unlink()
        return sum(count for count, _ in found) // 2, max(largest for _, largest in found)

    def _split(self, columns: EdgeColumns, shard: Shard) -> list[Spill]:
        """A chunk's edges go by the places of their ends among its own distinct ids."""
        chunks = []
        for turn, (ends, weights) in enumerate(columns.chunks(shard)):
            self.folder.check_wanted()
            coded, name = ends.dictionary_encode(), f"{shard.number}-{turn}"
            sources, targets = np.split(coded.indices.to_numpy(), 2)
            spills.write(
                self.work / f"edges-{name}",
                pa.table({"source": sources, "target": targets, "weight": weights}),
            )
            ids = coded.dictionary
            hashes = pd.util.hash_array(ids.to_numpy(zero_copy_only=False), categorize=False)
            table = pa.table({"id": ids, "code": np.arange(len(ids), dtype=np.int32)})
            buckets = (hashes % np.uint64(self.n_buckets)).astype(np.intp)
            chunks.append(spills.spill(self.work / f"ends-{name}", table, buckets, self.n_buckets))
        return chunks

    def _number(
        self, chunks: list[Spill], wanted: Any, bucket: int
    ) -> tuple[int, Spill, pd.Series]:
        table = spills.collect(self.work, chunks, bucket)
        coded = table["id"].combine_chunks().dictionary_encode()
        spills.write(self.work / f"ids-{bucket}", pa.table({"id": coded.dictionary}))
        spills.write(
            path := self.work / f"replies-{bucket}",
            pa.table({"code": table["code"], "node": coded.indices}),
        )
        starts = np.cumsum([0, *(own.starts[bucket + 1] - own.starts[bucket] for own in chunks)])
        texts = arrow_texts(coded.dictionary)
        nodes = np.flatnonzero(np.asarray(pc.is_in(texts, wanted)) | (np.arange(len(texts)) < 3))
        return len(texts), Spill(path.name, starts), pd.Series(nodes, texts.take(nodes).to_pylist())

    def _route(self, numbered: Numbered, chunk: int) -> Spill:
        """Each edge goes to the buckets of both its ends."""
        own, replies = numbered.chunks[chunk], spills.collect(self.work, numbered.replies, chunk)
        nodes, buckets = np.empty(len(replies), np.uint32), np.empty(len(replies), np.int16)
        homes = np.repeat(np.arange(self.n_buckets), np.diff(own.starts))
        nodes[array(replies, "code")] = array(replies, "node") + numbered.starts[homes]
        buckets[array(replies, "code")] = homes
        edges = spills.read(self.work / own.name.replace("ends", "edges"))
        sources, targets, weights = (array(edges, name) for name in edges.column_names)
        kept = sources != targets
        rows, columns = np.r_[sources[kept], targets[kept]], np.r_[targets[kept], sources[kept]]
        table = pa.table(
            {"row": nodes[rows], "column": nodes[columns], "weight": np.tile(weights[kept], 2)}
        )
        return spills.spill(self.work / f"routed-{chunk}", table, buckets[rows], self.n_buckets)

    def _join(
        self, starts: Integers, routed: list[Spill], repeats: str, bucket: int
    ) -> tuple[int, float]:
        table, (first, end) = spills.collect(self.work, routed, bucket), starts[bucket : bucket + 2]
        pairs = (array(table, "row") - first).astype(np.uint64) << 32 | array(table, "column")
        order = np.argsort(pairs, kind="quicksort" if repeats == "max" else "stable")
        pairs, weights = pairs[order], array(table, "weight")[order]
        firsts = np.flatnonzero(np.r_[True, pairs[1:] != pairs[:-1]][: pairs.size])
        with np.errstate(over="ignore"):
            weights = MERGES[repeats].reduceat(weights, firsts)
        if repeats == "mean":
            weights /= np.diff(firsts, append=pairs.size)
        if (largest := float(weights.max(initial=0.0))) == np.inf:
            raise ValueError("the weights of a pair add up to infinity. Scale them down.")
        pairs, weights = pairs[firsts][weights > 0], weights[weights > 0]
        offsets = np.searchsorted(pairs >> 32, np.arange(end - first + 1, dtype=np.uint64))
        rows = Bucket(offsets, pairs.astype(np.uint32), weights)
        spills.write(self.work / f"rows-{bucket}", pa.table(rows.columns()))
        return pairs.size, largest
