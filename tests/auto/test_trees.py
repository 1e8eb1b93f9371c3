"""Trees on tables, and on the roles of a network's nodes."""

import pickle

import networkx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits

import tugofwar as tow
from tugofwar import _core
from tugofwar._base.runtime import Runtime
from tugofwar.auto.columns import suits_trees
from tugofwar.methods.forest import Forest, ForestParams

pytestmark = pytest.mark.filterwarnings("ignore:.* rows are unreachable")


def fitted(data, truth, n_labels, **options):
    y = np.where(np.arange(truth.size) < n_labels, truth, -1)
    model = tow.AutoClassifier().fit(data, y, **options)
    return model, np.mean((model.transduction_ == truth)[n_labels:])


def rules(n_rows, seed):
    X = np.random.default_rng(seed).normal(size=(n_rows, 20))
    return X, 1 * (((X[:, 0] > 0.3) & (X[:, 1] > -0.8)) | (X[:, 2] > 1.2))


def test_triangles_are_those_that_networkx_counts():
    network = networkx.powerlaw_cluster_graph(300, 4, 0.5, seed=0)
    counts = _core.triangles(tow.Graph.from_networkx(network)._core, Runtime().quiet())
    assert counts.tolist() == list(networkx.triangles(network).values())


def test_a_forest_does_not_depend_on_the_threads():
    X, truth = rules(300, 0)
    params, chances = ForestParams(9, 4, False, True, 1, 0), []
    for runtime in Runtime(1), Runtime(3):
        forest = Forest.of_classes(X, truth, np.ones(300), 2, params, runtime)
        chances.append(forest.predict(X, runtime))
    assert_array_equal(*chances)
    assert_allclose(chances[0].sum(axis=1), 1, rtol=1e-5)
    assert set(np.argsort(forest.gains)[-3:]) == {0, 1, 2}


def test_rules_on_a_few_columns_are_found_also_for_new_rows(tmp_path):
    model, accuracy = fitted(*rules(1500, 0), 200)
    assert accuracy > 0.95
    assert next(iter(model.evidence_)) == "greedy trees"
    new, truth = rules(1000, 1)
    model.save(tmp_path / "model.tow")
    for other in model, tow.load(tmp_path / "model.tow"), pickle.loads(pickle.dumps(model)):
        assert np.mean(other.predict(new) == truth) > 0.95
    assert tow.load(tmp_path / "model.tow").table(new).confidence.mean() > 0.9


def test_pixels_and_embeddings_get_no_trees():
    random = np.random.default_rng(0)
    assert not suits_trees(load_digits().data, False)
    assert not suits_trees(random.normal(size=(50, 384)), False)
    assert suits_trees(random.random((50, 60)), False)


def test_classes_that_differ_in_their_degree_are_found():
    random, truth = np.random.default_rng(0), np.arange(1000) % 2
    ends = random.choice(1000, (2, 10_000), p=(1 + 3 * truth) / 2500)
    assert fitted(tow.Graph.from_edges(*ends, ids=range(1000)), truth, 30)[1] > 0.95


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.filterwarnings("ignore:the result is near chance")
def test_classes_that_differ_only_by_direction_are_found(n_classes):
    """Two classes are senders and receivers, and three pass their links on in a circle."""
    random = np.random.default_rng(0)
    truth, ends = random.integers(n_classes, size=900), random.integers(900, size=(2, 9000))
    first, second = truth[ends]
    is_backward = first > second if n_classes == 2 else (second - first) % 3 == 2
    ends[:, is_backward] = ends[::-1, is_backward]
    directed, plain = (
        fitted(tow.Graph.from_edges(*ends, ids=range(900), directed=flag), truth, 40)[1]
        for flag in (True, False)
    )
    assert directed > 0.9
    assert plain < 1 / n_classes + 0.1


@pytest.mark.filterwarnings("ignore:the result is near chance")
def test_where_nothing_foretells_the_classes_the_commonest_one_is_answered():
    random, gaps = np.random.default_rng(0), []
    for _ in range(8):
        truth = 1 * (random.random(1000) < 0.15)
        model, accuracy = fitted(pd.DataFrame(random.normal(size=(1000, 8))), truth, 100)
        gaps.append([accuracy - np.mean(truth[100:] == 0), model.expected_accuracy_[1] - accuracy])
    behind, overconfidence = np.mean(gaps, axis=0)
    assert behind > -0.015
    assert abs(overconfidence) < 0.06


@pytest.mark.parametrize("both_ways", [False, True])
def test_directions_that_mean_nothing_cost_nothing(both_ways):
    truth, gaps = np.arange(200) // 100, []
    for seed in range(6):
        graph = tow.sbm_graph([100, 100], 0.06, 0.01, seed=seed)[0]
        ends = np.array(np.nonzero(np.triu(graph.to_scipy().toarray())))
        flipped = np.random.default_rng(seed).permuted(ends, axis=0)
        ends = np.c_[ends, ends[::-1]] if both_ways else flipped
        directed = tow.Graph.from_edges(*ends, ids=range(200), directed=True)
        y = {0: 0, 1: 0, 100: 1, 101: 1}
        fits = (tow.AutoClassifier().fit(links, y) for links in (graph, directed))
        gaps.append(np.diff([np.mean(fit.transduction_ == truth) for fit in fits]))
    assert np.mean(gaps) > -0.02
