"""Anderson mixing across the parts, from each step's changes summed over the cells.

Plain sweeps always converge, and mixing need not. So a column that stalls forgets its history, and
takes a stretch of plain steps that doubles each time.
"""

import numpy as np

from ..._base.arguments import Floats
from .state import MEMORY, History

MAX_IDLE = 30  # steps without a smaller residual
RIDGE = 1e-10


def fresh(width: int) -> History:
    ages, idle, plain, stalls = np.zeros((4, width), np.intp)
    return History(None, [], ages, np.full(width, np.inf), idle, plain, stalls)


def restart(history: History) -> None:
    """For another field or payoff. The differences describe the same operator, so they are kept."""
    history.last, history.best[:], history.idle[:] = None, np.inf, 0


def weights(history: History, changes: Floats, residuals: Floats) -> Floats:
    """Records a step, and gives the weight of each difference in each column."""
    if history.last is not None:
        history.changes = [*history.changes, changes - history.last][-MEMORY:]
        history.ages += 1
    history.last = changes
    history.idle = np.where(residuals < history.best, 0, history.idle + (history.plain == 0))
    stalled = history.idle > MAX_IDLE
    history.best = np.where(stalled, residuals, np.minimum(history.best, residuals))
    history.stalls += stalled
    history.plain = np.where(
        stalled, 2 ** np.minimum(history.stalls, 30), np.maximum(history.plain - 1, 0)
    )
    history.idle[stalled], history.ages[history.plain > 0] = 0, 0
    found = np.zeros((len(history.changes), changes.shape[1]))
    for column in np.flatnonzero(history.ages):
        rows = np.array([own[:, column] for own in history.changes[-history.ages[column] :]])
        lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows)) + 1e-300
        rows /= lengths[:, None]
        solved = np.linalg.solve(
            rows @ rows.T + RIDGE * np.eye(len(rows)), rows @ changes[:, column]
        )
        solved /= lengths
        found[-len(rows) :, column] = solved if np.all(np.abs(solved) < 1e12) else 0.0
    return found
