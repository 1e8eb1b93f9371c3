import gzip
import os
import pickle
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import tugofwar as tow
from tugofwar.io.labels.content import row_checks
from tugofwar.storage import sessions

SAMPLES = Path(__file__).parent / "samples"
# Labels the rows from argv[2] in steps of 2, and prints each once its call has returned.
LABELLER = """
import sys, tugofwar as tow
session = tow.Session(sys.argv[1])
for row in range(int(sys.argv[2]), int(sys.argv[3]), 2):
    session.label({row: f"c{row % 3}"})
    print(row, flush=True)
"""


@pytest.fixture(scope="module")
def digits():
    return tow.datasets.load("digits")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "work.tow"


@pytest.fixture
def session(path, digits):
    return tow.Session.create(path, digits.features)


def given(session):
    table = session.table()
    return dict(table[table.status == "given"][["id", "label"]].to_numpy())


def labeller(path, first, end):
    command = [sys.executable, "-c", LABELLER, path, str(first), str(end)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def test_from_no_labels_the_suggestions_lead_to_a_good_result(session, digits):
    assert set(session.table().status) == {"unreachable"}
    for _ in range(8):
        session.label({row: digits.labels[row] for row in session.suggest(5)})
    table = session.table()
    assert table.columns.tolist() == ["id", "label", "confidence", "status", "novelty"]
    assert (table.status == "given").sum() == 40
    assert (table.label == digits.labels).mean() > 0.95


def test_the_table_is_that_of_the_default(session, path, digits):
    y = digits.few_labels(3)
    session.label({row: y[row] for row in np.flatnonzero(y >= 0)})
    model = tow.AutoClassifier().fit(digits.features, y)
    for table in session.table(), tow.Session(path).table():
        assert np.array_equal(table.label, model.transduction_)
        assert np.allclose(table.confidence, model.confidence_)
        assert np.allclose(table.novelty, model.novelty_)
    session.save_model(saved := path.with_name("m.tow"))
    new = digits.features[:50] + 0.5
    assert np.array_equal(tow.load(saved).predict(new), model.predict(new))
    with pytest.raises(ValueError, match=r"work\.tow"):
        session.save_model(path)


def test_any_mix_of_steps_matches_a_stack_of_dicts(path):
    random = np.random.default_rng(0)
    session, states = tow.Session.create(path, random.normal(size=(12, 2))), [{}]
    for _ in range(80):
        rows, now = random.choice(12, 2, replace=False).tolist(), states[-1]
        match random.integers(5):
            case 0 | 1:
                labels = {row: ["a", "b", "c", None][random.integers(4)] for row in rows}
                session.label(labels)
                states.append({row: name for row, name in (now | labels).items() if name})
            case 2:
                session.skip(rows)
                states.append(dict.fromkeys(rows, "skipped") | now)
            case 3:
                assert len(session.undo()) == 2 * (len(states) > 1)
                states = states[:-1] or states
            case 4:
                session = tow.Session(path)
        answers = session._work.answers()
        labels = {row: answers.names[k] for row, k in enumerate(answers.given) if k >= 0}
        assert labels == {row: name for row, name in states[-1].items() if name != "skipped"}
        assert sorted(session.suggest(12)) == sorted(set(range(12)) - states[-1].keys())


def test_a_kill_loses_no_label_whose_call_returned(session, path):
    with labeller(path, 0, 1797) as process:
        said = [int(process.stdout.readline()) for _ in range(30)]
        process.kill()
        said += map(int, process.stdout.read().split())
    answers = (reopened := tow.Session(path))._work.answers()
    rows = np.flatnonzero(answers.given >= 0).tolist()
    assert rows[: len(said)] == said
    assert len(rows) <= len(said) + 1
    assert reopened.undo() == rows[-1:]


def test_two_processes_lose_nothing(session, path):
    with labeller(path, 0, 200) as one, labeller(path, 1, 200) as other:
        assert (one.wait(), other.wait()) == (0, 0)
    answers = session._work.answers()
    assert answers.n_labels == 200
    assert [answers.names[k] for k in answers.given[:200]] == [f"c{k % 3}" for k in range(200)]


def test_undo_takes_back_ones_own_step_first(session, path):
    other = pickle.loads(pickle.dumps(session))
    session.label({0: "mine"})
    other.label({1: "theirs"})
    assert (session.undo(), given(other)) == ([0], {1: "theirs"})


@pytest.mark.parametrize(
    ("labels", "words"),
    [
        ({0: "a", 5000: "b"}, "no row has the id 5000"),
        ({0: "a", 1: 0.5}, "label of 1 is 0.5"),
        ({0: "a", 1: "x" * 501}, "500 characters"),
        ({0: "a", 1: "\ud800"}, "valid text"),
        ([0, 1], "a mapping"),
    ],
)
def test_a_refused_step_changes_nothing(session, labels, words):
    with pytest.raises((ValueError, TypeError), match=words):
        session.label(labels)
    assert given(session) == {}


def test_ids_are_those_of_a_frame_a_graph_or_a_file(tmp_path):
    frame = pd.DataFrame({"x": [0.0, 1, 8, 9], "y": ["low", "", "", ""]}, list("abcd"))
    frame.rename_axis("id").to_csv(tmp_path / "rows.csv")
    (tmp_path / "edges.txt").write_text("a b\nc d\n")
    labelled = {"label_column": "y", "n_neighbors": 1}
    inputs = [
        (frame, labelled),
        (tmp_path / "rows.csv", labelled),
        (nx.Graph(["ab", "cd"]), {}),
        (None, {"graph": tmp_path / "edges.txt", "header": False}),
    ]
    for number, (data, options) in enumerate(inputs):
        session = tow.Session.create(tmp_path / f"{number}.tow", data, **options)
        assert given(session) == ({"a": "low"} if options is labelled else {})
        assert session.undo() == []
        session.label({"a": "low", "d": "high"})
        assert session.table().id.tolist() == list("abcd")
        assert session.table().label.tolist() == ["low", "low", "high", "high"]
        assert sorted(session.suggest()) == ["b", "c"]


def test_raw_texts_give_a_model_of_raw_texts(path, tickets):
    options = {"text_column": "body", "label_column": "y", "encoder": "tfidf"}
    session = tow.Session.create(path, tickets[["body", "y"]], **options)
    assert (session.table().label == tickets.topic).mean() > 0.6
    session.save_model(saved := path.with_name("m.tow"))
    assert tow.load(saved).predict(["my parcel is late"]).tolist() == ["delivery"]


def test_a_change_of_the_source_is_told_and_a_move_is_none(tmp_path):
    (folder := tmp_path / "first").mkdir()
    (folder / "rows.csv").write_text("x\n0\n1\n8\n9\n")
    tow.Session.create(folder / "work.tow", folder / "rows.csv").label({0: "low"})
    folder = Path(shutil.copytree(folder, tmp_path / "second"))
    shutil.rmtree(tmp_path / "first")
    tow.Session(folder / "work.tow")
    times = (rows := folder / "rows.csv").stat()
    rows.write_text("x\n9\n1\n8\n0\n")
    os.utime(rows, ns=(times.st_atime_ns, times.st_mtime_ns))
    with pytest.warns(UserWarning, match=r"source data has changed.*rows\.csv was modified"):
        assert given(tow.Session(folder / "work.tow")) == {0: "low"}
    rows.unlink()
    with pytest.warns(UserWarning, match="is gone"):
        tow.Session(folder / "work.tow")


def test_a_folder_that_gained_an_image_is_told(tmp_path, path, pictures):
    pytest.importorskip("transformers")
    (folder := tmp_path / "photos").mkdir()
    for number, pixels in enumerate(pictures):
        Image.fromarray(pixels).save(folder / f"{number:02}.png")
    assert tow.Session.create(path, folder).table().id[3] == "03.png"
    shutil.copy(folder / "00.png", folder / "new.png")
    with pytest.warns(UserWarning, match="gained 1 images"):
        tow.Session(path)


def test_no_file_is_replaced_and_none_is_made_by_opening(session, path):
    session.label({0: "a"})
    with pytest.raises(FileExistsError, match="may hold labels"):
        tow.Session.create(path, [[0], [1]])
    with pytest.raises(FileNotFoundError, match="no such session"):
        tow.Session(path.with_name("other.tow"))
    with pytest.raises(ValueError, match="row 1"):
        tow.Session.create(path.with_name("other.tow"), [[0.0], [np.inf]])
    assert (os.listdir(path.parent), given(session)) == ([path.name], {0: "a"})
    path.unlink()
    tow.Session.create(path, [[0], [1]])
    with pytest.raises(OSError, match="replaced by another session"):
        session.label({1: "b"})


@pytest.mark.parametrize("place", [0.0, 0.5, 0.9])
def test_a_damaged_file_is_named(path, place):
    # The features are most of the file, and large enough to be streamed.
    tow.Session.create(path, np.random.default_rng(0).normal(size=(600, 2000)))
    assert len(tow.Session(path).table()) == 600
    data = bytearray(whole := path.read_bytes())
    data[int(place * len(data)) + 9] ^= 0x55
    for damaged in data, whole[: int(place * len(whole))]:
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match=r"work\.tow.*damaged"):
            tow.Session(path)


def test_a_newer_format_is_refused(session, path):
    with closing(sqlite3.connect(path)) as base:
        base.execute(f"PRAGMA user_version = {sessions.VERSION + 1}")
    with pytest.raises(ValueError, match="Upgrade tugofwar"):
        tow.Session(path)


def test_the_stored_sample_of_format_1_opens_whole(path):
    shutil.copy(SAMPLES / "session-1.tow", path)
    session = tow.Session(path)
    assert given(session) == {"t0": "billing", "t30": "delivery", "t60": "login", "t1": "=new"}
    assert "t2" not in session.suggest(90)
    assert session._work.fields["body"][0].as_py() == "My invoice is wrong."
    assert session._work.has_map()
    assert session._work.map_points().shape == (90, 2)
    assert [session.undo() for _ in range(3)] == [["t2"], ["t1"], ["t30", "t60"]]
    assert (session.undo(), given(session)) == ([], {"t0": "billing"})


def test_the_stored_sample_of_format_2_opens_whole(tmp_path):
    shutil.copytree(SAMPLES, tmp_path, dirs_exist_ok=True)
    session = tow.Session(tmp_path / "session-2.tow")
    rows = pd.read_parquet(tmp_path / "session-2.parquet")
    assert session._work.file.curve()[0][0] == 3
    assert given(session) == {0: "small", 1: "large", 2: "small"}
    assert session.table().label.tolist() == ["small", "large"] * 15
    assert sorted(session.suggest(30)) == [3, *range(5, 30)]
    assert session._work.fields["plan"].to_pylist() == rows.plan.tolist()
    assert session._work.content.checks([0, 29]) == row_checks(np.stack(rows.vector[[0, 29]]))
    assert session._work.has_map()
    assert session._work.map_points().shape == (30, 2)
    session.save_model(tmp_path / "m.tow")
    assert tow.load(tmp_path / "m.tow").predict(rows).tolist() == ["small", "large"] * 15
    assert [session.undo() for _ in range(3)] == [[4], [1, 2], []]
    (tmp_path / "session-2.parquet").unlink()
    with pytest.warns(UserWarning, match="is gone"):
        tow.Session(tmp_path / "session-2.tow")


def dump(path):
    with closing(sqlite3.connect(path)) as database:
        return [database.execute("PRAGMA user_version").fetchone(), *database.iterdump()]


MIGRATING = """
import os, signal, sys, tugofwar as tow
from tugofwar.storage import sessions
migrate = sessions._migrate
def dying(database):
    database.execute("PRAGMA cache_size = 0")  # so that the changes reach the file itself
    migrate(database)
    database.execute("UPDATE parts SET data = zeroblob(5000000)")
    os.kill(os.getpid(), signal.SIGKILL)
sessions._migrate = dying
tow.Session(sys.argv[1]).skip("t5")
"""


def test_a_kill_within_the_migration_leaves_the_old_format_whole(path):
    shutil.copy(SAMPLES / "session-1.tow", path)
    assert subprocess.run([sys.executable, "-c", MIGRATING, path]).returncode < 0
    assert path.read_bytes() != (SAMPLES / "session-1.tow").read_bytes()
    history = tow.Session(path).history()
    assert dump(path) == dump(SAMPLES / "session-1.tow")
    assert history.time.isna().all()
    assert history.action.tolist()[-1] == "skip"


def test_a_session_of_format_1_goes_on(path, tickets):
    shutil.copy(SAMPLES / "session-1.tow", path)
    session = tow.Session(path, annotator="a")
    before = given(session)
    rows = pd.DataFrame({"body": [tickets.body[0], "My parcel is locked."]}, ["t0", "new"])
    assert session.add(rows) == ["new"]
    session.reencode()
    assert given(tow.Session(path)) == before
    assert session.history().annotator.tolist()[-3:] == [None, "a", "a"]


def test_the_stored_samples_of_format_3_open_whole(tmp_path):
    shutil.copytree(SAMPLES, tmp_path, dirs_exist_ok=True)
    path = tmp_path / "session-3.tow"
    path.write_bytes(gzip.decompress((SAMPLES / "session-3.tow.gz").read_bytes()))
    session = tow.Session(path, annotator="a")
    assert session.table().label.tolist() == ["low", "high"] * 1010
    assert session.history().groupby("action", sort=False).size().to_dict() == {
        "label": 6,
        "add": 20,
        "accept": 10,
        "rename": 7,
    }
    assert session.disagreements().annotator.tolist() == ["a", "b"]
    assert session.history().time.dt.year.eq(2026).all()
    assert session.add([[1.5001], [101.5001]]) == [2020, 2021]
    tags = tow.Session(tmp_path / "session-3-tags.tow")
    assert tags.table().label.tolist()[:3] == [["a"], ["a", "b"], []]
