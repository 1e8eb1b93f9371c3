"""What a part needs of the plan, and its rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ..._base.arguments import Flags, Integers
from . import spills
from .numbering import Bucket
from .spills import Spill, array


@dataclass(frozen=True)
class Share:
    work: Path
    number: int
    rows: list[Spill]
    cell_starts: Integers
    own_cells: range
    is_free: Flags
    label_cells: Integers
    unit: float
    n_jobs: int | None

    def ids(self) -> Any:
        """In the order of their places."""
        table = spills.collect(self.work, self.rows, self.number)
        return table["id"].take(np.argsort(array(table, "place")))

    def matrix(self) -> Bucket:
        """It is filled a piece at a time, as this sets a worker's peak of memory."""
        first, end = self.cell_starts[[self.own_cells.start, self.own_cells.stop]]

        def pieces() -> Iterator[tuple[Integers, Bucket]]:
            for spill in self.rows:
                table = spills.collect(self.work, [spill], self.number)
                yield array(table, "place") - first, Bucket.of(table)

        pa.default_memory_pool().release_unused()
        offsets = np.zeros(end - first + 1, np.intp)
        for nodes, rows in pieces():
            offsets[nodes + 1] = np.diff(rows.offsets)
        size = np.cumsum(offsets, out=offsets)[-1]
        whole = Bucket(offsets, np.empty(size, np.uint32), np.empty(size))
        for nodes, rows in pieces():
            entries = np.repeat(offsets[nodes] - rows.offsets[:-1], np.diff(rows.offsets))
            entries += np.arange(entries.size)
            whole.targets[entries], whole.weights[entries] = rows.targets, rows.weights
        return whole

    def bounds_path(self, batch: int) -> Path:
        return self.work / f"bounds-{batch}-{self.number}"
