"""Prototypes and guesses in ``AutoClassifier``, on round classes."""

import pickle

import numpy as np
import pandas as pd
import pytest

import tugofwar as tow

N, CLASSES = 900, np.array(["a", "b", "c"], object)
RANDOM = np.random.default_rng(0)
CENTERS, CODES = RANDOM.normal(size=(3, 40)) * 0.42, RANDOM.integers(3, size=N)
X, TRUTH = RANDOM.normal(CENTERS[CODES]), CLASSES[CODES]
PROTOTYPES = dict(zip(CLASSES, RANDOM.normal(CENTERS, 0.2), strict=True))
WEAK = RANDOM.normal(0.5 * CENTERS[CODES])  # features that leave room for guesses


def guessed(accuracy, seed=1):
    random = np.random.default_rng(seed)
    return CLASSES[(CODES + (random.random(N) > accuracy) * random.integers(1, 3, N)) % 3]


def some(n):
    return dict(enumerate(TRUTH[:n]))


def accuracy(model):
    return np.mean((model.transduction_ == TRUTH)[model.status_ != "given"])


def fit(*arguments, **options):
    return tow.AutoClassifier().fit(*arguments, **options)


@pytest.mark.parametrize("y", [None, [None] * N, np.full(N, -1), {}])
def test_prototypes_alone_label_every_row_and_claim_little(y):
    model = fit(X, y, prototypes=PROTOTYPES)
    assert accuracy(model) > 0.88
    assert set(model.status_) == {"predicted"}
    low, _, high = model.expected_accuracy_
    assert (low <= 1 / 3, high) == (True, 1)
    assert (model.validation_, len(model.explain(0)), len(model.doubts())) == (None, 0, 0)
    assert np.mean(model.predict(X + 0.01) == TRUTH) > 0.88


def test_a_named_class_needs_no_label():
    y = {row: name for row, name in some(30).items() if name != "c"}
    model = fit(X, y, prototypes=PROTOTYPES)
    assert np.mean(model.transduction_[TRUTH == "c"] == "c") > 0.6
    assert np.mean(model.novelty_ > 0.5) < 0.05


def test_a_class_without_a_prototype_still_learns_from_its_labels():
    assert accuracy(fit(X, some(30), prototypes=PROTOTYPES | {"c": None})) > 0.85


def test_prototypes_that_mean_nothing_cost_nothing():
    swapped = dict(zip(CLASSES, np.roll(list(PROTOTYPES.values()), 1, axis=0), strict=True))
    noise = dict(zip(CLASSES, np.random.default_rng(3).normal(size=(3, 40)), strict=True))
    alone = accuracy(fit(X, some(30)))
    for prototypes in swapped, noise:
        assert accuracy(fit(X, some(30), prototypes=prototypes)) > alone - 0.01


def test_guesses_alone_are_the_classes_and_are_never_given():
    guesses = guessed(0.75)
    model = fit(WEAK, guesses=guesses)
    assert model.transduction_.tolist() == guesses.tolist()
    assert set(model.status_) == {"predicted"}
    assert model.confidence_.max() < 0.95


def test_rows_without_a_guess_get_one_from_the_others():
    guesses = np.where(np.arange(N) % 3 == 0, guessed(0.85), None)
    assert np.mean((fit(X, guesses=guesses).transduction_ == TRUTH)[1::3]) > 0.8


def test_guesses_with_labels_beat_both():
    guesses = guessed(0.7)
    best = max(accuracy(fit(WEAK, some(100))), np.mean(guesses == TRUTH))
    assert accuracy(fit(WEAK, some(100), guesses=guesses)) > best + 0.03


def test_random_guesses_cost_at_most_a_point():
    assert (
        accuracy(fit(WEAK, some(60), guesses=guessed(1 / 3))) > accuracy(fit(WEAK, some(60))) - 0.01
    )


def test_a_guess_is_trusted_by_class():
    """The guesser says "a" where it is "b", and the other way round."""
    guesses = np.array(["b", "a", "c"], object)[CODES]
    assert accuracy(fit(WEAK, some(150), guesses=guesses)) > 0.95


def test_without_labels_agreement_shows_which_column_to_trust():
    columns = np.c_[guessed(0.4, 1), guessed(0.9, 2), guessed(0.8, 3), guessed(0.4, 4)]
    assert accuracy(fit(WEAK, guesses=columns)) > 0.86


def test_a_guess_counts_by_its_confidence():
    is_sure = np.arange(N) % 2 == 0
    guesses = np.where(is_sure, TRUTH, guessed(0.4))
    plain, weighed = (
        fit(WEAK, some(150), guesses=guesses, guess_confidence=c) for c in (None, 1.0 * is_sure)
    )
    assert accuracy(weighed) > accuracy(plain) + 0.03


def test_spellings_are_matched_and_strays_are_named():
    guesses = guessed(0.8)
    untidy = np.where(np.arange(N) % 2, guesses, [f" {name.upper()}." for name in guesses])
    untidy[:5], guesses[:5] = ["maybe", "maybe", "N/A", "", np.nan], None
    with pytest.warns(UserWarning, match=r"2 of \d+ guesses are no class.*'maybe' \(2\)"):
        model = fit(WEAK, some(30), guesses=untidy)
    assert model.classes_.tolist() == ["a", "b", "c"]
    assert model.confidence_.tolist() == fit(WEAK, some(30), guesses=guesses).confidence_.tolist()


def test_guesses_go_by_id_and_work_on_links_alone():
    graph = tow.knn_graph(X)
    guesses = pd.Series(guessed(0.9))[::4]
    model = fit(graph, guesses=guesses.to_dict())
    assert np.mean(model.transduction_[::4] == guesses) == 1
    assert accuracy(model) > 0.7


def test_suggestions_favour_rows_where_the_sources_disagree():
    guesses = guessed(0.8)
    model = fit(X, some(30), guesses=guesses)
    assert np.mean((guesses != TRUTH)[model.suggest(20)]) > 0.5


@pytest.mark.parametrize("n_labels", [0, 60])
def test_new_rows_use_their_guesses_if_they_have_any(n_labels, tmp_path):
    frame = pd.DataFrame(WEAK).add_prefix("x")
    guesses, new = pd.Series(guessed(0.9), name="llm"), slice(600, None)
    model = fit(frame[:600], some(n_labels), guesses=guesses[:600])
    model.save(tmp_path / "m.tow")
    saved, labels = tow.load(tmp_path / "m.tow"), model.predict(frame[new], guesses=guesses[new])
    with_them, without = saved.table(frame.assign(llm=guesses)[new]), saved.table(frame[new])
    assert with_them.label.tolist() == labels.tolist()
    assert (
        pickle.loads(pickle.dumps(model)).predict(frame[new], guesses=guesses[new]).tolist()
        == labels.tolist()
    )
    assert np.mean(labels == TRUTH[new]) > 0.86 > np.mean(without.label == TRUTH[new]) > 0.55
    assert with_them.confidence.mean() > without.confidence.mean()


def test_a_pickle_and_cross_validation_keep_the_hints():
    model = pickle.loads(pickle.dumps(fit(WEAK, some(30), guesses=guessed(0.95))))
    assert model.cross_validate(3).accuracy > 0.85


def test_names_only_declare_the_classes_of_numbers():
    with pytest.warns(UserWarning, match="only declare"):
        model = fit(X, some(30), prototypes=["a", "b", "c"])
    assert model.confidence_.tolist() == fit(X, some(30)).confidence_.tolist()
    with pytest.raises(ValueError, match="Label a row of each class"):
        fit(X, prototypes=["a", "b"])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "requires y"),
        ({"prototypes": {"a": [1, 2], "b": [3, 4]}}, "must be 40 finite numbers"),
        ({"prototypes": "a,b"}, "list of names"),
        ({"prototypes": ["a", "A"]}, "differ only in case"),
        ({"guesses": ["a", "b"]}, "a row for each of the 900"),
        ({"guesses": X[:, 0]}, "Scores go in guess_confidence"),
        ({"guesses": np.arange(N)}, "cannot be the classes"),
        ({"guesses": TRUTH, "guess_confidence": X}, "one for each"),
        ({"guess_confidence": X[:, 0]}, "without guesses"),
    ],
)
def test_bad_arguments(options, words):
    with pytest.raises(ValueError, match=words):
        fit(X, **options)


def test_doubts_find_wrong_labels_and_know_how_many_there_are():
    noisy = guessed(0.85)[:300]
    doubts = fit(X, dict(enumerate(noisy))).doubts().set_index("row")
    is_wrong = pd.Series(noisy != TRUTH[:300])
    assert is_wrong[doubts.index[:20]].mean() >= 0.8
    assert np.mean(doubts.likelier_label[:20] == TRUTH[doubts.index[:20]]) >= 0.8
    assert doubts.chance_wrong.mean() == pytest.approx(is_wrong.mean(), abs=0.06)
    assert fit(X, some(300)).doubts().chance_wrong.mean() < 0.03


def test_poor_prototypes_do_not_overrule_guesses():
    swapped = dict(zip(CLASSES, np.roll(list(PROTOTYPES.values()), 1, axis=0), strict=True))
    guesses = guessed(0.75)
    assert fit(X, guesses=guesses, prototypes=swapped).transduction_.tolist() == guesses.tolist()


def test_labels_of_some_classes_do_not_suppress_a_guessed_one():
    y = {row: name for row, name in some(60).items() if name != "c"}
    with pytest.warns(UserWarning, match="only declare"):
        model = fit(WEAK, y, guesses=guessed(0.85), prototypes=list(CLASSES))
    assert np.mean(model.transduction_[TRUTH == "c"] == "c") > 0.7


def test_minus_one_and_markup_in_guesses():
    model = tow.AutoClassifier(unlabeled=None).fit(WEAK, guesses=CODES - 1)
    assert model.classes_.tolist() == [-1, 0, 1]
    marked = [
        ["{}", "**{}**", "[{}]", "`{}`", "{}?", "{}"][k % 6].format(t) for k, t in enumerate(TRUTH)
    ]
    assert fit(WEAK, guesses=marked).transduction_.tolist() == TRUTH.tolist()
    assert accuracy(fit(WEAK, {0: TRUTH[0]}, guesses=TRUTH, prototypes=PROTOTYPES)) > 0.99


def test_prototypes_in_a_table_go_by_place_and_by_name():
    table = pd.DataFrame(
        np.random.default_rng(0).normal(np.c_[8.0 * CODES, 0 * CODES]), columns=["x", "y"]
    )
    prototypes = {name: pd.Series({"y": 0.0, "x": 8.0 * k}) for k, name in enumerate(CLASSES)}
    assert accuracy(fit(table, prototypes=prototypes)) > 0.99
