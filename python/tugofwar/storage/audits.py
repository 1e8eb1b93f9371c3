"""The record of an audit: JSON from which anyone can check the proof.

docs/reference/stored-formats.md describes it. The draws are not stored, as the key gives them.
"""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .._base.arguments import Flags, Integers
from .._base.atomic import replacing
from ..graph.ids import Ids, pack
from ..methods.problem import BLANK
from ..validation.audit.check import Sample
from ..validation.audit.state import AuditState
from .errors import check_version, reading

NAME, VERSION = "tugofwar audit", 1
START = json.dumps({"format": NAME})[:-1].encode()  # of every record


@dataclass(frozen=True)
class AuditRecord:
    ids: Ids  # by row
    rows: Integers  # the row at each place
    classes: list[str | int]  # by code
    state: AuditState
    seed: int  # from which, with the labels, the state's key was made


def as_plain(record: AuditRecord) -> dict[str, Any]:
    state, names = record.state, np.array([*record.classes, None], object)
    return {
        "format": NAME,
        "version": VERSION,
        "accuracy": state.accuracy,
        "alpha": state.alpha,
        "seed": record.seed,
        "key": state.key,
        "void_alphas": state.void_alphas,
        "samples": [
            {"stream": sample.stream, "alpha": sample.alpha, "size": sample.draws.size}
            | {"limit": sample.limit, "left_out": np.flatnonzero(~sample.pool).tolist()}
            for sample in state.samples
        ],
        "classes": record.classes,
        "rows": record.rows.tolist(),
        "ids": record.ids[record.rows].tolist(),
        "labels": names[state.labels].tolist(),
        "confidence": np.where(np.isnan(state.confidence), names[-1:], state.confidence).tolist(),
        "answers": names[state.answers].tolist(),
        "skipped": np.flatnonzero(state.skipped).tolist(),
    }


def from_plain(plain: dict[str, Any]) -> AuditRecord:
    if plain["format"] != NAME:
        raise ValueError(f"it is a {plain['format']}")
    check_version("audit", plain["version"], VERSION)
    codes = {name: code for code, name in enumerate(plain["classes"])} | {None: BLANK}
    labels, answers = (np.array([codes[name] for name in plain[k]]) for k in ("labels", "answers"))
    confidence, rows = np.array(plain["confidence"], np.float64), np.array(plain["rows"], np.intp)
    if not np.array_equal(np.sort(rows), np.arange(labels.size)) or confidence.size != rows.size:
        raise ValueError("its lists of rows do not agree")
    state = AuditState(labels, confidence, plain["accuracy"], plain["alpha"], plain["key"])
    state.answers[:], state.skipped[plain["skipped"]] = answers, True
    state.void_alphas = list(plain["void_alphas"])
    for entry in plain["samples"]:
        pool = np.ones(labels.size, bool)
        pool[entry["left_out"]] = False
        sizes = entry["size"], entry["limit"], entry["alpha"]
        state.samples.append(Sample.draw(pool, *sizes, state.key, entry["stream"]))
    if state.alpha_left < 0:
        raise ValueError("its samples spend more than its alpha")
    ids = pack(tuple(name) if isinstance(name, list) else name for name in plain["ids"])
    return AuditRecord(ids[np.argsort(rows)], rows, list(plain["classes"]), state, plain["seed"])


def dumps(record: AuditRecord) -> bytes:
    """Ids that JSON cannot hold, such as dates, become their text."""
    return json.dumps(as_plain(record), default=str).encode()


def save(record: AuditRecord, path: str | os.PathLike[str], permissions: int, seen: Flags) -> None:
    """It replaces only an earlier record, all of whose answers are at places that were ``seen``."""
    if Path(path).is_file() and Path(path).stat().st_size and not _is_earlier(path, record, seen):
        raise FileExistsError(
            f"cannot write {path}: it is no earlier record of this audit, and may hold answers. "
            "Go on from it with Audit.load, or choose another name."
        )
    with replacing(path, permissions) as file:
        file.write(dumps(record))


def _is_earlier(path: str | os.PathLike[str], record: AuditRecord, seen: Flags) -> bool:
    with Path(path).open("rb") as file:
        if file.read(len(START)) != START:
            return False
    stored, state = load(path), record.state
    return (
        np.array_equal(stored.rows, record.rows)
        and stored.classes == record.classes[: len(stored.classes)]
        and np.array_equal(stored.state.labels, state.labels)
        and len(stored.state.samples) <= len(state.samples)
        and bool(np.all(seen | stored.state.is_open))
    )


def load(path: str | os.PathLike[str]) -> AuditRecord:
    data = Path(path).read_bytes()
    with reading(path, "an audit", "Check the path, or restore it from a copy."):
        return from_plain(json.loads(data))
