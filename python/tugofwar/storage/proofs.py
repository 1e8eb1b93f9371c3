"""What a session's file holds of its proof: a note, the frozen labels and each sample's pool."""

import sqlite3
from dataclasses import asdict, dataclass, field
from typing import NamedTuple

from .._base.arguments import Flags, Floats, Integers
from .session_data import SESSION
from .sessions import Parts, SessionFile, read_note, write

NOTE = "proof"


class Frozen(NamedTuple):
    """For each row that the session had then. A row that had an answer has neither."""

    labels: Integers  # the numbers of the classes
    confidence: Floats


class Lesson(NamedTuple):
    """A row that was asked before the freeze, with what the model said of it then."""

    row: int
    guess: int
    confidence: float


@dataclass(frozen=True)
class DrawnSample:
    freeze: int  # the number of the labels that it was drawn for
    merges: list[str]  # the keys of the steps that had merged classes since that freeze
    size: int
    limit: int
    alpha: float
    stream: int


@dataclass(frozen=True)
class ProofNote:
    accuracy: float
    alpha: float
    paused: bool = False
    frozen: bool = False
    n_freezes: int = 0
    # The keys of the steps that had renamed classes by the time of the last freeze.
    renames: list[str] = field(default_factory=list)
    n_edits: int = 0  # the steps that had replaced the content of rows by then
    teach_until: int = 0  # labels, before the next freeze
    samples: list[DrawnSample] = field(default_factory=list)  # all that were ever drawn


class ProofFile:
    def __init__(self, file: SessionFile) -> None:
        self._file = file

    def note(self) -> ProofNote | None:
        with self._file.reading() as database:
            return _note(database)

    def lessons(self) -> list[Lesson]:
        return [Lesson(*entry) for entry in self._file.note("lessons") or ()]

    def write_lessons(self, lessons: list[Lesson]) -> None:
        self._file.write(lessons=lessons)

    def frozen(self, note: ProofNote) -> Frozen:
        return Frozen(*self._file.read_part(f"frozen {note.n_freezes}", SESSION.read))

    def pool(self, number: int) -> Flags:
        return self._file.read_part(f"pool {number}", SESSION.read)

    def replace(
        self,
        old: ProofNote | None,
        new: ProofNote,
        *,
        frozen: Frozen | None = None,
        pool: Flags | None = None,
    ) -> bool:
        """Writes the note with its new freeze or last sample, unless it is ``old`` no longer."""
        parts: Parts = {}
        parts |= {} if frozen is None else {f"frozen {new.n_freezes}": SESSION.dumps(list(frozen))}
        parts |= {} if pool is None else {f"pool {len(new.samples) - 1}": SESSION.dumps(pool)}
        with self._file.transaction(writing=True) as database:
            if is_unchanged := _note(database) == old:
                write(database, notes={NOTE: asdict(new)}, parts=parts)
            return is_unchanged


def _note(database: sqlite3.Connection) -> ProofNote | None:
    if (plain := read_note(database, NOTE)) is None:
        return None
    return ProofNote(**plain | {"samples": [DrawnSample(**one) for one in plain["samples"]]})
