"""The images or the Parquet shards in a folder, at any depth."""

import os
import unicodedata
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from ..features.images.files import SUFFIXES
from ..features.images.pictures import printable

COLUMN = "path"  # the name of the one column that a folder of images has


def files_in(folder: Path, hidden: str) -> Iterator[Path]:
    """Follows links, and passes over names that start with one of the characters in ``hidden``."""
    seen = set()

    def refuse(error: OSError) -> None:
        raise ValueError(f"{error.filename}: {error.strerror}. Make it readable, or move it away.")

    for root, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        if (real := os.path.realpath(root)) in seen:  # a link to a folder that was met before
            folders.clear()
            continue
        seen.add(real)
        visible = (name for name in folders if name[0] not in hidden)
        folders[:] = sorted(set(visible) - {"__MACOSX"})  # which macOS adds to zip archives
        yield from (Path(root, name) for name in sorted(files) if name[0] not in hidden)


def list_images(folder: Path, notes: list[str]) -> pd.Series:
    """The images' paths by their ids, in sorted order. Hidden files and folders are passed over."""
    paths, others = list[Path](), list[Path]()
    for path in files_in(folder, hidden="."):
        (paths if path.name.lower().endswith(SUFFIXES) else others).append(path)
    if not paths:
        raise ValueError(
            f"{folder}: it is a folder with no image in it ({', '.join(SUFFIXES[:5])} and so on). "
            "Name a file, or a folder of images. Only label and predict take one of Parquet files."
        )
    ids = [as_id(printable(path.relative_to(folder).as_posix())) for path in paths]
    skipped = others and f"; passed over {len(others):,} other files, such as {others[0].name}"
    notes.append(f"{folder}: {len(paths):,} images, whose ids are their paths in it{skipped or ''}")
    images = pd.Series(list(map(str, paths)), pd.Index(ids, dtype=str), object, COLUMN).sort_index()
    if images.index.has_duplicates:
        twice = images.index[images.index.duplicated()][0]
        raise ValueError(f"{folder}: two files have names that read as {twice!r}. Rename one.")
    return images


def parquet_files(folder: Path) -> list[Path]:
    """Those that pandas would read: of any name that does not start with a dot or an underscore."""
    return [path for path in files_in(folder, hidden="._") if _is_parquet(path)]


def _is_parquet(path: Path) -> bool:
    if path.suffix.lower() == ".parquet" or not path.is_file():
        return path.suffix.lower() == ".parquet"
    with path.open("rb") as file:
        return file.read(4) == b"PAR1"


def holds_shards(path: Path) -> bool:
    """Whether it is a folder of Parquet files. One with images is not, whatever else it holds."""
    names = (file.name.lower() for file in files_in(path, hidden="._"))
    return (
        path.is_dir() and not any(n.endswith(SUFFIXES) for n in names) and any(parquet_files(path))
    )


def shown(paths: pd.Series) -> pd.DataFrame:
    """The paths as a column that can be written, even if their bytes are no valid text."""
    return paths.map(printable).reset_index(drop=True).to_frame()


def as_id(path: str) -> str:
    """One spelling on every system: Windows has other slashes, and macOS takes accents apart."""
    return unicodedata.normalize("NFC", path).replace("\\", "/").removeprefix("./")
