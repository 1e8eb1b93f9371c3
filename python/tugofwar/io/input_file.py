"""One input file: how to open it, the limits on its size, and the messages about it."""

import gzip
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from types import EllipsisType
from typing import IO, Any, AnyStr

from .._base.messages import Argument, Message, warn
from .._base.signals import interruptible
from .options import Format

# The limits are judgements, which docs/files.md publishes. They stop a damaged file from claiming
# all memory. The formats that are parsed whole, in Python, have lower ones, on their unpacked size.
LIMITS = {"rows": 10**8, "cells": 2 * 10**9, "edges": 10**9, "columns": 10**6}
GB = 10**9
MAX_GB = 32
MAX_GB_BY_SUFFIX = {".xlsx": 0.5, ".json": 2, ".gml": 0.2, ".graphml": 0.2, ".gexf": 0.2}
BLOCK = 2**24  # a judgement: the bytes or characters to read between two checks of the limit
# Judgements of how much a message can quote and stay readable, in characters.
QUOTED_CELL, QUOTED_TEXT, QUOTED_ERROR = 40, 60, 200


class FileError(ValueError):
    """An error whose message already names the file."""


def listed(conjunction: str, *arguments: str | Argument) -> Message:
    """Names arguments in a message, as in "a, b and c"."""
    *others, last = (Argument(name) if isinstance(name, str) else name for name in arguments)
    parts = [part for argument in others for part in (", ", argument)]
    return Message(*parts[1:], f" {conjunction} ", last)


def see(argument: str | Argument) -> Message:
    """Ends a note with the argument that overrules what was assumed."""
    return Message(" (see ", Argument(argument) if isinstance(argument, str) else argument, ")")


@dataclass
class InputFile:
    path: Path
    format: Format = field(default_factory=Format)
    prefix: str = ""  # of the arguments that set this file's format, such as "labels_"
    notes: list[str] = field(default_factory=list)  # what was assumed, for the summary
    suffix: str | None = None  # names the format, where the file's name does not

    def __post_init__(self) -> None:
        if self.path.exists() and not self.path.is_file():
            raise self.error("it is a folder or a pipe. Name a file.")
        if not self.path.is_file():
            raise self.error("there is no such file. Check the path.")
        self.limit_bytes(self.path.stat().st_size)
        if self.format.sheet is not None and self.kind != ".xlsx":
            raise self.error("only .xlsx files have sheets. Leave out ", self.option("sheet"))

    @property
    def kind(self) -> str:
        """The suffix that names the format, such as ".csv" for data.CSV.gz."""
        return self.suffix or Path(self.path.name.lower().removesuffix(".gz")).suffix

    def _open(self, mode: str, encoding: str | None = None) -> Any:
        opener: Any = gzip.open if self.path.suffix.lower() == ".gz" else open
        return opener(self.path, mode, encoding=encoding)

    def open_bytes(self) -> IO[bytes]:
        return self._open("rb")

    def open_text(self) -> IO[str]:
        return self._open("rt", self.format.encoding or "utf-8-sig")

    def read_bytes(self) -> bytes:
        return b"".join(self._blocks(self.open_bytes()))

    def read_text(self) -> str:
        return "".join(self._blocks(self.open_text()))

    def _blocks(self, file: IO[AnyStr]) -> Iterator[AnyStr]:
        """The size of a gzipped file is known only by reading it, so it is checked on the way."""
        with file:
            size = 0
            while block := file.read(BLOCK):
                self.limit_bytes(size := size + len(block))
                yield block

    def members(self) -> list[str]:
        """The names in a zip archive, once its unpacked size is known to be within the limit."""
        with zipfile.ZipFile(self.path) as archive:
            self.limit_bytes(sum(member.file_size for member in archive.infolist()))
            return archive.namelist()

    def option(self, name: str, value: str | bool | EllipsisType = ...) -> Argument:
        """The argument that sets a field of this file's format."""
        return Argument(self.prefix + name, value)

    def options(self, *names: str) -> Message:
        return listed("and", *map(self.option, names))

    def on_or_off(self, name: str) -> Message:
        return listed("or", self.option(name, True), self.option(name, False))

    def error(self, *parts: str | Argument, row: int | None = None) -> FileError:
        """Puts the file and the row in front, and a full stop at the end if there is none."""
        message = Message(f"{self.path}{'' if row is None else f', row {row}'}: ", *parts)
        return FileError(message if message.endswith(".") else Message(message, "."))

    def warn(self, *parts: str | Argument, row: int | None = None) -> None:
        warn(self.error(*parts, row=row).args[0])

    def note(self, *parts: str | Argument) -> None:
        if (note := Message(f"{self.path.name}: ", *parts)) not in self.notes:
            self.notes.append(note)

    def holds_no(self, things: str) -> FileError:
        return self.error(f"it holds no {things}. Check that it is the right file.")

    def not_text(self) -> FileError:
        problem = f"it is not text in {self.format.encoding or 'UTF-8'}. "
        cure = Message("Save it as UTF-8, or name its encoding with ", self.option("encoding"))
        return self.error(problem, cure, ": Excel writes cp1252 or utf-16.")

    def limit(self, **counts: int) -> None:
        for things, count in counts.items():
            if count > LIMITS[things]:
                raise self.error(
                    f"it has or claims {count:,} {things}, past the limit of {LIMITS[things]:,}. "
                    "If it is not damaged, split it or use the Python interface."
                )

    def limit_bytes(self, count: int) -> None:
        if count / GB > (max_gb := MAX_GB_BY_SUFFIX.get(self.kind, MAX_GB)):
            raise self.error(
                f"it holds over {max_gb:g} GB, the limit for its format. Split it, or save "
                "points as Parquet or .npy and graphs as edge lists."
            )

    @contextmanager
    def parsing(self, kind: str) -> Iterator[None]:
        """Turns a library's error, which may be of any type, into one that names the file."""
        try:
            with interruptible():
                yield
        except (FileError, PermissionError):
            raise
        except UnicodeError:
            raise self.not_text() from None
        except MemoryError:
            raise self.error("it does not fit in memory, or is damaged. Split it.") from None
        except Exception as error:
            reason = (str(error).strip() or type(error).__name__).splitlines()[0][:QUOTED_ERROR]
            problem = f"it is damaged, or is not {kind} ({reason}). Save it again."
            raise self.error(problem) from error
