"""Tables that one task leaves in the work folder for several others.

They are files and no results of tasks, so they need no worker's memory, and outlive its death.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..._base.arguments import Integers
from ..._base.atomic import replacing


def write(path: Path, table: pa.Table) -> None:
    with replacing(path) as file, pa.ipc.new_file(file, table.schema) as writer:
        writer.write_table(table.combine_chunks())


def read(path: Path) -> pa.Table:
    """Only what is used of it is loaded."""
    return pa.ipc.open_file(pa.memory_map(str(path))).read_all()


def array(table: pa.Table, name: str) -> NDArray[Any]:
    return table[name].to_numpy()


@dataclass(frozen=True)
class Spill:
    name: str
    starts: Integers  # of each reader's rows


def spill(path: Path, table: pa.Table, readers: NDArray[Any], count: int) -> Spill:
    write(path, table.take(np.argsort(readers.astype(np.min_scalar_type(count)), kind="stable")))
    return Spill(path.name, np.r_[0, np.cumsum(np.bincount(readers, minlength=count))])


def collect(work: Path, spills: Iterable[Spill], reader: int) -> pa.Table:
    return pa.concat_tables(
        read(work / own.name)[slice(*own.starts[reader : reader + 2])] for own in spills
    )


def save(path: Path, values: NDArray[Any]) -> None:
    with replacing(path) as file:
        np.save(file, values)
