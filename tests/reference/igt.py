"""The transform from its equations, with dense matrices."""

import numpy as np


def low_pass(graph, operator="normalized", scale=4, damping=0.9):
    identity = np.eye(graph.n_nodes)
    A = graph.to_scipy().toarray() + identity
    A /= np.sqrt(np.outer(A.sum(axis=1), A.sum(axis=1)))
    if operator == "pagerank":
        return (1 - damping) * np.linalg.inv(identity - damping * A)
    return np.linalg.matrix_power((identity + A) / 2 if operator == "lazy" else A, scale)


def cascade(X, A, isometries):
    """U_0 to U_N. With the averaging matrix for A they are those of the expected transform."""
    layers = [X]
    for W in isometries:
        layers.append(np.abs((layers[-1] - A @ layers[-1]) @ W))
    return layers


def transform(X, A, isometries):
    return A @ np.hstack(cascade(X, A, isometries))
