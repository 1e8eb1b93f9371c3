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
from ..folder import Folder
from ..pools import Pool
from ..shards import Shard
from .layout import Layout

PER_BUCKET = 2**23  # hashes, which take 64 MB
CANDIDATES = 100  # hashes that are traced back to their ids. Two ids may share one by chance.


def refuse_repeated_ids(pool: Pool, shards: list[Shard], layout: Layout, folder: Folder) -> None:
    if layout.id is None:
        return
    (work := folder.path / "_ids").mkdir(folder.permissions, exist_ok=True)
    n_buckets = 1 + sum(shard.n_rows for shard in shards) // PER_BUCKET
    try:
        pool.map("Reading the ids", partial(_spill, layout, work), shards)
        look = partial(_repeated, work, len(shards), n_buckets)
        hashes = np.concatenate(pool.map("Comparing the ids", look, range(n_buckets)))
    finally:
        shutil.rmtree(work, ignore_errors=True)
    if not hashes.size:
        return
    found = pool.map("Finding the repeats", partial(_ids_with, layout, hashes[:CANDIDATES]), shards)
    first_seen: dict[str, Shard] = {}
    for shard, names in zip(shards, found, strict=True):
        for name in names:
            if name in first_seen:
                problem = (
                    f"the id {name!r} is in {first_seen[name].name} and again in {shard.name}."
                )
                raise ValueError(
                    Message(problem, " Make ids unique, or see ", Argument("id_column"), ".")
                )
            first_seen[name] = shard


def _ids(layout: Layout, shard: Shard) -> NDArray[np.object_]:
    parts = (layout.ids(table, first) for first, table in shard.tables([layout.id or ""]))
    return np.concatenate([part.to_numpy(zero_copy_only=False) for part in parts])


def _spill(layout: Layout, work: Path, shard: Shard) -> None:
    if (is_empty := (ids := _ids(layout, shard)) == "").any():
        raise shard.source.error("the id is empty. Fill it in.", row=int(is_empty.argmax()) + 1)
    np.save(work / f"{shard.number}.npy", np.sort(pd.util.hash_array(ids, categorize=False)))


def _repeated(work: Path, n_shards: int, n_buckets: int, bucket: int) -> NDArray[np.uint64]:
    low, high = (
        np.uint64(2**64 * end // n_buckets - last) for end, last in [(bucket, 0), (bucket + 1, 1)]
    )
    parts = []
    for number in range(n_shards):
        hashes = np.load(work / f"{number}.npy", mmap_mode="r")
        parts.append(
            np.array(hashes[hashes.searchsorted(low) : hashes.searchsorted(high, "right")])
        )
    hashes = np.sort(np.concatenate(parts))
    return np.unique(hashes[1:][hashes[1:] == hashes[:-1]])[:CANDIDATES]


def _ids_with(layout: Layout, hashes: NDArray[np.uint64], shard: Shard) -> list[str]:
    ids = _ids(layout, shard)
    return ids[np.isin(pd.util.hash_array(ids, categorize=False), hashes)][
        : 2 * CANDIDATES
    ].tolist()
