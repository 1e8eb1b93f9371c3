"""Ranking, several labels, quantities and clusters."""

import pickle
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes, make_swiss_roll
from sklearn.linear_model import RidgeCV
from sklearn.metrics import adjusted_rand_score, average_precision_score, f1_score, r2_score

import tugofwar as tow
from tugofwar.tasks.gaussian_process.process import NOISES, Process
from tugofwar.validation.calibration import thresholds


@pytest.fixture(scope="module")
def digits():
    data = tow.datasets.load("digits")
    return data.features, data.labels


@pytest.fixture(scope="module")
def blocks():
    return tow.sbm_graph([100, 100, 100], 0.15, 0.01)[0], np.arange(300) // 100


def hiding(values, count, seed=0):
    given = np.array(values, float)
    given[np.random.default_rng(seed).permutation(len(given))[count:]] = np.nan
    return given


def test_the_process_against_one_with_a_very_vague_mean():
    random = np.random.default_rng(0)
    points, y = random.normal(size=(9, 2)), random.normal(size=9)
    grams = np.array([points @ points.T, np.exp(-np.abs(points[:, :1] - points[:, 0]))])
    mixes = np.array([[1, 0], [0.3, 0.7]])

    def predicted(rows):
        logs, means = [], []
        for gram in np.tensordot(mixes, grams, 1) + 1e6:
            for noise in NOISES:
                system = gram[np.ix_(rows, rows)] + noise * np.eye(rows.size)
                dual = np.linalg.solve(system, y[rows])
                fit = (rows.size - 1) * np.log(dual @ y[rows])
                logs.append(-(np.linalg.slogdet(system)[1] + fit) / 2)
                means.append(gram[:, rows] @ dual)
        return np.average(means, axis=0, weights=np.exp(logs - np.max(logs)))

    found, rows = Process.fit(grams, y[:, None], mixes), np.arange(9)
    fitted = found.offsets + np.einsum("kij,kj->i", grams, found.weights[..., 0])
    assert np.allclose(fitted, predicted(rows), atol=1e-4)
    assert np.allclose(found.hidden[:, 0], [predicted(rows[rows != k])[k] for k in rows], atol=1e-4)


def test_a_threshold_is_the_best_for_the_expected_f1():
    chances = np.random.default_rng(0).beta([0.3, 2, 5], [4, 2, 1], (200, 3))
    for column, limit in zip(chances.T, thresholds(chances), strict=True):
        said = column >= np.r_[limit, column][:, None]
        merits = said @ column / (said.sum(axis=1) + column.sum())
        assert merits[0] == pytest.approx(merits.max())


def test_quantities_keep_up_with_ridge_and_their_intervals_cover():
    (X, y), found = load_diabetes(return_X_y=True), []
    for seed in range(12):
        free = np.isnan(given := hiding(y, 50, seed))
        model, ridge = tow.AutoRegressor().fit(X, given), RidgeCV().fit(X[~free], y[~free])
        assert np.array_equal(model.interval_[~free].T, [y[~free]] * 2)
        inside = (model.interval_[:, 0] <= y) & (y <= model.interval_[:, 1])
        ahead = r2_score(y[free], model.transduction_[free]) - ridge.score(X[free], y[free])
        found.append([ahead, inside[free].mean()])
    ahead, covered = np.mean(found, axis=0)
    assert ahead > -0.01
    assert 0.85 < covered < 0.95


@pytest.mark.parametrize("count", [60, 1700])
def test_a_quantity_along_a_curved_sheet(count, tmp_path):
    X, y = make_swiss_roll(2300, random_state=0)
    model = tow.AutoRegressor().fit(X[:2000], hiding(y[:2000], count))
    assert r2_score(y[:2000], model.transduction_) > 0.97
    assert model.score(X[2000:], y[2000:]) > 0.97
    assert np.allclose(model.predict(X[:50]), model.transduction_[:50])
    model.save(tmp_path / "m.tow")
    for other in tow.load(tmp_path / "m.tow"), pickle.loads(pickle.dumps(model)):
        assert np.array_equal(other.predict(X[2000:]), model.predict(X[2000:]))
    assert tow.load(tmp_path / "m.tow").table(X[2000:]).eval("low < label < high").all()


@pytest.mark.parametrize(("unit", "shift"), [(1e-200, 0), (1e300, 0), (1, 1e9)])
def test_the_unit_of_a_quantity_does_not_matter(unit, shift):
    X, y = load_diabetes(return_X_y=True)
    plain, other = (tow.AutoRegressor().fit(X, hiding(own, 30)) for own in (y, unit * y + shift))
    assert np.allclose((other.interval_ - shift) / unit, plain.interval_, atol=0.01)
    assert other.cross_validate().r2 == pytest.approx(plain.cross_validate().r2, abs=1e-3)


def test_validation_hides_the_values_and_suggestions_fill_the_gap():
    X, y = np.linspace(0, 1, 200)[:, None], np.random.default_rng(0).normal(size=200)
    found = tow.AutoRegressor().fit(X, hiding(y, 60)).cross_validate()
    assert (found.rows.size, found.r2 < 0.1) == (60, True)
    assert found.rmse == pytest.approx(np.sqrt(np.mean((found.predicted - y[found.rows]) ** 2)))
    model = tow.AutoRegressor().fit(X, {row: np.sin(row / 15) for row in range(0, 100, 5)})
    assert model.suggest(3).min() > 100
    assert np.unique(model.suggest(500)).size == 180


def test_one_value_has_an_endless_interval():
    model = tow.AutoRegressor().fit([[0], [1], [2]], [5, None, None])
    assert model.transduction_.tolist() == [5, 5, 5]
    assert model.interval_[1].tolist() == [-np.inf, np.inf]
    with pytest.raises(ValueError, match="no value can be hidden"):
        model.cross_validate()


def test_a_part_of_a_network_with_no_value_is_blank_and_suggested():
    network = nx.Graph(["ab", "bc", "xy", "yz"])
    with pytest.warns(UserWarning, match="3 of 6 rows are unreachable"):
        model = tow.AutoRegressor().fit(network, {"a": 1.0, "c": 3.0})
    assert np.isnan(model.transduction_).tolist() == [False] * 3 + [True] * 3
    assert model.suggest(2).tolist() == [4, 1]
    Y = pd.DataFrame({"red": [1, 0]}, ["c", "a"])
    with pytest.warns(UserWarning, match="3 of 6 rows are unreachable"):
        model = tow.MultiLabelClassifier().fit(network, Y)
    assert (model.classes_.tolist(), model.transduction_[[0, 2], 0].tolist()) == (["red"], [0, 1])
    assert (np.isnan(model.transduction_[3:]).all(), model.confidence_[3:].any()) == (True, False)


def test_an_unknown_is_not_a_no(digits, tmp_path):
    X, truth = digits
    Y = np.c_[truth % 2, truth > 4, truth == 7]
    given = np.transpose([hiding(Y[:, k], count, k) for k, count in enumerate([50, 900, 80])])
    model, known = tow.MultiLabelClassifier().fit(X, given), ~np.isnan(given)
    assert np.array_equal(model.transduction_[known], given[known])
    assert f1_score(Y, model.transduction_, average=None).min() > 0.88
    right = model.transduction_ == Y
    assert model.confidence_[~known].mean() == pytest.approx(right[~known].mean(), abs=0.05)
    model.save(tmp_path / "m.tow")
    loaded, new = tow.load(tmp_path / "m.tow"), X[:300] + 0.3
    assert np.array_equal(loaded.predict_proba(new), model.predict_proba(new))
    assert np.mean(loaded.predict(new) == Y[:300]) > 0.93


@pytest.mark.parametrize(
    ("Y", "words"),
    [
        ([[1], [-1], [0]], "holds -1 in row 1, column 0"),
        ([[1], ["yes"], [0]], "holds 'yes'"),
        ([1, 0, 1], r"shape \(3,\)"),
        ([[1], [0]], "for 3 rows"),
        ([[1, None], [0, None], [0, None]], "label 1 is unknown on every row"),
    ],
)
def test_answers_that_are_refused(Y, words):
    with pytest.raises(ValueError, match=words):
        tow.MultiLabelClassifier().fit([[0], [1], [2]], Y)


@pytest.mark.parametrize(("answer", "words"), [(0, "no row gets them"), (1, "every row gets them")])
def test_a_label_with_one_answer_warns(answer, words):
    with pytest.warns(UserWarning, match=words):
        model = tow.MultiLabelClassifier().fit([[0], [1], [2]], [[answer], [None], [None]])
    assert (model.transduction_ == answer).all()


def test_ranking_finds_a_digit_and_a_block(digits, blocks):
    for (data, truth), count in [(digits, 10), (digits, 1), (digits, 40), (blocks, 10)]:
        positives = np.flatnonzero(truth == 0)[:count]
        scores = tow.rank(data, positives)
        assert np.delete(scores, positives).max() < scores[positives].min()
        assert average_precision_score(truth == 0, scores) > 0.9


def test_ranking_follows_the_features_where_the_links_say_nothing(blocks):
    X = np.random.default_rng(0).normal(size=(300, 8))
    X[::10] += 2
    scores = tow.rank(X, np.arange(0, 300, 30), graph=blocks[0])
    assert average_precision_score(np.arange(300) % 10 == 0, scores) > 0.85


def test_nodes_with_no_path_to_a_positive_come_last():
    scores = tow.rank(tow.Graph.from_edges([0, 1, 3], [1, 2, 4]), [0])
    assert scores[0] > scores[1] > scores[2] > scores[3] == scores[4]


@pytest.mark.parametrize(
    ("positives", "words"), [([], "empty"), ([3], r"positives\[0\] is 3"), ([True], "mask")]
)
def test_positives_that_are_refused(positives, words):
    with pytest.raises(ValueError, match=words):
        tow.rank([[0], [1], [2]], positives)


def test_clusters_find_the_digits_and_the_blocks_with_any_threads(digits, blocks):
    for data, truth in digits, blocks:
        found = tow.cluster(data, truth.max() + 1, n_jobs=1)
        assert adjusted_rand_score(truth, found) > 0.8
        assert np.all(np.diff(np.bincount(found)) <= 0)
        assert np.array_equal(found, tow.cluster(data, truth.max() + 1, n_jobs=2))


@pytest.mark.parametrize("seed", range(4))
def test_more_parts_than_clusters_go_together_by_their_features(seed):
    blob = np.arange(600) % 6
    X = np.c_[30 * (blob // 3), 3 * (blob % 3)] + np.random.default_rng(0).normal(0, 0.2, (600, 2))
    assert adjusted_rand_score(blob // 3, tow.cluster(X, 2, seed=seed)) == 1


def test_clusters_of_awkward_data(blocks):
    assert tow.cluster([[0], [1], [5]], 1).tolist() == [0, 0, 0]
    assert sorted(tow.cluster([[0], [1], [5]], 3)) == [0, 1, 2]
    with pytest.raises(ValueError, match="at most 3"):
        tow.cluster([[0], [1], [5]], 4)
    with pytest.warns(UserWarning, match="only 2 clusters"):
        assert tow.cluster([[1], [1], [5]], 3).tolist() == [0, 0, 1]
    weights = np.pad(blocks[0].to_scipy().toarray(), (0, 1))
    with pytest.warns(UserWarning, match="small parts"):
        assert tow.cluster(tow.Graph(weights), 3)[-1] == -1
    X = np.eye(3)[np.r_[blocks[1], 2]] + np.random.default_rng(0).normal(0, 0.1, (301, 3))
    found = tow.cluster(X, 3, graph=weights)
    assert found[-1] == found[250]


@pytest.mark.parametrize("name", ["intervals", "tags", "clusters", "ranks"])
def test_stored_samples_predict_as_they_did(name):
    samples = Path(__file__).parents[1] / "storage" / "samples"
    expected = pd.read_csv(samples / f"{name}.csv")
    found = tow.load(samples / f"{name}.tow").table(expected[["length", "width"]])
    for column in found:
        if expected[column].dtype.kind == "f":
            assert np.allclose(found[column], expected[column], atol=1e-3, equal_nan=True)
        else:
            assert found[column].tolist() == expected[column].astype(str).tolist()
