"""Numbers the nodes, and gathers each node's edges, through files and with no table of all ids.

A hash of its id puts each node in a bucket, and nodes are numbered bucket by bucket. Each chunk of
edges sends its ids to their buckets (``_split``), which reply with the numbers (``_number``). The
chunk then sends each edge to the buckets of both its ends (``_route``), to be sorted (``_join``).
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
from ...storage.checkpoints import Spill
from ..inputs import N_EXAMPLE_IDS, Shard
from ..output import Folder
from ..pools import Pool
from . import spills
from .reading import EdgeColumns

BUCKET_EDGES, MAX_BUCKETS = 2**20, 2048  # These are judgements.
MAX_NODES = 2**32 - 1  # The core numbers nodes with 32 bits.
MERGES = {"max": np.maximum, "sum": np.add, "mean": np.add}


class NumberedNodes(NamedTuple):
    starts: Integers  # the first node of each bucket
    chunks: list[Spill]  # the ids of each chunk of edges, to be read by bucket
    replies: list[Spill]  # the numbers that each bucket gave them, to be read by chunk
    picked: pd.Series  # by id, the numbers of the nodes that a labels file may mean


class NumberedGraph(NamedTuple):
    starts: Integers  # the first node of each bucket
    n_edges: int
    unit: float  # the largest weight


class Adjacency(NamedTuple):
    """The edges of some consecutive nodes, in compressed sparse rows."""

    offsets: Integers
    targets: Any
    weights: Any

    @classmethod
    def read(cls, scratch: Path, number: int) -> "Adjacency":
        return cls.of(spills.read(scratch / f"rows-{number}"))

    @classmethod
    def of(cls, table: pa.Table) -> "Adjacency":
        counts = pc.list_value_length(table["targets"]).to_numpy()
        entries = (pc.list_flatten(table[name]).to_numpy() for name in ("targets", "weights"))
        return cls(np.r_[0, np.cumsum(counts)], *entries)

    def columns(self) -> dict[str, Any]:
        lists = partial(pa.LargeListArray.from_arrays, self.offsets)
        return {"targets": lists(self.targets), "weights": lists(self.weights)}


@dataclass(frozen=True)
class Numbering:
    folder: Folder
    scratch: Path
    n_buckets: int

    @classmethod
    def of(cls, folder: Folder, scratch: Path, shards: list[Shard], least: int) -> "Numbering":
        n_edges = sum(shard.n_rows for shard in shards)
        return cls(folder, scratch, min(max(n_edges // BUCKET_EDGES + 1, least), MAX_BUCKETS))

    def number_nodes(
        self, pool: Pool, shards: list[Shard], columns: EdgeColumns, label_ids: Any
    ) -> NumberedNodes:
        split = pool.map("Reading the edges", partial(self._split, columns), shards)
        chunks = [chunk for of_shard in split for chunk in of_shard]
        number = partial(self._number, chunks, label_ids)
        buckets = pool.map("Numbering the nodes", number, range(self.n_buckets))
        sizes, replies, picked = zip(*buckets, strict=True)
        if (n := sum(sizes)) > MAX_NODES:
            raise ValueError(f"the graph has {n:,} nodes, past the limit of {MAX_NODES:,}.")
        starts = np.r_[0, np.cumsum(sizes)]
        numbers = [nodes + start for nodes, start in zip(picked, starts, strict=False)]
        return NumberedNodes(starts, chunks, list(replies), pd.concat(numbers))

    def gather_edges(self, pool: Pool, nodes: NumberedNodes, repeats: str) -> NumberedGraph:
        """Leaves a file with the ``Adjacency`` of each bucket."""
        chunks, buckets = range(len(nodes.chunks)), range(self.n_buckets)
        routed = pool.map("Sorting the edges", partial(self._route, nodes), chunks)
        join = partial(self._join, nodes.starts, routed, repeats)
        counts, largest = zip(*pool.map("Joining the rows", join, buckets), strict=True)
        spills.remove(self.scratch, "ends-*", "edges-*", "replies-*", "routed-*")
        return NumberedGraph(nodes.starts, sum(counts) // 2, max(largest) or 1.0)

    def _split(self, columns: EdgeColumns, shard: Shard) -> list[Spill]:
        """Until the numbers are known, a chunk codes each end by its place among its own ids."""
        chunks = []
        for turn, (ends, weights) in enumerate(columns.chunks(shard)):
            self.folder.check_lease()
            coded, name = ends.dictionary_encode(), f"{shard.number}-{turn}"
            sources, targets = np.split(coded.indices.to_numpy(), 2)
            edges = pa.table({"source": sources, "target": targets, "weight": weights})
            spills.write(self.scratch / f"edges-{name}", edges)
            ids = coded.dictionary
            hashes = pd.util.hash_array(ids.to_numpy(zero_copy_only=False), categorize=False)
            table = pa.table({"id": ids, "code": np.arange(len(ids), dtype=np.int32)})
            buckets = (hashes % np.uint64(self.n_buckets)).astype(np.intp)
            path = self.scratch / f"ends-{name}"
            chunks.append(spills.spill(path, table, buckets, self.n_buckets))
        return chunks

    def _number(
        self, chunks: list[Spill], label_ids: Any, bucket: int
    ) -> tuple[int, Spill, pd.Series]:
        table = spills.collect(self.scratch, chunks, bucket)
        coded = table["id"].combine_chunks().dictionary_encode()
        spills.write(self.scratch / f"ids-{bucket}", pa.table({"id": coded.dictionary}))
        replies = pa.table({"code": table["code"], "node": coded.indices})
        spills.write(path := self.scratch / f"replies-{bucket}", replies)
        starts = np.cumsum([0, *(c.starts[bucket + 1] - c.starts[bucket] for c in chunks)])
        texts = arrow_texts(coded.dictionary)
        is_example = np.arange(len(texts)) < N_EXAMPLE_IDS
        nodes = np.flatnonzero(np.asarray(pc.is_in(texts, label_ids)) | is_example)
        return len(texts), Spill(path.name, starts), pd.Series(nodes, texts.take(nodes).to_pylist())

    def _route(self, numbered: NumberedNodes, chunk: int) -> Spill:
        ids, replies = numbered.chunks[chunk], spills.collect(self.scratch, numbered.replies, chunk)
        nodes, buckets = np.empty(len(replies), np.uint32), np.empty(len(replies), np.int16)
        homes = np.repeat(np.arange(self.n_buckets), np.diff(ids.starts))
        codes = replies["code"].to_numpy()
        nodes[codes], buckets[codes] = replies["node"].to_numpy() + numbered.starts[homes], homes
        edges = spills.read(self.scratch / ids.name.replace("ends", "edges"))
        sources, targets, weights = (column.to_numpy() for column in edges.columns)
        kept = sources != targets  # A graph has no loops.
        rows, columns = np.r_[sources[kept], targets[kept]], np.r_[targets[kept], sources[kept]]
        weights = np.tile(weights[kept], 2)
        table = pa.table({"row": nodes[rows], "column": nodes[columns], "weight": weights})
        return spills.spill(self.scratch / f"routed-{chunk}", table, buckets[rows], self.n_buckets)

    def _join(
        self, starts: Integers, routed: list[Spill], repeats: str, bucket: int
    ) -> tuple[int, float]:
        table = spills.collect(self.scratch, routed, bucket)
        first, end = starts[bucket : bucket + 2]
        # Both ends of an edge are packed into one integer, so that one sort orders the edges.
        pairs = (table["row"].to_numpy() - first).astype(np.uint64) << 32
        pairs |= table["column"].to_numpy()
        # A sum depends on the order of its terms, so only a maximum may use the faster sort.
        order = np.argsort(pairs, kind="quicksort" if repeats == "max" else "stable")
        pairs, weights = pairs[order], table["weight"].to_numpy()[order]
        firsts = np.flatnonzero(np.r_[True, pairs[1:] != pairs[:-1]][: pairs.size])
        with np.errstate(over="ignore"):
            weights = MERGES[repeats].reduceat(weights, firsts)
        if repeats == "mean":
            weights /= np.diff(firsts, append=pairs.size)
        if (largest := float(weights.max(initial=0.0))) == np.inf:
            raise ValueError("the weights of a pair add up to infinity. Scale them down.")
        pairs, weights = pairs[firsts][weights > 0], weights[weights > 0]
        offsets = np.searchsorted(pairs >> 32, np.arange(end - first + 1, dtype=np.uint64))
        adjacency = Adjacency(offsets, pairs.astype(np.uint32), weights)
        spills.write(self.scratch / f"rows-{bucket}", pa.table(adjacency.columns()))
        return pairs.size, largest
