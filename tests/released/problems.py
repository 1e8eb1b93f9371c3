"""The small problems on which the pickles of format 1 were fitted."""

import warnings

import numpy as np

import tugofwar as tow
from reference.gallery import blobs


def points():
    X, _, y = blobs(n=60, labels=3)
    return X, np.array(["ash", "elm", "oak", None])[y]


def parts():
    """Three components: one with three classes, one with two, and one with no label."""
    X = np.vstack([blobs(n=n, seed=n)[0] + 100 * k for k, n in enumerate([45, 30, 12])])
    y = np.full(87, -1)
    y[:6], y[45:47] = [0, 1, 2, 0, 1, 2], [0, 1]
    return tow.knn_graph(X, 6), y


def stripes():
    """Uneven classes with many labels, on which the blend loses to a rival."""
    places = np.cumsum(np.random.default_rng(0).uniform(0.9, 1.1, 240))
    rows = np.arange(240)
    return tow.knn_graph(places[:, None], 4), np.where(rows % 3 == 0, rows % 24 >= 19, -1)


PROBLEMS = {"points": points, "parts": parts, "stripes": stripes}
NEW_POINTS = blobs(n=9, seed=1)[0]


def fit(model, problem):
    data, y = PROBLEMS[problem]()
    if isinstance(model, tow.PLaplaceRegressor):
        y = np.where(np.isin(y, [None, -1]), np.nan, np.sin(np.arange(len(y))))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* rows are unreachable")
        return model.fit(data, y)


def attributed():
    """Features, labels and a graph for the classifiers that train a network."""
    X, _, y = blobs(n=60, labels=5)
    return np.c_[X, np.random.default_rng(1).normal(size=(60, 2))], y, tow.knn_graph(X, 5)
