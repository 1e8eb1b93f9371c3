"""The images in a folder, at any depth."""

import os
import unicodedata
from pathlib import Path

import pandas as pd

from ..encoders.image_files import SUFFIXES
from ..encoders.pictures import printable

COLUMN = "path"


def list_images(folder: Path, notes: list[str]) -> pd.Series:
    """Their paths by their ids, in sorted order. Hidden files and folders are passed over."""
    paths, others, seen = list[Path](), list[Path](), set()

    def refuse(error: OSError) -> None:
        raise ValueError(f"{error.filename}: {error.strerror}. Make it readable, or move it away.")

    for root, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        if (real := os.path.realpath(root)) in seen:  # a link to a folder that was met before
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(own for own in folders if own[0] != "." and own != "__MACOSX")
        for name in sorted(own for own in files if own[0] != "."):
            (paths if name.lower().endswith(SUFFIXES) else others).append(Path(root, name))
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
    """Names that start with a dot or an underscore are passed over, as Parquet's readers do."""
    found = (own for own in folder.rglob("*") if own.suffix.lower() == ".parquet" and own.is_file())
    return [
        own for own in found if all(part[0] not in "._" for part in own.relative_to(folder).parts)
    ]


def holds_shards(path: Path) -> bool:
    """A folder of images may have a Parquet file of notes beside them."""
    if not (path.is_dir() and parquet_files(path)):
        return False
    return not any(own.name.lower().endswith(SUFFIXES) for own in path.rglob("[!.]*"))


def shown(paths: pd.Series) -> pd.DataFrame:
    """As a column that can be written."""
    return paths.map(printable).reset_index(drop=True).to_frame()


def as_id(path: str) -> str:
    """The same on every system: Windows has other slashes, and macOS takes accents apart."""
    return unicodedata.normalize("NFC", path).replace("\\", "/").removeprefix("./")
