"""One input file: how to read it, its limits, and messages about it."""

import gzip
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from types import EllipsisType
from typing import IO, AnyStr, TextIO, cast

from .._base.messages import Argument, Message, warn
from .._base.signals import interruptible
from .options import Format

LIMITS = {"rows": 10**8, "cells": 2 * 10**9, "edges": 10**9, "columns": 10**6}
GB = 10**9
# By suffix, after unpacking. These formats are parsed in Python, and whole.
MAX_BYTES = {".xlsx": GB // 2, ".json": 2 * GB} | dict.fromkeys(
    [".gml", ".graphml", ".gexf"], GB // 5
)
OTHERWISE = 32 * GB
BLOCK = 2**24  # bytes or characters to read at a time


class FileError(ValueError):
    """Its message already names the file."""


@dataclass
class InputFile:
    path: Path
    format: Format = field(default_factory=Format)
    prefix: str = ""  # of the arguments that set this file's format
    notes: list[str] = field(default_factory=list)  # what was assumed, for the summary
    suffix: str | None = None  # that names its format, if its own name need not

    def __post_init__(self) -> None:
        if self.path.exists() and not self.path.is_file():
            raise self.error("it is a folder or a pipe. Name a file.")
        if not self.path.is_file():
            raise self.error("there is no such file. Check the path.")
        self.limit_bytes(self.path.stat().st_size)
        if self.format.sheet is not None and self.kind != ".xlsx":
            raise self.error("only .xlsx files have sheets. Leave out ", self.option("sheet"), ".")

    @property
    def kind(self) -> str:
        return self.suffix or Path(self.path.name.lower().removesuffix(".gz")).suffix

    def open_bytes(self) -> IO[bytes]:
        return cast(IO[bytes], self._opener(self.path, "rb"))

    def open_text(self) -> TextIO:
        encoding = self.format.encoding or "utf-8-sig"
        return cast(TextIO, self._opener(self.path, "rt", encoding=encoding))

    @property
    def _opener(self) -> Callable[..., object]:
        return gzip.open if self.path.suffix.lower() == ".gz" else open

    def read_bytes(self) -> bytes:
        with self.open_bytes() as file:
            return b"".join(self._blocks(file))

    def read_text(self) -> str:
        with self.open_text() as file:
            return "".join(self.checked(block) for block in self._blocks(file))

    def _blocks(self, file: IO[AnyStr]) -> Iterator[AnyStr]:
        size = 0
        while block := file.read(BLOCK):
            self.limit_bytes(size := size + len(block))
            yield block

    def checked(self, text: str) -> str:
        if "\0" in text:  # as in UTF-16, which can pass for UTF-8
            raise UnicodeError
        return text

    def option(self, name: str, value: str | bool | EllipsisType = ...) -> Argument:
        """The argument that sets a field of this file's format."""
        return Argument(self.prefix + name, value)

    def error(self, *parts: str | Argument, row: int | None = None) -> FileError:
        return FileError(Message(f"{self.path}{'' if row is None else f', row {row}'}: ", *parts))

    def warn(self, *parts: str | Argument, row: int | None = None) -> None:
        warn(self.error(*parts, row=row).args[0])

    def too_long(self, row: int) -> FileError:
        return self.error(
            "it has more cells than the first row. Put quotes around cells that hold the "
            "separator, or see ",
            self.option("separator"),
            " and ",
            self.option("skip_rows"),
            ".",
            row=row,
        )

    def note(self, *parts: str | Argument) -> None:
        if (note := Message(f"{self.path.name}: ", *parts)) not in self.notes:
            self.notes.append(note)

    def limit(self, **counts: int) -> None:
        for what, count in counts.items():
            if count > LIMITS[what]:
                raise self.error(
                    f"it has or claims {count:,} {what}, past the limit of {LIMITS[what]:,}. "
                    "If it is not damaged, split it or use the Python interface."
                )

    def limit_bytes(self, count: int) -> None:
        if count > (most := MAX_BYTES.get(self.kind, OTHERWISE)):
            raise self.error(
                f"it holds over {most / GB:g} GB, the limit for its format. Split it, or save "
                "points as Parquet or .npy and graphs as edge lists."
            )

    def members(self) -> list[str]:
        """The names in a zip archive, once its unpacked size is known to be within the limit."""
        with zipfile.ZipFile(self.path) as archive:
            self.limit_bytes(sum(member.file_size for member in archive.infolist()))
            return archive.namelist()

    @contextmanager
    def parsing(self, kind: str) -> Iterator[None]:
        """Each library reports damage by errors of its own, and of many kinds."""
        try:
            with interruptible():
                yield
        except (FileError, PermissionError):
            raise
        except UnicodeError:
            raise self.error(
                f"it is not text in {self.format.encoding or 'UTF-8'}. Save it as UTF-8, or "
                "name its encoding with ",
                self.option("encoding"),
                ": Excel writes cp1252 or utf-16.",
            ) from None
        except MemoryError:
            raise self.error("it does not fit in memory, or is damaged. Split it.") from None
        except Exception as error:
            reason = (str(error).strip() or type(error).__name__).splitlines()[0][:200]
            raise self.error(
                f"it is damaged, or is not {kind} ({reason}). Save it again."
            ) from error
