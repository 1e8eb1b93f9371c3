"""What the guesses of the other rows say of a row.

It fills in the rows that have no guess, and corrects guesses that err at random. A guesser's steady
mistakes are learned too, so beside a row's own guess this has little weight until labels show more.
"""

import numpy as np
import scipy

from ..._base.arguments import Flags, Floats, Integers, Singles
from ..._base.runtime import Runtime
from ..._base.series import heat
from ...methods.arrays import evenly, product, softmax
from ..roles import ONE_STEP
from ..views import Views

# These were set by hand, on guesses of language models, rules and weak classifiers.
SAMPLE, SCALE_SAMPLE = 4096, 2**13  # rows for the regression, and scores that set the scale
PENALTY = 3.0  # of the ridge regression, in the mean squared length of a row
FAR_STEPS, FAR_SHARE = 10.0, 0.05  # of the walk that reaches rows with no guess nearby
SCALE_SPREAD = 5.0


def by_other_rows(views: Views, chances: Singles, has_guess: Flags, runtime: Runtime) -> Singles:
    """Rough log odds for each node, from the ``chances`` that the guesses give the other nodes."""
    rows = np.flatnonzero(has_guess)
    targets = (chances - (usual := chances[rows].mean(axis=0))) * has_guess[:, None]
    tables = [_by_neighbors(views, targets, has_guess)]
    if views.points is not None:
        tables.append(_by_regression(views.points, targets, rows, runtime))
    # The tables are scaled so that they best foretell the guesses, and so vanish for random ones.
    rows = rows[evenly(rows.size, max(SCALE_SAMPLE // usual.size, 256))]
    some, base = np.stack([table[rows] for table in tables]), np.log(usual)
    guessed = chances[rows].argmax(axis=1)

    def loss(scales: Floats) -> tuple[float, Floats]:
        errors = softmax(np.tensordot(scales.astype(np.float32), some, 1) + base)
        misfit = -np.log(errors[given := (np.arange(rows.size), guessed)], dtype=np.float64).sum()
        errors[given] -= 1
        gradient = some.reshape(len(some), -1) @ errors.ravel() + scales / SCALE_SPREAD**2
        return float(misfit + scales @ scales / SCALE_SPREAD**2 / 2), gradient

    bounds = [(0, None)] * len(tables)
    scales = scipy.optimize.minimize(
        loss, np.full(len(tables), 3.0), jac=True, bounds=bounds, tol=1e-3
    ).x
    return np.tensordot(scales.astype(np.float32), tables, 1)


def _by_neighbors(views: Views, targets: Singles, has_guess: Flags) -> Singles:
    table = np.c_[targets, has_guess.astype(np.float32)]
    sums = views.graph.diffuse(table, ONE_STEP) * (views.graph.degrees > 0)[:, None]
    if not has_guess.all():  # A long walk comes back to its start, so a guessed row takes none.
        far = views.graph.diffuse(table, heat(FAR_STEPS, 1e-3))
        sums += FAR_SHARE * ~has_guess[:, None] * far / (np.abs(far[:, -1:]) + 1e-3)
    return (sums[:, :-1] / (sums[:, -1:] + FAR_SHARE)).astype(np.float32)


def _by_regression(points: Singles, targets: Singles, rows: Integers, runtime: Runtime) -> Singles:
    """A row that was fitted gets the value that it would have had if it had been left out."""
    rows = rows[evenly(rows.size, SAMPLE)]
    design = points[rows] - (center := points[rows].mean(axis=0))
    gram = design.T @ design
    gram += np.eye(len(gram), dtype=np.float32) * (PENALTY * np.trace(gram) / rows.size + 1e-12)
    weighted = design @ scipy.linalg.inv(gram)
    slopes, leverage = weighted.T @ targets[rows], np.vecdot(weighted, design)[:, None]
    values = product(points, slopes, runtime) - center @ slopes
    values[rows] = (values[rows] - leverage * targets[rows]) / (1 - leverage)
    return values
