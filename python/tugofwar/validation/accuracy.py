"""What to expect of a whole labelling."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from .._base.arguments import Flags, Floats, Integers
from .._base.docstrings import public

WIDTH = 1.645  # the normal quantile for a range that holds nine times in ten
SUGGESTIONS_FIND = 0.5  # of the rows that random labels would leave in classes without a label
# When a result is called near chance. These are judgements: it takes so many hidden labels, of
# which so many count for each class, and a lead over guessing that is below this share of guessing,
# or else is within two standard errors and below this share of what could be gained.
ENOUGH_HIDDEN, MAX_A_CLASS, TINY_LEAD, SMALL_LEAD = 10, 5, 0.1, 0.35


@public
@dataclass(frozen=True, eq=False)
class CrossValidation:
    """How well the given labels were predicted when they were hidden in turn.

    The only label of a class is never hidden, and a row that becomes unreachable is left out.

    Attributes
    ----------
    accuracy : float
        The share of the hidden labels that were predicted rightly.
    rows : ndarray of int
        The positions of the hidden labels.
    predicted : ndarray
        The label that each of them got.

    Examples
    --------
    >>> import tugofwar as tow
    >>> pairs = tow.Graph.from_edges([0, 2], [1, 3])
    >>> tow.AutoClassifier().fit(pairs, ["a", "a", "b", "b"]).cross_validate(2).rows.tolist()
    [0, 1, 2, 3]
    """

    accuracy: float
    rows: Integers
    predicted: NDArray[Any]


@public
@dataclass(frozen=True, eq=False)
class RegressionValidation:
    """How well the given values were predicted when they were hidden in turn.

    Attributes
    ----------
    r2 : float
        The share of their variance that was explained.
    rmse : float
        The root of the mean squared error.
    rows : ndarray of int
        The positions of the hidden values.
    predicted : ndarray
        The value that each of them got.

    Examples
    --------
    >>> import tugofwar as tow
    >>> tow.AutoRegressor().fit([[row] for row in range(20)], range(20)).cross_validate().r2 > 0.99
    True
    """

    r2: float
    rmse: float
    rows: Integers
    predicted: Floats


class UnseenShare(NamedTuple):
    """The share of the rows whose class has no label, with a range around it."""

    low: float = 0.0
    estimate: float = 0.0
    high: float = 0.0


def unseen_share(counts: Integers, suggested_share: float) -> UnseenShare:
    """By Good and Turing, it is the share of the labels that are the only one of their class.

    That holds for random labels. Suggested ones seek out new classes, and leave about half as much.
    Exactly one label for every class was surely meant so, and says nothing. That doubt fades as
    further labels repeat a class.
    """
    n_labels, n_single = counts.sum(), np.sum(counts == 1)
    n_repeats = n_labels - counts.size
    if not (n_single and n_repeats):
        return UnseenShare()
    if_random = n_single / n_labels
    belief = n_repeats**2 / (n_repeats**2 + 1) * (1 - SUGGESTIONS_FIND * suggested_share)
    # Esty, "A normal limit law for a nonparametric estimator of the coverage of a random sample".
    variance = (n_single + 2 * np.sum(counts == 2) - n_single * if_random) / n_labels**2
    estimate, doubt = belief * if_random, (1 - belief) * if_random
    reach = np.hypot(WIDTH * np.sqrt(variance), doubt)
    return UnseenShare(max(estimate - reach, 0.0), estimate, min(estimate + reach, 1.0))


def accuracy_range(
    confidence: Floats, uncertainty: float, unseen: UnseenShare
) -> tuple[float, float, float]:
    """The low end, the estimate and the high end of the share of rows that are right.

    Three errors add up: the luck of each row, the ``uncertainty`` in log odds that all rows share,
    and that of the ``unseen`` share, for whose estimate the confidence has been lowered already.
    """
    if not confidence.size:
        return 1.0, 1.0, 1.0
    estimate, known = confidence.mean(), 1 - unseen.estimate
    luck = WIDTH * np.sqrt(np.sum(confidence * (1 - confidence))) / confidence.size
    log_odds = logit(np.minimum(confidence / known, 1.0))

    def reach(shift: float, unseen_end: float) -> float:
        shared = known * (expit(log_odds + shift).mean() - expit(log_odds).mean())
        return math.hypot(luck, shared, estimate * (unseen_end - unseen.estimate) / known)

    low, high = reach(-WIDTH * uncertainty, unseen.high), reach(WIDTH * uncertainty, unseen.low)
    return float(max(estimate - low, 0.0)), float(estimate), float(min(estimate + high, 1.0))


def is_near_chance(codes: Integers, right: Flags, n_classes: int) -> bool:
    """Whether hidden labels of these classes were predicted about as well as by guessing.

    The classes count alike, since always guessing the largest one is guessing too.
    """
    counts = np.bincount(codes)
    present = counts > 0
    if codes.size < ENOUGH_HIDDEN or present.sum() < 2:
        return False
    # A class with a label or two says little, and should not hide that the others are right.
    capped = np.minimum(counts[present], MAX_A_CLASS)
    weights, chance = capped / capped.sum(), 1 / n_classes
    lead = weights @ (np.bincount(codes, right)[present] / counts[present]) - chance
    error = np.sqrt(chance * (1 - chance) * np.sum(weights**2 / counts[present]))
    return bool(lead < TINY_LEAD * chance or lead < min(2 * error, SMALL_LEAD * (1 - chance)))
