"""Finds an id that two rows share, among more rows than one process can hold.

Each shard leaves the sorted hashes of its ids in a file. The range of the hashes is then cut into
buckets, and one task looks through each.
"""

import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..._base.messages import Argument, Message
from ..inputs import Shard
from ..output import Folder
from ..pools import Pool
from .columns import RowColumns

PER_BUCKET = 2**23  # A judgement: this many hashes take 64 MB.
CANDIDATES = 100  # A judgement: two ids may share a hash by chance, so this many are traced back.


def refuse_repeated_ids(
    pool: Pool, shards: list[Shard], columns: RowColumns, folder: Folder
) -> None:
    if columns.id is None:
        return
    (scratch := folder.path / "_ids").mkdir(folder.permissions, exist_ok=True)
    n_buckets = 1 + sum(shard.n_rows for shard in shards) // PER_BUCKET
    try:
        pool.map("Reading the ids", partial(_save_hashes, columns, scratch), shards)
        look = partial(_repeated, scratch, len(shards), n_buckets)
        hashes = np.concatenate(pool.map("Comparing the ids", look, range(n_buckets)))
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    if not hashes.size:
        return
    trace = partial(_ids_with, columns, hashes[:CANDIDATES])
    suspects = pool.map("Finding the repeats", trace, shards)
    first_seen: dict[str, Shard] = {}
    for shard, names in zip(shards, suspects, strict=True):
        for name in names:
            if name in first_seen:
                places = f"is in {first_seen[name].name} and again in {shard.name}"
                cure = Message("Make ids unique, or see ", Argument("id_column"), ".")
                raise ValueError(Message(f"the id {name!r} {places}. ", cure))
            first_seen[name] = shard


def _ids(columns: RowColumns, shard: Shard) -> NDArray[np.object_]:
    parts = (columns.ids(table, first) for first, table in shard.tables([columns.id or ""]))
    return np.concatenate([part.to_numpy(zero_copy_only=False) for part in parts])


def _save_hashes(columns: RowColumns, scratch: Path, shard: Shard) -> None:
    if (is_empty := (ids := _ids(columns, shard)) == "").any():
        raise shard.source.error("the id is empty. Fill it in.", row=int(is_empty.argmax()) + 1)
    np.save(scratch / f"{shard.number}.npy", np.sort(pd.util.hash_array(ids, categorize=False)))


def _repeated(scratch: Path, n_shards: int, n_buckets: int, bucket: int) -> NDArray[np.uint64]:
    low, parts = np.uint64(2**64 * bucket // n_buckets), []
    high = np.uint64(2**64 * (bucket + 1) // n_buckets - 1)
    for number in range(n_shards):
        hashes = np.load(scratch / f"{number}.npy", mmap_mode="r")
        start, end = hashes.searchsorted(low), hashes.searchsorted(high, "right")
        parts.append(np.array(hashes[start:end]))
    hashes = np.sort(np.concatenate(parts))
    return np.unique(hashes[1:][hashes[1:] == hashes[:-1]])[:CANDIDATES]


def _ids_with(columns: RowColumns, hashes: NDArray[np.uint64], shard: Shard) -> list[str]:
    ids = _ids(columns, shard)
    is_suspect = np.isin(pd.util.hash_array(ids, categorize=False), hashes)
    return ids[is_suspect][: 2 * CANDIDATES].tolist()
