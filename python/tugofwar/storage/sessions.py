"""The session's file: an SQLite database, as docs/reference/stored-formats.md describes it.

It holds a log of steps, small notes in JSON, and large named parts.
Each call has a connection of its own, so threads and forks need no care and nothing stays open.
"""

import io
import json
import os
import sqlite3
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path, PurePath
from typing import IO, Any, NamedTuple, Self, TypeAlias

from .._base.atomic import check_replaceable, drafting, publish
from .errors import check_version, reading

VERSION = 3
APPLICATION = int.from_bytes(b"tows")  # SQLite's mark of whose database this is.
PIECE_BYTES = 2**20  # The format cuts each part into pieces of this size.
ZIP_HEADER = b"PK\x03\x04"
LOCK_TIMEOUT = 60.0  # A judgement: the seconds to wait while another process writes.
SCHEMA = f"""
PRAGMA page_size = 16384;
PRAGMA application_id = {APPLICATION};
PRAGMA user_version = {VERSION};
CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE steps (
    step INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, kind TEXT NOT NULL, target TEXT,
    answers TEXT NOT NULL, time REAL, annotator TEXT
);
CREATE TABLE curve (labels INTEGER PRIMARY KEY, low REAL, estimate REAL, high REAL);
CREATE TABLE parts (name TEXT, piece INTEGER, data BLOB NOT NULL, PRIMARY KEY (name, piece));
"""

Label: TypeAlias = str | int
Answer: TypeAlias = Label | list[Label] | None  # It is a list where a row may have several labels.
# By name. None deletes the part, along with those that have a number after that name.
Parts: TypeAlias = dict[str, bytes | None]


class Step(NamedTuple):
    """One action of the person who labels. The log only grows, so an undo is a step too."""

    key: str  # chosen by the sender, so that a step that is sent twice counts once
    kind: str  # docs/reference/stored-formats.md lists them
    answers: list[tuple[int, Answer]]  # pairs of a row's position and its label
    target: str | None = None  # the key that an undo takes back, or both names of a class as JSON
    time: float | None = None  # in seconds since 1970. It is set when the step is written.
    annotator: str | None = None  # Steps from before format 3 have neither.


def new_key() -> str:
    return uuid.uuid4().hex


def sqlite_uri(path: PurePath) -> str:
    """An address at which SQLite opens an existing file, and never makes one.

    SQLite takes no host in a URI, so the server of a Windows share goes into the path.
    """
    uri = path.as_uri()
    return f"{uri if uri.startswith('file:///') else uri.replace('://', ':////', 1)}?mode=rw"


class SessionFile:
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
        with self._connection() as database:
            application, version = (
                database.execute(f"PRAGMA {name}").fetchone()[0]
                for name in ("application_id", "user_version")
            )
            if application != APPLICATION:
                raise self._damaged("it is empty, or another program's database")
            check_version(f"session {self.name}", version, VERSION)
            self.identity: str = read_note(database, "identity")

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
        parts: Parts,
        notes: Mapping[str, Any],
        steps: Iterable[Step],
        permissions: int,
    ) -> Self:
        """The file appears whole or not at all, and replaces none."""
        target = Path(path).resolve()
        with drafting(path, permissions) as draft:
            try:
                with closing(sqlite3.connect(draft)) as database, database:
                    database.executescript(f"PRAGMA journal_mode = OFF; {SCHEMA}")
                    write(database, steps, {**notes, "identity": new_key()}, parts)
            except sqlite3.OperationalError as error:
                raise OSError(f"cannot write {path}: {error}. Choose another place.") from None
            cls.check_free(path)
            target.touch(exist_ok=False)  # If two processes got this far, one fails here.
            try:
                publish(draft, target)
            finally:
                if draft.exists():
                    target.unlink()
        return cls(path)

    @contextmanager
    def transaction(self, *, writing: bool = False) -> Iterator[sqlite3.Connection]:
        """What was written is on disk when the block ends."""
        with self._connection() as database:
            database.execute("PRAGMA synchronous = EXTRA")
            database.execute("PRAGMA fullfsync = ON")  # macOS could lose a step in a power cut.
            database.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
            if read_note(database, "identity") != self.identity:
                raise OSError(f"{self.name} was replaced by another session. Open it again.")
            if writing:
                _migrate(database)
            yield database
            database.execute("COMMIT")

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """Whatever the block raises is reported as damage to the session."""
        cure = "Restore it from a copy."
        with self.transaction() as database, reading(self.name, "a Session", cure):
            yield database

    def write(self, steps: Iterable[Step] = (), **notes: Any) -> None:
        with self.transaction(writing=True) as database:
            write(database, steps, notes)

    def note(self, name: str) -> Any:
        with self.transaction() as database:
            return read_note(database, name)

    def revision(self) -> int:
        with self.transaction() as database:
            return read_revision(database)

    def revise(
        self, revision: int, steps: Iterable[Step], notes: Mapping[str, Any], parts: Parts
    ) -> bool:
        """Changes the rows, all or nothing, unless another process has since that revision."""
        with self.transaction(writing=True) as database:
            if is_unchanged := read_revision(database) == revision:
                write(database, steps, {**notes, "revision": revision + 1}, parts)
            return is_unchanged

    def steps(self, start: int) -> list[Step]:
        with self.transaction() as database:
            return read_steps(database, start)

    def has_part(self, name: str) -> bool:
        with self.transaction() as database:
            return bool(database.execute("SELECT 1 FROM parts WHERE name = ?", [name]).fetchone())

    def read_part(self, name: str, parse: Callable[[IO[bytes]], Any]) -> Any:
        with self.reading() as database:
            return parse(open_part(database, name))

    def cache_part(self, name: str, data: bytes, revision: int) -> None:
        """Stores what can be computed again. It may fail, so that a read-only file works."""
        with suppress(OSError), self.transaction(writing=True) as database:
            if read_revision(database) == revision:
                write(database, parts={name: data})

    def end_curve_at(self, n_labels: int, expected: tuple[float, float, float] | None) -> None:
        """Adds a point to the curve of expected accuracy, and drops any that an undo outdated."""
        with suppress(OSError), self.transaction(writing=True) as database:
            database.execute("DELETE FROM curve WHERE labels >= ?", [n_labels])
            if expected is not None:
                database.execute("INSERT INTO curve VALUES (?, ?, ?, ?)", [n_labels, *expected])

    def curve(self) -> list[tuple[int, float, float, float]]:
        with self.transaction() as database:
            return database.execute("SELECT * FROM curve ORDER BY labels").fetchall()

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            uri = sqlite_uri(self.path)
            database = sqlite3.connect(uri, LOCK_TIMEOUT, isolation_level=None, uri=True)
            with closing(database):
                yield database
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


class _PartReader(io.RawIOBase):
    """A part as a file, so that a large one is not held in memory twice."""

    def __init__(self, database: sqlite3.Connection, name: str) -> None:
        self._database, self._name, self._position, self._last = database, name, 0, (-1, b"")
        query = "SELECT coalesce(sum(length(data)), 0) FROM parts WHERE name = ?"
        self._size: int = database.execute(query, [name]).fetchone()[0]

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
        piece, start = divmod(self._position, PIECE_BYTES)
        if self._last[0] != piece:
            query = "SELECT piece, data FROM parts WHERE name = ? AND piece = ?"
            self._last = self._database.execute(query, [self._name, piece]).fetchone()
        data = memoryview(self._last[1])[start : start + len(buffer)]
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


def _migrate(database: sqlite3.Connection) -> None:
    """It runs within the first write's transaction, so a kill leaves the old format or the new."""
    if database.execute("PRAGMA user_version").fetchone()[0] < VERSION:
        database.execute("ALTER TABLE steps ADD COLUMN time REAL")
        database.execute("ALTER TABLE steps ADD COLUMN annotator TEXT")
        database.execute(f"PRAGMA user_version = {VERSION}")


def open_part(database: sqlite3.Connection, name: str) -> IO[bytes]:
    return io.BufferedReader(_PartReader(database, name))


def part_names(database: sqlite3.Connection, prefix: str) -> list[str]:
    query = "SELECT name FROM parts WHERE name GLOB ? AND piece = 0 ORDER BY name"
    return [name for (name,) in database.execute(query, [f"{prefix} *"])]


def read_steps(database: sqlite3.Connection, start: int) -> list[Step]:
    """No step is ever deleted, so they are numbered from 1 with no gap."""
    rows = database.execute("SELECT * FROM steps WHERE step > ? ORDER BY step", [start])
    return [
        Step(key, kind, json.loads(answers), target, *time_and_annotator)
        for _, key, kind, target, answers, *time_and_annotator in rows
    ]


def read_note(database: sqlite3.Connection, name: str) -> Any:
    rows = database.execute("SELECT value FROM notes WHERE name = ?", [name]).fetchone()
    return rows and json.loads(rows[0])


def read_revision(database: sqlite3.Connection) -> int:
    """How often rows have been added or encoded anew."""
    return read_note(database, "revision") or 0


def write(
    database: sqlite3.Connection,
    steps: Iterable[Step] = (),
    notes: Mapping[str, Any] | None = None,
    parts: Parts | None = None,
) -> None:
    now = time.time()
    database.executemany(
        "INSERT OR IGNORE INTO steps VALUES (NULL, ?, ?, ?, ?, ?, ?)",
        [(s.key, s.kind, s.target, json.dumps(s.answers), now, s.annotator) for s in steps],
    )
    values = [(name, json.dumps(value)) for name, value in (notes or {}).items()]
    database.executemany("INSERT OR REPLACE INTO notes VALUES (?, ?)", values)
    for name, data in (parts or {}).items():
        _write_part(database, name, data)


def _write_part(database: sqlite3.Connection, name: str, data: bytes | None) -> None:
    names = [name, *(part_names(database, name) if data is None else ())]
    database.executemany("DELETE FROM parts WHERE name = ?", [[one] for one in names])
    view = memoryview(data or b"")
    starts = range(0, len(view), PIECE_BYTES)
    pieces = ((name, piece, view[at : at + PIECE_BYTES]) for piece, at in enumerate(starts))
    database.executemany("INSERT INTO parts VALUES (?, ?, ?)", pieces)
