import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning

import tugofwar as tow
from reference.equation import exact
from reference.gallery import blobs, path, random_connected
from tugofwar.auto.blend import FOLD_TOL, Blend


@pytest.mark.parametrize("n", [5, 6])
def test_scores_beside_unreachable_nodes(n):
    graph = tow.Graph.from_edges([0, 1, 3], [1, 2, 4], [1, 3, 1], ids=range(n))
    with pytest.warns(UserWarning, match="unreachable"):
        model = tow.PLaplaceClassifier(p=2).fit(graph, ["A", None, "B"] + [None] * (n - 3))
    assert model.transduction_[1] == "B"
    assert_allclose(model.scores_[1], [0.25, 0.75], atol=1e-4)


def test_uneven_labels():
    graph = tow.Graph.from_edges([0, 1, 2, 3, 4, 5], [3, 3, 3, 4, 5, 6])
    model = tow.PLaplaceClassifier(p=2).fit(graph, [0, 0, 0, -1, -1, -1, 1])
    assert_allclose(model.scores_[3:6, 1], [0.1, 0.4, 0.7], atol=1e-4)


@pytest.mark.parametrize("classes", [2, 4])
def test_certified_labels_are_those_of_the_exact_solution(classes):
    graph, y = random_connected(150, 0), np.r_[np.arange(classes), np.full(150 - classes, -1)]
    W = graph.to_scipy().toarray()
    truth = np.array([exact(W, range(classes), column, 3) for column in np.eye(classes)]).T
    model = tow.PLaplaceClassifier(tol=0.1).fit(graph, y)
    assert 10 < model.certified_.sum() < 150
    assert_array_equal(model.transduction_[model.certified_], truth.argmax(1)[model.certified_])
    assert np.abs(model.scores_ - truth).max() <= model.error_bound_


def test_an_unfinished_solve_says_so():
    X, _, y = blobs()
    with pytest.warns(ConvergenceWarning):
        model = tow.PLaplaceClassifier(max_iter=2).fit(X, y)
    assert not model.converged_
    assert_array_equal(model.certified_, y >= 0)


@pytest.mark.parametrize("p", [2, 3, np.inf])
@pytest.mark.parametrize("blank", [np.nan, None, pd.NA, ""])
def test_regression(blank, p):
    model = tow.PLaplaceRegressor(p=p).fit(path(3), [0.5, blank, 2.5])
    assert model.lower_[1] <= 1.5 <= model.upper_[1]
    assert_allclose(model.transduction_, [0.5, 1.5, 2.5], atol=2e-4)


def test_regression_on_features():
    X, y = [[0], [1], [10], [11]], [-1, np.nan, np.nan, np.nan]
    with pytest.warns(UserWarning, match="2 of 4"):
        model = tow.PLaplaceRegressor(n_neighbors=1).fit(X, y)
    assert_array_equal(model.transduction_, [-1, -1, np.nan, np.nan])
    assert_array_equal(model.predict([[0.3], [12]]), [-1, np.nan])
    with pytest.raises(ValueError, match="row 2 is unreachable"):
        model.score(X, [1, 2, 3, 4])
    with pytest.raises(ValueError, match=r"y\[0\] is 'a'"):
        model.fit(X, ["a", 1, 2, 3])


@pytest.mark.parametrize("balance", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_stopping_early_changes_no_label(seed, balance):
    X, _, y = blobs(seed=seed)
    full = tow.PLaplaceClassifier(tol=1e-10, balance=balance).fit(X, y)
    early = tow.PLaplaceClassifier(tol=1e-10, balance=balance, stop_early=True).fit(X, y)
    assert_array_equal(early.transduction_, full.transduction_)
    assert early.converged_
    assert early.certified_.all()
    assert early.error_bound_ > 1e-10
    assert np.abs(early.scores_ - full.scores_).max() <= early.error_bound_ + 1e-10


def test_stopping_early_follows_a_tie_down_to_tol():
    model = tow.PLaplaceClassifier(tol=1e-8, stop_early=True).fit(path(5), [0, -1, -1, -1, 1])
    assert model.status_.tolist() == ["given", "predicted", "tied", "predicted", "given"]
    assert model.error_bound_ <= 1e-8


def test_a_coarse_graph_judges_points_in_the_plane_as_the_fine_one_does():
    points = np.random.default_rng(0).random((40_000, 2))
    truth = 1 * (points[:, 0] > 0.5)
    model = tow.PLaplaceClassifier().fit(points, np.where(np.arange(40_000) < 30, truth, -1))
    result, is_right = model._result, model.transduction_ == truth
    assert result.fit._judge.coarse.n_nodes < 10_000
    fine = Blend(result.fit.problem, FOLD_TOL).confidence()
    errors = [
        np.mean((chances - is_right) ** 2)
        for chances in (model.confidence_, fine.chance_of(np.arange(40_000), result.codes))
    ]
    assert errors[0] < errors[1] + 0.01
    assert np.isfinite(result.agreement).nonzero()[0].tolist() == [*range(30)]
    rough, exact = (result.cross_validate(3, may_coarsen=flag) for flag in (True, False))
    assert abs(rough.accuracy - exact.accuracy) <= 0.1
