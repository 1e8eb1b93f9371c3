from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning

import tugofwar as tow
from reference import gallery
from reference.equation import assert_certificate, exact

PS = [2, 2.05, 3, 10, np.inf]


def random_problem(seed):
    random = np.random.default_rng(seed)
    n, m = random.integers(8, 120), random.integers(2, 7)
    values = random.normal(size=(m, random.choice([1, 2, 4, 5, 16, 19])))
    nodes = random.choice(n, m, replace=False)
    return gallery.random_connected(int(n), seed), nodes, values, PS[seed % len(PS)]


@pytest.mark.parametrize("p", PS)
@pytest.mark.parametrize("shape", gallery.SHAPES)
def test_bounds_hold_the_naive_solution(shape, p):
    graph = gallery.SHAPES[shape]()
    nodes, values = [1, graph.n_nodes // 2, graph.n_nodes - 1], np.array([-2.0, 5.0, 1.0])
    truth = exact(graph.to_scipy().toarray(), nodes, values, p)
    solution = tow.solve(graph, nodes, values, p=p)
    assert solution.converged
    assert np.abs(solution.values - truth).max() - 1e-10 <= solution.error_bound <= 7e-4
    assert np.all((solution.lower - 1e-10 <= truth) & (truth <= solution.upper + 1e-10))


@pytest.mark.parametrize("seed", range(40))
def test_certificate_and_maximum_principle(seed):
    graph, nodes, values, p = random_problem(seed)
    tol = [1e-2, 1e-4, 1e-9][seed % 3]
    solution = tow.solve(graph, nodes, values, p=p, tol=tol)
    assert solution.converged
    assert np.all(solution.error_bound <= tol * np.ptp(values, axis=0))
    assert_certificate(graph, nodes, values, p, solution)


@pytest.mark.parametrize("seed", range(10))
def test_reflection_and_renumbering(seed):
    graph, nodes, values, p = random_problem(seed)
    order = np.random.default_rng(seed).permutation(graph.n_nodes)
    shuffled = tow.Graph(graph.to_scipy()[order][:, order])
    plain = tow.solve(graph, nodes, values, p=p)
    reflected = tow.solve(graph, nodes, 1 - values, p=p)
    moved = tow.solve(shuffled, np.argsort(order)[nodes], values, p=p)
    assert np.all(
        abs(1 - reflected.values - plain.values) <= plain.error_bound + reflected.error_bound
    )
    assert np.all(abs(moved.values - plain.values[order]) <= plain.error_bound + moved.error_bound)


@pytest.mark.parametrize("p", PS)
@pytest.mark.parametrize("n", [200, 10_000])
def test_a_long_path_is_linear(n, p):
    solution = tow.solve(gallery.path(n), [0, n - 1], [0, 1], p=p)
    assert np.abs(solution.values - np.linspace(0, 1, n)).max() <= solution.error_bound <= 1e-4


DEEP = {
    "grid": lambda: gallery.weighted(nx.grid_2d_graph(200, 5)),
    "tree": lambda: gallery.weighted(nx.random_labeled_tree(8000, seed=0)),
    "strip": lambda: tow.knn_graph(np.random.default_rng(0).random((4000, 2)) * [100, 1]),
}


@pytest.mark.parametrize("tol", [1e-4, 1e-8])
@pytest.mark.parametrize("columns", [1, 6])
@pytest.mark.parametrize("shape", DEEP)
def test_deep_graphs_take_no_sweeps_at_infinity(shape, columns, tol):
    graph, nodes = DEEP[shape](), np.array([0, 7, 60, 201])
    values = np.random.default_rng(0).normal(size=(4, columns))
    solution = tow.solve(graph, nodes, values, p=np.inf, tol=tol)
    assert solution.converged
    assert solution.iterations == 1 or tol < 1e-4
    assert_certificate(graph, nodes, values, np.inf, solution)


@pytest.mark.parametrize("columns", [1, 3, 7])
@pytest.mark.parametrize("p", [2.25, 3, 10, np.inf])
def test_coarse_levels_beside_held_and_unreachable_parts(p, columns):
    strip = gallery.weighted(nx.grid_2d_graph(300, 3)).to_scipy()
    graph = tow.Graph(sp.block_diag([strip, strip[:90, :90], strip[:30, :30]]))
    values = np.random.default_rng(0).random((4, columns))
    values[3, 1:] = values[2, 1:]
    solution = tow.solve(graph, [0, 899, 900, 989], values, p=p, max_iter=3000)
    assert solution.converged
    assert np.isnan(solution.values[990:]).all()
    reached = replace(
        solution, **{name: getattr(solution, name)[:990] for name in ("lower", "values", "upper")}
    )
    part = tow.Graph(graph.to_scipy()[:990, :990])
    assert_certificate(part, [0, 899, 900, 989], values, p, reached)


def test_sweeps_do_not_grow_with_the_diameter():
    """Without coarse levels the larger grid takes thousands."""
    grids = (gallery.weighted(nx.grid_2d_graph(side, side), decades=0) for side in (40, 160))
    small, large = (tow.solve(grid, [0, grid.n_nodes - 1], [0, 1]).iterations for grid in grids)
    assert large <= 2 * small <= 300


@pytest.mark.parametrize("tie", [1.0, 1e-6])
def test_p_2_where_every_node_has_a_labelled_neighbour(tie):
    """Sweeps finish the strongly tied comb, and have to hand the weakly tied one over."""
    spine, teeth = np.arange(400), np.arange(400, 800)
    comb = tow.Graph.from_edges(
        np.r_[spine[1:], spine], np.r_[spine[:-1], teeth], np.r_[np.ones(399), np.full(400, tie)]
    )
    values = np.linspace(0, 1, 400)
    solution = tow.solve(comb, teeth, values, p=2, max_iter=200)
    assert solution.converged
    assert_certificate(comb, teeth, values, 2, solution)


@pytest.mark.parametrize("p", PS)
def test_the_centre_of_a_star(p):
    weights, values, alpha = np.array([1.0, 2, 5]), np.array([0.0, 10, 3]), 1 / (p - 1)
    star = tow.Graph.from_edges([0, 0, 0], [1, 2, 3], weights)
    centre = alpha * weights @ values / 8 + (1 - alpha) * 5
    assert_allclose(tow.solve(star, [1, 2, 3], values, p=p, tol=1e-10).values[0], centre, atol=1e-9)


def test_resistors_in_series():
    weights = 10 ** np.random.default_rng(0).uniform(-4, 0, 300)
    solution = tow.solve(gallery.path(301, weights), [0, 300], [0, 1], p=2)
    truth = np.r_[0, np.cumsum(1 / weights)] / np.sum(1 / weights)
    assert np.abs(solution.values - truth).max() - 1e-13 <= solution.error_bound <= 1e-4


@pytest.mark.parametrize("p", PS)
def test_weights_over_eight_orders_of_magnitude(p):
    graph = gallery.weighted(nx.grid_2d_graph(60, 60), decades=8)
    solution = tow.solve(graph, [0, 3599], [0.0, 1.0], p=p)
    assert solution.converged
    assert_certificate(graph, [0, 3599], [0.0, 1.0], p, solution)


@pytest.mark.parametrize("p", [2, 3])
@pytest.mark.parametrize(("weight", "value"), [(1e-310, 1), (1e308, 1), (1, 1e-300), (1, 1.7e308)])
def test_extreme_scales(weight, value, p):
    solution = tow.solve(gallery.path(5, np.full(4, weight)), [0, 4], [-value, value], p=p)
    assert_allclose(solution.values / value, np.linspace(-1, 1, 5), atol=2e-4)


@pytest.mark.parametrize("p", [2, 3])
@pytest.mark.parametrize(
    ("options", "cure"), [({"max_iter": 1}, "max_iter"), ({"tol": 1e-18}, "raise tol")]
)
def test_bounds_hold_without_convergence(options, cure, p):
    graph, nodes, values = gallery.planar(600), [0, 1], [0.0, 1.0]
    with pytest.warns(ConvergenceWarning, match=cure) as caught:
        solution = tow.solve(graph, nodes, values, p=p, **options)
    assert caught[0].filename == __file__
    assert not solution.converged
    assert_certificate(graph, nodes, values, p, solution)


@pytest.mark.parametrize("p", [2, 3])
def test_components(p):
    graph = tow.Graph.from_edges([0, 1, 3, 5], [1, 2, 4, 6], ids=range(8))
    solution = tow.solve(graph, [0, 2, 3], [0, 1, 0.3], p=p)
    assert_array_equal(solution.reachable, np.arange(8) < 5)
    for table in (solution.lower, solution.values, solution.upper):
        assert_allclose(table[1], 0.5, atol=2e-4)
        assert_array_equal(table[3:], [0.3, 0.3, np.nan, np.nan, np.nan])


@pytest.mark.parametrize("p", [2, 3])
def test_a_warm_start_saves_work_and_a_bad_one_does_no_harm(p):
    graph, nodes, values = gallery.planar(1500), [0, 1], [0.0, 1.0]
    cold = tow.solve(graph, nodes, values, p=p)
    assert tow.solve(graph, nodes, values, p=p, start=cold).iterations < cold.iterations
    wild = np.resize([np.nan, np.inf, -1e300, 0.5], 1500)
    assert_allclose(tow.solve(graph, nodes, values, p=p, start=wild).values, cold.values, atol=2e-4)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"p": 1.5}, "p is 1.5"),
        ({"p": np.nan}, "p is NaN"),
        ({"p": "3"}, "p is '3'"),
        ({"tol": 0}, "tol is 0"),
        ({"max_iter": 0}, "max_iter"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"nodes": [0, 99]}, r"nodes\[1\] is 99"),
        ({"nodes": [0, -1]}, r"nodes\[1\] is -1"),
        ({"nodes": [0.5, 1]}, "nodes must be"),
        ({"nodes": [True, False]}, "flatnonzero"),
        ({"nodes": [1, 1]}, "nodes lists node 1 twice"),
        ({"nodes": [], "values": []}, "nodes is empty"),
        ({"values": [0, np.nan]}, r"values\[1\]"),
        ({"values": [0, 1, 2]}, "values has shape"),
        ({"values": ["a", "b"]}, "values must be"),
        ({"values": np.zeros((2, 0))}, "values must have"),
        ({"start": [0, 1]}, "start has shape"),
    ],
)
def test_bad_arguments_are_named(change, message):
    with pytest.raises(ValueError, match=message):
        tow.solve(gallery.path(4), **{"nodes": [0, 3], "values": [0, 1], **change})


def test_a_matrix_is_not_a_graph():
    with pytest.raises(TypeError, match=r"Graph\(W\)"):
        tow.solve(np.ones((2, 2)), [0], [1])
