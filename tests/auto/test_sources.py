"""The parts of the default, against naive twins and closed forms."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression

import tugofwar as tow
from reference.chance import seeds
from tugofwar._base.runtime import Runtime
from tugofwar.auto import weights
from tugofwar.auto.scores import AllClasses, SourceScores
from tugofwar.auto.sources import class_sizes, gaussians, kernel_ridge, logistic, nearby_labels
from tugofwar.auto.sources.source import Solves
from tugofwar.graph import principal
from tugofwar.graph.prepared import PreparedGraph
from tugofwar.graph.spectral import eigenvectors
from tugofwar.methods import arrays
from tugofwar.methods.problem import Problem
from tugofwar.validation.folds import HeldOut


@pytest.fixture(params=seeds(3))
def random(request):
    return np.random.default_rng(request.param)


@pytest.fixture
def points(random):
    return random.normal(np.eye(3, 5)[np.arange(90) % 3]).astype(np.float32)


@pytest.fixture
def problem(points):
    """With 5, 4 and 2 labels a class."""
    nodes = np.array([0, 1, 2, 3, 4, 5, 6, 7, 9, 10, 12])
    return Problem(PreparedGraph(tow.knn_graph(points, 6), None), nodes, nodes % 3, 3, Runtime())


def walk(problem):
    W = problem.graph.original.to_scipy().toarray()
    return W / W.sum(axis=1, keepdims=True)


def test_kernel_ridge(points, problem):
    model = kernel_ridge.KernelRidge.fit(points, problem)
    kernel = np.exp(-cdist(points, points[problem.nodes]) / model.width)
    twin = KernelRidge(kernel_ridge.PENALTY, kernel="precomputed")
    worth = arrays.balanced_weights(problem.codes)
    sizes = worth**kernel_ridge.LIFT
    targets = problem.indicators - np.average(problem.indicators, axis=0, weights=sizes)
    twin.fit(kernel[problem.nodes], sizes[:, None] * targets, worth / sizes)
    assert_allclose(model.scores(points, Runtime()), twin.predict(kernel), atol=2e-3)
    assert_allclose(model.scores(sp.csr_array(points), Runtime()), twin.predict(kernel), atol=2e-3)


def test_logistic_regression(points, problem, monkeypatch):
    monkeypatch.setattr(logistic, "STEPS", 500)
    monkeypatch.setattr(logistic, "CORRECTION", 0.0)
    slopes, intercepts = logistic._fit(points, problem, None)
    worth, labeled = arrays.balanced_weights(problem.codes), points[problem.nodes]
    centered = points - np.average(labeled, axis=0, weights=worth)
    unit = np.sqrt(np.mean(np.sum(centered[problem.nodes] ** 2, axis=1)))
    design = np.c_[centered / unit, np.ones(90)]
    twin = LogisticRegression(C=logistic.VARIANCE, fit_intercept=False, tol=1e-9, max_iter=999)
    twin.fit(design[problem.nodes], problem.codes, worth)
    assert_allclose(softmax(points @ slopes + intercepts, 1), twin.predict_proba(design), atol=5e-3)


def test_pagerank(problem):
    degrees, sources = problem.graph.degrees, np.zeros((90, 3))
    sources[problem.nodes] = problem.indicators / [5, 4, 2]
    sources *= degrees.mean() / np.maximum(degrees, 0.05 * degrees.mean())[:, None]
    exact = 0.1 * np.linalg.solve(np.eye(90) - 0.9 * walk(problem), sources)
    assert_allclose(nearby_labels.pagerank(problem, Solves()), exact, atol=2e-3 * sources.max())


def test_gaussians_find_the_best_rule_from_a_poor_start(random):
    truth = np.arange(4000) % 2
    points = random.normal(np.outer(2 * truth - 1, [2, 0, 0, 0])).astype(np.float32)
    points[:2] = [[-1, -1.5, 0, 0], [1, 1.5, 0, 0]]
    problem = Problem(
        PreparedGraph(tow.knn_graph(points), None), truth[:2], truth[:2], 2, Runtime()
    )
    guess, best = points @ points[:2].T / 2, points[:, 0] > 0
    found = gaussians.refit(points, problem, guess, np.array([0.5, 0.5]), smooth=False)
    assert np.mean(guess.argmax(axis=1) == best) < 0.9
    assert np.mean(found.argmax(axis=1) == best) > 0.98


def test_principal_components(random):
    table = random.normal(size=(200, 6)) * [9, 5, 3, 1, 1, 1] @ random.normal(size=(6, 6)) + 1e4
    found = principal.fit_axes(table, 2, unit_rows=False, standardize=False).project(
        table, Runtime()
    )
    twin = PCA(2, svd_solver="full").fit_transform(table) / table.std(axis=0).max()
    assert_allclose(np.abs(found), np.abs(twin), atol=1e-3)


def test_counts_are_weighted_by_tf_idf(random):
    counts = random.poisson(0.05, (80, 150)).astype(float)
    for table in counts, sp.csr_array(counts):
        axes = principal.fit_axes(table, 5, unit_rows=False, standardize=False)
        twin = TfidfTransformer().fit_transform(counts).toarray()[:, counts.any(axis=0)]
        assert_allclose(axes.weighted(table).toarray(), twin, atol=1e-6)


def test_leading_eigenvectors(random):
    graph = tow.sbm_graph([50] * 4, 0.4, 0.02, seed=int(random.integers(99)))[0]
    prepared, W = PreparedGraph(graph, None), graph.to_scipy().toarray()
    found = eigenvectors(prepared, np.arange(200), 4, random)
    roots = np.sqrt(W.sum(axis=1))[:, None]
    exact = np.linalg.eigh(W / roots / roots.T)[1][:, -4:]
    cosines = np.linalg.svd(exact.T @ np.linalg.qr(found * roots)[0], compute_uv=False)
    assert_allclose(cosines, 1, atol=1e-3)


def hidden_labels(tables, codes):
    answers = SourceScores(dict(zip("abc", tables, strict=True)), AllClasses(3), codes.size)
    return HeldOut(np.arange(codes.size), codes, answers, True)


def drawn_by(true, size, random):
    tables = random.normal(size=(3, size, 3)).astype(np.float32)
    return tables, (np.tensordot(true, tables, 1) + random.gumbel(size=(size, 3))).argmax(axis=1)


def test_many_hidden_labels_find_the_true_weights(random):
    true, prior, even = np.array([1.0, 0.4, 0.0]), np.full(3, 0.5), np.full(3, 1 / 3)
    tables, codes = drawn_by(true, 20_000, random)
    # Room for wrong labels makes the weights somewhat larger, but keeps their ratios.
    found, _ = weights.updated_weights(prior, hidden_labels(tables, codes), even)
    assert_allclose(found / found.sum(), true / true.sum(), atol=0.05)
    none = hidden_labels(tables[:, :0], codes[:0])
    assert_array_equal(weights.updated_weights(prior, none, even)[0], prior)


def test_impartial_scores_are_those_of_weights_fitted_without_the_label(random):
    prior, (tables, codes) = np.ones(3), drawn_by(np.ones(3), 30, random)

    def fitted(rows):
        hidden = hidden_labels(tables[:, rows], codes[rows])
        return weights.updated_weights(prior, hidden, np.bincount(codes[rows]))

    with_all, impartial = fitted(np.arange(30))
    naive = [fitted(np.delete(np.arange(30), row))[0] @ tables[:, row] for row in range(30)]
    quick, partial = (np.tensordot(with_all, some, 1) for some in (impartial.stacked(), tables))
    assert np.abs(quick - naive).mean() < np.abs(partial - naive).mean() / 3


def test_counts_tell_the_shares_only_if_they_look_drawn_at_random():
    sizes = np.array([700.0, 200.0, 100.0])
    for counts in [20, 20, 20], [70, 20, 10]:
        found, _ = class_sizes.estimate_shares(sizes, sizes, np.array(counts))
        assert_allclose(found, sizes / 1000, atol=0.09)
    assert class_sizes.chance_of_random(np.array([70, 20, 10]), sizes / 100) > 0.5
    assert class_sizes.chance_of_random(np.array([10, 20, 70]), sizes / 100) < 0.01
