"""What ``AutoClassifier`` makes of each kind of data, and what it says about its result."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

import tugofwar as tow
from reference.chance import SEED
from reference.gallery import blobs, path
from tugofwar.datasets.dataset import few_labels

DIGITS = tow.datasets.load("digits")
TRUTH = np.arange(600) % 3


@pytest.fixture
def random():
    return np.random.default_rng(SEED)


def right(model, truth, y):
    return np.mean((model.transduction_ == truth)[y < 0])


def links(random, like):
    """Four a node. The share ``like`` stay in its class, and the rest go to the other two."""
    sources = np.repeat(np.arange(600), 4)
    steps = (random.random(2400) > like) * random.integers(1, 3, 2400)
    targets = (sources + steps + 3 * random.integers(1, 199, 2400)) % 600
    return tow.Graph.from_edges(sources, targets, ids=np.arange(600))


def features(random, gap):
    return random.normal(gap * np.eye(3, 8)[TRUTH])


def test_classes_that_cut_across_clusters(random):
    X = random.normal(4 * np.eye(30)[np.arange(1500) % 29], 1.0)
    truth = (X[:, -1] > 0).astype(int)
    X[:, -1] += truth - 0.5
    y = few_labels(truth, 40, SEED)
    model, linear = tow.AutoClassifier().fit(X, y), LogisticRegression().fit(X[y >= 0], y[y >= 0])
    assert right(model, truth, y) > linear.score(X[y < 0], truth[y < 0]) - 0.05
    assert right(model, truth, y) > right(tow.AutoClassifier(method="blend").fit(X, y), truth, y)
    assert model.evidence_["graph"] < 0.2
    assert sum(model.evidence_.values()) == pytest.approx(1)


def test_classes_that_no_line_parts(random):
    angles, truth = random.uniform(0, 2 * np.pi, 1000), np.arange(1000) % 2
    X = random.normal((1 + truth[:, None]) * np.c_[np.cos(angles), np.sin(angles)], 0.1)
    y = few_labels(truth, 2, SEED)
    assert right(tow.AutoClassifier().fit(X, y), truth, y) > 0.95


@pytest.mark.filterwarnings("ignore:the result is near chance")  # of the links alone
def test_features_and_links_beat_either_alone(random):
    X, graph, y = features(random, 1.5), links(random, 0.65), few_labels(TRUTH, 10, SEED)
    alone = [right(tow.AutoClassifier().fit(own, y), TRUTH, y) for own in (X, graph)]
    assert right(tow.AutoClassifier().fit(X, y, graph=graph), TRUTH, y) > max(alone) + 0.03


@pytest.mark.filterwarnings("ignore:the result is near chance")  # of the links alone
def test_links_that_join_unlike_nodes(random):
    X, graph, y = features(random, 1.5), links(random, 0.0), few_labels(TRUTH, 10, SEED)
    model = tow.AutoClassifier().fit(X, y, graph=graph)
    assert "do not join like rows" in model.method_
    assert right(model, TRUTH, y) > right(tow.AutoClassifier().fit(X, y), TRUTH, y) + 0.05
    assert right(tow.AutoClassifier().fit(graph, y), TRUTH, y) > 0.6


@pytest.mark.parametrize(("gap", "like"), [(3.0, 1 / 3), (0.0, 0.9)])
def test_a_useless_half_does_little_harm(random, gap, like):
    X, graph, y = features(random, gap), links(random, like), few_labels(TRUTH, 10, SEED)
    alone = tow.AutoClassifier().fit(X if gap else graph, y)
    both = tow.AutoClassifier().fit(X, y, graph=graph)
    assert right(both, TRUTH, y) > right(alone, TRUTH, y) - 0.05


def test_features_label_nodes_without_links_and_new_rows(random):
    X, y = features(random, 4.0), np.where(np.arange(600) < 15, TRUTH, -1)
    kept = sp.diags_array(1.0 * (np.arange(600) < 500))
    graph = tow.Graph(kept @ links(random, 0.8).to_scipy() @ kept)
    model = tow.AutoClassifier().fit(X, y, graph=graph)
    assert np.mean((model.transduction_ == TRUTH)[500:]) > 0.9
    assert model.score(features(random, 4.0), TRUTH) > 0.95
    assert_array_equal(model.predict(X), model.transduction_)


def test_a_node_table_with_names_and_gaps(random):
    nodes = pd.DataFrame(
        {
            "name": [f"node {k}" for k in range(600)],
            "size": np.where(np.arange(600) % 7, random.normal(3 * TRUTH), np.nan),
            "town": np.array(["x", "y", "y"])[TRUTH],
        }
    )
    graph, y = links(random, 0.5), pd.Series(few_labels(TRUTH, 10, SEED))
    with pytest.warns(UserWarning, match=r"\['name'\] of X are left out"):
        model = tow.AutoClassifier().fit(nodes, y, graph=graph)
    assert (model.columns_["size"], model.columns_["town"]) == (
        "as numbers, with gaps",
        "as categories",
    )
    assert right(model, TRUTH, y) > 0.85
    assert model.predict(pd.DataFrame({"town": ["x", "y"], "size": [np.nan, 6]})).tolist() == [0, 2]
    with pytest.raises(ValueError, match=r"lacks the columns \['town'\]"):
        model.predict(nodes[["size"]])


def test_features_meet_links_by_id(random):
    X, graph = pd.DataFrame(features(random, 2.0)), links(random, 0.7)
    y, order = pd.Series(few_labels(TRUTH, 10, SEED)), random.permutation(600)
    model = tow.AutoClassifier().fit(X.iloc[order], y.iloc[order], graph=graph)
    assert right(model, TRUTH[order], y.values[order]) > 0.9


def test_the_blend_refuses_features_with_links():
    with pytest.raises(ValueError, match="pass them as X"):
        tow.AutoClassifier(method="blend").fit(np.eye(3), [0, -1, 1], graph=path(3))


def test_class_sizes_are_estimated_unless_given(random):
    truth = np.repeat([0, 1, 2], [1200, 240, 60])
    X, y = random.normal(3 * np.eye(3, 6)[truth]), few_labels(truth, 10, SEED)
    model = tow.AutoClassifier().fit(X, y)
    assert_allclose(model.class_shares_, [0.8, 0.16, 0.04], atol=0.08)
    assert right(model, truth, y) > 0.92
    model = tow.AutoClassifier(class_prior=[2, 2, 1]).fit(X, y)
    assert_allclose(model.class_shares_, [0.4, 0.4, 0.2])
    assert_allclose(np.bincount(model.transduction_), [600, 600, 300], atol=3)


def test_a_class_is_not_favoured_for_its_many_labels(random):
    X = random.normal(3.5 * np.eye(3, 100)[TRUTH])
    y = np.where(np.arange(600) < np.array([120, 15, 15])[TRUTH], TRUTH, -1)
    model = tow.AutoClassifier().fit(X, y)
    assert_allclose(np.bincount(model.transduction_) / 600, 1 / 3, atol=0.08)


def test_the_expected_accuracy_narrows(random):
    X, widths = features(random, 2.0), []
    for per_class in 1, 5, 40:
        for seed in range(6):
            y = few_labels(TRUTH, per_class, seed)
            model = tow.AutoClassifier().fit(X, y)
            low, estimate, high = model.expected_accuracy_
            assert low < estimate == pytest.approx(model.confidence_[y < 0].mean())
            widths.append(high - low)
    assert np.all(np.diff(np.reshape(widths, (3, 6)).mean(axis=1)) < 0)


@pytest.mark.filterwarnings("ignore:the result is near chance")
@pytest.mark.parametrize("per_class", [1, 5, 40])
@pytest.mark.parametrize("kind", ["features", "links"])
def test_the_range_holds_nine_times_in_ten(kind, per_class, random):
    """A range that does so fails a case with a chance of 0.0007."""
    held = 0
    for seed in range(60):
        data = features(random, 2.0) if kind == "features" else links(random, 0.6)
        y = few_labels(TRUTH, per_class, seed)
        model = tow.AutoClassifier().fit(data, y)
        low, _, high = model.expected_accuracy_
        held += low <= right(model, TRUTH, y) <= high
    assert held >= 46


@pytest.mark.filterwarnings("ignore:the result is near chance", "ignore:.* rows are unreachable")
def test_the_range_holds_where_classes_are_roles_in_a_network(random):
    """A range that holds nine times in ten fails this with a chance of 0.002."""
    truth, held = np.arange(1000) % 2, 0
    for seed in range(20):
        ends = random.choice(1000, (2, 10_000), p=(1 + 3 * truth) / 2500)
        graph = tow.Graph.from_edges(*ends[:, ends[0] != ends[1]], ids=range(1000))
        model = tow.AutoClassifier().fit(graph, y := few_labels(truth, 15, seed))
        low, _, high = model.expected_accuracy_
        held += low <= right(model, truth, y) <= high
    assert held >= 14


def test_confidence_stays_honest_on_suggested_labels():
    y, model = DIGITS.few_labels(1), tow.AutoClassifier(warm_start=True)
    for _ in range(4):
        rows = model.fit(DIGITS.features, y).suggest(10)
        y[rows] = DIGITS.labels[rows]
    model.fit(DIGITS.features, y)
    assert model.expected_accuracy_[1] == pytest.approx(right(model, DIGITS.labels, y), abs=0.06)


def test_labels_that_mean_nothing_are_near_chance():
    y = np.where(np.arange(1797) < 300, np.random.default_rng(0).integers(3, size=1797), -1)
    with pytest.warns(UserWarning, match="near chance.*try other features"):
        model = tow.AutoClassifier().fit(DIGITS.features, y)
    assert model.expected_accuracy_[1] < 0.45


def test_classes_without_a_label_are_novel_and_suggested():
    y, unknown = DIGITS.few_labels(10), DIGITS.labels >= 7
    y[unknown] = -1
    model = tow.AutoClassifier().fit(DIGITS.features, y)
    assert roc_auc_score(unknown[y < 0], model.novelty_[y < 0]) > 0.9
    assert not model.novelty_[y >= 0].any()
    assert {7, 8, 9} <= set(DIGITS.labels[model.suggest(8)])
    assert tow.AutoClassifier().fit(DIGITS.features, DIGITS.few_labels(10)).novelty_.mean() < 0.1


def test_representatives_cover_the_classes():
    rows = tow.representatives(DIGITS.features, 20, seed=SEED)
    assert (len(set(rows)), len(set(DIGITS.labels[rows]))) == (20, 10)
    assert_array_equal(rows, tow.representatives(DIGITS.features, 20, seed=SEED, n_jobs=1))
    y = np.where(np.isin(np.arange(1797), rows), DIGITS.labels, -1)
    assert right(tow.AutoClassifier().fit(DIGITS.features, y), DIGITS.labels, y) > 0.93


def test_representatives_of_a_network_and_of_copies():
    graph, truth = tow.sbm_graph([60, 200, 120], 0.3, 0.005, seed=SEED)
    assert truth[tow.representatives(graph, 3)].tolist() == [1, 2, 0]
    assert sorted(tow.representatives([[1], [1], [5], [5]], 9)) == [0, 2]
    assert tow.representatives(graph, 0).size == 0


def test_explain_ranks_the_labels_by_nearness():
    X = pd.DataFrame({"x": np.arange(40.0)}, index=[f"r{k}" for k in range(40)])
    model = tow.AutoClassifier().fit(X, {"r1": "a", "r12": "a", "r25": "b", "r38": "b"})
    why = model.explain(14)
    assert (why.row.tolist(), why.label.tolist()) == ([12, 1, 38, 25], ["a", "a", "b", "b"])
    assert np.sign(why.weight).tolist() == [1, 1, -1, -1]
    assert model.explain(14, n=1).id.tolist() == ["r12", "r25"]
    with pytest.raises(ValueError, match="a position below 40"):
        model.explain(40)


def test_an_unreachable_row_has_no_explanation_and_is_novel():
    with pytest.warns(UserWarning, match="unreachable"):
        model = tow.AutoClassifier().fit(tow.Graph.from_edges([0, 2], [1, 3]), [0, 1, -1, -1])
    assert model.explain(2).empty
    assert model.novelty_[2] >= 0.5
    assert model.expected_accuracy_[2] < 0.01


def test_a_refit_forgets_the_last_kind_of_data(random):
    X, _, y = blobs()
    model = tow.AutoClassifier(warm_start=True)
    model.fit(features(random, 3.0), few_labels(TRUTH, 3, 0), graph=links(random, 0.8)).fit(X, y)
    assert_array_equal(
        model.predict_proba(X + 1), tow.AutoClassifier().fit(X, y).predict_proba(X + 1)
    )


def test_no_bit_depends_on_the_threads_of_blas():
    digits = tow.datasets.load("digits")
    found = []
    for threads in 1, 2:
        with threadpool_limits(threads, "blas"):
            found.append(tow.AutoClassifier().fit(digits.features, digits.few_labels(5)).scores_)
    np.testing.assert_array_equal(*found)
