"""Tables that one task leaves in the scratch folder for several others to read.

As files, unlike the results of tasks, they need no worker's memory and outlive its death.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..._base.atomic import replacing
from ...storage.checkpoints import Spill


def write(path: Path, table: pa.Table) -> None:
    with replacing(path) as file, pa.ipc.new_file(file, table.schema) as writer:
        writer.write_table(table.combine_chunks())


def read(path: Path) -> pa.Table:
    """Maps the file into memory, so that only the rows that are used get loaded."""
    return pa.ipc.open_file(pa.memory_map(str(path))).read_all()


def spill(path: Path, table: pa.Table, readers: NDArray[Any], count: int) -> Spill:
    """Writes a table for ``count`` tasks. ``readers`` has the task that will read each row."""
    write(path, table.take(np.argsort(readers.astype(np.min_scalar_type(count)), kind="stable")))
    return Spill(path.name, np.r_[0, np.cumsum(np.bincount(readers, minlength=count))])


def collect(folder: Path, spills: Iterable[Spill], reader: int) -> pa.Table:
    pieces = (read(folder / file.name)[slice(*file.starts[reader : reader + 2])] for file in spills)
    return pa.concat_tables(pieces)


def save(path: Path, values: NDArray[Any]) -> None:
    with replacing(path) as file:
        np.save(file, values)


def remove(folder: Path, *patterns: str) -> None:
    for path in [path for pattern in patterns for path in folder.glob(pattern)]:
        path.unlink()
