import numpy as np


def operator(W, u, p, weighted=False):
    """T u, straight from the definition. W is dense, and every node has an edge."""
    alpha = 1 / (p - 1)
    if weighted:
        slopes = np.where(W > 0, W * (u - u[:, None]), np.nan)
        players = u + (np.nanmax(slopes, axis=1) + np.nanmin(slopes, axis=1)) / (2 * W.max())
        return alpha * (W @ u) / W.sum(axis=1) + (1 - alpha) * players
    highest = np.where(W > 0, u, -np.inf).max(axis=1)
    lowest = np.where(W > 0, u, np.inf).min(axis=1)
    return alpha * (W @ u) / W.sum(axis=1) + (1 - alpha) / 2 * (highest + lowest)


def exact(W, nodes, values, p, weighted=False):
    """Iterates T from above and from below until the two meet."""
    lower, upper = (np.full(len(W), float(bound(values))) for bound in (np.min, np.max))
    for _ in range(200_000):
        lower[nodes] = upper[nodes] = values
        if np.max(upper - lower) <= 1e-11 * np.ptp(values):
            return (lower + upper) / 2
        lower, upper = operator(W, lower, p, weighted), operator(W, upper, p, weighted)
    raise AssertionError("the twin did not converge")


def assert_certificate(graph, nodes, values, p, solution, weighted=False):
    """The check that docs/explanations/solver.md offers to users."""
    W, n = graph.to_scipy().toarray(), graph.n_nodes
    free = np.setdiff1d(np.arange(n), nodes)
    tables = solution.lower, solution.values, solution.upper
    columns = [np.reshape(table, (len(table), -1)).T for table in (values, *tables)]
    for g, lower, u, upper, bound in zip(
        *columns, np.atleast_1d(solution.error_bound), strict=True
    ):
        rounding = 1e-14 * np.abs(g).max()
        assert np.all(operator(W, upper, p, weighted)[free] <= upper[free] + rounding)
        assert np.all(operator(W, lower, p, weighted)[free] >= lower[free] - rounding)
        for table in (lower, u, upper):
            np.testing.assert_array_equal(table[nodes], g)
        assert np.all((g.min() <= lower) & (lower <= u) & (u <= upper) & (upper <= g.max()))
        assert max(np.max(upper - u), np.max(u - lower)) <= bound
