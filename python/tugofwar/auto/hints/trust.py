"""How far a hint can be trusted.

A hint with the trust t tells the class with the chance t, and otherwise says something at random.
So a class to which it gives r times its usual chance is 1 - t + t r times as likely as without it.
"""

import numpy as np
from scipy.special import softmax

from ..._base.arguments import Floats

TRUSTS = np.r_[0.0, np.linspace(0.05, 0.98, 32)]
# The powers of t and of 1 - t in the prior of a hint that is of any use. Names give chances, which
# allow for doubt already, and so earn more trust than a bare guess. These were set by hand.
OF_NAMES, OF_GUESSES = (5.0, 0.0), (1.2, 0.4)


def trust(log_likelihoods: Floats, useless: float, powers: tuple[float, float]) -> float:
    """The posterior mean. ``useless`` is the prior chance that the hint says nothing at all."""
    useful = TRUSTS[1:] ** powers[0] * (1 - TRUSTS[1:]) ** powers[1]
    prior = np.r_[useless, (1 - useless) * useful / useful.sum()]
    return float(softmax(np.log(prior) + log_likelihoods) @ TRUSTS)


def log_likelihoods(ratios: Floats, weights: Floats) -> Floats:
    """Of each of ``TRUSTS``, if the hint gave the true classes these ``ratios``."""
    return np.log(1 + np.outer(TRUSTS, ratios - 1)) @ weights
