"""The default on data large enough for its short cuts: coarse folds, refits and shortlists."""

import pickle
from functools import cache

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal

import tugofwar as tow
from reference.chance import SEED
from tugofwar import _core
from tugofwar.auto import checks, scoring
from tugofwar.auto.sources import graph_vote, nearby_labels
from tugofwar.datasets.dataset import few_labels
from tugofwar.graph import coarse


@cache
def clouds(n, classes, width, gap):
    random = np.random.default_rng(SEED)
    truth = random.permutation(n) % classes
    X = random.normal(gap * random.normal(size=(classes, width))[truth]).astype(np.float32)
    return X, tow.knn_graph(X), truth


def right(model, truth):
    return np.mean(model.transduction_ == truth)


def count_calls(monkeypatch, owner, name):
    calls, call = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: calls.append(given) or call(*given))
    return calls


@pytest.mark.parametrize("form", [0, 1], ids=["features", "graph"])
def test_coarse_folds_judge_as_exact_ones_do(form, monkeypatch):
    *data, truth = clouds(coarse.LARGE, 6, 6, 1.8)
    y, made = few_labels(truth, 20, SEED), count_calls(monkeypatch, coarse, "CoarseGraph")
    quick = tow.AutoClassifier().fit(data[form], y)
    assert made
    monkeypatch.setattr(checks, "coarsened", lambda *_: None)
    exact = tow.AutoClassifier().fit(data[form], y)
    assert np.mean(quick.validation_.predicted == exact.validation_.predicted) > 0.9
    assert np.mean(quick.transduction_ == exact.transduction_) > 0.97
    assert quick.confidence_.mean() == pytest.approx(exact.confidence_.mean(), abs=0.06)


def test_a_large_graph_finds_and_suggests_a_class_without_labels():
    _, graph, truth = clouds(coarse.LARGE, 6, 6, 1.8)
    model = tow.AutoClassifier().fit(graph, np.where(truth < 5, few_labels(truth, 20, SEED), -1))
    assert model.novelty_[truth == 5].mean() > 2 * model.novelty_[truth < 5].mean()
    assert 5 in truth[model.suggest(5)]
    assert_array_equal(pickle.loads(pickle.dumps(model)).suggest(5), model.suggest(5))


def test_a_hundred_refits_do_not_drift(monkeypatch):
    X, _, truth = clouds(2000, 5, 6, 1.5)
    monkeypatch.setattr(checks, "SLOW", 0)
    y, model = few_labels(truth, 5, SEED), tow.AutoClassifier(warm_start=True)
    trials = count_calls(monkeypatch, checks.Checker, "hold_out")
    for row in np.flatnonzero(y < 0)[:100]:
        y[row] = truth[row]
        model.fit(X, y)
    assert len(trials) < 20
    assert np.mean(model.transduction_ == tow.AutoClassifier().fit(X, y).transduction_) > 0.97
    # Once the weights are validated again, nothing at all is left of the earlier fits.
    y[row] = -1
    y[np.flatnonzero(y >= 0)[0]] = -1
    fresh = tow.AutoClassifier().fit(X, y)
    assert_allclose(model.fit(X, y).scores_, fresh.scores_, atol=2e-3)
    assert_allclose(model.confidence_, fresh.confidence_, atol=0.03)


def test_a_refit_solves_only_the_class_that_gained_a_label(monkeypatch):
    _, graph, truth = clouds(coarse.LARGE, 6, 6, 1.8)
    y = few_labels(truth, 5, SEED)
    greens = count_calls(monkeypatch, graph_vote, "greens")
    ranks = count_calls(monkeypatch, nearby_labels, "pagerank")
    model = tow.AutoClassifier(warm_start=True).fit(graph, y)
    row = np.flatnonzero(y < 0)[0]
    y[row] = truth[row]
    greens.clear(), ranks.clear(), model.fit(graph, y)
    assert [problem.n_classes for problem, _ in greens + ranks] == [1, 1]
    assert_array_equal(model.validation_.rows, np.flatnonzero(y >= 0))
    assert_array_equal(np.isfinite(model.agreement_), y >= 0)


@pytest.mark.parametrize("change", ["label", "class", "prior", "features", "matrix"])
def test_a_refit_notices_what_else_changed(change, monkeypatch):
    monkeypatch.setattr(checks, "SLOW", 0)
    X, graph, truth = clouds(2000, 5, 6, 1.5)
    X, y, options = X.copy(), few_labels(truth, 8, SEED), {}
    if change == "matrix":
        X, options = graph.to_scipy(), {"kernel": "precomputed"}
    model = tow.AutoClassifier(warm_start=True, **options).fit(X, y)
    assert model.scores_.shape == model.label_distributions_.shape
    match change:
        case "label":
            y[np.argmax(y == 0)] = 1
        case "class":
            y[np.argmax(y < 0)] = 9
        case "prior":
            options = {"class_prior": [3, 1, 1, 1, 1]}
        case "features":
            X[:, 0] *= 2
        case "matrix":
            X.data **= 0.5
    fresh = tow.AutoClassifier(**options).fit(X, y)
    assert_allclose(model.set_params(**options).fit(X, y).scores_, fresh.scores_, atol=2e-3)


@pytest.mark.parametrize("form", [0, 1], ids=["features", "graph"])
@pytest.mark.parametrize("per_class", [1, 3])
def test_shortlists_do_as_well_as_every_score(form, per_class, monkeypatch):
    *data, truth = clouds(2400, 80, 24, 1.0)
    y = few_labels(truth, per_class, SEED)
    full = tow.AutoClassifier().fit(data[form], y)
    monkeypatch.setattr(scoring, "MANY_SCORES", 0)
    model = tow.AutoClassifier().fit(data[form], y)
    assert right(model, truth) > right(full, truth) - 0.02
    assert model.confidence_.mean() < right(model, truth) + 0.06
    assert np.count_nonzero(model.scores_, axis=1).max() <= 11 < np.count_nonzero(full.scores_[0])


def test_many_classes_make_no_dense_table_until_asked():
    X, _, truth = clouds(21_000, 210, 16, 2.0)
    y = few_labels(truth, 6, SEED)
    model = tow.AutoClassifier().fit(X, y)
    assert right(model, truth) == pytest.approx(model.confidence_.mean(), abs=0.03)
    assert_allclose(model.class_shares_, 1 / 210, rtol=0.5)
    assert model.suggest(3).size == model.explain(0, 3).weight.gt(0).sum() == 3
    assert_array_equal(model.validation_.rows, np.flatnonzero(y >= 0))
    assert np.nanmedian(model.agreement_) > 0.9 > model.novelty_.mean()
    assert model.score(X[:500] + 0.01, truth[:500]) > 0.95
    assert len(pickle.dumps(model)) < 21_000 * 210 * 8 / 2

    assert model.scores_.shape == model.label_distributions_.shape == (21_000, 210)
    assert_allclose(model.label_distributions_.sum(axis=1), 1)
    assert_array_equal(model.label_distributions_.argmax(axis=1), model.transduction_)
    assert model.scores_ is model.scores_


def test_shortlists_reach_far_rows_and_no_other_component(monkeypatch):
    monkeypatch.setattr(scoring, "MANY_SCORES", 0)
    path = sp.diags_array([np.ones(299)] * 2, offsets=[-1, 1])
    y = np.full(900, -1)
    y[:70], y[300], y[599] = np.arange(70), 3, 4
    with pytest.warns(UserWarning, match="300 of 900 rows are unreachable"):
        model = tow.AutoClassifier().fit(tow.Graph(sp.block_diag([path] * 3)), y)
    assert set(model.transduction_[150:300]) == {69}
    assert (set(model.transduction_[300:440]), set(model.transduction_[460:600])) == ({3}, {4})
    assert set(model.status_[600:]) == {"unreachable"}
    assert not model.confidence_[600:].any()
    assert_allclose(model.label_distributions_[600:], 1 / 70)
    assert np.isnan(model.scores_[600:]).all()
    assert set(np.nonzero(model.label_distributions_[300:600])[1]) == {3, 4}


def test_shortlists_beside_links_that_say_nothing(monkeypatch):
    X, _, truth = clouds(2400, 80, 40, 1.0)
    links, y = tow.sbm_graph([2400], 0.003, 0, seed=SEED)[0], few_labels(truth, 3, SEED)
    full = tow.AutoClassifier().fit(X, y, graph=links)
    monkeypatch.setattr(scoring, "MANY_SCORES", 0)
    model = tow.AutoClassifier().fit(X, y, graph=links)
    assert right(model, truth) > right(full, truth) - 0.03
    assert model.score(X + 0.01, truth) > right(model, truth) - 0.05


def test_given_class_sizes_are_met_with_many_classes(monkeypatch):
    monkeypatch.setattr(scoring, "MANY_SCORES", 0)
    _, graph, truth = clouds(2400, 80, 24, 1.0)
    model = tow.AutoClassifier(class_prior="uniform").fit(graph, few_labels(truth, 3, SEED))
    assert_allclose(np.bincount(model.transduction_), 30, atol=2)


def results(n_jobs):
    found = []
    for classes in 6, 150:
        X, _, truth = clouds(coarse.LARGE, classes, 6, 1.8 + classes / 50)
        model = tow.AutoClassifier(n_jobs=n_jobs).fit(X, few_labels(truth, 2, SEED))
        found += [
            model.confidence_,
            model.novelty_,
            model.suggest(3),
            model.predict_proba(X[:9] + 1),
        ]
    return np.concatenate([own.ravel() for own in found])


@pytest.mark.filterwarnings("ignore:.*rows are unreachable")
def test_no_bit_depends_on_the_threads_or_the_instructions(monkeypatch):
    expected = results(3)
    monkeypatch.setenv("TUGOFWAR_SIMD", _core.simd_levels()[0])
    assert_array_equal(results(1), expected)
