"""The chance that each given label is wrong.

A label is taken to be the true class, except for a share of the labels that are any other class at
random. That share, and how sharp the model's chances should be, are both fitted to the labels. So a
label that the model doubts is still likely right if the model is weak, or the other labels clean.
"""

import numpy as np
from scipy.special import softmax

from .._base.arguments import Floats, Integers
from ..methods.arrays import evenly

NOISES = np.geomspace(0.002, 0.5, 24)  # the shares of wrong labels that are tried
NOISE_PRIOR = NOISES * (1 - NOISES) ** 9  # a Beta(1, 10), on that grid. It is a judgement.
SHARPNESSES, SHARPNESS_SPREAD = np.geomspace(0.25, 4, 13), 0.4  # and their log-normal prior
FLOOR = 1e-6  # added to a chance before its logarithm is taken
SAMPLE = 2**18  # labels times classes, to which both are fitted


def chance_wrong(chances: Floats, codes: Integers) -> tuple[Floats, float]:
    """For each label, from its hidden ``chances``. Also the estimated share of wrong labels."""
    n_others, logs = max(chances.shape[1] - 1, 1), np.log(chances + FLOOR)

    def of_given(sharpness: float, rows: Integers) -> Floats:
        return softmax(sharpness * logs[rows], axis=1)[np.arange(rows.size), codes[rows]]

    rows = evenly(codes.size, 1 + SAMPLE // chances.shape[1])
    given = np.array([of_given(sharpness, rows) for sharpness in SHARPNESSES])
    fits = [np.log((1 - e) * given + e * (1 - given) / n_others).sum(axis=1) for e in NOISES]
    prior = np.log(NOISE_PRIOR)[:, None] - (np.log(SHARPNESSES) / SHARPNESS_SPREAD) ** 2 / 2
    belief = softmax(np.array(fits) + prior)
    noise = float(belief.sum(axis=1) @ NOISES)
    right = of_given(np.exp(belief.sum(axis=0) @ np.log(SHARPNESSES)), np.arange(codes.size))
    wrong = noise * (1 - right) / n_others
    return wrong / (wrong + (1 - noise) * right), noise
