import pickle

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal

import tugofwar as tow
from reference.chance import SEED
from reference.search import distances
from tugofwar import _core
from tugofwar._base.runtime import Runtime
from tugofwar.graph.search.neighbors import Index, query

FORMS = {"f64": np.array, "f32": np.float32, "fortran": np.asfortranarray, "sparse": sp.csc_array}
# Over 100 seeds, each approximate search below had a mean recall of at least 0.998, with a standard
# deviation of at most 0.0004. If its 1,200 or more rows miss their neighbours independently,
# Chernoff's bound puts a recall below this one, a false alarm, at a chance under 1e-12.
LEAST_RECALL = 0.98


def manifold(n, width, seed=0):
    random = np.random.default_rng(seed)
    return np.tanh(random.normal(size=(n, 8)) @ random.normal(size=(8, width)) / 2)


def recall(X, lengths, metric="euclidean"):
    return np.mean(lengths <= np.sort(distances(X, metric))[:, [lengths.shape[1] - 1]] * (1 + 1e-6))


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("n", "width", "k"), [(2, 3, 1), (333, 2, 7), (200, 10, 199), (301, 77, 5)]
)
def test_exact_search_agrees_with_brute_force(n, width, k, form, metric):
    X = manifold(n, width).astype(np.float32).astype(float)
    indices, lengths = tow.nearest_neighbors(FORMS[form](X), k, metric=metric)
    truth = distances(X, metric)
    assert_allclose(lengths, np.sort(truth)[:, :k], rtol=1e-6)
    assert_allclose(lengths, np.take_along_axis(truth, indices, axis=1), rtol=1e-9)
    assert np.all(np.diff(np.sort(indices)) > 0)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("form", ["f64", "sparse"])
def test_approximate_search(form, metric):
    X, options = manifold(2000, 40, SEED), {"metric": metric, "method": "approximate", "seed": SEED}
    indices, lengths = tow.nearest_neighbors(FORMS[form](X), 10, **options)
    assert recall(X, lengths, metric) >= LEAST_RECALL
    assert_allclose(lengths, np.take_along_axis(distances(X, metric), indices, axis=1), rtol=1e-9)
    assert np.all(np.diff(np.sort(indices)) > 0)


@pytest.mark.parametrize("method", ["exact", "approximate"])
@pytest.mark.parametrize(
    "distort",
    [
        lambda X: X + 1e6 * (np.arange(len(X)) % 3)[:, None],
        lambda X: X * np.r_[1e5, np.ones(X.shape[1] - 1)],
        lambda X: np.r_[X[:-1], X[-1:] * 1e30],
        lambda X: X[np.arange(len(X)) % 40],
        lambda X: 0 * X,
    ],
    ids=["tight clusters", "one huge column", "outlier", "duplicates", "all equal"],
)
def test_awkward_data(distort, method):
    X = distort(manifold(1200, 30, SEED))
    lengths = tow.nearest_neighbors(X, 10, method=method, seed=SEED)[1]
    assert recall(X, lengths) >= (1 if method == "exact" else LEAST_RECALL)


@pytest.mark.parametrize("method", ["exact", "approximate"])
@pytest.mark.parametrize("width", [3, 30])
@pytest.mark.parametrize(("scale", "shift"), [(1e-200, 0), (1e200, 0), (1 / 255, 0), (1, 1e12)])
def test_scaling_and_shifting_change_nothing(scale, shift, width, method):
    X = np.round(20 * manifold(600, width, SEED))
    before = tow.nearest_neighbors(X, 5, method=method, seed=SEED)
    after = tow.nearest_neighbors(X * scale + shift, 5, method=method, seed=SEED)
    assert_array_equal(np.sort(after[0]), np.sort(before[0]))
    assert_allclose(after[1] / scale, before[1], rtol=1e-9)


def test_very_wide_sparse_features():
    X = manifold(100, 6)
    wide = sp.csr_array((X.ravel(), np.tile(np.arange(6) << 37, 100), np.arange(101) * 6))
    assert_array_equal(tow.nearest_neighbors(wide, 3)[0], tow.nearest_neighbors(X, 3)[0])


@pytest.mark.parametrize("form", [np.array, sp.csr_array])
@pytest.mark.parametrize(
    ("row", "options", "message"),
    [
        ([1, np.nan], {}, "row 2 .* NaN in column 1"),
        ([np.inf, 1], {}, "row 2 .* inf in column 0"),
        ([0, 0], {"metric": "cosine"}, "row 2 .* all zeros"),
        ([1, 1], {"metric": "manhattan"}, "metric"),
        ([1, 1], {"method": "fast"}, "method"),
        ([1, 1], {"k": 3}, "k is 3"),
        ([1, 1], {"k": 1.5}, "k is 1.5"),
        ([1, 1], {"seed": -1}, "seed"),
    ],
)
def test_bad_input_is_named(row, options, message, form):
    with pytest.raises(ValueError, match=message):
        tow.nearest_neighbors(form([[1.0, 2], [3, 4], row]), **{"k": 1, **options})


def test_exact_search_of_very_long_rows():
    X = np.random.default_rng(SEED).normal(size=(150, 4200))
    X[::3, 7] *= 300
    assert_allclose(tow.nearest_neighbors(X, 5)[1], np.sort(distances(X, "euclidean"))[:, :5])


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize(
    ("width", "method"), [(3, "auto"), (30, "exact"), (30, "approximate"), (300, "approximate")]
)
def test_a_kept_index_answers_queries(width, method, metric):
    X, runtime = manifold(6300, width, SEED), Runtime()
    table, queries = X[:6000], X[6000:].astype(np.float32)
    index, exact = Index(10, metric, method, SEED), query(table, queries, 10, metric, runtime)
    index.neighbors(table, runtime)
    lists = index.query(table, queries, runtime)
    hits = lists.distances <= exact.distances[:, -1:] * (1 + 1e-6)
    assert hits.mean() >= (0.97 if method == "approximate" else 1)
    again = pickle.loads(pickle.dumps(index)).query(table, queries, runtime)
    assert_array_equal(again.indices, lists.indices)


@pytest.mark.parametrize("size", [1e20, 1e60, 1e250])
def test_a_query_far_beyond_the_table(size):
    table, runtime = manifold(3000, 200, SEED), Runtime()
    lists = Index(3, "euclidean", "approximate", SEED).query(table, size * table[:2], runtime)
    assert_allclose(lists.distances / size, np.linalg.norm(table[:2], axis=1)[:, None] * np.ones(3))


def test_predict_uses_the_index_of_the_fit(monkeypatch):
    X = manifold(3000, 40, SEED)
    y = np.where(np.arange(3000) < 60, X[:, 0] > 0, -1)
    model = tow.AutoClassifier(search="approximate").fit(X, y)
    for name in "Index", "query":
        monkeypatch.delattr(_core, name)
    assert_array_equal(model.predict(X[:200]), model.transduction_[:200])
