"""The files that a session was made from, and whether they have changed since."""

import hashlib
import json
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Self

from ..features.images.pictures import printable
from ..io import folders


@dataclass(frozen=True)
class SourceFiles:
    """The session stores these fields as JSON. All paths are absolute."""

    home: str  # the folder that the session's file was in
    inputs: list[str]  # the files and folders that the user named, at the last add if any
    images: list[str]  # each row's image file; empty if the data has no images
    marks: dict[str, tuple[int, int, str]]  # the size, time and digest of each file
    # The inputs before the last add, with their digests. It is usual for those to change or go.
    earlier: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, session: Path, inputs: Iterable[Path], images: Iterable[str]) -> Self:
        named = [os.path.abspath(path) for path in inputs]
        paths, marks = [path and os.path.abspath(path) for path in images], {}
        for path in filter(os.path.isfile, dict.fromkeys([*named, *paths])):
            with suppress(OSError):  # The encoder has already reported an unreadable image.
                marks[path] = *_stamp(path), _digest(path)
        return cls(str(session.resolve().parent), named, paths, marks)

    @classmethod
    def read(cls, file: IO[bytes]) -> Self:
        return cls(**json.load(file))

    def dumps(self) -> bytes:
        return json.dumps(vars(self)).encode()

    def digests(self) -> list[str]:
        """Of each row's image."""
        return [self.marks[path][2] if path in self.marks else "" for path in self.images]

    def followed_by(self, new: Self, order: list[int], session: Path) -> Self:
        """``order`` picks each row's image from these and then the ``new`` ones."""
        marks = {self.locate(path, session): mark for path, mark in self.marks.items()} | new.marks
        both = [*(path and self.locate(path, session) for path in self.images), *new.images]
        images = [both[place] for place in order] if both else []
        earlier = {path: self.marks.get(path, (0, 0, ""))[2] for path in self.inputs}
        earlier = {
            self.locate(k, session): digest for k, digest in (self.earlier | earlier).items()
        }
        marks = {path: marks[path] for path in (*new.inputs, *images) if path in marks}
        return type(self)(new.home, new.inputs, images, marks, earlier)

    def all_inputs(self, session: Path) -> list[Path]:
        return [Path(self.locate(name, session)) for name in (*self.earlier, *self.inputs)]

    def locate(self, path: str, session: Path) -> str:
        """Where a file is now, given that it may have been moved along with the session."""
        if str(session.parent) != self.home:
            with suppress(ValueError):  # Windows has no relative path to another drive.
                moved = os.path.normpath(session.parent / os.path.relpath(path, self.home))
                return moved if os.path.exists(moved) else path
        return path

    def is_input(self, path: Path, session: Path) -> bool:
        """Whether it is one of the inputs, or a copy of one."""
        if path.resolve() in map(Path.resolve, self.all_inputs(session)):
            return True
        digests = [self.marks[name][2] for name in self.inputs if name in self.marks]
        return path.is_file() and _digest(str(path)) in [*digests, *self.earlier.values()]

    def warning(self, session: Path) -> str | None:
        """What to tell the user, or None if nothing has changed."""
        changes = [text for path in self.marks if (text := self._change_of(path, session))]
        for folder in (
            self.locate(path, session) for path in self.inputs if path not in self.marks
        ):
            with suppress(ValueError):  # The folder has no images left, which was noted above.
                known = sum(self.locate(path, session).startswith(folder) for path in self.images)
                if (extra := len(folders.list_images(Path(folder), [])) - known) > 0:
                    changes.append(f"{folder} has gained {extra:,} images")
        if not changes:
            return None
        more = f" (and {len(changes) - 1:,} more)" * (len(changes) > 1)
        return printable(
            f"the source data has changed since it was read: {changes[0]}{more}. The "
            "session goes on with the rows as they were. To take in new rows, add the data again, "
            "with review --add or Session.add."
        )

    def _change_of(self, path: str, session: Path) -> str | None:
        now, (size, time, digest) = self.locate(path, session), self.marks[path]
        try:
            stamp = _stamp(now)
            same = stamp == (size, time) or (stamp[0] == size and _digest(now) == digest)
        except OSError:
            return f"{now} is gone"
        return None if same else f"{now} was modified"


def _stamp(path: str) -> tuple[int, int]:
    """The size, and the time of the last change of any kind, which no program can set back."""
    status = os.stat(path)
    return status.st_size, max(status.st_mtime_ns, status.st_ctime_ns)


def _digest(path: str) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
