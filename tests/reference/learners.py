"""Each learner from its equation, with dense matrices, on a connected graph."""

import numpy as np
from scipy.optimize import bisect, brentq, minimize


def laplacian(W):
    return np.diag(W.sum(axis=1)) - W


def extend(A, nodes, Y):
    """A u = 0 off the nodes, and u = Y on them."""
    free = np.setdiff1d(np.arange(len(A)), nodes)
    u = np.zeros((len(A), Y.shape[1]))
    u[nodes], u[free] = Y, np.linalg.solve(A[np.ix_(free, free)], -A[np.ix_(free, nodes)] @ Y)
    return u


def laplace(W, nodes, Y, order=1):
    return extend(np.linalg.matrix_power(laplacian(W), order), nodes, Y)


def two_label_power(W, nodes, order):
    """The second class's score, by eigenvectors, where the power itself cannot be inverted."""
    strengths, modes = (part[..., 1:] for part in np.linalg.eigh(laplacian(W)))
    u = modes / strengths**order @ (modes[nodes[1]] - modes[nodes[0]])
    return (u - u[nodes[0]]) / (u[nodes[1]] - u[nodes[0]])


def wnll(W, nodes, Y):
    a = np.where(np.isin(np.arange(len(W)), nodes), len(W) / len(nodes), 1.0)
    return laplace((a[:, None] + a) * W, nodes, Y)


def properly(W, nodes, Y, X, r):
    rho = np.linalg.norm(X[:, None] - X[nodes], axis=2).min(axis=1)
    gamma = 1 + (r / np.maximum(rho, r / np.sqrt(1e7 - 1))) ** 2
    return laplace((gamma[:, None] + gamma) * W, nodes, Y)


def pwll(W, nodes, Y):
    g = np.linalg.pinv(laplacian(W)) @ (np.isin(np.arange(len(W)), nodes) - len(nodes) / len(W))
    gamma = g - g.min() + 1e-5
    return laplace(np.outer(gamma, gamma) * W, nodes, Y)


def source(W, nodes, Y):
    B = np.zeros((len(W), Y.shape[1]))
    B[nodes] = Y - Y.mean(axis=0)
    return B


def poisson(W, nodes, Y):
    u = np.linalg.pinv(laplacian(W)) @ source(W, nodes, Y)
    return u - np.average(u, axis=0, weights=W.sum(axis=1))


def mbo_round(W, nodes, Y):
    """The first diffusion of Poisson MBO."""
    u = np.eye(Y.shape[1])[poisson(W, nodes, Y).argmax(axis=1)]
    u[nodes] = Y
    for _ in range(40):
        u = u + (source(W, nodes, Y) - laplacian(W) @ u) / W.sum(axis=1).max()
    return u


def centered_kernel(W, nodes, Y):
    H = np.eye(len(W)) - 1 / len(W)
    K = H @ W @ H
    shift = 1.05 * np.abs(np.linalg.eigvalsh(K)).max()
    return extend(shift * np.eye(len(W)) - K, nodes, Y - Y.mean(axis=0))


def eikonal(W, nodes, Y, p):
    """Sweeps down from far away, until nothing changes."""
    distances = np.full((Y.shape[1], len(W)), 1e6)
    for u, own in zip(distances, Y.T, strict=True):
        u[nodes[own == 1]], before = 0, np.inf
        while np.abs(before - u).max() > 1e-9:
            before = u.copy()
            for i in np.flatnonzero(u):
                u[i] = brentq(lambda t, w=W[i], u=u: w @ np.maximum(t - u, 0) ** p - 1, 0, 1e9)
    return -distances.T


def variational(W, nodes, Y, p):
    u = laplace(W, nodes, Y)
    free = np.setdiff1d(np.arange(len(W)), nodes)
    for column in u.T:

        def energy(values, column=column):
            column[free] = values
            gaps = column[:, None] - column
            pulls = W * np.abs(gaps) ** (p - 2) * gaps
            return np.sum(pulls * gaps), 2 * p * pulls.sum(axis=1)[free]

        column[free] = minimize(energy, column[free], jac=True, tol=1e-13).x
        # The energy is flat around its minimum, so each node is then set to its own best value.
        for i in np.tile(free, 10):
            column[i] = bisect(
                lambda t, w=W[i], u=column: w @ (np.abs(t - u) ** (p - 2) * (t - u)),
                -1,
                2,
                xtol=1e-7,
            )
    return u
