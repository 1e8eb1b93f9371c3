"""A novelty above a half marks a new class and hardly anything else, in a fit and for new rows."""

import numpy as np
import pandas as pd
import pytest

import tugofwar as tow

NEW = 3  # the class without a label, which has a tenth of the rows


def classes(random, n=1000):
    return random.choice(4, n, p=[0.3, 0.3, 0.3, 0.1])


def blobs(random, truth):
    return random.normal(8 * np.eye(4, 6)[truth])


def embeddings(random, truth):
    points = random.normal(10 * np.eye(4, 64)[truth])
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def answers(random, truth):
    says_yes = (np.arange(24) % 4 == truth[:, None]) ^ (random.random((truth.size, 24)) < 0.05)
    return pd.DataFrame(np.where(says_yes, "yes", "no")).add_prefix("question ")


def ten_each(truth, new=NEW):
    y = np.full(truth.size, -1)
    for code in set(truth) - {new}:
        y[np.flatnonzero(truth == code)[:10]] = code
    return y


def novel_when_saved(model, rows, folder):
    model.save(folder / "m.tow")
    return tow.load(folder / "m.tow").table(rows).novelty.to_numpy() > 0.5


@pytest.mark.filterwarnings("ignore:.*unreachable")
@pytest.mark.parametrize("make", [blobs, embeddings, answers])
@pytest.mark.parametrize("is_seen", [True, False])
def test_a_new_class_is_novel(make, is_seen, tmp_path):
    random = np.random.default_rng(0)
    truth, later = classes(random), classes(random)
    truth = truth if is_seen else truth[truth != NEW]
    model = tow.AutoClassifier().fit(make(random, truth), ten_each(truth))
    assert np.mean((model.novelty_ > 0.5) == (truth == NEW)) > 0.98
    novel = novel_when_saved(model, make(random, later), tmp_path)
    assert novel[later == NEW].mean() > 0.8
    assert novel[later != NEW].mean() < 0.03


def test_most_digits_are_novel_without_their_labels():
    digits = tow.datasets.load("digits")
    found, mistaken = [], []
    for digit in range(10):
        y = np.where(digits.labels == digit, -1, digits.few_labels(10, seed=digit))
        novel = tow.AutoClassifier().fit(digits.features, y).novelty_ > 0.5
        found.append(novel[digits.labels == digit].mean())
        mistaken.append(novel[digits.labels != digit].mean())
    assert np.median(found) > 0.75
    assert np.mean(mistaken) < 0.03


@pytest.mark.parametrize("n_labels", [20, 100])
def test_rare_answers_make_no_new_class(n_labels, tmp_path):
    random = np.random.default_rng(0)
    says_yes = random.random((2000, 16)) < np.linspace(0.03, 0.5, 16)
    table = pd.DataFrame(np.where(says_yes, "yes", "no")).add_prefix("question ")
    y = np.where(np.arange(1000) < n_labels, says_yes[:1000, -3:].sum(axis=1) > 1, -1)
    model = tow.AutoClassifier().fit(table[:1000], y)
    assert np.mean(model.novelty_ > 0.5) < 0.01
    assert novel_when_saved(model, table[1000:], tmp_path).mean() < 0.03


def test_a_community_without_a_label_is_novel():
    graph, truth = tow.sbm_graph([300, 300, 300, 100], 0.15, 0.003, seed=0)
    novel = tow.AutoClassifier().fit(graph, ten_each(truth)).novelty_ > 0.5
    assert np.mean(novel == (truth == NEW)) > 0.98
