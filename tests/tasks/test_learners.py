"""The registry, the prepared graph, and the branches for large graphs and many classes."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tugofwar as tow
from reference.gallery import blobs
from tugofwar._base.runtime import Runtime
from tugofwar.auto import blend
from tugofwar.methods import registry
from tugofwar.tasks.classification import classify
from tugofwar.tasks.data import GraphOptions, Inputs
from tugofwar.tasks.learners import learner_named
from tugofwar.tasks.targets.labels import read_classes


def blocks(classes, size, within, between):
    graph, truth = tow.sbm_graph([size] * classes, within, between, seed=0)
    return graph, truth, np.where(np.arange(truth.size) % size < 3, truth, -1)


def by_name(X, y, name, shares=None, **options):
    data = GraphOptions(runtime=Runtime()).build(Inputs(X, None, None))
    return classify(data, read_classes(y, len(y), -1), learner_named(name, **options), shares)


@pytest.mark.parametrize("name", [*registry.AUTOMATIC, *registry.METHODS])
def test_every_method_tells_fourteen_classes_apart(name):
    truth = np.repeat(np.arange(14), 20)
    X = np.random.default_rng(0).normal(5 * np.eye(14)[truth])
    y = np.where(np.arange(truth.size) % 20 < 3, truth, -1)
    result = by_name(X, y, name, np.full(14, 1 / 14) if "mbo" in name else None)
    assert result.scores.shape == (280, 14)
    assert np.mean(result.answers == truth) > 0.9
    assert result.confidence[y < 0].mean() > 0.7
    assert result.cross_validate(3).accuracy > 0.8


def test_a_method_by_name_is_its_estimator():
    X, _, y = blobs()
    model = tow.LaplaceClassifier(reweighting="wnll", order=2, balance=True).fit(X, y)
    named = by_name(X, y, "wnll", order=2, balance=True)
    assert_array_equal(named.distributions, model.label_distributions_)
    with pytest.raises(ValueError, match="p has no effect on poisson"):
        learner_named("poisson", p=3)


def test_a_large_graph_gets_three_folds_and_no_further_solves(monkeypatch):
    graph, truth, y = blocks(12, 250, 0.22, 0.001)
    assert graph.n_edges * 12 > blend.LARGE
    solved, find = [], registry.find
    monkeypatch.setattr(registry, "find", lambda name: solved.append(name) or find(name))
    model = tow.AutoClassifier(method="blend").fit(graph, y)
    assert solved == ["poisson-pwll"] * 4
    assert model.score(graph, truth) > 0.99
    assert_array_equal(model.validation_.rows, np.flatnonzero(y >= 0))


def test_a_fit_with_all_its_advice_copies_the_matrix_once(monkeypatch):
    graph, _, y = blocks(3, 60, 0.3, 0.02)
    copies, to_scipy = [], tow.Graph.to_scipy
    monkeypatch.setattr(tow.Graph, "to_scipy", lambda own: copies.append(own) or to_scipy(own))
    model = tow.AutoClassifier(warm_start=True).fit(graph, y)
    model.suggest(3), model.cross_validate(2), model.fit(graph, y).confidence_
    assert copies == [graph]
