"""The default's kernels in the core, against naive twins."""

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax

import tugofwar as tow
from reference import gallery
from reference import sources as naive
from reference.chance import SEED
from tugofwar import _core
from tugofwar._base.runtime import Runtime
from tugofwar._base.series import heat
from tugofwar.auto.sources import gaussians, graph_vote, link_patterns
from tugofwar.auto.sources.source import Solves
from tugofwar.auto.sources.sparse_chances import KEPT, SparseChances
from tugofwar.auto.views import with_weak_bridges
from tugofwar.graph.coarse import CoarseGraph
from tugofwar.graph.prepared import PreparedGraph
from tugofwar.methods import arrays as logits
from tugofwar.methods.poisson import poisson
from tugofwar.methods.problem import Problem

N = 150


@pytest.fixture
def random():
    return np.random.default_rng(SEED)


@pytest.fixture(params=[1, 3, 16, 19])
def problem(request, random):
    """The classes fill part of a batch of lanes, all of one, or more."""
    classes = request.param
    nodes = np.sort(random.choice(N, 2 * classes + 1, replace=False))
    return labeled(gallery.random_connected(N, SEED), nodes, np.arange(nodes.size) % classes)


def labeled(graph, nodes, codes):
    nodes, codes = np.asarray(nodes), np.asarray(codes)
    return Problem(PreparedGraph(graph, None), nodes, codes, codes.max() + 1, Runtime())


def dense(problem):
    W = problem.graph.matrix.toarray()
    return W, W / W.sum(axis=1, keepdims=True)


def islands():
    """Three classes, two, one and none, and an isolated node. Weights differ a millionfold."""
    parts = [gallery.random_connected(80, SEED + k).to_scipy() / 100**k for k in range(4)]
    graph = tow.Graph(sp.block_diag([*parts, [[0]]]))
    return labeled(graph, [0, 1, 2, 3, 80, 81, 82, 160], [0, 1, 2, 2, 0, 2, 2, 1])


def test_greens_functions(problem):
    values = graph_vote.greens(problem, solves := Solves())
    converged = solves.converged
    exact = naive.greens(dense(problem)[0], problem.nodes, problem.codes, problem.n_classes)
    assert converged
    assert_allclose(values, exact, atol=1e-4 * np.abs(exact).max())


def test_greens_functions_of_a_long_path_stay_accurate():
    n, nodes = 20_000, np.linspace(0, 19_999, 6).astype(int)
    problem = labeled(gallery.path(n), nodes, np.arange(6))
    values = _core.greens(problem.for_core, 1e-5, 200, Runtime().quiet())[0]
    exact = np.linspace(n - 1, 1 - n, n) * problem.graph.degrees.mean() / 2
    assert_allclose(values[:, 0] - values[:, 5], exact, atol=1e-3 * n)


def test_the_votes_start_is_poisson_learning_on_each_component():
    problem = islands()
    found = graph_vote.standardized(
        problem, graph_vote.poisson(problem, graph_vote.greens(problem, Solves()))
    )
    exact = poisson(problem, tol=1e-9, even=True).values
    assert_allclose(found, logits.standardized(problem, exact), atol=2e-3)


def test_poisson_learning_solves_each_component_as_if_alone():
    problem = islands()
    found = poisson(problem, tol=1e-9).values
    W = problem.graph.original.to_scipy()
    alone = poisson(labeled(tow.Graph(W[80:160, 80:160]), [0, 1, 2], [0, 1, 1]), tol=1e-9).values
    assert_allclose(found[80:160, [0, 2]], alone, atol=1e-6 * np.abs(alone).max())
    assert not found[80:160, 1].any()
    assert not found[160:240].any()
    assert np.isnan(found[240:]).all()


def test_the_vote(problem, random):
    start = random.normal(size=(N, problem.n_classes)).astype(np.float32)
    shares = random.dirichlet(np.full(problem.n_classes, 5.0))
    params = 3, [heat(4.0, 1e-3), heat(1.5, 1e-3)], (2.0, 0.5, 6.0), 0.5
    found = _core.vote(problem.for_core, start, shares, params, Runtime().quiet())
    exact = naive.vote(dense(problem)[0], problem.nodes, problem.codes, start, shares, *params)
    assert_allclose(found, exact, atol=1e-4)


def test_no_vote_leaves_its_component(random):
    problem = islands()
    start = random.normal(size=(321, 3)).astype(np.float32)
    found = graph_vote.vote(problem, start, np.full(3, 1 / 3))
    assert_array_equal(found.max(axis=1) > 0, problem.reachable)
    assert not found[~problem.present[problem.component]].any()


@pytest.mark.parametrize("width", [1, 5, 37])
def test_the_gaussians(problem, random, width):
    points = random.normal(size=(N, width)).astype(np.float32)
    guess = random.normal(size=(N, problem.n_classes)).astype(np.float32)
    shares = random.dirichlet(np.full(problem.n_classes, 5.0))
    constants = gaussians.ROUNDS, gaussians.Settings.of(problem.labels_per_class), 0.5
    given = problem.nodes, problem.codes, points.astype(float), guess, shares
    exact = naive.gaussians(dense(problem)[1], *given, *constants)
    assert_allclose(gaussians.refit(points, problem, guess, shares, True), exact, atol=2e-4)


def test_patterns_and_their_overlaps(problem, random):
    W = dense(problem)[0]
    exact = W * np.count_nonzero(W, axis=0) ** -0.25
    exact /= np.linalg.norm(exact, axis=1, keepdims=True)
    own, weights = (
        link_patterns.Patterns(problem.graph),
        random.normal(size=(problem.nodes.size, 2)),
    )
    found = own.overlaps(own.of(problem.nodes), weights)
    assert_allclose(found, exact @ exact[problem.nodes].T @ weights, atol=1e-5)


def test_likeness_weakens_the_edges_between_clusters():
    graph, truth = tow.sbm_graph([900, 900], 0.02, 0.0005, seed=SEED)
    W = with_weak_bridges(PreparedGraph(graph, None), 2, SEED).original.to_scipy().tocoo()
    assert (W.nnz, (W != W.T).nnz) == (2 * graph.n_edges, 0)
    crossing = truth[W.row] != truth[W.col]
    assert W.data[crossing].mean() < 0.1 * W.data[~crossing].mean()


def test_the_cut(problem, random):
    codes = random.integers(3, size=N, dtype=np.uint32)
    found = _core.cut(problem.graph.original._core, codes, 10**6, Runtime().quiet())
    assert found == pytest.approx(np.sum(dense(problem)[1] * (codes[:, None] != codes)) / N)


@pytest.mark.parametrize(("rows", "width"), [(1, 1), (256, 2), (700, 19)])
def test_combining(rows, width, random):
    tables = [random.normal(size=(own, width)).astype(np.float32) for own in (rows, rows, 1)]
    weights, runner = np.array([1.5, 0.25, 2.0]), Runtime().quiet()
    found, picks, (leads, tops, agreeing) = _core.combine(tables, weights, (rows, width), runner)
    stacked = np.stack(np.broadcast_arrays(*tables))
    assert_allclose(found, np.tensordot(weights, stacked, 1), atol=1e-5)
    assert_array_equal(picks, found.argmax(axis=1))
    assert_array_equal(picks, _core.best_columns(found, runner))
    assert_allclose(tops, softmax(found, axis=1).max(axis=1), rtol=1e-5)
    assert_allclose(agreeing, weights @ (stacked.argmax(axis=2) == picks))
    if width > 1:
        assert_allclose(leads, np.diff(np.sort(found)[:, -2:])[:, 0])


@pytest.mark.parametrize("steps", [1, 6])
def test_spreading_shortlists(steps, random):
    problem, weights = labeled(gallery.random_connected(N, SEED), [0], [0]), (0.1, 0.2, 0.7)
    classes = np.argsort(random.random((N, 40)))[:, :KEPT].astype(np.uint32)
    values = random.random(classes.shape, np.float32) * (random.random(classes.shape) < 0.4)
    start = SparseChances(classes, values)
    found = start.walked(problem.graph, weights, steps)
    whole = start.matrix(40).toarray().astype(float)
    exact = naive.spread(dense(problem)[1], whole, weights, steps, KEPT)
    # Rounding may swap the last class of a list for one of nearly its value.
    assert np.mean(np.isclose(found.matrix(40).toarray(), exact, rtol=1e-4)) > 0.98
    assert np.all(np.diff(found.values) <= 0)


def test_products_with_listed_classes(random):
    points, slopes = (random.normal(size=(n, 37)).astype(np.float32) for n in (50, 9))
    classes = random.integers(9, size=(50, 11), dtype=np.uint32)
    found = _core.listed_products(points, slopes, classes, Runtime().quiet())
    assert_allclose(found, np.take_along_axis(points @ slopes.T, classes, axis=1), atol=1e-4)


@pytest.mark.parametrize("least", [1, 30, 10**6])
def test_a_coarse_walk_is_the_fine_one_averaged(least, random):
    fine = islands().graph
    groups = fine.original._core.groups(least, fine.runner).astype(np.intp)
    coarse, members = CoarseGraph(fine, groups), np.eye(groups.max() + 1)[groups]
    assert members.sum(axis=0).min() >= 1
    assert coarse.n_nodes == 321 if least > 321 else least <= coarse.n_nodes < 161
    assert_array_equal(fine.component[coarse.members][groups], fine.component)
    values, linked = random.random((coarse.n_nodes, 1)), coarse.degrees > 0
    exact = (members.T @ (fine.matrix @ values[groups]))[linked] / coarse.degrees[linked, None]
    assert_allclose(coarse.diffuse(values, np.array([0.0, 1.0]))[linked], exact, rtol=1e-9)


def test_greens_functions_that_overflow_have_not_converged():
    graph = gallery.weighted(nx.grid_2d_graph(40, 40), decades=280)
    graph_vote.greens(labeled(graph, [0, 1599], [0, 1]), solves := Solves())
    assert not solves.converged
