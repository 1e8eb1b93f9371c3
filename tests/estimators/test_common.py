"""What every classifier must do."""

import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import tugofwar as tow
from reference.gallery import blobs, path

CLASSIFIERS = [
    tow.AutoClassifier(),
    tow.AutoClassifier(method="blend"),
    tow.PLaplaceClassifier(),
    tow.LaplaceClassifier(),
    tow.LaplaceClassifier(reweighting="wnll"),
    tow.LaplaceClassifier(reweighting="poisson"),
    tow.LaplaceClassifier(order=2),
    tow.PoissonClassifier(),
    tow.PoissonMBOClassifier(class_prior="uniform"),
    tow.VolumeMBOClassifier(class_prior="uniform"),
    tow.CenteredKernelClassifier(),
    tow.EikonalClassifier(),
    tow.VariationalPLaplaceClassifier(),
]


@pytest.fixture(params=CLASSIFIERS, ids=repr)
def model(request):
    return clone(request.param)


def labels(text):
    return [None if letter == "?" else letter for letter in text]


def spelled(model):
    return "".join(label or "?" for label in model.transduction_)


# Their random data has all three faults.
@pytest.mark.filterwarnings("ignore:the result is near chance")
@pytest.mark.filterwarnings("ignore:y has only one class", "ignore:copies of a row have conflict")
@parametrize_with_checks(
    [*CLASSIFIERS, tow.PLaplaceRegressor(), tow.AutoRegressor()],
    expected_failed_checks=lambda _: {"check_classifiers_classes": "it uses -1 as a real class"},
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_parts_without_a_label(model):
    graph = tow.Graph.from_edges([0, 1, 2, 4, 0], [1, 2, 3, 5, 6], [1, 1, 1, 1, 0])
    with pytest.warns(UserWarning, match="3 of 7 rows are unreachable") as caught:
        model.fit(graph, labels("A??B???"))
    assert len(caught) == 1
    assert spelled(model) == "AABB???"
    assert model.status_[4:].tolist() == ["unreachable"] * 3
    assert_array_equal(model.reachable_, np.arange(7) < 4)
    assert_array_equal(model.label_distributions_[4:], 0.5)
    assert np.isnan(model.scores_[4:]).all()
    assert not model.certified_[4:].any()
    assert_array_equal(model.confidence_[[0, 3, 4, 5, 6]], [1, 1, 0, 0, 0])
    picks = model.suggest(9).tolist()
    assert (picks[:2], sorted(picks)) == ([4, 6], [1, 2, 4, 5, 6])


@pytest.mark.parametrize(
    ("given", "expected"),
    [("A??BA??B", "AABBAABB"), ("A??BC??D", "AABBCCDD"), ("B??C??A?", "BBCCAAAA")],
)
def test_two_labelled_parts(model, given, expected):
    graph = tow.Graph.from_edges([0, 1, 2, 4, 5, 6], [1, 2, 3, 5, 6, 7])
    assert spelled(model.fit(graph, labels(given))) == expected


def test_one_class(model):
    with pytest.warns(UserWarning, match="only one class"):
        model.fit(path(4), labels("A???"))
    assert spelled(model) == "AAAA"
    assert np.isfinite(model.scores_).all()
    assert model.confidence_.tolist() == [1, 0.5, 0.5, 0.5]
    assert model.suggest(2).size == 2


def test_an_exact_tie(model):
    model.fit(path(3), labels("B?A"))
    assert spelled(model) == "BAA"
    assert model.status_[1] == "tied"
    assert not model.certified_[1]


def test_a_long_way_from_the_labels(model):
    model.fit(path(200), labels("A" + "?" * 198 + "B"))
    decided = model.status_ != "tied"
    assert_array_equal(model.transduction_[decided], np.repeat(["A", "B"], 100)[decided])
    assert decided.sum() >= 198 or isinstance(model, tow.CenteredKernelClassifier)


def test_every_row_labelled_or_isolated(model):
    assert spelled(model.fit(tow.Graph(np.zeros((3, 3))), labels("ABA"))) == "ABA"
    assert model.confidence_.tolist() == [1, 1, 1]
    assert model.suggest(1).size == 0


@pytest.mark.parametrize("unit", [1e-100, 1e100])
def test_extreme_weights(model, unit):
    assert spelled(model.fit(path(4, [unit] * 3), labels("A??B"))) == "AABB"
    assert 0.5 <= model.confidence_.min() < 1


def test_class_sizes_are_met(model):
    X, _, y = blobs()
    counts = np.bincount(model.set_params(class_prior=[3, 1, 1]).fit(X, y).transduction_)
    assert np.abs(counts - [90, 30, 30]).max() <= np.sum(model.status_ == "tied")


def test_given_labels_are_kept(model):
    X, truth, _ = blobs()
    y = np.where(np.arange(150) < 60, truth, -1)
    y[0] = 1
    model.fit(X, y)
    assert_array_equal(model.transduction_[:60], y[:60])
    assert_array_equal(model.label_distributions_.argmax(axis=1), model.transduction_)
    assert_allclose(model.label_distributions_.sum(axis=1), 1)
    assert model.label_distributions_.min() >= 0
    assert model.converged_
    assert np.mean(model.transduction_ == truth) > 0.85


def test_a_point_is_not_its_own_neighbour(model):
    model.set_params(n_neighbors=1).fit([[0], [1], [10], [11]], labels("A??B"))
    assert model.graph_.n_edges == 2
    assert spelled(model) == "AABB"


def test_duplicates_take_the_label_of_their_surroundings(model):
    X = np.random.default_rng(0).normal(size=(100, 2)) + np.repeat([[0, 0], [6, 0]], 50, axis=0)
    X[85:] = [7.5, 0]
    model.fit(X, labels("A" + "?" * 49 + "B" + "?" * 49))
    nearest = np.linalg.norm(X[:85] - X[85], axis=1).argmin()
    assert spelled(model)[85:] == spelled(model)[nearest] * 15
    # The centred kernel gets these surroundings wrong, with or without a solver's error.
    assert spelled(model)[nearest] == "B" or isinstance(model, tow.CenteredKernelClassifier)


def test_new_points_and_scoring(model):
    X, y = [[0], [0.1], [0.9], [1]], labels("A??B")
    model.fit(X, y)
    assert_allclose(model.predict_proba([[1000], [1e200]]).sum(axis=1), 1)
    assert model.predict([[0.01], [0.99]]).tolist() == ["A", "B"]
    assert_array_equal(model.predict(X), model.transduction_)
    assert model.score(X, y) == 1
    assert model.score(X, labels("B??B"), sample_weight=[3, 9, 9, 1]) == 0.25


def test_predict_abstains_among_unreachable_rows(model):
    with pytest.warns(UserWarning, match="unreachable"):
        model.set_params(n_neighbors=1).fit([[0], [1], [10], [11]], [0, 1, -1, -1])
    assert model.predict([[0.1], [10.2]]).tolist() == [0, -1]
    assert_array_equal(model.predict_proba([[10.2]]), 0.5)


def test_predict_needs_features(model):
    model.fit([[0], [1]], [0, 1]).fit(path(2), [0, 1])
    with pytest.raises(ValueError, match="transduction_"):
        model.predict([[0]])
    assert model.score(model.graph_, [0, 0]) == 0.5


@pytest.mark.parametrize(
    "change", [lambda X: X * 1e-150, lambda X: X * 1e150, lambda X: X + 1e9, sp.csr_array]
)
def test_units_and_storage_do_not_matter(model, change):
    X, _, y = blobs()
    expected = clone(model).fit(X, y)
    assert_array_equal(model.fit(change(X), y).transduction_, expected.transduction_)
    assert_array_equal(model.predict(change(X + 0.1)), expected.predict(X + 0.1))


def test_pipeline_and_pickle(model):
    X, truth, y = blobs(labels=10)
    frame = pd.DataFrame(X * [1, 1000], columns=["a", "b"])
    pipeline = pickle.loads(pickle.dumps(make_pipeline(StandardScaler(), model).fit(frame, y)))
    assert pipeline.score(frame + 0.01, truth) > 0.8


def test_bad_features_name_the_row(model):
    with pytest.raises(ValueError, match="row 1"):
        model.fit([[1.0], [np.nan]], [0, 1])
    with pytest.raises(ValueError, match="row 3"):
        model.set_params(metric="cosine").fit([[1.0], [0.0], [1.0], [np.inf]], [0, 1, 0, 1])


def test_labels_go_by_id(model):
    graph = tow.Graph.from_edges(["d", "c", "b"], ["c", "b", "a"])
    series = pd.Series({"d": "R", "c": None, "b": None, "a": "B"})
    for y in series, series.dropna(), {"d": "R", "a": "B"}:
        assert spelled(model.fit(graph, y)) == "BBRR"


@pytest.mark.parametrize("noise", [0, 1e-6])
def test_copies_change_nothing(model, noise):
    X, _, y = blobs()
    expected, rows = clone(model).fit(X, y), np.repeat(np.arange(150), 12)
    copied = X[rows] + np.random.default_rng(0).normal(0, noise, (1800, 2))
    copied[::12] = X
    model.fit(copied, np.where(np.arange(1800) % 12 == 5, y[rows], -1))
    for name in "transduction_", "scores_", "confidence_", "certified_", "reachable_":
        assert_array_equal(getattr(model, name), getattr(expected, name)[rows], err_msg=name)
    assert_array_equal(model.agreement_[5::12], expected.agreement_)
    assert_array_equal(model.suggest(3), 12 * expected.suggest(3))
    assert_array_equal(model.predict(X + 0.1), expected.predict(X + 0.1))


def test_a_class_that_only_an_outvoted_copy_has(model):
    X, _, y = blobs(labels=3)
    with pytest.warns(UserWarning, match="rows 0 and 150 have 0 and 7"):
        model.fit(np.r_[X, X[:1]], np.r_[y, 7])
    assert np.flatnonzero(model.transduction_ == 7).tolist() == [150]
    assert_array_equal(model.classes_[model.label_distributions_.argmax(1)], model.transduction_)
    assert 0 < model.confidence_.min() <= model.confidence_[150] == 1
    assert model.suggest(3).size == 3
    assert model.cross_validate(2).rows[-1] == 150


def test_warm_start_reuses_the_graph_only_for_the_same_data(model):
    X, truth, y = blobs()
    graph = model.set_params(warm_start=True).fit(X, y).graph_
    y[20] = truth[20]
    assert model.fit(X.copy(), y).graph_ is graph
    assert np.mean(model.transduction_ == clone(model).fit(X, y).transduction_) > 0.98
    other = model.set_params(n_neighbors=12).fit(X, y).graph_
    assert other is not graph
    X[7] += 0.5
    assert model.fit(X, y).graph_ is not other
