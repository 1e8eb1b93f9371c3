"""What is asked, and all that a checkpoint holds."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..._base.arguments import Flags, Floats, Integers, Singles
from ..._base.atomic import ANYONE, replacing
from ...storage.archive import ArchiveFormat
from ...storage.errors import reading
from .partition import Plan
from .spills import Spill

COLUMNS = 16  # that are solved at a time
MEMORY = 10  # steps that Anderson mixing keeps


@dataclass(frozen=True)
class Equation:
    given: Floats  # a row for each label, and a column for each problem
    p: float
    weighted: bool
    tol: float
    max_iter: int

    @property
    def n_batches(self) -> int:
        return -(-self.given.shape[1] // COLUMNS)

    def batch(self, number: int) -> Floats:
        return self.given[:, number * COLUMNS :][:, :COLUMNS]

    @property
    def is_by_weight(self) -> bool:
        """Whether a light edge carries little. The players ignore the weights unless told to."""
        return self.weighted or self.p == 2


@dataclass
class Fields:
    """A part's tables. Its own nodes come first, and then their neighbours in other parts."""

    values: Floats
    lower: Floats  # proven, as is the next
    upper: Floats
    gap: Floats  # between those two when the stage began
    stepped: Floats | None  # the values after the last step
    last: Floats | None  # after the one before
    steps: list[Singles]  # the differences of such tables, the oldest first


@dataclass
class History:
    """The leader's side of Anderson mixing: each step's changes, summed over each cell."""

    last: Floats | None
    changes: list[Floats]  # their differences, in the order of ``Fields.steps``
    ages: Integers  # how many of the newest each column may use
    best: Floats  # each column's least residual so far
    idle: Integers  # the steps since then
    plain: Integers  # the steps still to take with no mixing
    stalls: Integers


@dataclass
class Progress:
    """The leader's state. Arrays have an entry for each column of the batch."""

    batch: int
    side: int  # 1 while the upper bound is sought, and -1 for the lower
    payoffs: Floats
    shrink: Floats  # of the payoffs since the last stage, or 0 in the first
    strictness: Floats  # the share of the payoff that the residual must be below
    live: Flags
    failed: Flags
    history: History
    pending: list[Any]  # for each part, the calls that its next round starts with
    errors: list[float]  # proven, of the finished columns
    sweeps: int = 0
    rounds: int = 0
    exchanged: int = 0


FORMAT = ArchiveFormat(
    "tugofwar checkpoint",
    1,
    {"plan": Plan, "spill": Spill, "fields": Fields, "history": History, "progress": Progress},
)


def save(path: Path, value: object, permissions: int = ANYONE) -> None:
    with replacing(path, permissions) as file:
        FORMAT.write(value, file)


def load(path: Path) -> Any:
    with (
        reading(path, "this run", f"Delete {path.parent}, and run again."),
        path.open("rb") as file,
    ):
        return FORMAT.read(file)
