import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import binom

import tugofwar as tow

SAMPLE = Path(__file__).with_name("samples") / "audit-1.json"


def predictions(accuracy=0.9, telling=-1.5, n=1000, seed=0):
    random = np.random.default_rng(seed)
    scores, labels = random.normal(size=n), random.integers(3, size=n)
    odds = np.exp(telling * scores + (labels == 0))
    wrong = random.choice(n, round((1 - accuracy) * n), False, odds / odds.sum())
    truth = labels.copy()
    truth[wrong] = (truth[wrong] + 1) % 3
    return labels, expit(3 + scores * bool(telling)), truth


def finish(audit, truth, batch=40):
    while not audit.proven:
        audit.answer({row: truth[row] for row in audit.ask(batch)})
    return audit


@pytest.mark.parametrize(
    ("accuracy", "telling", "user"),
    [(0.94, -1.5, ""), (0.92, 1.5, ""), (0.92, 0, "shuffles"), (0.92, -1.5, "skips")],
)
def test_the_bound_is_seldom_too_high_and_the_shares_hold(accuracy, telling, user):
    n_runs, n_above, n_held = 100, 0, 0
    for seed in range(n_runs):
        labels, confidence, truth = predictions(accuracy, telling, 600, seed)
        audit, random = tow.Audit(labels, confidence, seed=seed), np.random.default_rng(seed)
        is_hard, is_above = (
            (labels != truth) & (random.random(600) < 0.3) & (user == "skips"),
            False,
        )
        while rows := audit.ask(60):
            if user == "shuffles":
                rows = random.permutation(rows)[: 1 + len(rows) // 2].tolist()
            audit.skip([row for row in rows if is_hard[row]])
            audit.answer({row: truth[row] for row in rows if not is_hard[row]})
            is_above |= audit.lower_bound > np.mean(audit.labels == truth)
        assert audit.proven
        assert audit.lower_bound >= 0.95
        low, high = audit.classes().loc[0, ["share_low", "share_high"]]
        n_above, n_held = n_above + is_above, n_held + (low <= np.mean(truth == 0) <= high)
    assert max(n_above, n_runs - n_held) <= binom.ppf(0.999, n_runs, 0.05)


def test_good_labels_take_few_answers():
    labels, confidence, truth = predictions(0.998, n=20_000)
    assert finish(tow.Audit(labels, confidence), truth, 10).n_answers < 300


def test_a_telling_confidence_saves_answers():
    labels, confidence, truth = predictions(0.8, n=4000)
    blind, guided = (finish(tow.Audit(labels, some), truth) for some in (None, confidence))
    assert guided.n_answers < 0.7 * blind.n_answers


@pytest.mark.parametrize(("name", "published"), [("stance", 0.281), ("imagenetv2", 0.391)])
def test_it_spares_more_rows_than_the_published_method(data_folder, name, published):
    table = pd.read_csv(data_folder / "suite" / "predictions" / f"{name}.csv")
    audits = [tow.Audit(table.label, table.confidence, seed=seed) for seed in range(20)]
    answers = [finish(audit, table.truth.tolist(), len(table) // 80).n_answers for audit in audits]
    assert 1 - np.mean(answers) / len(table) > published


def test_the_answers_left_are_about_right_once_it_has_scouted():
    labels, confidence, truth = predictions(0.8, n=4000)
    audit = tow.Audit(labels, confidence)
    for _ in range(15):
        audit.answer({row: truth[row] for row in audit.ask(40)})
    expected = audit.n_answers + audit.answers_left
    assert finish(audit, truth).n_answers == pytest.approx(expected, rel=0.25)
    assert (audit.answers_left, audit.ask()) == (0, [])


def test_with_no_target_it_measures():
    labels, confidence, truth = predictions(0.8, n=5000)
    shares, held = np.bincount(truth) / truth.size, []
    for seed in range(60):
        audit, bounds = tow.Audit(labels, confidence, accuracy=None, seed=seed), []
        for _ in range(5):
            audit.answer({row: truth[row] for row in audit.ask(100)})
            bounds.append(audit.lower_bound)
        assert (audit.n_answers, audit.proven, audit.answers_left) == (500, False, None)
        assert bounds == sorted(bounds)
        assert bounds[-1] > 0.68
        table = audit.classes()
        assert np.all(table.share_high - table.share_low < 0.1)
        held.append((table.share_low < shares) & (shares < table.share_high))
    assert np.sum(np.logical_not(held), axis=0).max() <= binom.ppf(0.999, 60, 0.05)


def test_rows_picked_by_hand_are_no_evidence():
    labels, confidence, truth = predictions(0.8)
    audit = tow.Audit(labels, confidence)
    audit.answer({row: truth[row] for row in np.flatnonzero(labels == truth)[:600]})
    assert audit.lower_bound == 0.6


def test_rows_with_no_label_come_first():
    assert sorted(tow.Audit(["a", None, "b", "", np.nan] + ["a"] * 99).ask(3)) == [1, 3, 4]
    assert tow.Audit([1, -1, 0] + [1] * 99, [1, 0, 1] + [1] * 99).ask(1) == [1]
    assert -1 in tow.Audit([1, -1], [0.9, 0.8]).classes().index
    assert finish(tow.Audit([None] * 20), ["a"] * 20, 1).n_answers == 19


def test_taking_an_answer_back_reopens_its_draw():
    labels, confidence, truth = predictions(1.0)
    audit = tow.Audit(labels, confidence)
    rows = audit.ask(5)
    assert audit.ask(5) == rows
    audit.answer({row: truth[row] for row in rows})
    audit.answer({rows[2]: None})
    assert audit.ask(1) == [rows[2]]


def test_a_correction_can_undo_the_proof():
    labels, confidence, truth = predictions(1.0)
    audit = tow.Audit(labels, confidence)
    asked = []
    while rows := audit.ask(10):
        audit.answer({row: truth[row] for row in rows})
        asked += rows
    audit.answer(dict.fromkeys(asked[::4], "other"))
    assert not audit.proven


def test_too_many_skips_are_said_to_block_the_proof():
    audit = tow.Audit(["a"] * 100)
    audit.skip(audit.ask(6))
    with pytest.warns(UserWarning, match="6 where only 5 may be"):
        assert audit.ask() == []


@pytest.mark.parametrize("how", ["pickle", "record"])
def test_reopening_goes_on_with_the_same_draws(how, tmp_path):
    labels, confidence, truth = predictions()
    first, second = (tow.Audit(labels, confidence, seed=7) for _ in range(2))
    while rows := first.ask(50):
        assert second.ask(50) == rows
        second.save(tmp_path / "audit.json")
        reopened = pickle.loads(pickle.dumps(second))
        second = reopened if how == "pickle" else tow.Audit.load(tmp_path / "audit.json")
        for audit in first, second:
            audit.answer({row: truth[row] for row in rows})
    assert (second.proven, second.lower_bound) == (True, first.lower_bound)


def test_the_stored_sample_opens_whole():
    audit, plain = tow.Audit.load(SAMPLE), json.loads(SAMPLE.read_text())
    assert (plain["version"], audit.proven, audit.labels.size) == (1, True, 300)
    assert audit.n_answers == sum(answer is not None for answer in plain["answers"]) < 200


def test_a_record_replaces_no_other_file(tmp_path):
    (path := tmp_path / "a.json").write_text('[{"id": 1, "label": "a"}]')
    with pytest.raises(FileExistsError, match="may hold answers"):
        tow.Audit(["a"]).save(path)
    with pytest.raises(ValueError, match="damaged, or was not written by an audit"):
        tow.Audit.load(path)
    tow.Audit(["a", "a"]).save(path := tmp_path / "b.json")
    with pytest.raises(FileExistsError):
        tow.Audit(["a", "b"]).save(path)


def test_a_series_goes_by_its_index():
    labels = pd.Series(["a", "b", "a"], index=["x", "y", "z"])
    audit = tow.Audit(labels, pd.Series({"z": 0.1, "x": 0.9, "y": 0.8}), accuracy=0.6)
    assert audit._record.rows.tolist() == [0, 1, 2]
    audit.answer({"z": "c"})
    assert audit.labels.to_dict() == {"x": "a", "y": "b", "z": "c"}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"accuracy": 95}, "a share above 0"),
        ({"accuracy": 0}, "a share above 0"),
        ({"accuracy": np.nan}, "a share above 0"),
        ({"accuracy": "0.9"}, "a share above 0"),
        ({"alpha": 0.95}, "such as 0.05"),
        ({"confidence": [0.5]}, "there are 2 labels"),
        ({"confidence": [[0.5, 0.5], [1, 0]]}, "largest of a row's probabilities"),
        ({"labels": []}, "a class for each row"),
        ({"labels": [0.5, 1]}, "text or an integer"),
        ({"labels": pd.Series(["a", "b"], [1, 1])}, "twice"),
    ],
)
def test_bad_arguments(arguments, words):
    with pytest.raises(ValueError, match=words):
        tow.Audit(**{"labels": ["a", "b"]} | arguments)


@pytest.mark.parametrize(
    ("answers", "words"),
    [
        ({5: "a"}, "no row has the id 5"),
        ({-1: "a"}, "no row"),
        ({1: "A"}, "case"),
        ({1: "?"}, "Use skip"),
    ],
)
def test_a_bad_answer_changes_nothing(answers, words):
    audit = tow.Audit(["a", "b"])
    with pytest.raises(ValueError, match=words):
        audit.answer({0: "new"} | answers)
    assert (audit.n_answers, audit.classes().index.tolist()) == (0, ["a", "b"])


def test_the_report_shows_classes_as_text():
    labels = ["<script>x</script>", "b"] * 200
    report = finish(tow.Audit(labels), labels).report()
    assert "Proven: 95% of the labels are right" in report
    assert "&lt;script&gt;" in report
    assert "<script" not in report


def test_labels_that_one_audit_corrected_get_other_draws():
    labels, confidence, truth = predictions(0.85)
    first = tow.Audit(labels, confidence, accuracy=None)
    first.answer({row: truth[row] for row in first.ask(200)})
    second = tow.Audit(first.labels, confidence, accuracy=None)
    assert (
        len(set(second.ask(200)) & set(tow.Audit(labels, confidence, accuracy=None).ask(200))) < 80
    )


def test_a_new_audit_does_not_replace_a_record_with_answers(tmp_path):
    first, second = tow.Audit(["a", "b"] * 50), tow.Audit(["a", "b"] * 50)
    first.answer(dict.fromkeys(rows := first.ask(5), "a"))
    first.save(tmp_path / "a.json")
    second.ask(5)
    with pytest.raises(FileExistsError, match="may hold answers"):
        second.save(tmp_path / "a.json")
    first.answer({rows[0]: None})
    first.save(tmp_path / "a.json")
    assert tow.Audit.load(tmp_path / "a.json").n_answers == 4


def test_the_target_can_be_raised():
    labels, confidence, truth = predictions(0.9)
    audit = finish(tow.Audit(labels, confidence, accuracy=0.8), truth)
    audit.accuracy = 0.97
    assert not audit.proven
    assert finish(audit, truth).lower_bound >= 0.97


def test_one_is_true():
    audit = tow.Audit([True, False])
    audit.answer({0: 1, 1: 0})
    assert audit.classes().index.tolist() == [False, True]
