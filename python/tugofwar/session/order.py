"""Which rows a session offers next."""

from collections.abc import Callable

import numpy as np

from .._base.arguments import Flags, Integers
from ..inference.suggestion import Limits
from .fit import Fit
from .history import Answers

FIRST = 20  # typical rows of clusters, before the model chooses


def next_rows(
    n: int, answers: Answers, fit: Fit | None, typical: Callable[[int], Integers], shown: Integers
) -> Integers:
    """``typical(k)`` gives rows of ``k`` clusters. The ``shown`` rows are about to be answered."""
    is_open, rows = answers.open, np.empty(0, np.intp)
    is_open[shown] = False
    if fit is None or answers.n_labels < FIRST:
        rows = typical(FIRST if fit else max(n, FIRST))
        rows = rows[is_open[rows]][:n]
    if fit is not None and rows.size < n:
        distinct = fit.material.distinct
        taken = distinct.nodes[np.r_[np.flatnonzero(answers.skipped), shown, rows]]
        limits = Limits(taken[taken >= 0], _too_small(fit))
        chosen = distinct.firsts[fit.learner.calibrator.suggestions(n - rows.size, limits)]
        rows = np.r_[rows, chosen[is_open[chosen]]]
    return filled(rows, n, is_open)


def filled(rows: Integers, n: int, is_open: Flags) -> Integers:
    """Those that are open, and then other open rows in a fixed random order, up to ``n``."""
    if (rows := rows[is_open[rows]]).size >= n:
        return rows[:n]
    others = np.random.default_rng(0).permutation(is_open.size)
    others = others[is_open[others]][: n + rows.size]
    return np.r_[rows, others[~np.isin(others, rows)]][:n]


def _too_small(fit: Fit) -> Flags:
    """The nodes of parts without a label, where one would mend fewer rows than elsewhere."""
    problem, guessed = fit.learner.calibrator.problem, fit.model.status_ == "predicted"
    gain = np.sum(1 - fit.confidence[guessed]) / (4 * problem.nodes.size)
    return ~problem.reachable & (np.bincount(problem.component)[problem.component] < gain)
