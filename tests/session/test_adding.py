"""Rows that are added to a session, and rows that are encoded anew."""

import json
import os
import signal
import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.sparse as sp
from PIL import Image

import tugofwar as tow
from tugofwar.cli import main
from tugofwar.graph.build.growth import REACH
from tugofwar.session.newcomers import unfamiliar
from tugofwar.session.notation import migrated
from tugofwar.storage.session_data import read_lists


def given(session):
    table = session.table()
    return table[table.status == "given"].set_index("id").label.to_dict()


def blobs(n, width=8, seed=0):
    codes = np.arange(n) % 4
    return np.random.default_rng(seed).normal(6 * np.eye(width)[codes]), codes


def test_labels_skips_and_history_stay_on_their_rows(project, people):
    project.label({"p20": "old"})
    project.skip("p21")
    before, history = given(project), project.history()
    shuffled = people.drop(columns="kind").sample(frac=1, random_state=0)
    new = project.add(shuffled[shuffled.columns[::-1]])
    assert new == [name for name in shuffled.name if int(name[1:]) >= 400]
    assert given(project) == before
    assert "p21" not in project.suggest(600)
    assert project.history()[: len(history)].equals(history)
    assert project.history().query("action == 'add'").id.tolist() == new
    table = project.table().set_index("id").label
    assert (table[people.name].to_numpy() == people.kind).all()
    assert project.add(shuffled) == []
    assert project.undo() == ["p21"]


def test_labels_in_the_new_data_are_imported_and_a_conflict_is_refused(project, people):
    project.label({"p20": "young"})
    with pytest.raises(ValueError, match="'p20' has the label 'young'"):
        project.add(people)
    assert len(project.table()) == 400
    project.add(people, overrule=True)
    assert given(project) == people.set_index("name").kind.to_dict()


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".jsonl", ".xlsx"])
@pytest.mark.parametrize("has_ids", [True, False])
def test_rows_are_recognised_in_any_kind_of_file(tmp_path, people, suffix, has_ids):
    rows = people.drop(columns=["kind", *["name"] * (not has_ids)])
    rows["day"] = pd.Timestamp("2026-01-01") + pd.to_timedelta(rows.index % 9, "D")
    rows["paid"] = rows.index % 2 == 0
    options = {"id_column": "name"} if has_ids else {}
    session = tow.Session.create(tmp_path / "work.tow", rows[:400], **options)
    later, path = rows[300:][::-1], tmp_path / f"later{suffix}"
    if suffix == ".jsonl":
        later.astype({"day": str}).to_json(path, orient="records", lines=True)
    else:
        getattr(later, {".xlsx": "to_excel"}.get(suffix, f"to_{suffix[1:]}"))(path, index=False)
    expected = people.name[400:][::-1].tolist() if has_ids else list(range(400, 600))
    assert session.add(path) == expected


def test_a_category_that_looks_like_a_number_in_a_later_file_stays_one(project, people, tmp_path):
    people[400:].query("plan == '007'").drop(columns="kind").to_csv(tmp_path / "b.csv", index=False)
    new = project.add(tmp_path / "b.csv")
    assert set(project._work.fields["plan"].to_pylist()[400:]) == {"007"}
    assert set(project.table().set_index("id").label[new]) == {"young"}


def test_an_edited_row_waits_for_a_decision(project, people):
    later = people.drop(columns="kind")
    later.loc[[0, 1, 3], ["age", "plan"]] = 65.0, "basic"
    with pytest.raises(
        ValueError, match=r"(?s)3 of the session's rows.*'p0', labelled 'young': age was.*'65'"
    ):
        project.add(later)
    with pytest.raises(ValueError, match="1 of the session's rows"):
        project.add(later, edited={"p0": "keep", "p1": "replace"})
    assert len(project.table()) == 400
    assert len(project.add(later, edited={"p0": "keep", "p1": "replace", "p3": "relabel"})) == 200
    assert project._work.fields["plan"].to_pylist()[:4] == ["007", "basic", "basic", "basic"]
    table = project.table()[:4]
    assert table.label.tolist() == ["young", "middle", "old", "old"]
    assert table.status.tolist() == ["given", "given", "given", "predicted"]
    assert project.history().query("action == 'edit'").id.tolist() == ["p1", "p3"]


def test_without_ids_copies_are_counted_and_new_rows_numbered_on(tmp_path):
    texts = ["red rose", "blue sky", "red rose", "blue skies"]
    session = tow.Session.create(tmp_path / "work.tow", texts, encoder="tfidf")
    assert session.add(["red roses", *["red rose"] * 3, "blue sky"]) == [4, 5]
    assert session._work.fields[""].to_pylist()[4:] == ["red roses", "red rose"]


def test_the_index_of_a_later_slice_gives_the_ids_unless_it_means_other_rows(tmp_path, people):
    rows = people[["age", "spend"]]
    session = tow.Session.create(tmp_path / "work.tow", rows[:100])
    assert session.add(rows[95:105]) == [*range(100, 105)]
    assert session.add(rows[200:203]) == [200, 201, 202]
    assert session.add(rows[300:302].set_axis([7, 9])) == [203, 204]


def test_rows_that_do_not_fit_are_refused_whole(project, people):
    rows = people.drop(columns="kind")
    for data, words in [
        (rows.drop(columns="age"), "lacks the columns"),
        (rows.drop(columns="name"), "Give them ids in the column 'name'"),
        (rows.iloc[[500, 500]], "twice"),
    ]:
        with pytest.raises(ValueError, match=words):
            project.add(data)
    assert (len(project.table()), set(project.history().action)) == (400, {"import"})


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_an_extended_graph_is_nearly_that_of_all_rows(tmp_path, form):
    points, codes = blobs(3000)
    points = np.r_[points, points[[5, 2900]]]
    session = tow.Session.create(tmp_path / "work.tow", form(points[:2400]))
    session.label(dict(enumerate(codes[:8])))
    for end in 2401, 2700, 3002:
        session.add(form(points[:end]))
    data = tow.Session(tmp_path / "work.tow")._work.data
    assert session._work.file.has_part("growth")
    assert data.distinct.nodes[3000:].tolist() == [5, 2900]
    assert np.array_equal(sp.csr_array(data.features).toarray(), points[:3000])
    # The last rows' own lists are exact. An old row misses a newcomer only if it is far from it.
    lists, (indices, _) = read_lists(session._work.file), tow.nearest_neighbors(points[:3000], 10)
    assert np.array_equal(lists.indices[2700:], indices[2700:])
    assert np.allclose(
        lists.distances, np.linalg.norm(points[lists.indices] - points[:3000, None], axis=2)
    )
    is_found = (indices[:, :, None] == lists.indices[:, None]).any(axis=2)
    ranks = (
        np.linalg.norm(points[:3000, None] - points[indices[~is_found]], axis=2)
        .argsort(axis=0)
        .argsort(axis=0)
    )
    assert ranks[np.nonzero(~is_found)[0], np.arange(ranks.shape[1])].min() > REACH * 10
    assert (data.weights != tow.knn_graph(neighbors=lists).to_scipy()).nnz == 0
    assert np.mean(session.table().label[:3000] == codes) > 0.99
    with pytest.raises(ValueError, match="have 3 columns"):
        session.add(np.ones((2, 3)))


def test_the_map_does_not_jump_and_a_new_class_is_pointed_out(tmp_path):
    points, codes = blobs(2800)
    session = tow.Session.create(tmp_path / "work.tow", points[:2500])
    session.label(dict(enumerate(codes[:20])))
    before = session._work.map_points()
    strangers = np.random.default_rng(1).normal(6 * np.eye(8)[6], size=(40, 8))
    session.add(np.r_[points[2500:], strangers])
    work = session._work
    after = work.map_points()
    assert np.array_equal(after[:2500], before)
    nearest = np.linalg.norm(after[2500:2800, None] - before, axis=2).argmin(axis=1)
    assert np.array_equal(codes[nearest], codes[2500:])
    flagged = unfamiliar(work.data, work.answers(), work.fit(work.answers()))
    assert np.sum(flagged >= 2800) >= 0.9 * 40
    assert np.sum(flagged < 2800) <= 0.02 * 300


def test_only_new_texts_are_encoded(tmp_path, tickets, monkeypatch):
    from tugofwar.features.texts.words import Words

    session = tow.Session.create(tmp_path / "work.tow", tickets[["body"]][::2], encoder="tfidf")
    sizes, encode = [], Words.encode
    monkeypatch.setattr(Words, "encode", lambda *own: sizes.append(len(own[1])) or encode(*own))
    session.add(tickets[["body"]])
    assert sizes == [45]


def test_guesses_come_with_new_rows(tmp_path, people):
    rows = people.drop(columns="name")
    session = tow.Session.create(tmp_path / "work.tow", rows[:300], guess_column="kind")
    session.add(rows[:450])
    session.add(rows.drop(columns="kind"))
    guesses = session._work.data.hints.guesses
    assert [guesses.values[k] for k in guesses.codes[:450, 0]] == people.kind[:450].tolist()
    assert (guesses.codes[450:] == -1).all()
    assert (session.table().label == people.kind).all()


def test_a_network_gains_nodes_and_links(tmp_path):
    session = tow.Session.create(tmp_path / "work.tow", nx.karate_club_graph())
    session.label({0: "teacher", 33: "officer"})
    assert session.add(nx.Graph([(50, 0), (50, 11), (60, 33)])) == [50, 60]
    assert session.table().label.tolist()[-2:] == ["teacher", "officer"]
    assert session._work.data.domain.graph.n_edges == 81


def test_a_network_of_files_gains_nodes_with_features(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    nodes = pd.DataFrame({"id": list("abcdef"), "x": [0, 1, 9, 8, 0.5, 8.5], "y": list("u v   ")})
    nodes.replace(" ", "")[:4].to_csv("nodes.csv", index=False)
    nodes[["id", "x"]][4:].to_csv("more.csv", index=False)
    (tmp_path / "edges.csv").write_text("source,target\na,b\nc,d\n")
    (tmp_path / "links.csv").write_text("source,target\ne,a\nf,d\n")
    session = tow.Session.create(
        "w.tow", "nodes.csv", graph="edges.csv", label_column="y", directed=True
    )
    assert session.add("more.csv", graph="links.csv") == ["e", "f"]
    assert session.table().label.tolist() == list("uuvvuv")
    assert session._work.data.arcs.nnz == 4


def test_a_folder_gains_images_and_a_changed_one_is_noticed(tmp_path, pictures):
    pytest.importorskip("transformers")
    (folder := tmp_path / "photos").mkdir()
    for number in range(12):
        Image.fromarray(pictures[number]).save(folder / f"{number:02}.png")
        if number == 8:
            session = tow.Session.create(tmp_path / "work.tow", folder)
    assert session.add(folder) == ["09.png", "10.png", "11.png"]
    assert tow.Session(tmp_path / "work.tow")._work.sources.images[11].endswith("11.png")
    session.reencode(n_neighbors=3)
    Image.fromarray(pictures[0]).save(folder / "11.png")
    with pytest.raises(ValueError, match=r"'11.png': \(the image\) has changed"):
        session.add(folder)


KILLED = """
import os, signal, sys, numpy as np, tugofwar as tow
from tugofwar.storage import sessions
write, left = sessions._write_part, iter(range(int(sys.argv[2]), -1, -1))
def dying(*arguments):
    write(*arguments)
    next(left) or os.kill(os.getpid(), signal.SIGKILL)
sessions._write_part = dying
tow.Session(sys.argv[1]).add(np.random.default_rng(1).random((300, 2000)))
"""


@pytest.mark.parametrize("n_parts", [0, 3])
def test_a_kill_within_an_add_leaves_the_session_as_it_was(tmp_path, n_parts):
    path = tmp_path / "work.tow"
    (session := tow.Session.create(path, np.random.default_rng(0).random((50, 2000)))).label(
        {3: "x"}
    )
    before = session.table()
    assert (
        subprocess.run([sys.executable, "-c", KILLED, path, str(n_parts)]).returncode
        == -signal.SIGKILL
    )
    assert tow.Session(path).table().equals(before)
    assert len(session.add(np.ones((1, 2000)))) == 1


def test_an_object_follows_an_add_by_another(project, people):
    tow.Session(project._work.file.path).add(people.drop(columns="kind"))
    project.label({"p599": "old"})
    assert len(project.table()) == 600


def test_a_private_file_makes_the_session_private(project, people, tmp_path):
    people.drop(columns="kind").to_csv(path := tmp_path / "secret.csv", index=False)
    path.chmod(0o600)
    project.add(path)
    assert os.stat(project._work.file.path).st_mode & 0o077 == 0


def test_a_proof_covers_the_rows_that_it_was_made_for(tmp_path):
    points, codes = blobs(900)
    session = tow.Session.create(tmp_path / "work.tow", points[:600])

    def prove():
        session.prove(0.9)
        while not session.proven:
            session.label({row: codes[row] for row in session.suggest(20)})

    prove()
    before = session.table().label
    new = session.add(points)
    assert (session.proven, session.audit().proven, len(session.audit().labels)) == (
        False,
        True,
        600,
    )
    assert {*session.suggest(10)} <= {*new}
    session.label({row: codes[row] for row in new[:5]})
    assert session.table().label[:600].equals(before)
    prove()
    assert len(session.audit().labels) == 900


def test_an_edit_ends_a_proof(project, people):
    truth = people.set_index("name").kind
    project.prove(0.9)
    while not project.proven:
        project.label(truth[project.suggest(20)])
    project.add(people[399:400].drop(columns="kind").assign(age=44.0), edited="replace")
    assert not project.proven


def test_other_columns_keep_every_label(project, people):
    project.label({"p20": "old"})
    project.skip("p21")
    before = given(project)
    project.reencode(ignore=["age", "spend"], n_neighbors=5)
    assert project._work.data.intake.recipe.columns == ["plan"]
    project.add(people.drop(columns="kind"))
    project.reencode(metric="cosine")
    assert (project._work.data.intake.recipe.columns, project._work.data.space.index.k) == (
        ["plan"],
        5,
    )
    project.reencode(ignore=[], metric="euclidean")
    assert {*project._work.data.intake.recipe.columns} == {"age", "spend", "plan"}
    assert (given(project), project.undo()) == (before, ["p21"])
    assert (project.table().label == people.kind).all()


def test_new_columns_come_from_the_data_by_id(project, people, tmp_path):
    before, rows = given(project), people[["name"]].assign(score=people.age * 2)[::-1]
    with pytest.raises(ValueError, match="lacks 1 of the session's rows"):
        project.reencode(rows[:-1])
    rows.to_csv(tmp_path / "other.csv", index=False)
    project.reencode(tmp_path / "other.csv")
    assert (project._work.fields.column_names, given(project)) == (["score"], before)
    assert np.mean(project.table().label == people.kind[:400]) > 0.99


def test_another_encoder_also_encodes_the_names(tmp_path, tickets):
    names = {"billing": "invoice payment", "delivery": "parcel courier", "login": "password"}
    session = tow.Session.create(tmp_path / "w.tow", tickets.body, encoder="tfidf", classes=names)
    session.label({0: "billing"})
    session.reencode(encoder="intfloat/e5-small-v2")
    assert session._work.data.hints.names.prototypes.shape == (3, 384)
    assert np.mean(session.table().label == tickets.topic) > 0.9
    assert given(session) == {0: "billing"}


def test_a_weekly_job_runs_one_command(tmp_path, monkeypatch, capsys, people):
    monkeypatch.chdir(tmp_path)
    people[:300].assign(kind=people.kind[:9]).to_csv("week1.csv", index=False)
    people[290:].drop(columns="kind").to_csv("week2.csv", index=False, sep=";")
    flags = ["--project", "work.tow", "--no-page"]
    first = ["week1.csv", "--id-column", "name", "--label-column", "kind"]
    assert main(["review", *first, "--add", *flags]) == 0
    assert main(["review", "week2.csv", *flags]) == 1
    assert "pass --add" in capsys.readouterr().err
    assert main(["review", "week2.csv", "--add", *flags, "--export", "out.csv"]) == 0
    assert "300 new rows, and 10 that the session had" in capsys.readouterr().err
    assert pd.read_csv("out.csv").label.equals(people.kind.rename("label"))
    assert main(["review", *first, *flags]) == 0
    people[:1].assign(age=1).to_csv("week3.csv", index=False)
    assert main(["review", "week3.csv", "--add", *flags]) == 1
    assert "--edited replace" in capsys.readouterr().err
    assert main(["review", "--reencode", "--ignore", "spend", *flags, "--export", "out.csv"]) == 0
    assert "spend" not in tow.Session("work.tow")._work.data.intake.recipe.columns


GERMAN = {"sep": ";", "decimal": ",", "index": False, "date_format": "%d.%m.%Y"}


@pytest.mark.parametrize("has_ids", [True, False])
@pytest.mark.parametrize("formats", [(GERMAN, {"index": False}), ({"index": False}, GERMAN)])
def test_rows_are_known_and_encoded_anew_across_notations(tmp_path, people, formats, has_ids):
    rows = people.assign(day=pd.date_range("2026-01-01", periods=600))
    rows = rows.drop(columns=["kind"] + ["name"] * (not has_ids))
    rows[:400].to_csv(tmp_path / "first.csv", **formats[0])
    rows.to_csv(tmp_path / "later.csv", **formats[1])
    id_column = "name" if has_ids else None
    session = tow.Session.create(tmp_path / "work.tow", tmp_path / "first.csv", id_column=id_column)
    session.label(dict(zip(session.table().id[:12], people.kind[:12], strict=True)))
    assert len(session.add(tmp_path / "later.csv")) == 200
    session.reencode()
    session.export(tmp_path / "out.parquet")
    exported = pd.read_parquet(tmp_path / "out.parquet")
    assert exported.age.tolist() == people.age.tolist()
    assert exported.day.tolist() == rows.day.astype(str).tolist()
    assert np.mean(exported.label == people.kind) > 0.95


def test_fields_that_an_earlier_format_kept_as_written_are_respelt():
    frame = pd.DataFrame(
        {"a": ["1,5", "1.002,25", "", "3"], "day": ["31.01.2026", "", *2 * ["01.02.2026"]]}
    )
    recipe = tow.Encoder().fit(frame)._recipe
    fields = migrated(pa.Table.from_pandas(frame), recipe)
    assert fields.to_pydict() == {
        "a": ["1.5", "1002.25", "", "3"],
        "day": ["2026-01-31", "", "2026-02-01", "2026-02-01"],
    }
    assert migrated(fields, recipe) == fields


def test_whole_ids_are_known_as_floats_and_a_slice_does_not_stand_in_for_them(tmp_path, people):
    rows = people[["age", "spend"]].assign(id=np.arange(1001, 1601))
    session = tow.Session.create(tmp_path / "work.tow", rows[:400], id_column="id")
    with pytest.raises(ValueError, match="Give them ids in the column 'id'"):
        session.add(rows[300:].drop(columns="id"))
    assert session.add(rows[398:402].astype(float)) == [1401, 1402]


def test_known_rows_under_another_index_are_not_added_twice(tmp_path, people):
    rows = people[["age", "spend"]]
    session = tow.Session.create(tmp_path / "work.tow", rows[:100])
    assert session.add(rows[90:110].set_axis(range(500, 520))) == [*range(100, 110)]


def test_imported_labels_follow_renamings_and_the_last_import(project, people):
    project.rename("old", "senior")
    project.add(people[:450])
    assert set(given(project).values()) == {"young", "middle", "senior"}
    for label in "middle", "young":
        project.add(people[:1].assign(kind=label), overrule=True)
        assert given(project)["p0"] == label


def test_columns_that_cannot_be_taken_are_named(project, people, tmp_path):
    people.rename(columns={"kind": "answer"}).to_csv(tmp_path / "more.csv", index=False)
    with pytest.raises(ValueError, match="made without guesses from 'answer'"):
        project.add(tmp_path / "more.csv", guess_column="answer")
    with pytest.warns(UserWarning, match=r"\['answer'\] were left out"):
        project.add(tmp_path / "more.csv")


def test_later_dates_alone_make_no_new_class(tmp_path, people):
    rows = people[["age", "spend"]].assign(day=pd.date_range("2026-01-01", periods=600))
    session = tow.Session.create(tmp_path / "work.tow", rows[:500])
    session.label(people.kind[:500:7])
    session.add(rows)
    answers = session._work.answers()
    assert unfamiliar(session._work.data, answers, session._work.fit(answers)).size <= 10


def test_a_pause_after_an_add_keeps_the_proof_and_other_content_ends_it(project, people):
    truth, rows = people.set_index("name").kind, people.drop(columns="kind")
    project.prove(0.9)
    while not project.proven:
        project.label(truth[project.suggest(20)])
    project.add(rows)
    project.prove(None)
    project.prove(0.9)
    project.reencode(rows)
    assert project.audit().proven
    with pytest.warns(UserWarning, match="changed the content of 600 of the rows"):
        project.reencode(rows.assign(age=rows.age + 1))
    assert not project.audit().proven


@pytest.mark.parametrize("is_file", [False, True])
def test_a_column_that_was_ignored_comes_back_only_on_request(tmp_path, people, is_file):
    data = people[["age", "spend", "plan"]]
    if is_file:
        data.to_csv(data := tmp_path / "people.csv", index=False)
    session = tow.Session.create(tmp_path / "work.tow", data, ignore="spend")
    session.reencode(data)
    assert "spend" not in session._work.fields.column_names
    session.reencode(data, ignore=[])
    assert "spend" in session._work.data.intake.recipe.columns


def test_the_columns_stay_readable_beside_embeddings(project, tmp_path):
    fields, embeddings = project._work.fields, blobs(400, 70)[0]
    project.reencode(embeddings)
    assert project._work.fields == fields
    with pytest.raises(ValueError, match="Give the data again"):
        project.reencode(n_neighbors=5)


def test_small_numbers_survive_an_export_as_json(tmp_path, people):
    rows = people[["age", "spend"]] * 1e-14
    session = tow.Session.create(tmp_path / "work.tow", rows)
    session.label(people.kind[:12])
    session.export(tmp_path / "out.jsonl")
    lines = (tmp_path / "out.jsonl").read_text().splitlines()
    assert [json.loads(line)["age"] for line in lines] == rows.age.tolist()


@pytest.mark.parametrize(
    ("first", "options", "later", "value"),
    [
        ("{},25", {}, "7.125", 7.125),
        ("{},125", {"decimal": ","}, "7.125", 7.125),
        ("{}100,5", {}, "7.125", 7125),
        ("{}100", {}, '"3,306"', 3306),
        ("{}.5", {}, '"3,306"', 3.306),
    ],
)
def test_a_number_that_has_two_readings_gets_the_size_of_its_column(
    tmp_path, first, options, later, value
):
    lines = [f"r{k};{first.format(1 + k % 9)};{k % 3};{'abc'[k % 3]}" for k in range(30)]
    (tmp_path / "first.csv").write_text("\n".join(["id;w;v;y", *lines]))
    (tmp_path / "later.csv").write_text(f"id,w,v\nnew,{later},1\n")
    (tmp_path / "plain.csv").write_text(f"id,w,v\ntwin,{value:.4f},1\n")
    session = tow.Session.create(
        tmp_path / "work.tow", tmp_path / "first.csv", label_column="y", **options
    )
    session.add(tmp_path / "later.csv")
    session.add(tmp_path / "plain.csv")
    session.export(tmp_path / "out.parquet")
    assert pd.read_parquet(tmp_path / "out.parquet").w[30:].tolist() == [value, value]
    assert len(set(session._work.data.distinct.nodes[30:])) == 1


def test_an_order_of_dates_is_declared_for_one_add(tmp_path, monkeypatch, people):
    monkeypatch.chdir(tmp_path)
    people[["age"]].assign(day=pd.date_range("2024-01-01", periods=600)).to_csv(
        "first.csv", index=False
    )
    (tmp_path / "later.csv").write_text("age,day\n30.5,04/03/2024\n")
    words = ["review", "--project", "work.tow", "--add", "--no-page"]
    assert (main([*words, "first.csv"]), main([*words, "later.csv"])) == (0, 1)
    assert main([*words, "later.csv", "--kind", "day=dates-day-first"]) == 0
    assert tow.Session("work.tow")._work.fields["day"][600].as_py() == "2024-03-04"


def test_a_number_that_is_stored_as_one_has_one_reading(tmp_path):
    pd.DataFrame({"w": np.arange(7000.5, 7030), "v": np.arange(30) % 3}).to_csv(
        tmp_path / "first.csv", **GERMAN
    )
    pd.DataFrame({"w": [7.125], "v": [1]}).to_parquet(tmp_path / "later.parquet")
    session = tow.Session.create(tmp_path / "work.tow", tmp_path / "first.csv")
    session.add(tmp_path / "later.parquet")
    assert session._work.fields["w"][30].as_py() == "7.125"
