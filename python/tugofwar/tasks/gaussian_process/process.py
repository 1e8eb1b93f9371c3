"""Gaussian processes on mixtures of kernels, averaged by how well each explains the values.

The mean and the scale of the values are integrated out, which leaves the mixture and the noise.
After Rasmussen and Williams, "Gaussian Processes for Machine Learning", sections 2.7 and 5.4.
"""

from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np
import scipy
from scipy.special import softmax

from ..._base.arguments import Floats

NOISES = np.geomspace(1e-3, 30, 12)  # variances, where a kernel has about 1
# Much of a smooth kernel's variance is in its constant, so it often needs a larger share.
PAIRS = [(0.5, 0.5), (0.1, 0.9)]


def mixtures(count: int) -> Floats:
    """Each kernel alone, each pair, and all together."""
    alone = np.eye(count)
    pairs = [np.array(shares) @ pair for pair in combinations(alone, 2) for shares in PAIRS]
    return np.array([*alone, *pairs, alone.mean(axis=0)])


@dataclass(frozen=True)
class Process:
    """A value is its column's offset, plus the kernels with the labels times their weights."""

    offsets: Floats
    weights: Floats  # by kernel, label and column
    hidden: Floats  # each value as predicted from the others
    mixture: Floats  # the mean over the columns and the models, as is the noise
    noise: float

    @classmethod
    def fit(cls, grams: Floats, values: Floats, mixes: Floats, favour: float = 0.0) -> Self:
        """``grams`` holds each kernel between the labels, and ``mixes`` the mixtures to try.

        The first of them has the prior log odds ``favour`` over each other.
        """
        m, centred = len(values), values - values.mean(axis=0)
        if m == 1:
            return cls(
                values[0], np.zeros((len(grams), *values.shape)), np.nan * values, mixes[-1], 1.0
            )
        models = [_models(np.tensordot(mix, grams, 1), centred) for mix in mixes]
        duals, precisions, evidence = map(np.array, zip(*models, strict=True))
        evidence[0] += favour
        squares = np.einsum("abic,ic->abc", duals, centred) + 1e-30
        shares = softmax(evidence[..., None] - (m - 1) / 2 * np.log(squares), axis=(0, 1))
        weights = np.einsum("ak,aic->kic", mixes, np.einsum("abc,abic->aic", shares, duals))
        fitted = np.einsum("kij,kjc->c", grams, weights) / m
        # A hidden value has no say in the shares either.
        errors = duals / precisions[..., None]
        rest = np.maximum(squares[:, :, None] - errors * duals, 1e-9 * squares[:, :, None])
        evidence = evidence[..., None] - np.log(precisions) / 2
        without = softmax(evidence[..., None] - (m - 2) / 2 * np.log(rest), axis=(0, 1))
        hidden = values - np.einsum("abic,abic->ic", without, errors)
        noise = np.exp(shares.sum(axis=0).mean(axis=1) @ np.log(NOISES))
        mixture = shares.sum(axis=1).mean(axis=1) @ mixes
        return cls(values.mean(axis=0) - fitted, weights, hidden, mixture, float(noise))


def _models(gram: Floats, values: Floats) -> tuple[Floats, Floats, Floats]:
    """For each noise: the dual weights, the precision of each label, and half the log determinant.

    A mean that is unknown leaves only the contrasts, so the constant is projected out.
    """
    gram = gram - gram.mean(axis=0)
    gram -= gram.mean(axis=1, keepdims=True) + 1 / len(gram)  # the constant gets the value -1
    spectrum, vectors = scipy.linalg.eigh(gram, driver="evd")
    inverses, vectors = 1 / (np.maximum(spectrum[1:], 0) + NOISES[:, None]), vectors[:, 1:]
    duals = vectors @ (inverses[:, :, None] * (vectors.T @ values))
    return duals, inverses @ (vectors**2).T, np.log(inverses).sum(axis=1) / 2
