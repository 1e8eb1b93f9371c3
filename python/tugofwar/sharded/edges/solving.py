"""One solve as the user's process sees it: a worker coordinates, and a summary comes back."""

from dataclasses import dataclass
from functools import partial

from ..._base.runtime import Runtime, serial_blas
from ...storage import checkpoints
from ...storage.checkpoints import Solved
from ..output import Folder
from ..peers import Peers, WorkerLostError
from ..pools import Pool
from .acceleration import CoarseLevel, is_deep
from .part import Equation, PartFiles
from .partition import CELL_GRAPH
from .rounds import Rounds, unload
from .solver import Coordinator

SOLVED = "solved"
# These are judgements.
CHECKPOINT_SECONDS = 20.0  # The least time between two checkpoints.
MAX_LOSSES = 8  # Of workers, with no checkpoint in between.


def solve(
    pool: Pool, folder: Folder, parts: list[PartFiles], equation: Equation, n_jobs: int | None
) -> Solved:
    """Leaves the bounds in the parts' files, unless an earlier run has done so.

    When a worker dies, all parts are loaded again and go back to the last checkpoint.
    """
    home, n_losses, saved = parts[0].home, 0, None
    if (home / SOLVED).exists():
        return checkpoints.load(home / SOLVED)
    home.mkdir(exist_ok=True)
    try:
        while n_losses < MAX_LOSSES:
            try:
                solved = pool.lead(_Solve(folder, parts, equation, n_jobs, CHECKPOINT_SECONDS))
                checkpoints.save(home / SOLVED, solved)
                return solved
            except WorkerLostError as error:
                latest, cause = sorted(home.glob("checkpoint-*")), error
                n_losses, saved = n_losses + 1 if latest == saved else 1, latest
    finally:
        pool.everywhere(partial(unload, folder.lease))
    raise OSError(
        f"the workers were lost again and again, and at last {cause}. Give them more memory, and "
        "check that they can connect to one another. Then run the same command again: it goes on "
        "from its last checkpoint."
    )


@dataclass(frozen=True)
class _Solve:
    """The task of the worker that coordinates."""

    folder: Folder
    parts: list[PartFiles]
    equation: Equation
    n_jobs: int | None
    checkpoint_seconds: float

    def __call__(self, peers: Peers, workers: list[str]) -> Solved:
        with serial_blas():
            coarse = self._coarse_level()
            rounds = Rounds(peers, workers, self.folder, self.parts, self.equation, self.n_jobs)
            coordinator = Coordinator(rounds, self.equation, coarse, self.parts[0].home)
            return coordinator.solve(self.checkpoint_seconds)

    def _coarse_level(self) -> CoarseLevel | None:
        partition = self.parts[0].partition
        counts, weights = checkpoints.load(self.parts[0].scratch / CELL_GRAPH)
        if not is_deep(counts, partition):
            return None
        matrix = weights if self.equation.follows_weights else counts
        return CoarseLevel(matrix, partition, self.equation.p, Runtime(self.n_jobs))
