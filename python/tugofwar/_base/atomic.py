"""Writes files so that they appear whole or not at all.

A file is written as a hidden draft and then renamed. It never replaces a file that may hold
somebody's labels, and it can be kept from readers who could not read the data it was made from.
"""

import errno
import os
import stat
import sys
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from .signals import interruptible

ANYONE, OWNER_ONLY = 0o777, 0o700  # Masks for a new file's permissions, on top of the umask.
SQLITE_HEADER = b"SQLite format 3\x00"
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".parquet", ".jsonl", ".ndjson", ".json")
WRITE_ERRORS = (errno.EFBIG, errno.ENOSPC, errno.EDQUOT, errno.EROFS)


def permissions_of(sources: Iterable[str | os.PathLike[str]]) -> int:
    """The widest permissions that let nobody read a copy who cannot read all of its sources."""
    permissions = ANYONE
    for source in sources:
        with suppress(OSError, ValueError):  # whoever reads a missing source reports it
            status = os.stat(source)
            is_public = status.st_mode & stat.S_IROTH
            # The copy belongs to our own group, which may not be the source's.
            is_our_group = not hasattr(os, "getegid") or status.st_gid == os.getegid()
            if not is_public:
                permissions &= ~stat.S_IRWXO
            if not (status.st_mode & stat.S_IRGRP and (is_public or is_our_group)):
                permissions &= ~stat.S_IRWXG
    return permissions


def check_replaceable(path: str | os.PathLike[str], *, is_table: bool = True) -> None:
    """Refuses a path that cannot be written, or where a read-only file or a session lies.

    Only a table may take the place of a table, since that may hold somebody's answers.
    """
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: there is no folder {target.parent}.")
    if not os.access(target.parent, os.W_OK):
        raise PermissionError(f"cannot write {path}: its folder is read-only. Choose another.")
    if not target.exists():
        return
    if not target.is_file():
        raise FileExistsError(f"cannot write {path}: it is a folder or a device. Name a file.")
    # Renaming a draft would replace a read-only file, and root may write any.
    if not (target.stat().st_mode & stat.S_IWUSR and os.access(target, os.W_OK)):
        raise PermissionError(f"cannot write {path}: it is read-only. Choose another name.")
    with target.open("rb") as file:
        start = file.read(len(SQLITE_HEADER))
    if start == SQLITE_HEADER:
        raise FileExistsError(
            f"cannot write {path}: it is a session or another database, and may hold labels. "
            "Choose another name."
        )
    if start and not is_table and target.suffix.lower() in TABLE_SUFFIXES:
        raise FileExistsError(
            f"cannot write {path}: it is a table, and may hold answers. Choose another name."
        )


@contextmanager
def drafting(path: str | os.PathLike[str], permissions: int = ANYONE) -> Iterator[Path]:
    """An empty hidden file beside ``path``, which is removed however the block ends."""
    draft = Path(path).resolve().with_name(f".{uuid.uuid4().hex}.tmp")
    with interruptible():
        try:
            draft.touch(0o666 & permissions, exist_ok=False)
            yield draft
        except OSError as error:
            if error.errno in WRITE_ERRORS or error.filename == str(draft):
                cause = os.strerror(error.errno or errno.EIO).lower()
                raise OSError(f"cannot write {path}: {cause}. Choose another place.") from error
            raise
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def replacing(
    path: str | os.PathLike[str], permissions: int = ANYONE, *, is_table: bool = True
) -> Iterator[BinaryIO]:
    """A new file that takes the place of ``path`` once the block has finished."""
    check_replaceable(path, is_table=is_table)
    target = Path(path).resolve()
    with drafting(path, permissions) as draft:
        with draft.open("wb") as file:
            if target.is_file():
                draft.chmod(stat.S_IMODE(target.stat().st_mode) & permissions)
            yield file
        check_replaceable(path, is_table=is_table)  # a long job gives others time to make one
        publish(draft, target)


def publish(draft: Path, target: Path) -> None:
    """Gives a finished draft its name. Both are on disk when this returns."""
    _flush(draft, os.O_RDWR)
    draft.replace(target)
    with suppress(OSError):  # Windows and some network file systems cannot flush a folder
        _flush(target.parent, os.O_RDONLY)


def _flush(path: Path, flags: int) -> None:
    descriptor = os.open(path, flags)
    try:
        os.fsync(descriptor)
        if sys.platform == "darwin":  # where fsync leaves the data in the drive's own cache
            import fcntl

            with suppress(OSError):  # not every file system has it
                fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
    finally:
        os.close(descriptor)
