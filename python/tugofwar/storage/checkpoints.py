"""What the solve of a graph in parts stores. The fields of these records are part of the format.

Only the release that wrote a checkpoint resumes from it, but any release reads a ``Proof``.
``sharded/edges/`` explains the terms.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._base.arguments import Flags, Floats, Integers, Singles
from .._base.atomic import ANYONE, replacing
from .archive import ArchiveFormat
from .errors import reading


@dataclass(frozen=True)
class Proof:
    """The summary of a finished solve. It is stored as a dict."""

    n_edges: int
    n_parts: int
    n_boundary: int  # the nodes with a neighbour in another part
    rounds: int
    exchanged: int  # bytes, of the borders that the parts sent one another
    seconds: float  # of the rounds since the run was last resumed
    error_bound: float
    n_certified: int | None  # None for quantities
    n_hidden: int  # the labels that were hidden to calibrate the confidence


@dataclass(frozen=True)
class Solved:
    """The summary of one solve, whose bounds are in the parts' files."""

    errors: list[float]  # the proven error of each column
    n_boundary: int
    sweeps: int
    rounds: int
    exchanged: int


@dataclass(frozen=True)
class Spill:
    """A file with a table whose rows are sorted by the task that will read them."""

    name: str
    starts: Integers  # the first row of each task


@dataclass(frozen=True)
class Partition:
    """Nodes are numbered in the order of their cells, and cells in the order of their parts."""

    cell_starts: Integers  # the first node of each cell
    part_cells: Integers  # the first cell of each part
    is_free: Flags  # for each cell, whether the equation applies in it
    component: Integers  # of each cell, or -1 if no label reaches it
    label_cells: Integers  # the cell of each label, which holds only that node
    rows: list[Spill]  # the nodes' ids and edges, to be read by part
    n_edges: int
    unit: float  # the largest weight

    @property
    def n_parts(self) -> int:
        return self.part_cells.size - 1


@dataclass
class PartState:
    """Each table has a row for each of a part's nodes, followed by one for each of its ghosts."""

    values: Floats  # with a column for each lane
    lower: Floats  # This bound and the next are always proven.
    upper: Floats
    gap: Floats  # between those two when the stage began
    stepped: Floats | None  # the values after the latest sweeps, before any mixing
    last: Floats | None  # the same, one step earlier
    steps: Floats | Singles  # a ring of the differences of such tables, each flat and padded
    n_steps: int  # how many have been written to that ring


@dataclass
class MixingState:
    """What Anderson mixing remembers. The last five arrays have an entry for each lane."""

    last: Floats | None  # the changes that the latest sweeps made, summed over each cell
    changes: list[Floats]  # the differences of such tables, the oldest first
    ages: Integers  # how many of the newest differences may be used
    best: Floats  # the smallest residual so far
    idle: Integers  # the steps since that residual
    plain: Integers  # the steps still to take without mixing
    stalls: Integers  # how often mixing has stopped making progress


@dataclass
class SolverState:
    """The coordinator's state."""

    batch: int
    sides: Integers  # the bounds that are sought now: 1 for the upper, and -1 for the lower
    # These three have an entry for each column of the batch.
    payoffs: Floats
    shrink: Floats  # the ratio of the payoff to that of the last stage, or 0 in the first
    failed: Flags  # whether it has failed its check for good
    # These two have an entry for each lane.
    strictness: Floats  # the share of the payoff that the residual must be below
    live: Flags  # whether it is still being swept
    history: MixingState
    pending: list[Any]  # for each part, the calls that its next round starts with
    errors: list[float]  # the proven error of each column of the finished batches
    sweeps: int = 0
    rounds: int = 0
    exchanged: int = 0


RECORDS: dict[str, type] = {"plan": Partition, "spill": Spill, "fields": PartState}
RECORDS |= {"history": MixingState, "progress": SolverState, "solved": Solved}
CHECKPOINT = ArchiveFormat("tugofwar checkpoint", 2, RECORDS)


def save(path: Path, value: object, permissions: int = ANYONE) -> None:
    with replacing(path, permissions) as file:
        CHECKPOINT.write(value, file)


def load(path: Path) -> Any:
    with (
        reading(path, "this run", f"Delete {path.parent}, and run again."),
        path.open("rb") as file,
    ):
        return CHECKPOINT.read(file)


def load_proof(path: Path) -> Proof:
    """Format 1 has no ``n_hidden``, as its runs hid no label."""
    return Proof(**{"n_hidden": 0} | load(path))
