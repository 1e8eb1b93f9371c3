"""The session's file: an SQLite database, as docs/reference/stored-formats.md describes it.

Each call has a connection of its own, so threads and forks need no care and nothing stays open.
"""

import io
import json
import os
import sqlite3
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path, PurePath
from typing import IO, Any, NamedTuple

from .._base.atomic import check_replaceable, drafting, publish
from .errors import reading

VERSION = 2
APPLICATION = int.from_bytes(b"tows")
PIECE = 2**20  # bytes of each piece of a part but its last. This is part of the format.
ZIP_HEADER = b"PK\x03\x04"
WAIT = 60.0  # seconds, for another process's lock
SCHEMA = f"""
PRAGMA page_size = 16384;
PRAGMA application_id = {APPLICATION};
PRAGMA user_version = {VERSION};
CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE steps (
    step INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, kind TEXT NOT NULL, target TEXT,
    answers TEXT NOT NULL
);
CREATE TABLE curve (labels INTEGER PRIMARY KEY, low REAL, estimate REAL, high REAL);
CREATE TABLE parts (name TEXT, piece INTEGER, data BLOB NOT NULL, PRIMARY KEY (name, piece));
"""

Label = str | int


class Step(NamedTuple):
    """One action. The log of them only grows: an undo is a step too."""

    key: str  # chosen by the sender, so that a step that is sent twice counts once
    kind: str  # "import", "label", "skip" or "undo"
    answers: list[tuple[int, Label | None]]  # by row
    target: str | None = None  # the key that an undo takes back


def new_key() -> str:
    return uuid.uuid4().hex


def sqlite_uri(path: PurePath) -> str:
    """Opens an existing file, and never makes one.

    SQLite takes no host in a URI, so the server of a Windows share goes into the path.
    """
    uri = path.as_uri()
    return f"{uri if uri.startswith('file:///') else uri.replace('://', ':////', 1)}?mode=rw"


class Project:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.name, self.path = os.fspath(path), Path(path).resolve()
        if not self.path.is_file():
            raise FileNotFoundError(f"{self.name}: there is no such session. Check the path.")
        with self.path.open("rb") as file:
            if file.read(len(ZIP_HEADER)) == ZIP_HEADER:
                raise ValueError(
                    f"{self.name} is a saved model or another zip archive, and no session. Check "
                    "the path."
                )
        with self._connection() as base:
            application, version = (
                base.execute(f"PRAGMA {name}").fetchone()[0]
                for name in ("application_id", "user_version")
            )
            if application != APPLICATION:
                raise self._damaged("it is empty, or another program's database")
            if version > VERSION:
                raise ValueError(
                    f"{self.name}: the session was stored in format {version}, and this release "
                    f"reads up to {VERSION}. Upgrade tugofwar."
                )
            self.identity: str = _note(base, "identity")

    @staticmethod
    def check_free(path: str | os.PathLike[str]) -> None:
        if os.path.lexists(path):
            raise FileExistsError(
                f"{path} exists, and may hold labels. Open it, or choose another name."
            )
        check_replaceable(path)

    @classmethod
    def create(
        cls,
        path: str | os.PathLike[str],
        parts: Mapping[str, bytes],
        notes: Mapping[str, Any],
        steps: Iterable[Step],
        permissions: int,
    ) -> "Project":
        """The file appears whole or not at all, and replaces none."""
        target = Path(path).resolve()
        with drafting(path, permissions) as draft:
            try:
                with closing(sqlite3.connect(draft)) as base, base:
                    base.executescript(f"PRAGMA journal_mode = OFF; {SCHEMA}")
                    _write(base, steps, {**notes, "identity": new_key()})
                    for name, data in parts.items():
                        _write_part(base, name, data)
            except sqlite3.OperationalError as error:
                raise OSError(f"cannot write {path}: {error}. Choose another place.") from None
            cls.check_free(path)
            target.touch(exist_ok=False)  # of two processes that got this far, one fails here
            try:
                publish(draft, target)
            finally:
                if draft.exists():
                    target.unlink()
        return cls(path)

    @contextmanager
    def transaction(self, *, writing: bool = False) -> Iterator[sqlite3.Connection]:
        """What was written is on disk when the block ends."""
        with self._connection() as base:
            base.execute("PRAGMA synchronous = EXTRA")
            base.execute("PRAGMA fullfsync = ON")  # without it macOS may lose a step in a power cut
            base.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
            if _note(base, "identity") != self.identity:
                raise OSError(f"{self.name} was replaced by another session. Open it again.")
            yield base
            base.execute("COMMIT")

    def write(self, steps: Iterable[Step] = (), **notes: Any) -> None:
        with self.transaction(writing=True) as base:
            _write(base, steps, notes)

    def note(self, name: str) -> Any:
        with self.transaction() as base:
            return _note(base, name)

    def steps(self, skipped: int) -> list[Step]:
        """The log, but for so many steps at its start."""
        with self.transaction() as base:
            return read_steps(base, skipped)

    def has_part(self, name: str) -> bool:
        with self.transaction() as base:
            return bool(base.execute("SELECT 1 FROM parts WHERE name = ?", [name]).fetchone())

    def read_part(self, name: str, parse: Callable[[IO[bytes]], Any]) -> Any:
        """Any error in what the part holds becomes a message."""
        cure = "Restore it from a copy."
        with self.transaction() as base, reading(self.name, "a Session", cure):
            return parse(io.BufferedReader(_Part(base, name)))

    def keep_part(self, name: str, data: bytes) -> None:
        """For what can be made again, so that a file that is read-only still opens."""
        with suppress(OSError), self.transaction(writing=True) as base:
            _write_part(base, name, data)

    def keep_point(self, n_labels: int, expected: tuple[float, float, float] | None) -> None:
        """Ends the curve of the expected accuracy there."""
        with suppress(OSError), self.transaction(writing=True) as base:
            base.execute("DELETE FROM curve WHERE labels >= ?", [n_labels])
            if expected is not None:
                base.execute("INSERT INTO curve VALUES (?, ?, ?, ?)", [n_labels, *expected])

    def curve(self) -> list[tuple[int, float, float, float]]:
        with self.transaction() as base:
            return base.execute("SELECT * FROM curve ORDER BY labels").fetchall()

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            address = sqlite_uri(self.path)
            with closing(sqlite3.connect(address, WAIT, isolation_level=None, uri=True)) as base:
                yield base
        except sqlite3.OperationalError as error:
            raise OSError(
                f"{self.name}: {error}. Check that it is still there, and can be written."
            ) from None
        except sqlite3.DatabaseError as error:
            raise self._damaged(error) from None

    def _damaged(self, reason: object) -> ValueError:
        return ValueError(
            f"{self.name} is damaged, or is no session ({reason}). Check the path, or restore it "
            "from a copy."
        )


class _Part(io.RawIOBase):
    """A part as a file, so that a large one is not held in memory twice."""

    def __init__(self, base: sqlite3.Connection, name: str) -> None:
        self._base, self._name, self._position, self._last = base, name, 0, (-1, b"")
        query = "SELECT coalesce(sum(length(data)), 0) FROM parts WHERE name = ?"
        self._size: int = base.execute(query, [name]).fetchone()[0]

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = max(offset + (0, self._position, self._size)[whence], 0)
        return self._position

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._size:
            return 0
        piece, start = divmod(self._position, PIECE)
        if self._last[0] != piece:
            query = "SELECT piece, data FROM parts WHERE name = ? AND piece = ?"
            self._last = self._base.execute(query, [self._name, piece]).fetchone()
        data = memoryview(self._last[1])[start : start + len(buffer)]
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


def read_steps(base: sqlite3.Connection, skipped: int) -> list[Step]:
    query = "SELECT key, kind, answers, target FROM steps WHERE step > ? ORDER BY step"
    rows = base.execute(query, [skipped])
    return [Step(key, kind, json.loads(answers), target) for key, kind, answers, target in rows]


def append(base: sqlite3.Connection, steps: Iterable[Step]) -> None:
    """Steps are numbered from 1 with no gap, as none is ever deleted."""
    base.executemany(
        "INSERT OR IGNORE INTO steps (key, kind, target, answers) VALUES (?, ?, ?, ?)",
        [(step.key, step.kind, step.target, json.dumps(step.answers)) for step in steps],
    )


def _write(base: sqlite3.Connection, steps: Iterable[Step], notes: Mapping[str, Any]) -> None:
    append(base, steps)
    values = [(name, json.dumps(value)) for name, value in notes.items()]
    base.executemany("INSERT OR REPLACE INTO notes VALUES (?, ?)", values)


def _note(base: sqlite3.Connection, name: str) -> Any:
    rows = base.execute("SELECT value FROM notes WHERE name = ?", [name]).fetchone()
    return rows and json.loads(rows[0])


def _write_part(base: sqlite3.Connection, name: str, data: bytes) -> None:
    base.execute("DELETE FROM parts WHERE name = ?", [name])
    starts, view = range(0, len(data), PIECE), memoryview(data)
    pieces = ((name, piece, view[at : at + PIECE]) for piece, at in enumerate(starts))
    base.executemany("INSERT INTO parts VALUES (?, ?, ?)", pieces)
