"""Copies, near-copies and empty rows."""

import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits
from sklearn.preprocessing import normalize

import tugofwar as tow
from reference.gallery import blobs
from tugofwar._base.runtime import Runtime
from tugofwar.graph.build.copies import distinct_rows


def nodes(table, metric="euclidean"):
    return distinct_rows(table, 10, metric, Runtime()).nodes


@pytest.mark.parametrize(("times", "noise"), [(6, 0), (10, 0), (12, 1e-6)])
def test_repeated_digits(times, noise):
    X, truth = (part[:500] for part in load_digits(return_X_y=True))
    y, random = np.where(np.arange(500) < 30, truth, -1), np.random.default_rng(0)
    alone = np.mean(tow.AutoClassifier().fit(X, y).transduction_ == truth)
    rows = random.permutation(np.repeat(np.arange(500), times))
    model = tow.AutoClassifier().fit(X[rows] + random.normal(0, noise, (rows.size, 64)), y[rows])
    assert alone > 0.9
    assert np.mean(model.transduction_ == truth[rows]) == pytest.approx(alone, abs=0.01)
    assert model.graph_.n_nodes == rows.size
    assert (
        np.mean(tow.AutoClassifier().fit(model.graph_, y[rows]).transduction_ == truth[rows]) > 0.9
    )


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("store", [np.asarray, np.float32, sp.csr_array])
@pytest.mark.parametrize("width", [5, 40, 700])
def test_near_copies_are_found_and_nothing_else(metric, store, width):
    random = np.random.default_rng(0)
    points = normalize(random.normal(size=(300, width)))
    rows = np.r_[np.arange(300), random.integers(100, size=900), np.zeros(200, int)]
    table = points[rows] + random.normal(0, 1e-6, (rows.size, width))
    if metric == "cosine":
        table *= random.uniform(1, 9, (rows.size, 1))
    assert_array_equal(nodes(store(table), metric), rows)


@pytest.mark.parametrize(
    "table",
    [
        np.linspace(1, 2, 20_000)[:, None],
        np.random.default_rng(0).random((20_000, 2)),
        np.random.default_rng(0).normal(size=(600, 3)) + 1e6 * (np.arange(600) % 3)[:, None],
        np.r_[np.random.default_rng(0).normal(size=(600, 3)), [[1e12, 0, 0]]],
    ],
    ids=["a fine grid", "a dense square", "clusters far apart", "an outlier"],
)
def test_rows_that_are_merely_close_stay_apart(table):
    assert_array_equal(nodes(table), np.arange(len(table)))


def test_copies_among_precomputed_distances():
    X, _, y = blobs()
    rows = np.tile(np.arange(150), 12)
    copied = X[rows] + np.random.default_rng(0).normal(0, 1e-6, (1800, 2))
    model = tow.LaplaceClassifier(metric="precomputed").fit(cdist(copied, copied), y[rows])
    expected = tow.LaplaceClassifier().fit(X, y)
    assert_allclose(model.scores_, expected.scores_[rows], atol=1e-3)
    assert_array_equal(model.predict(cdist(X + 0.1, copied)), expected.predict(X + 0.1))


def test_conflicting_labels_are_named_and_kept():
    frame = pd.DataFrame({"x": [0, 0, 0, 0, 1, 8, 9]}, list("abcdefg"))
    with pytest.warns(UserWarning, match="rows 'a' and 'b' have 'B' and 'A'") as caught:
        model = tow.LaplaceClassifier().fit(frame, ["B", "A", "A", None, None, None, "B"])
    assert len(caught) == 1
    assert "".join(model.transduction_) == "BAAAABB"
    assert model.status_[:4].tolist() == ["given", "given", "given", "predicted"]
    assert_allclose(model.confidence_[:4], [1, 1, 1, 2 / 3])


def test_copies_are_hidden_together():
    X, _, y = blobs(labels=5)
    expected = tow.AutoClassifier().fit(X, y).cross_validate(3)
    model = tow.AutoClassifier().fit(np.repeat(X, 2, axis=0), np.repeat(y, 2))
    found = model.cross_validate(3)
    assert_array_equal(found.rows, np.flatnonzero(np.repeat(y, 2) >= 0))
    assert_array_equal(found.predicted, np.repeat(expected.predicted, 2))
    assert_array_equal(model.validation_.rows, found.rows)


def test_the_regressor_takes_the_mean_of_copies():
    with pytest.warns(UserWarning, match="rows 0 and 1 have 1.0 and 3.0"):
        model = tow.PLaplaceRegressor().fit([[0], [0], [0], [1], [2]], [1, 3, None, None, 4])
    assert_allclose(model.transduction_, [1, 3, 2, 3, 4], atol=1e-3)
    assert np.all((model.lower_ <= model.transduction_) & (model.transduction_ <= model.upper_))


def test_a_warm_start_and_a_pickle_with_copies():
    X, truth, y = (np.repeat(part, 2, axis=0) for part in blobs())
    model = pickle.loads(pickle.dumps(tow.AutoClassifier(warm_start=True).fit(X, y)))
    graph, y[41] = model.graph_, truth[41]
    assert model.fit(X, y).graph_ is graph
    assert model.fit(X[:-1], y[:-1]).graph_.n_nodes == 299


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("store", [np.asarray, sp.csr_array])
@pytest.mark.parametrize("width", [8, 100])
def test_empty_rows_are_set_aside(metric, store, width):
    random, truth = np.random.default_rng(0), np.arange(600) % 3
    X = normalize(random.normal(3 * np.eye(3, width)[truth]))
    y, empty = np.where(np.arange(600) < 9, truth, -1), np.arange(600) % 60 == 17
    X[empty], y[17] = 0, 2
    expected = tow.AutoClassifier(metric=metric).fit(store(X[~empty]), y[~empty])
    with pytest.warns(UserWarning, match="10 of 600 rows are empty.*row 17") as caught:
        model = tow.AutoClassifier(metric=metric).fit(store(X), y)
    assert len(caught) == 1
    assert_array_equal(model.transduction_[~empty], expected.transduction_)
    assert_array_equal(model.confidence_[~empty], expected.confidence_)
    assert model.transduction_[empty].tolist() == [2] + [-1] * 9
    assert model.status_[empty].tolist() == ["given"] + ["unreachable"] * 9
    assert model.confidence_[empty].tolist() == [1] + [0] * 9
    assert_array_equal(model.suggest(5), np.flatnonzero(~empty)[expected.suggest(5)])
    with pytest.warns(UserWarning, match="1 of 3 rows are empty"):
        found = model.predict(store(X[76:79]))
    assert_array_equal(found, model.transduction_[76:79])


@pytest.mark.parametrize(
    "table",
    [[[0], [1], [2]], np.argwhere(np.ones((5, 5))), np.eye(5, 4, -1)],
    ids=["a line", "a grid", "indicators of a category"],
)
def test_the_origin_is_an_ordinary_point_of_a_narrow_table(table):
    model = tow.LaplaceClassifier().fit(table, {1: "A", 2: "B"})
    assert model.reachable_.all()


def test_nothing_but_empty_rows():
    with pytest.raises(ValueError, match="every row"), pytest.warns(UserWarning, match="empty"):
        tow.LaplaceClassifier().fit(np.zeros((3, 20)), [0, 1, -1])
    with (
        pytest.raises(ValueError, match="every labelled"),
        pytest.warns(UserWarning, match="empty"),
    ):
        tow.LaplaceClassifier(metric="cosine").fit([[0], [0], [1]], [0, 1, -1])
