"""The record of a run on shards, which tells a later command whether it may resume that run."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from .._base.atomic import replacing
from .errors import check_version, reading

VERSION = 3
NAME = "_run.json"
END_BYTES = 2**16  # The format's quick digest of a shard covers this much at each end of the file.


class RunRecord(NamedTuple):
    settings: dict[str, Any]  # all that the output depends on, with quick digests of the inputs
    digests: dict[str, str]  # of each shard's whole content, by its name


def flat_settings(*groups: Any, **others: Any) -> dict[str, Any]:
    """The fields of some dataclasses and ``others``, in the form in which a record holds them.

    Options that were not given are left out, so that a new option does not outdate old records.
    So are paths, so that the files may move.
    """
    flat = dict(others)

    def add(values: dict[str, Any]) -> None:
        for name, value in values.items():
            is_off = value is False and name != "standardize"  # For that one, False is a choice.
            if isinstance(value, dict) and name != "class_prior":
                add(value)
            elif not (value is None or is_off or value == () or isinstance(value, Path)):
                flat.setdefault(name, value)

    for group in groups:
        add(asdict(group))
    return json.loads(json.dumps({k: value for k, value in flat.items() if value is not None}))


def write(path: Path, record: RunRecord, permissions: int) -> None:
    contents = {"version": VERSION, "run": record.settings, "digests": record.digests}
    with replacing(path, permissions) as file:
        file.write(json.dumps(contents, indent=1).encode())


def read(path: Path, shards: Mapping[str, Path], current: RunRecord, cure: str) -> RunRecord:
    """The upgrade from format 1 needs the ``shards`` by name, and the ``current`` digests."""
    with reading(path, "tugofwar", cure):
        contents = json.loads(path.read_bytes())
        check_version("run", contents["version"], VERSION)
        if contents["version"] == 1:
            same = (name for name, shard in shards.items() if _is_unedited_1(shard, path))
            contents["digests"] = {name: current.digests[name] for name in same}
        return RunRecord(dict(contents["run"]), dict(contents["digests"]))


def _is_unedited_1(shard: Path, record: Path) -> bool:
    """Format 1 has only the quick digest, which would miss an edit in a large shard's middle."""
    status = shard.stat()
    return status.st_size <= 2 * END_BYTES or status.st_mtime_ns <= record.stat().st_mtime_ns
