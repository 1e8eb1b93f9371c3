"""What tells, without any label's help, whether one of the default's predictions is right."""

from typing import get_args

import numpy as np

from .._base.arguments import Floats, Integers, Singles
from ..methods.sources.views import Kind
from .weights import CHOSEN

SUREST = 0.998
CENTRAL = -1.5, 1.0  # the range in which centrality counts


def row_clues(tops: Singles, agreeing: Singles) -> Singles:
    """From the chance of each row's best class, and the share of the weight that agrees with it."""
    tops = np.clip(tops, 1 - SUREST, SUREST)
    return np.column_stack([np.log(tops / (1 - tops)), 2 * agreeing - 1])


def design(
    own: Singles, centrality: Floats, signs: Floats, kind: Kind, hidden_among: float | None
) -> Floats:
    """The terms of the log odds. Hidden labels give the labels a class that they were among.

    Those were predicted from fewer labels, and have helped to choose the weights. If they were
    suggested, no other label is near them.
    """
    hidden = [0.0] * 3 if hidden_among is None else [1.0, 1 / hidden_among, signs[CHOSEN]]
    shared = np.r_[signs, [kind == other for other in get_args(Kind)[1:]], hidden]
    terms = own, np.clip(centrality, *CENTRAL)[:, None], np.tile(shared, (len(own), 1))
    return np.hstack([*terms, own[:, :1] * shared[1:] / 3])


def odds(
    own: Singles,
    centrality: Floats,
    signs: Floats,
    kind: Kind,
    hidden_among: float | None,
    slopes: Floats,
) -> Floats:
    """``design`` times ``slopes``. It is linear in a row's three clues, so four rows give all."""
    corners = np.eye(4, 3, -1, np.float32)
    base, *others = design(corners[:, :2], np.eye(4)[3], signs, kind, hidden_among) @ slopes
    top, agreeing, central = np.array(others) - base
    return base + top * own[:, 0] + agreeing * own[:, 1] + central * np.clip(centrality, *CENTRAL)


def spreads(per_class: float) -> Floats:
    """How far one problem's intercept and slope stray from those of ``design``."""
    return np.array([0.35 + 0.45 / np.sqrt(per_class), 0.25])


def lone_share(counts: Integers) -> float:
    """Good and Turing's estimate of the share of rows whose class has no label.

    Exactly one label for every class is no chance draw, and says nothing.
    """
    return float(np.sum(counts == 1) / counts.sum()) if counts.max() > 1 else 0.0


def known_design(novelty_odds: Floats, counts: Integers) -> Floats:
    """The terms of the log odds that a row's class has a label, if some class has just one."""
    dispersion = min(counts.var() / counts.mean(), 1.5)
    shared = [1.0, np.log(lone_share(counts)), dispersion, 1 / counts.mean()]
    return np.c_[np.clip(novelty_odds, -12, 4) / 4, np.tile(shared, (novelty_odds.size, 1))]
