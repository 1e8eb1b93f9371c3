import numpy as np
from scipy.spatial.distance import cdist


def distances(X, metric="euclidean"):
    """All of them, with infinity on the diagonal."""
    X = np.asarray(X, dtype=float)
    if metric == "cosine":
        X = X / np.linalg.norm(X, axis=1, keepdims=True)
    return cdist(X, X) + np.diag(np.full(len(X), np.inf))


def knn_weights(X, k, kernel="gaussian", mutual=False):
    r = distances(X)
    radius = np.sort(r, axis=1)[:, [k - 1]]
    chosen, r = r <= radius, np.nan_to_num(r, posinf=0)
    joined = chosen & chosen.T if mutual else chosen | chosen.T
    if kernel == "uniform":
        return joined * 1.0
    scale = np.sqrt(radius * radius.T) if kernel == "symgaussian" else radius
    A = chosen * (kernel(r / scale) if callable(kernel) else np.exp(-4 * (r / scale) ** 2))
    return joined * (A + A.T) / 2
