"""The cache on disk of the vectors that pretrained models have computed.

It is one SQLite file for all models. A vector's key is a digest of the model, followed by a digest
of the text or image. When the file outgrows its limit, what was used longest ago is dropped.
"""

import hashlib
import os
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import platformdirs
from tqdm import tqdm

from .._base.arguments import Integers, Singles
from .._base.atomic import OWNER_ONLY
from .._base.messages import warn
from .part import EncodingReport, Resources

FILE_NAME = "2.sqlite"  # Raise the number when the schema changes.
# With auto_vacuum the file shrinks when rows are deleted. What a power cut loses can be encoded
# again, so the writes need not wait for the disk each time.
SCHEMA = """
PRAGMA auto_vacuum = INCREMENTAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS embeddings
    (key BLOB PRIMARY KEY, used INTEGER NOT NULL, cut INTEGER NOT NULL, vector BLOB NOT NULL);
CREATE INDEX IF NOT EXISTS by_use ON embeddings (used);
"""
KEYS_PER_QUERY = 500  # Older builds of SQLite allow only 999 parameters in a query.
# These are judgements.
LOCK_TIMEOUT = 60  # The seconds to wait while another process writes.
LIMIT_VARIABLE, DEFAULT_MEGABYTES = "TUGOFWAR_CACHE_MB", 2500  # room for a million texts


class Embedded(NamedTuple):
    places: Integers  # among the items that were asked for
    vectors: Singles
    cuts: Integers  # the number of tokens that each was cut to, or 0


def digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()[:16]


def _size_limit() -> int:
    megabytes = os.environ.get(LIMIT_VARIABLE) or str(DEFAULT_MEGABYTES)
    if not megabytes.isdecimal():
        raise ValueError(
            f"{LIMIT_VARIABLE} is {megabytes!r}, but must be a whole number of megabytes."
        )
    return int(megabytes) * 10**6


class Cache:
    """The stored vectors of one model. If the file is unusable, we warn and go on without it."""

    def __init__(self, model: str, resources: Resources) -> None:
        self._model, self._resources, self._limit = digest(model.encode()), resources, _size_limit()
        self._path, folder = None, resources.cache
        if folder is True:
            folder = platformdirs.user_cache_path("tugofwar") / "embeddings"
        if folder is not False:
            self._path = Path(folder) / FILE_NAME

    def _attempt(self, work: Callable[[sqlite3.Connection], object]) -> None:
        if self._path is None:
            return
        try:
            # Texts can be recovered from their vectors, and one cache serves all data sets.
            self._path.parent.mkdir(OWNER_ONLY, parents=True, exist_ok=True)
            self._path.touch(0o600)
            self._path.chmod(0o600)
            with closing(sqlite3.connect(self._path, LOCK_TIMEOUT)) as connection, connection:
                connection.executescript(SCHEMA)
                work(connection)
        except (sqlite3.Error, OSError, ValueError) as error:
            warn(
                f"the cache {self._path} cannot be used ({error}), so this run goes without it. "
                "Delete it, or free some space."
            )
            self._path = None

    def width(self) -> int | None:
        """The length of the model's vectors, or None if none is stored."""
        widths: list[tuple[int]] = []
        query = "SELECT length(vector) / 4 FROM embeddings WHERE key BETWEEN ? AND ? LIMIT 1"
        ends = self._model, self._model + b"\xff" * 16
        self._attempt(lambda connection: widths.extend(connection.execute(query, ends)))
        return widths[0][0] if widths else None

    def fill(
        self,
        keys: Sequence[bytes | None],
        width: int,
        embed: Callable[[Integers], Iterator[Embedded]],
        findings: EncodingReport,
    ) -> Singles:
        """A vector for each key. A key of None, or an item that ``embed`` skips, gets zeros.

        ``embed`` is called with one row for each key that is not cached. Each batch that it yields
        is stored at once, so that an interrupted run loses little.
        """
        groups, distinct = pd.factorize(np.fromiter(keys, object))
        places = {self._model + key: place for place, key in enumerate(distinct)}
        full_keys = list(places)
        # A last row of zeros stands for None.
        vectors = np.zeros((len(distinct) + 1, width), np.float32)
        cuts = np.full(len(vectors), -1)  # as in ``Embedded``, and -1 where there is no vector yet

        def look_up(connection: sqlite3.Connection) -> None:
            for start in range(0, len(distinct), KEYS_PER_QUERY):
                chunk = full_keys[start : start + KEYS_PER_QUERY]
                where = f"WHERE key IN ({','.join('?' * len(chunk))})"
                query = f"SELECT key, cut, vector FROM embeddings {where}"
                for key, cut, vector in connection.execute(query, chunk).fetchall():
                    vectors[places[key]], cuts[places[key]] = np.frombuffer(vector, "<f4"), cut
                touch = f"UPDATE embeddings SET used = ? {where}"
                connection.execute(touch, [time.time_ns(), *chunk])
                connection.commit()
            _shrink(connection, self._limit)

        if full_keys:
            self._attempt(look_up)
        findings.n_cached += int(np.count_nonzero(cuts >= 0))
        if (new := np.flatnonzero(cuts[:-1] < 0)).size:
            rows = np.empty(len(vectors), np.intp)
            rows[groups] = np.arange(groups.size)
            is_hidden = not self._resources.runtime.progress
            with tqdm(None, "Encoding", new.size, disable=is_hidden) as bar:
                for batch in embed(rows[new]):
                    slots = new[batch.places]
                    vectors[slots], cuts[slots] = batch.vectors, batch.cuts
                    self._store([full_keys[slot] for slot in slots], batch)
                    findings.n_encoded += slots.size
                    bar.update(slots.size)
        findings.add_cut(int(np.count_nonzero(cuts[groups] > 0)), f"{cuts.max():,} tokens")
        return vectors[groups]

    def _store(self, keys: list[bytes], batch: Embedded) -> None:
        blobs = (vector.astype("<f4").tobytes() for vector in batch.vectors)
        rows = zip(keys, [time.time_ns()] * len(keys), batch.cuts.tolist(), blobs, strict=True)

        def insert(connection: sqlite3.Connection) -> None:
            connection.executemany("INSERT OR REPLACE INTO embeddings VALUES (?, ?, ?, ?)", rows)
            _shrink(connection, self._limit)

        self._attempt(insert)


def _shrink(connection: sqlite3.Connection, limit: int) -> None:
    """Drops the vectors that were used longest ago, until the file is within ``limit`` bytes."""
    size = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
    oldest = "SELECT rowid FROM embeddings ORDER BY used LIMIT ?"
    while (excess := connection.execute(size).fetchone()[0] - limit) > 0:
        n_rows = 1 + excess // 4096  # Most vectors take less than this, so few too many go.
        deleted = connection.execute(f"DELETE FROM embeddings WHERE rowid IN ({oldest})", [n_rows])
        connection.executescript("PRAGMA incremental_vacuum")
        if not deleted.rowcount:
            return
