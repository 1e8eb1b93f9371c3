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

from .._base.atomic import replacing
from .._base.damage import NewerFormatError, reading
from .._base.messages import Argument, Message
from ..io import output
from .shards import Shard

VERSION = 1
RECORD, FINISHED, LEASE = "_run.json", "_SUCCESS", "_running-"
CURE = "Name another output folder, or delete this one."


@dataclass(frozen=True)
class Folder:
    path: Path  # absolute
    lease: Path  # a file that exists for as long as this run is wanted

    def part(self, number: int) -> Path:
        return self.path / f"part-{number:06}.parquet"

    def check_wanted(self) -> None:
        """Dask cannot interrupt a task, so a long one asks."""
        if not self.lease.exists():
            raise OSError(f"the run in {self.path} was stopped, or another has taken its place.")

    def has_record(self, wanted: dict[str, Any]) -> bool:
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
        return True

    def write_record(self, run: dict[str, Any]) -> None:
        with replacing(self.path / RECORD) as file:
            file.write(json.dumps({"version": VERSION, "run": run}, indent=1).encode())

    def finish(self) -> None:
        (self.path / FINISHED).touch()


@contextmanager
def output_folder(path: Path | None, inputs: Path) -> Iterator[Folder]:
    if path is None or path.suffix.lower() in set(output.TABLES) - {".parquet"} or path.is_file():
        raise ValueError(
            Message("shards give a folder of Parquet files. Name it with ", Argument("output"), ".")
        )
    if path.resolve().is_relative_to(inputs.resolve()):
        raise ValueError(f"cannot write {path} within the shards. Choose another place.")
    if not path.resolve().parent.is_dir():
        raise ValueError(f"cannot write {path}: there is no folder {path.resolve().parent}.")
    is_new, place = not path.exists(), Path(os.path.abspath(path))
    place.mkdir(exist_ok=True)
    folder = Folder(place, place / f"{LEASE}{uuid.uuid4().hex}")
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
            elif not (value is None or value is False or value == () or isinstance(value, Path)):
                flat.setdefault(name, value)

    for own in settings:
        add(asdict(own))
    marks = digest(f"{shard.name} {shard.mark}" for shard in shards)
    return {name: value for name, value in flat.items() if value is not None} | {"shards": marks}


def digest(texts: Iterable[str]) -> str:
    return hashlib.sha256(json.dumps(list(texts)).encode()).hexdigest()
