"""Accepting, renaming, annotators, several labels a row, and exports."""

import json
import pickle
import time

import numpy as np
import pandas as pd
import pytest

import tugofwar as tow
from tugofwar.session import annotators


def keys(session):
    answers = (work := session._work).answers()
    return (numbers := work.keys(answers)) and [
        answers.names[k] if k >= 0 else None for k in numbers
    ]


def test_accepted_rows_are_given_and_one_undo_takes_them_back(project, people):
    before = project.table()
    project.accept(people.name[:300])
    table = project.table()
    assert table.label.equals(before.label)
    assert (table.status == "given").tolist() == [True] * 300 + [False] * 100
    assert project.history().query("action == 'accept'").id.tolist() == people.name[12:300].tolist()
    assert {*project.suggest(400)} == {*people.name[300:400]}
    assert len(project.undo()) == 288
    assert project.table().equals(before)


def test_accepted_rows_are_no_hidden_labels(project, people):
    before = (work := project._work).fit(work.answers()).expected_accuracy
    project.accept(people.name[:300])
    work = tow.Session(work.file.path)._work
    assert work.fit(work.answers()).expected_accuracy == before


def test_a_row_without_a_guess_cannot_be_accepted(tmp_path):
    with pytest.raises(ValueError, match="has no predicted label"):
        tow.Session.create(tmp_path / "work.tow", [[0], [1], [9]]).accept([0])


def test_accepted_rows_are_audited_like_guesses(tmp_path):
    random = np.random.default_rng(0)
    truth = random.integers(2, size=400)
    session = tow.Session.create(tmp_path / "work.tow", random.normal(1.8 * truth[:, None]))
    session.label(dict(enumerate(truth[:30])))
    session.accept(range(400))
    session.rename(0, 2)
    truth[truth == 0] = 2
    session.prove(0.95)
    assert np.mean(session.table().label == truth) < 0.9
    assert session.audit().lower_bound == 30 / 400
    while not session.proven:
        session.label({row: truth[row] for row in session.suggest(20)})
    assert np.mean(session.table().label == truth) >= 0.95
    assert session.table().label.tolist() == session.audit().labels.tolist()


def test_rename_merges_and_is_undone(project):
    before = project.table().label
    project.rename("young", "junior")
    assert project.table().label.equals(before.replace("young", "junior"))
    project.rename("middle", "old")
    assert set(project.table().label) == {"junior", "old"}
    for old, new, words in [
        ("x", "y", "no class 'x'"),
        ("old", "Junior", "differ only"),
        ("old", " ", "cannot be"),
    ]:
        with pytest.raises(ValueError, match=words):
            project.rename(old, new)
    project.rename("old", "Old")
    assert [len(project.undo()) for _ in range(3)] == [8, 4, 4]
    assert project.table().label.equals(before)


def test_a_class_keeps_its_key(project):
    assert keys(project) == ["middle", "old", "young"]
    project.label({"p20": "aged"})
    project.label({"p21": "baby"})
    project.rename("middle", "zenith")
    project.label({"p20": None})
    project.rename("old", "young")
    expected = ["zenith", None, "young", None, "baby"]
    assert keys(project) == keys(tow.Session(project._work.file.path)) == expected
    project.label({f"p{30 + k}": f"c{k}" for k in range(5)})
    assert keys(project) == ["zenith", "c4", "young", None, "baby", "c0", "c1", "c2", "c3"]
    project.label({"p40": "x", "p41": "y"})
    assert keys(project) is None


def test_every_step_has_its_time_and_its_annotator(project):
    other, began = tow.Session(project._work.file.path, annotator="b"), pd.Timestamp.now("UTC")
    project.label({"p20": "old"})
    other.skip("p21")
    assert pickle.loads(pickle.dumps(project)).undo() == ["p20"]
    assert project.undo() == []
    history = project.history()[12:]
    assert history.drop(columns="time").values.tolist() == [
        ["a", "label", "p20", "old"],
        ["b", "skip", "p21", None],
        ["a", "undo", "p20", None],
    ]
    assert history.time.between(began.floor("s"), pd.Timestamp.now("UTC").ceil("s")).all()
    with pytest.raises(ValueError, match="annotator is"):
        tow.Session(project._work.file.path, annotator="")


def test_two_people_get_different_rows_until_one_has_left(project, monkeypatch):
    other = tow.Session(project._work.file.path, annotator="b")
    first = project.suggest(15)
    assert not {*first} & {*other.suggest(15)}
    assert not {*project.suggest(40)} & {*other.suggest(40)}
    later = time.time() + annotators.CLAIM_SECONDS + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert other.suggest(15) == first


def test_disagreements_last_until_both_agree(project):
    other = tow.Session(project._work.file.path, annotator="b")
    project.label({"p20": "old", "p21": "young", "p22": "middle"})
    other.label({"p0": "old", "p20": "old", "p21": "middle", "p22": "old"})
    assert project.disagreements().id.tolist() == ["p21", "p21", "p22", "p22"]
    assert project.table().label[21] == "middle"
    project.label({"p22": "old"})
    other.rename("young", "junior")
    assert other.disagreements().label.tolist() == ["junior", "middle"]
    other.rename("junior", "middle")
    assert other.disagreements().empty


@pytest.fixture
def tagged(tmp_path):
    """A session of several labels a row, and each row's true ones."""
    random = np.random.default_rng(0)
    has = random.random((400, 3)) < 0.4
    truth = [[name for name, own in zip("abc", row, strict=True) if own] for row in has]
    return tow.Session.create(
        tmp_path / "work.tow", random.normal(has * 6.0), multi_label=True
    ), truth


def test_several_labels_a_row(tagged, tmp_path):
    session, truth = tagged
    for n in 1, 1, 18, 20, 20:
        session.label({row: truth[row] for row in session.suggest(n)})
    table = tow.Session(tmp_path / "work.tow").table()
    assert (table.status == "given").sum() == 60
    assert np.mean([ours == true for ours, true in zip(table.label, truth, strict=True)]) > 0.95
    assert table.columns[5:].tolist() == ["chance_a", "chance_b", "chance_c"]
    session.accept(range(400))
    session.rename("b", "a")
    merged = [sorted({name.replace("b", "a") for name in names}) for names in table.label]
    assert session.table().label.tolist() == merged
    session.label({0: "c; new", 1: [], 2: None})
    assert session.history().label.tolist()[-3:] == [["c", "new"], [], None]
    session.save_model(tmp_path / "m.tow")
    assert tow.load(tmp_path / "m.tow").classes_.tolist() == ["a", "c", "new"]
    with pytest.raises(ValueError, match="needs one class a row"):
        session.prove()


def test_several_labels_go_through_files(tagged, tmp_path):
    session, truth = tagged
    session.label(dict(enumerate(truth[:40])))
    for name in "out.csv", "out.jsonl", "out.parquet":
        session.export(tmp_path / name, min_confidence=1)
    assert pd.read_json(tmp_path / "out.jsonl", lines=True).label.tolist() == truth[:40]
    assert pd.read_parquet(tmp_path / "out.parquet").label.map(list).tolist() == truth[:40]
    rows = pd.read_csv(tmp_path / "out.csv")[["label"]].assign(x=range(40))
    rows.to_csv(tmp_path / "in.csv", index=False)
    again = tow.Session.create(
        tmp_path / "b.tow", tmp_path / "in.csv", label_column="label", multi_label=True
    )
    assert again.table().label.tolist() == truth[:40]


def test_a_list_is_refused_where_a_row_has_one_class(project):
    with pytest.raises(ValueError, match="multi_label=True"):
        project.label({"p1": ["old", "young"]})


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".jsonl"])
def test_an_export_has_the_sure_rows_with_their_content(project, people, tmp_path, suffix):
    table, path = project.table(), tmp_path / f"out{suffix}"
    least = table.confidence.median()
    assert project.export(path) == 400
    project.export(path, min_confidence=least)
    if suffix == ".jsonl":
        rows = pd.DataFrame(map(json.loads, path.read_text().splitlines()))
    else:
        rows = pd.read_csv(path, dtype={"plan": str}) if suffix == ".csv" else pd.read_parquet(path)
    expected = people[:400][table.confidence >= least].rename(
        columns={"name": "id", "kind": "label"}
    )
    assert rows[expected.columns].values.tolist() == expected.values.tolist()


def test_an_export_replaces_no_other_file(project, tmp_path):
    (tmp_path / "mine.jsonl").write_text('{"id": 1, "label": "x"}\n')
    (tmp_path / "mine.csv").write_text("id,label\n1,x\n")
    for name in "mine.jsonl", "mine.csv", "work.tow", "out.doc":
        with pytest.raises(ValueError, match=r"cannot write|would replace"):
            project.export(tmp_path / name)
    with pytest.raises(ValueError, match="min_confidence"):
        project.export(tmp_path / "out.csv", min_confidence=90)
