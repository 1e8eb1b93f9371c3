"""Finished trials, kept in SQLite so that a kill can neither lose nor repeat one."""

import json
import sqlite3
from pathlib import Path
from typing import Any

VERSION = 1
LOCK_TIMEOUT = 60  # A judgement: the seconds to wait while another process writes.


class Journal:
    """The rows of each trial by its key. The key "settings" holds those of the whole run."""

    def __init__(self, path: Path, settings: dict[str, Any]) -> None:
        self._db = sqlite3.connect(path, timeout=LOCK_TIMEOUT, isolation_level=None)
        current = {"format": VERSION, **settings}
        try:
            # A crash of the whole machine may cost the last few trials, which are then run again.
            self._db.execute("PRAGMA journal_mode = WAL")
            self._db.execute("PRAGMA synchronous = NORMAL")
            self._db.execute("CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, json TEXT)")
            self.add("settings", [current])
            (stored,) = self.rows("settings")
        except sqlite3.DatabaseError as error:
            self.close()
            raise ValueError(
                f"{path} cannot be used ({error}). Move it away to start again."
            ) from None
        if changed := [name for name in current if stored.get(name) != current[name]]:
            self.close()
            name = changed[0]
            raise ValueError(
                f"{path} holds trials with {name} = {stored.get(name)}, not {current[name]}. "
                "Give the same settings to resume, or another --out."
            )

    def finished(self) -> set[str]:
        return {key for (key,) in self._db.execute("SELECT key FROM entries")}

    def add(self, key: str, rows: list[dict[str, Any]]) -> None:
        text = json.dumps(rows, default=lambda number: number.item())
        self._db.execute("INSERT OR IGNORE INTO entries VALUES (?, ?)", (key, text))

    def rows(self, key: str) -> list[dict[str, Any]]:
        cursor = self._db.execute("SELECT json FROM entries WHERE key = ?", (key,))
        return json.loads(cursor.fetchone()[0])

    def close(self) -> None:
        self._db.close()
