"""Finished trials, kept in SQLite so that a kill can neither lose nor repeat one."""

import json
import sqlite3
from pathlib import Path

from ..experiments.experiment import Row

VERSION = 1


class Journal:
    def __init__(self, path: Path, settings: Row) -> None:
        self._db, wanted = (
            sqlite3.connect(path, timeout=60, isolation_level=None),
            {"format": VERSION, **settings},
        )
        try:
            # A crash of the whole machine may cost the last few trials, which are then run again.
            self._db.execute("PRAGMA journal_mode = WAL")
            self._db.execute("PRAGMA synchronous = NORMAL")
            self._db.execute("CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, json TEXT)")
            self.add("settings", [wanted])
            (stored,) = self.rows("settings")
        except sqlite3.DatabaseError as error:
            self.close()
            raise ValueError(
                f"{path} cannot be used ({error}). Move it away to start again."
            ) from None
        if changed := [name for name in wanted if stored.get(name) != wanted[name]]:
            self.close()
            name = changed[0]
            raise ValueError(
                f"{path} holds trials with {name} = {stored.get(name)}, not {wanted[name]}. "
                "Give the same settings to resume, or another --out."
            )

    def finished(self) -> set[str]:
        return {key for (key,) in self._db.execute("SELECT key FROM entries")}

    def add(self, key: str, rows: list[Row]) -> None:
        text = json.dumps(rows, default=lambda number: number.item())
        self._db.execute("INSERT OR IGNORE INTO entries VALUES (?, ?)", (key, text))

    def rows(self, key: str) -> list[Row]:
        found = self._db.execute("SELECT json FROM entries WHERE key = ?", (key,))
        return json.loads(found.fetchone()[0])

    def close(self) -> None:
        self._db.close()
