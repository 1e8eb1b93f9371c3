import numpy as np


def chain(W, p, moves):
    """The token's transition matrix. Each of the two `moves` is an array, or None for random."""
    alpha, uniform = 1 / (p - 1), (W > 0) / (W > 0).sum(axis=1, keepdims=True)
    pulls = [uniform if move is None else np.eye(len(W))[move] for move in moves]
    return alpha * W / W.sum(axis=1, keepdims=True) + (1 - alpha) / 2 * sum(pulls)


def absorption(P, nodes):
    """From each node: the chance of ending on each of `nodes`, and the mean number of steps."""
    Q = P.copy()
    Q[nodes] = 0
    visits = np.linalg.inv(np.eye(len(P)) - Q)
    return visits[:, nodes], visits.sum(axis=1) - 1


def stalled_length(W, nodes, homeward, p):
    alpha, t, before = 1 / (p - 1), np.zeros(len(W)), -1
    while np.max(t - before) > 1e-10:
        pulls = t[homeward] + np.where(W > 0, t, 0).max(axis=1)
        before, t = t, 1 + alpha * (W @ t) / W.sum(axis=1) + (1 - alpha) / 2 * pulls
        t[nodes] = 0
    return t
