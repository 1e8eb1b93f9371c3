"""The output folder, and the record by which a run knows whether it may go on in it.

Readers of Parquet pass over names that start with an underscore or a dot, so ours all do.
"""

import hashlib
import json
import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from .._base.atomic import permissions_of, replacing
from .._base.messages import Argument, Message
from ..io import output
from ..storage.errors import NewerFormatError, reading
from .pools import Pool
from .shards import ENDS, Shard

VERSION = 2
RECORD, FINISHED, LEASE = "_run.json", "_SUCCESS", "_running-"
CURE = "Name another output folder, or delete this one."


@dataclass(frozen=True)
class Folder:
    path: Path  # absolute
    lease: Path  # a file that exists for as long as this run is wanted
    permissions: int  # at most, of all that is written here

    def part(self, number: int) -> Path:
        return self.path / f"part-{number:06}.parquet"

    def check_wanted(self) -> None:
        """Dask cannot interrupt a task, so a long one asks."""
        if not self.lease.exists():
            raise OSError(f"the run in {self.path} was stopped, or another has taken its place.")

    def has_record(self, wanted: dict[str, Any], digests: dict[Shard, str]) -> bool:
        """Whether a run like this one began here. That of another is refused."""
        if not (path := self.path / RECORD).exists():
            if strangers := sorted(self.path.glob("[!._]*")):
                raise ValueError(f"{self.path} already holds {strangers[0].name}. {CURE}")
            return False
        with reading(path, "tugofwar", CURE):
            stored = json.loads(path.read_bytes())
            if stored["version"] > VERSION:
                raise NewerFormatError("a later release began this run. Upgrade tugofwar.")
            found = dict(stored["run"])
        wanted = json.loads(json.dumps(wanted))
        for name in (name for name in found | wanted if found.get(name) != wanted.get(name)):
            own = (
                f"other {name}"
                if name in ("labels", "shards")
                else Message("another ", Argument(name))
            )
            raise ValueError(Message(f"{self.path} holds the output for ", own, f". {CURE}"))
        for shard, now in digests.items():
            if "digests" in stored:
                is_same = stored["digests"].get(shard.name) == now
            else:  # format 1 knew a shard only by its ends, which are all of a small one
                is_older = shard.modified <= path.stat().st_mtime_ns
                is_same = is_older or shard.path.stat().st_size <= 2 * ENDS
            if not is_same:
                raise ValueError(f"{shard.name} has changed since {self.path} was begun. {CURE}")
        return True

    def write_record(self, run: dict[str, Any], digests: dict[Shard, str]) -> None:
        by_name = {shard.name: digest for shard, digest in digests.items()}
        with replacing(self.path / RECORD, self.permissions) as file:
            record = {"version": VERSION, "run": run, "digests": by_name}
            file.write(json.dumps(record, indent=1).encode())

    def finish(self) -> None:
        (self.path / FINISHED).touch(0o666 & self.permissions)


@contextmanager
def output_folder(
    path: Path | None, inputs: Path, shards: list[Shard], other_inputs: Iterable[Path]
) -> Iterator[Folder]:
    if path is None or path.suffix.lower() in set(output.TABLES) - {".parquet"} or path.is_file():
        raise ValueError(
            Message("shards give a folder of Parquet files. Name it with ", Argument("output"), ".")
        )
    if path.resolve().is_relative_to(inputs.resolve()):
        raise ValueError(f"cannot write {path} within the shards. Choose another place.")
    if not path.resolve().parent.is_dir():
        raise ValueError(f"cannot write {path}: there is no folder {path.resolve().parent}.")
    is_new, place = not path.exists(), Path(os.path.abspath(path))
    permissions = permissions_of([inputs, *(shard.path for shard in shards), *other_inputs])
    place.mkdir(permissions, exist_ok=True)
    folder = Folder(place, place / f"{LEASE}{uuid.uuid4().hex}", permissions)
    folder.lease.touch()
    try:
        yield folder
    finally:
        folder.lease.unlink(missing_ok=True)
        if is_new:
            with suppress(OSError):  # unless it is empty
                place.rmdir()


def take_over(folder: Folder) -> None:
    """Stops the tasks of a run that was killed, and removes what it left half written."""
    for path in [*folder.path.glob(f"{LEASE}*"), *folder.path.glob(f".{'[0-9a-f]' * 32}.tmp")]:
        if path != folder.lease:
            path.unlink(missing_ok=True)


def described(shards: list[Shard], *settings: Any, **others: Any) -> dict[str, Any]:
    """All that the output depends on. Paths do not count, nor options that were left out."""
    flat = dict(others)

    def add(values: dict[str, Any]) -> None:
        for name, value in values.items():
            if isinstance(value, dict) and name != "class_prior":
                add(value)
            elif name == "standardize" and value is False:
                flat[name] = value
            elif not (value is None or value is False or value == () or isinstance(value, Path)):
                flat.setdefault(name, value)

    for own in settings:
        add(asdict(own))
    marks = digest(f"{shard.name} {shard.mark}" for shard in shards)
    return {name: value for name, value in flat.items() if value is not None} | {"shards": marks}


def content_digests(pool: Pool, shards: list[Shard]) -> dict[Shard, str]:
    return dict(zip(shards, pool.map("Checking the shards", Shard.digest, shards), strict=True))


def digest(texts: Iterable[str]) -> str:
    return hashlib.sha256(json.dumps(list(texts)).encode()).hexdigest()
