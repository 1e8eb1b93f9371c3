"""Pretrained models, and the cache on disk of the vectors that they have computed.

A model is known by its name and exact version, which are found without loading it. Its cache is one
SQLite file, keyed by a digest of each text or image. So a run with nothing new never loads torch.
"""

import hashlib
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
import platformdirs
from tqdm import tqdm

from .._base.arguments import Integers, Singles
from .._base.atomic import OWNER_ONLY
from .._base.extras import requires_extra
from .._base.messages import Argument, Message, warn
from .part import EncodingReport, Resources

# What an error suggests when a model of each kind cannot be had.
ALTERNATIVES = {
    "text": Message("\nOr pass ", Argument("encoder", "tfidf"), ", which needs no model."),
    "image": Message(),
}
# A cache file is named after these. Raise the version when the schema changes, and change a kind's
# name when its items are prepared in another way.
CACHE_VERSION, CACHE_NAMES = 1, {"text": "text", "image": "image 2"}
SCHEMA = """CREATE TABLE IF NOT EXISTS embeddings
    (key BLOB PRIMARY KEY, vector BLOB NOT NULL, cut INTEGER NOT NULL)"""
KEYS_PER_QUERY = 500  # Older builds of SQLite allow only 999 parameters in a query.
LOCK_TIMEOUT = 60  # A judgement: the seconds to wait while another process writes.


@dataclass(frozen=True)
class Pretrained:
    kind: str
    name: str  # on the hub, or the full path of a folder
    revision: str  # the hub's commit, or a hash of the folder's files
    width: int

    @classmethod
    def find(cls, kind: str, name: str, resources: Resources) -> Self:
        """The version on this machine. The model is loaded only if no cache tells its width."""
        name = str(Path(name).resolve()) if Path(name).is_dir() else name
        if (revision := _revision(kind, name)) is None:
            network = _load(kind, name, None, resources.device, resources.runtime.progress)
            return cls(kind, name, _revision(kind, name) or "main", network.width)
        model = cls(kind, name, revision, 0)
        width = model.cache(resources).width() or model.network(resources).width
        return cls(kind, name, revision, width)

    def cache(self, resources: Resources) -> "Cache":
        name = "" if Path(self.name).is_absolute() else self.name  # a folder may be moved
        return Cache(f"{CACHE_NAMES[self.kind]} {name} {self.revision}", resources)

    def network(self, resources: Resources) -> Any:
        shown = resources.runtime.progress
        return _load(self.kind, self.name, self.revision, resources.device, shown)


def _revision(kind: str, name: str) -> str | None:
    """A hash of a folder's files, or the commit downloaded from the hub. None if there is none."""
    if (folder := Path(name)).is_dir():
        whole = hashlib.sha256()
        for path in sorted(p.relative_to(folder) for p in folder.rglob("*") if p.is_file()):
            if not any(part.startswith(".") for part in path.parts):
                with (folder / path).open("rb") as file:
                    whole.update(hashlib.file_digest(file, "sha256").digest())
        return whole.hexdigest()
    if folder.is_absolute() or name.startswith("."):
        raise _refusal(kind, name, "there is no such folder")
    with requires_extra("torch", ALTERNATIVES[kind]):
        from huggingface_hub import try_to_load_from_cache
    try:
        # sentence-transformers looks for a name without an owner among its own.
        paths = (
            try_to_load_from_cache(repository, file)
            for repository in [name, *[f"sentence-transformers/{name}"] * ("/" not in name)]
            for file in ("config.json", "modules.json")
        )
        return next((Path(path).parent.name for path in paths if isinstance(path, str)), None)
    except ValueError as error:
        raise _refusal(kind, name, str(error)) from None


@lru_cache(maxsize=2)
def _load(kind: str, name: str, revision: str | None, device: str, progress: bool) -> Any:
    with requires_extra("torch", ALTERNATIVES[kind]):
        import torch  # noqa: F401  # If the whole extra is missing, the error should name torch.

        from .._base import devices
        from ..embeddings.hub import ImageModel

        loader: Any = ImageModel
        if kind == "text":
            from ..embeddings.sentences import TextModel

            loader = TextModel
    if Path(name).is_absolute():
        if _revision(kind, name) != revision:
            raise _refusal(kind, name, "its files have changed since the fit")
        revision = None
    place = devices.choose_dense(device)
    try:
        return loader(name, revision, place, progress)
    except (ModuleNotFoundError, MemoryError):
        raise
    except Exception as error:  # The hub, tokenizers and safetensors share no class of error.
        raise _refusal(kind, name, str(error)) from error


def _refusal(kind: str, name: str, reason: str) -> ValueError:
    reason = " ".join(reason.split())[:300].removesuffix(".")
    if "trust_remote_code" in reason or "third-party code" in reason or "custom code" in reason:
        reason = "it brings code of its own, which is never run"
    return ValueError(
        Message(
            f"the {kind} model {name!r} cannot be loaded ({reason}). Check the network, or name "
            "a folder or a model on the Hugging Face hub with ",
            Argument("encoder"),
            ".",
            ALTERNATIVES[kind],
        )
    )


class Embedded(NamedTuple):
    places: Integers  # among the items that were asked for
    vectors: Singles
    cuts: Integers  # the length that each was cut to, or 0


def digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()[:16]


class Cache:
    """The stored vectors of one model. If the file is unusable, we warn and go on without it."""

    def __init__(self, model: str, resources: Resources) -> None:
        self._resources, self._path, folder = resources, None, resources.cache
        if folder is True:
            folder = platformdirs.user_cache_path("tugofwar") / "embeddings"
        if folder is not False:
            self._path = Path(folder) / f"{CACHE_VERSION}-{digest(model.encode()).hex()}.sqlite"

    def _attempt(self, work: Callable[[sqlite3.Connection], object]) -> None:
        if self._path is None:
            return
        try:
            # Texts can be recovered from their vectors, and one cache serves all data sets.
            self._path.parent.mkdir(OWNER_ONLY, parents=True, exist_ok=True)
            self._path.touch(0o600)
            self._path.chmod(0o600)
            with closing(sqlite3.connect(self._path, LOCK_TIMEOUT)) as connection, connection:
                # What a power cut loses can be encoded again.
                connection.execute("PRAGMA synchronous = NORMAL")
                connection.execute(SCHEMA)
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
        query = "SELECT length(vector) / 4 FROM embeddings LIMIT 1"
        self._attempt(lambda connection: widths.extend(connection.execute(query)))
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
        # A last row of zeros stands for None.
        vectors = np.zeros((len(distinct) + 1, width), np.float32)
        cuts, places = np.full(len(vectors), -1), {key: k for k, key in enumerate(distinct)}

        def look_up(connection: sqlite3.Connection) -> None:
            for start in range(0, len(distinct), KEYS_PER_QUERY):
                chunk = distinct[start : start + KEYS_PER_QUERY].tolist()
                query = f"SELECT * FROM embeddings WHERE key IN ({','.join('?' * len(chunk))})"
                for key, vector, cut in connection.execute(query, chunk):
                    vectors[places[key]], cuts[places[key]] = np.frombuffer(vector, "<f4"), cut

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
                    self._store(distinct[slots].tolist(), batch)
                    findings.n_encoded += slots.size
                    bar.update(slots.size)
        findings.n_cut += int(np.count_nonzero(cuts[groups] > 0))
        findings.max_tokens = max(findings.max_tokens, int(cuts.max()))
        return vectors[groups]

    def _store(self, keys: list[bytes], batch: Embedded) -> None:
        blobs = (vector.astype("<f4").tobytes() for vector in batch.vectors)
        rows = zip(keys, blobs, batch.cuts.tolist(), strict=True)
        statement = "INSERT OR REPLACE INTO embeddings VALUES (?, ?, ?)"
        self._attempt(lambda connection: connection.executemany(statement, rows))
