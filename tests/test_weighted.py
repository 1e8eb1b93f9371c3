"""The weighted form of the p-Laplacian."""

import numpy as np
import pytest

import tugofwar as tow
from reference.equation import assert_certificate, exact


@pytest.mark.parametrize("p", [2, 2.5, 5, np.inf])
@pytest.mark.parametrize("columns", [1, 3, 7])
def test_the_bounds_hold_the_twins_solution(p, columns):
    random = np.random.default_rng(columns)
    W = np.triu(random.uniform(0.05, 1, (24, 24)) * (random.random((24, 24)) < 0.15), 2)
    W += np.diag(random.uniform(0.05, 1, 23), 1)
    graph, nodes, values = tow.Graph(W := 7 * (W + W.T)), [0, 9, 17], random.random((3, columns))
    solution = tow.solve(graph, nodes, values, p=p, weighted=True, tol=1e-6)
    assert_certificate(graph, nodes, values, p, solution, weighted=True)
    truth = exact(W, nodes, values[:, -1], p, weighted=True)
    assert np.all(
        (solution.lower[:, -1] <= truth + 1e-10) & (truth - 1e-10 <= solution.upper[:, -1])
    )


@pytest.mark.parametrize("p", [3, 10, np.inf])
@pytest.mark.parametrize("n", [10, 400])
def test_on_a_path_each_edge_drops_in_proportion_to_its_resistance(p, n):
    weights = np.random.default_rng(0).uniform(0.2, 1, n)
    path = tow.Graph.from_edges(np.arange(n), np.arange(1, n + 1), weights)
    solution = tow.solve(path, [0, n], [0.0, 1.0], p=p, weighted=True)
    truth = np.r_[0, np.cumsum(1 / weights)] / np.sum(1 / weights)
    assert np.abs(solution.values - truth).max() <= solution.error_bound <= 1e-4


def test_with_equal_weights_it_is_the_unweighted_form():
    graph = tow.knn_graph(np.random.default_rng(0).random((300, 2)), kernel="uniform")
    one, other = (tow.solve(graph, [0, 1], [0, 1], p=4, weighted=flag) for flag in (True, False))
    assert np.abs(one.values - other.values).max() <= one.error_bound + other.error_bound


def test_the_estimators_take_it():
    path = tow.Graph.from_edges([0, 1], [1, 2], [1.0, 3.0])
    options = {"p": np.inf, "weighted": True}
    values = tow.PLaplaceRegressor(**options).fit(path, [0.0, None, 4.0]).transduction_
    assert values[1] == pytest.approx(3, abs=4e-4)
    model = tow.PLaplaceClassifier(**options).fit(path, ["a", None, "b"])
    assert (model.transduction_[1], model.certified_.all()) == ("b", True)
    with pytest.raises(ValueError, match="weighted is 'no', but must be True or False"):
        tow.solve(path, [0], [0.0], weighted="no")


@pytest.mark.parametrize("shape", [(400, 1), (120, 4)])
def test_steepest_paths_solve_a_deep_graph_at_once(shape):
    grid = np.arange(np.prod(shape)).reshape(shape)
    starts = np.r_[grid[:-1].ravel(), grid[:, :-1].ravel()]
    ends = np.r_[grid[1:].ravel(), grid[:, 1:].ravel()]
    weights = np.random.default_rng(0).uniform(0.1, 1, starts.size)
    graph = tow.Graph.from_edges(starts, ends, weights, ids=range(grid.size))
    nodes, values = np.array([0, 20 * shape[1]]), np.array([0.0, 1.0])
    solution = tow.solve(graph, nodes, values, p=np.inf, weighted=True)
    assert (solution.converged, solution.iterations) == (True, 1)
    assert_certificate(graph, nodes, values, np.inf, solution, weighted=True)
