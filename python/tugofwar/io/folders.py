"""The images in a folder, at any depth."""

import os
import unicodedata
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from ..features.images.files import SUFFIXES
from ..features.images.pictures import printable

COLUMN = "path"


def files_in(folder: Path, hidden: str) -> Iterator[Path]:
    """At any depth and through links, but for names that start with one of the ``hidden`` signs."""
    seen = set()

    def refuse(error: OSError) -> None:
        raise ValueError(f"{error.filename}: {error.strerror}. Make it readable, or move it away.")

    for root, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        if (real := os.path.realpath(root)) in seen:  # a link to a folder that was met before
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(
            name for name in folders if name[0] not in hidden and name != "__MACOSX"
        )
        yield from (Path(root, name) for name in sorted(files) if name[0] not in hidden)


def list_images(folder: Path, notes: list[str]) -> pd.Series:
    """Their paths by their ids, in sorted order. Hidden files and folders are passed over."""
    paths, others = list[Path](), list[Path]()
    for path in files_in(folder, hidden="."):
        (paths if path.name.lower().endswith(SUFFIXES) else others).append(path)
    if not paths:
        raise ValueError(
            f"{folder}: it is a folder with no image in it ({', '.join(SUFFIXES[:5])} and so on). "
            "Name a file, or a folder of images. Only label and predict take one of Parquet files."
        )
    ids = [as_id(printable(path.relative_to(folder).as_posix())) for path in paths]
    skipped = (
        f"; passed over {len(others):,} other files, such as {others[0].name}" if others else ""
    )
    notes.append(f"{folder}: {len(paths):,} images, whose ids are their paths in it{skipped}")
    found = pd.Series(list(map(str, paths)), pd.Index(ids, dtype=str), object, COLUMN).sort_index()
    if found.index.has_duplicates:
        twice = found.index[found.index.duplicated()][0]
        raise ValueError(f"{folder}: two files have names that read as {twice!r}. Rename one.")
    return found


def parquet_files(folder: Path) -> list[Path]:
    """Those that pandas would read: of any name that does not start with a dot or an underscore."""
    return [path for path in files_in(folder, hidden="._") if _is_parquet(path)]


def _is_parquet(path: Path) -> bool:
    if path.suffix.lower() == ".parquet" or not path.is_file():
        return path.suffix.lower() == ".parquet"
    with path.open("rb") as file:
        return file.read(4) == b"PAR1"


def holds_shards(path: Path) -> bool:
    """A folder of images may have a Parquet file of notes beside them."""
    if not path.is_dir() or any(
        own.name.lower().endswith(SUFFIXES) for own in files_in(path, "._")
    ):
        return False
    return bool(parquet_files(path))


def shown(paths: pd.Series) -> pd.DataFrame:
    """As a column that can be written."""
    return paths.map(printable).reset_index(drop=True).to_frame()


def as_id(path: str) -> str:
    """The same on every system: Windows has other slashes, and macOS takes accents apart."""
    return unicodedata.normalize("NFC", path).replace("\\", "/").removeprefix("./")
