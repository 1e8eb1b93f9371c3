"""The default's sources in plain NumPy, for a connected graph whose random walk is ``P``."""

import numpy as np
from numpy.polynomial.chebyshev import chebval
from scipy.special import softmax


def polynomial(P, series):
    values, vectors = np.linalg.eig(P)
    return (vectors * chebval(values, series) @ np.linalg.inv(vectors)).real


def greens(W, nodes, codes, n_classes):
    """With the sources in units of the mean degree."""
    degrees = W.sum(axis=1)
    sources = np.zeros((len(W), n_classes))
    sources[nodes, codes] = 1 / np.bincount(codes)[codes]
    sources -= np.outer(degrees / degrees.sum(), sources.sum(axis=0))
    values = np.linalg.pinv(np.diag(degrees) - W) @ sources * degrees.mean()
    return values - np.average(values, axis=0, weights=degrees)


def _given(chances, nodes, codes):
    chances[nodes] = np.eye(chances.shape[1])[codes]
    return chances


def vote(W, nodes, codes, start, shares, rounds, series, weights, restraint):
    degrees = W.sum(axis=1)
    each, last = (polynomial(W / degrees[:, None], own) for own in series)
    worth = np.where(np.isin(np.arange(len(W)), nodes), 2 / nodes.size, 1.0)
    chances = _given(softmax(weights[0] * start, axis=1), nodes, codes)
    for _ in range(rounds):
        votes = np.maximum(each @ chances, 1e-9)
        votes /= ((worth * degrees) @ votes / shares) ** restraint
        logits = weights[1] * start + weights[2] * votes / votes.sum(axis=1, keepdims=True)
        chances = _given(softmax(logits, axis=1), nodes, codes)
    return np.maximum(last @ chances, 0)


def gaussians(P, nodes, codes, points, guess, shares, rounds, settings, restraint):
    anchors = np.array([points[nodes[codes == k]].mean(axis=0) for k in range(shares.size)])
    chances = softmax(2 * guess + np.log(shares), axis=1)
    for _ in range(rounds):
        sure = _given(chances, nodes, codes) ** 2
        means = sure.T @ points / sure.sum(axis=0)[:, None]
        means += settings.anchoring * (anchors - means)
        gaps = points[:, None] - means
        covariance = np.einsum("ik,ika,ikb->ab", chances, gaps, gaps) / len(points)
        round_one = np.eye(len(covariance)) * covariance.diagonal().mean()
        covariance += settings.shrinkage * (round_one - covariance)
        squares = np.einsum("ika,ab,ikb->ik", gaps, np.linalg.inv(covariance), gaps)
        logits = settings.guess * guess - settings.likelihood * squares / 2 + np.log(shares)
        chances = softmax(logits, axis=1)
        chances /= (chances.mean(axis=0) / shares) ** restraint
        chances = _given(chances / chances.sum(axis=1, keepdims=True), nodes, codes)
        chances = (chances + P @ chances) / 2
    return chances


def spread(P, start, weights, steps, kept):
    field = start
    for _ in range(steps):
        field = weights[0] * start + weights[1] * field + weights[2] * P @ field
        field = field * (field >= np.sort(field, axis=1)[:, [-kept]])
    return field
