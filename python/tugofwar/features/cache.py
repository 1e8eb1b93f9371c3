"""Embeddings on disk, by their content: one SQLite file for each model."""

import hashlib
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import platformdirs
from tqdm import tqdm

from .._base.arguments import Integers, Singles
from .._base.atomic import OWNER_ONLY
from .._base.messages import warn
from .part import Findings, Resources

# It is part of a file's name, so raise it when the layout changes.
VERSION = 1
LOOKUP = 500  # keys in one query
SCHEMA = """CREATE TABLE IF NOT EXISTS embeddings
    (key BLOB PRIMARY KEY, vector BLOB NOT NULL, cut INTEGER NOT NULL)"""


class Embedded(NamedTuple):
    places: Integers  # among the items that were asked for
    vectors: Singles
    cuts: Integers  # the length that each was cut to, or 0


def digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()[:16]


class Cache:
    """One that cannot be used gets a warning, and the work goes on without it."""

    def __init__(self, model: str, resources: Resources) -> None:
        self._resources, self._path, folder = resources, None, resources.cache
        if folder is True:
            folder = platformdirs.user_cache_path("tugofwar") / "embeddings"
        if folder is not False:
            self._path = Path(folder) / f"{VERSION}-{digest(model.encode()).hex()}.sqlite"

    @contextmanager
    def _opened(self, path: Path) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(path, timeout=60)) as connection, connection:
            # What a power cut loses can be encoded again.
            connection.execute("PRAGMA synchronous = NORMAL")
            connection.execute(SCHEMA)
            yield connection

    def _attempt(self, work: Callable[[sqlite3.Connection], object]) -> None:
        if self._path is None:
            return
        try:
            # Texts can be recovered from their vectors, and one cache serves all data sets.
            self._path.parent.mkdir(OWNER_ONLY, parents=True, exist_ok=True)
            self._path.touch(0o600)
            self._path.chmod(0o600)
            with self._opened(self._path) as connection:
                work(connection)
        except (sqlite3.Error, OSError, ValueError) as error:
            warn(
                f"the cache {self._path} cannot be used ({error}), so this run goes without it. "
                "Delete it, or free some space."
            )
            self._path = None

    def width(self) -> int | None:
        """Of the model's vectors, if one is stored."""
        found: list[tuple[int]] = []
        query = "SELECT length(vector) / 4 FROM embeddings LIMIT 1"
        self._attempt(lambda connection: found.extend(connection.execute(query)))
        return found[0][0] if found else None

    def fill(
        self,
        keys: Sequence[bytes | None],
        width: int,
        embed: Callable[[Integers], Iterator[Embedded]],
        findings: Findings,
    ) -> Singles:
        """A vector for each key, and zeros for None or for what ``embed`` skips.

        ``embed`` gets a row for each new key. What it yields is on disk before it goes on.
        """
        groups, distinct = pd.factorize(np.fromiter(keys, object))
        # A last row of zeros stands for None.
        vectors = np.zeros((len(distinct) + 1, width), np.float32)
        cuts, places = np.full(len(vectors), -1), {key: k for k, key in enumerate(distinct)}

        def look_up(connection: sqlite3.Connection) -> None:
            for start in range(0, len(distinct), LOOKUP):
                some = distinct[start : start + LOOKUP].tolist()
                query = f"SELECT * FROM embeddings WHERE key IN ({','.join('?' * len(some))})"
                for key, vector, cut in connection.execute(query, some):
                    vectors[places[key]], cuts[places[key]] = np.frombuffer(vector, "<f4"), cut

        self._attempt(look_up)
        findings.n_cached += int(np.count_nonzero(cuts >= 0))
        if (new := np.flatnonzero(cuts[:-1] < 0)).size:
            rows = np.empty(len(vectors), np.intp)
            rows[groups] = np.arange(groups.size)
            with tqdm(
                None, "Encoding", new.size, disable=not self._resources.runtime.progress
            ) as bar:
                for done in embed(rows[new]):
                    own = new[done.places]
                    vectors[own], cuts[own] = done.vectors, done.cuts
                    self._keep(distinct[own].tolist(), done)
                    findings.n_encoded += own.size
                    bar.update(own.size)
        findings.n_cut += int(np.count_nonzero(cuts[groups] > 0))
        findings.max_tokens = max(findings.max_tokens, int(cuts.max()))
        return vectors[groups]

    def _keep(self, keys: list[bytes], done: Embedded) -> None:
        blobs = (vector.astype("<f4").tobytes() for vector in done.vectors)
        rows = zip(keys, blobs, done.cuts.tolist(), strict=True)
        statement = "INSERT OR REPLACE INTO embeddings VALUES (?, ?, ?)"
        self._attempt(lambda connection: connection.executemany(statement, rows))
