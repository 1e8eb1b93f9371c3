"""What a lead over the runner-up is worth before any label has been hidden."""

import numpy as np
from scipy.special import expit

from .._base.arguments import Floats, Integers

# The log odds of being right are a line in the lead over the runner-up. Its intercept and slope
# have a normal prior, from digits, Fashion-MNIST, CiteSeer and email-Eu-core.
LINE, SPREAD = np.array([-0.6, 1.3]), np.array([0.8, 0.5])


def prior_line(n_classes: int, n_labels: int) -> Floats:
    """Below five labels a class, a lead is worth less."""
    return LINE - [max(0.0, n_classes / n_labels - 0.2), 0.0]


def support_of(probabilities: Floats) -> Floats:
    return np.log(probabilities + 0.01)


def guessed_confidence(probabilities: Floats, codes: Integers, n_labels: int) -> Floats:
    (n, n_classes), rivals = probabilities.shape, support_of(probabilities)
    if n_classes == 1:
        return np.full(n, 0.5)
    own, rivals[np.arange(n), codes] = rivals[np.arange(n), codes], -np.inf
    intercept, slope = prior_line(n_classes, n_labels)
    return np.maximum(expit(intercept + slope * (own - rivals.max(axis=1))), 1 / n_classes)
