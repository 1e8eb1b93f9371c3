import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import preprocessing
from sklearn.neighbors import NearestNeighbors

import tugofwar as tow
from reference.chance import SEED, assert_binomial
from reference.search import distances, knn_weights
from tugofwar.graph.convert.matrices import normalize

X = np.random.default_rng(SEED).random((120, 3))


def dense(graph):
    return graph.to_scipy().toarray()


@pytest.mark.parametrize("mutual", [False, True])
@pytest.mark.parametrize("kernel", ["gaussian", "symgaussian", "uniform", lambda t: 1 / (1 + t)])
def test_knn_weights(kernel, mutual):
    graph = tow.knn_graph(X, 6, kernel=kernel, mutual=mutual)
    assert_allclose(dense(graph), knn_weights(X, 6, kernel, mutual), rtol=1e-9)


@pytest.mark.parametrize("n", [1, 2, 5])
def test_fewer_points_than_k(n):
    assert tow.knn_graph(X[:n], 10).n_edges == n * (n - 1) // 2


@pytest.mark.parametrize("form", [np.array, sp.csr_array])
@pytest.mark.parametrize("mutual", [False, True])
@pytest.mark.parametrize("kernel", ["gaussian", "symgaussian"])
def test_duplicates_stay_joined(kernel, mutual, form):
    groups = np.repeat([[0.0], [1], [10], [11], [30]], 20, axis=0)
    graph = tow.knn_graph(form(groups), 3, kernel=kernel, mutual=mutual)
    assert not graph.components().any()
    assert not tow.knn_graph(form(np.ones((30, 2))), 3, mutual=mutual).components().any()


def test_an_outlier_keeps_its_edges():
    graph = tow.knn_graph(np.r_[X, [[1e9, 0, 0]]], kernel="symgaussian")
    components = graph.components()
    assert components[-1] == components[X[:, 0].argmax()]
    assert components.max() <= tow.knn_graph(X, kernel="symgaussian").components().max()


def test_lists_that_the_user_has():
    lengths, indices = NearestNeighbors(n_neighbors=9).fit(X).kneighbors(X)
    indices[:, -1] = -1
    graph = tow.knn_graph(k=6, neighbors=(indices[:, ::-1], lengths[:, ::-1]))
    assert_allclose(dense(graph), knn_weights(X, 6), rtol=1e-9)
    for neighbors, message in [
        ((lengths, indices), "other way round"),
        ((indices + 1, lengths), "point 120"),
        ((indices, -lengths), "row 0"),
    ]:
        with pytest.raises(ValueError, match=message):
            tow.knn_graph(neighbors=neighbors)


@pytest.mark.parametrize("kernel", ["cubic", lambda t: -t, lambda t: t[:1]])
def test_bad_kernels(kernel):
    with pytest.raises(ValueError, match="kernel"):
        tow.knn_graph(X, kernel=kernel)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("form", [np.array, sp.csr_array])
@pytest.mark.parametrize("width", [2, 20])
def test_epsilon_weights(width, form, metric):
    points = np.random.default_rng(SEED).normal(size=(200, width))
    points[1] = points[0]
    r = distances(points, metric)
    epsilon = 1.001 * np.quantile(r, 0.05)
    graph = tow.epsilon_graph(form(points), epsilon, metric=metric)
    assert_allclose(dense(graph), (r <= epsilon) * np.exp(-4 * (r / epsilon) ** 2), rtol=1e-9)


def test_the_sphere_belongs_to_the_ball():
    assert tow.epsilon_graph(np.arange(10)[:, None] * 0.1, 0.1).n_edges == 9


def test_block_model_densities():
    """The six counts of edges are binomial. A false alarm has a chance of one in a million."""
    sizes, halves = np.array([600, 400, 200]), 1 + np.eye(3, dtype=int)
    graph, blocks = tow.sbm_graph(sizes, within=0.3, between=0.05, seed=SEED)
    members, upper = np.eye(3)[blocks], np.triu_indices(3)
    edges = members.T @ dense(graph) @ members / halves
    pairs = (np.outer(sizes, sizes) - np.diag(sizes)) // halves
    assert_binomial(edges[upper], pairs[upper], np.where(np.eye(3), 0.3, 0.05)[upper])
    again = tow.sbm_graph(sizes, 0.3, 0.05, seed=SEED, n_jobs=3)[0]
    assert_array_equal(dense(again), dense(graph))
    assert not np.array_equal(
        dense(tow.sbm_graph(sizes, 0.3, 0.05, seed=SEED + 1)[0]), dense(graph)
    )


def test_block_model_limits():
    assert tow.sbm_graph([2, 0, 3], 0, 1)[0].n_edges == 6
    assert tow.sbm_graph([2] * 100_000, 1, 0)[0].n_edges == 100_000
    with pytest.raises(ValueError, match="within"):
        tow.sbm_graph([2, 3], 1.5, 0)
    with pytest.raises(MemoryError, match="GB"):
        tow.sbm_graph([10**8], 0.5, 0.5)


@pytest.mark.parametrize("norm", ["l1", "l2"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int64])
@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_rows_are_normalised_as_by_scikit_learn(form, dtype, norm):
    table = form(
        (np.random.default_rng(0).integers(-3, 4, (20, 5)) * (np.arange(20) > 1)[:, None]).astype(
            dtype
        )
    )
    ours, theirs = normalize(table, norm), preprocessing.normalize(table, norm)
    assert (ours.dtype, sp.issparse(ours)) == (theirs.dtype, sp.issparse(theirs))
    assert abs(ours - theirs).max() < 1e-6
