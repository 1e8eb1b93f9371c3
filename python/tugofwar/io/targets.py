"""Refuses, before any work, an output that could not or must not be written."""

import zipfile
from collections.abc import Iterable, Sequence
from contextlib import closing
from itertools import count
from pathlib import Path

from .._base.atomic import check_replaceable
from .._base.messages import silenced
from .input_file import InputFile
from .names import bare_name
from .options import Format
from .output import TABLES
from .tables.formats import stream_tables

STATUSES = {"given", "predicted", "tied", "unreachable", "unsure", "novel"}


# Models, which may have any suffix, and graphs are zip archives, known by one of their members.
OWN_FILES = {(): "contents.json", (".npz",): "tugofwar_graph.npy"}


def check_targets(
    targets: Sequence[tuple[Path | None, Sequence[str]]], inputs: Iterable[Path]
) -> None:
    """Each target comes with the suffixes that it may have, or with none if any will do."""
    taken = list(inputs)
    for path, suffixes in targets:
        if path is None:
            continue
        for other in taken:
            if path.resolve() == other.resolve() or (
                path.exists() and other.exists() and path.samefile(other)
            ):
                raise ValueError(
                    f"writing {path} would replace {other}, an input or another output. "
                    "Choose another name."
                )
        if suffixes and path.suffix.lower() not in suffixes:
            raise ValueError(f"cannot write {path}: its name must end in {', '.join(suffixes)}.")
        check_replaceable(path, is_table=(is_table := {*TABLES} <= {*suffixes}))
        if is_table and path.exists() and _may_hold_answers(path):
            raise ValueError(
                f"cannot write {path}: it is no earlier result, and may hold answers. Choose "
                "another name, or delete it."
            )
        if (mark := OWN_FILES.get(tuple(suffixes))) and _is_foreign(path, mark):
            raise ValueError(
                f"cannot write {path}: it holds something that this would not have written. Choose "
                "another "
                "name, or delete it."
            )
        taken.append(path)


def unused_beside(base: Path, word: str) -> Path:
    """A new file for a person to fill in: out.word.csv for out.csv, or then out.word-2.csv."""
    suffix = ".xlsx" if base.suffix == ".xlsx" else ".csv"
    names = (f"{base.stem}.{word}{f'-{n}' * (n > 1)}{suffix}" for n in count(1))
    return next(path for name in names if not (path := base.with_name(name)).exists())


def _is_foreign(path: Path, member: str) -> bool:
    if not path.is_file() or not path.stat().st_size or path.suffix == ".tow":
        return False
    try:
        with zipfile.ZipFile(path) as archive:
            return member not in archive.namelist()
    except zipfile.BadZipFile:
        return True


def _may_hold_answers(path: Path) -> bool:
    """True for any table, except an earlier result or a file of suggestions that is still blank."""
    if not path.stat().st_size:
        return False
    # Latin-1 decodes any bytes, and the words that matter here are ASCII.
    source = InputFile(path, Format(header=True, comments=False, encoding="latin-1"))
    try:
        with silenced(Warning), closing(stream_tables(source, ["status", "label"], ())) as parts:
            table = next(parts)
            names = [bare_name(name) for name in table.names]
            if table.width < 2 or not table.head:
                return False
            if "status" in names:
                return not STATUSES.issuperset(table.sample(names.index("status")))
            if "label" not in names:
                return True
            labels = [names.index("label")]
            pieces = (piece for part in [table, *parts] for piece in part.pieces(labels, ()))
            return any((piece != "").any(axis=None) for piece in pieces)
    except (ValueError, StopIteration):
        return True
