"""No output replaces somebody's work, is more readable than its source, or leaves a draft."""

import io
import os
import signal
import sqlite3
import stat
import subprocess
import sys
from pathlib import Path, PureWindowsPath

import numpy as np
import pandas as pd
import pytest

import tugofwar as tow
from tugofwar.io.tables import text
from tugofwar.storage.sessions import SessionFile, sqlite_uri

LABEL = "label f.csv --id-column name --label-column species"
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions and signals")


@pytest.fixture(autouse=True)
def files(run, flowers):
    flowers.to_csv("f.csv", index=False)


def mode(path):
    return stat.S_IMODE(os.stat(path).st_mode)


@pytest.mark.parametrize(
    "line",
    [
        f"{LABEL} -o out.csv --save-model t.tow",
        "cluster f.csv -n 2 --id-column name --ignore species -o out.csv --save-model t.tow",
    ],
)
def test_a_session_is_never_replaced(run, line):
    tow.Session.create("t.tow", [[0], [1], [9]]).label({0: "low"})
    run(line).refused("t.tow", "session")
    model = tow.AutoClassifier(n_neighbors=1).fit([[0], [1], [8], [9]], [3, -1, -1, 7])
    other = tow.Session.create("u.tow", [[0], [1], [9]])
    other.label({0: "a", 2: "b"})
    for save in model.save, model.graph_.save, other.save_model:
        with pytest.raises(FileExistsError, match="session"):
            save("t.tow")
    assert tow.Session("t.tow").table().status[0] == "given"
    assert not Path("out.csv").exists()


@pytest.mark.parametrize("name", ["first.csv", "first.xlsx", "first.parquet"])
def test_answers_are_never_replaced(run, name):
    suggest = f"label f.csv --id-column name --ignore species --suggest 5 --suggest-file {name}"
    assert run(suggest).code == run(suggest).code == 0  # a blank one may be
    kind = {"csv": "csv", "xlsx": "excel", "parquet": "parquet"}[name.partition(".")[2]]
    table = getattr(pd, f"read_{kind}")(name).assign(label=["", "", "", "", "rosé"])
    getattr(table, f"to_{kind}")(name, index=False)
    before = Path(name).read_bytes()
    for line in suggest, f"{LABEL} -o {name}", f"{LABEL} --save-model {name}":
        run(line).refused(name, "answers")
    assert Path(name).read_bytes() == before


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_answers_in_any_encoding_are_never_replaced(run, encoding):
    run(f"{LABEL} -o k.csv", {"k.csv": "id;label\n1;rosé\n".encode(encoding)}).refused("answers")


def test_an_earlier_result_is_replaced(run):
    for column in "length", "width":
        assert run(f"{LABEL} -o out.csv --save-model m.tow --keep-columns {column}").code == 0
        assert pd.read_csv("out.csv").columns[-1] == column


@posix
def test_a_read_only_file_is_refused_before_any_work(run):
    Path("m.tow").touch(0o444)
    run(f"{LABEL} -o out.csv --save-model m.tow").refused("m.tow", "read-only")
    assert not Path("out.csv").exists()


@posix
def test_a_copy_is_no_more_readable_than_its_source(run):
    Path("f.csv").chmod(0o600)
    Path("m.tow").touch(0o644)
    assert run(f"{LABEL} -o out.csv --save-model m.tow --save-graph g.npz --suggest 3").code == 0
    assert run("predict m.tow f.csv -o new.csv").code == 0
    session = tow.Session.create("s.tow", "f.csv", id_column="name", label_column="species")
    session.save_model("sm.tow")
    names = ["out.csv", "out.suggest.csv", "m.tow", "g.npz", "new.csv", "s.tow", "sm.tow"]
    assert {name: mode(name) for name in names} == dict.fromkeys(names, 0o600)
    Path("f.csv").chmod(0o644)
    Path("usual").touch()
    run(f"{LABEL} -o open.csv")
    assert mode("open.csv") == mode("usual")


@posix
def test_the_cache_is_private(embeddings_folder):
    pytest.importorskip("sentence_transformers")
    tow.Encoder().fit_transform(["a secret"])
    assert [mode(path) for path in (embeddings_folder, *embeddings_folder.iterdir())] == [
        0o700,
        0o600,
    ]


def test_a_session_keeps_no_ignored_column(flowers):
    (table := flowers.assign(secret="hunter2")).to_csv("f.csv", index=False)
    for path, data in ("a.tow", "f.csv"), ("b.tow", table):
        session = tow.Session.create(
            path, data, id_column="name", label_column="species", ignore="secret"
        )
        assert session._work.fields.column_names == ["length", "width"]
        assert b"hunter2" not in Path(path).read_bytes()


@posix
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
@pytest.mark.parametrize(
    "program",
    [
        f"from tugofwar.cli import main; main({[*LABEL.split(), '-o', 'out.csv']})",
        "tow.Graph.from_edges([0], [1]).save('g.npz')",
        "tow.Session.create('s.tow', [[0], [1], [9]])",
    ],
)
def test_a_signal_during_a_write_leaves_no_draft(name, program):
    stop = f"os.fsync = lambda _: os.kill(os.getpid(), signal.{name})"
    done = subprocess.run(
        [sys.executable, "-c", f"import os, signal, tugofwar as tow\n{stop}\n{program}"]
    )
    assert done.returncode == 128 + getattr(signal, name)
    assert os.listdir() == ["f.csv"]


def test_a_step_is_flushed_to_the_drive_itself():
    tow.Session.create("s.tow", [[0], [1], [9]])
    with SessionFile("s.tow").transaction(writing=True) as base:
        assert base.execute("PRAGMA fullfsync").fetchone() == (1,)


def test_a_session_on_a_windows_share_has_an_address_that_sqlite_takes():
    uri = sqlite_uri(PureWindowsPath(r"\\server\share\my work.tow"))
    assert uri == "file:////server/share/my%20work.tow?mode=rw"
    with pytest.raises(sqlite3.OperationalError, match="unable to open"):  # not "invalid uri"
        sqlite3.connect(uri, uri=True)


def test_ctrl_c_is_not_called_damage(monkeypatch):
    def swallowing(*_, **__):
        try:
            signal.raise_signal(signal.SIGINT)
        except KeyboardInterrupt:
            raise pd.errors.ParserError("Calling read(nbytes) on source failed") from None

    monkeypatch.setattr(text.pd, "read_csv", swallowing)
    with pytest.raises(KeyboardInterrupt):
        tow.Session.create("s.tow", "f.csv", ignore="species")


def test_a_session_and_a_model_are_told_apart(run):
    tow.Session.create("s.tow", [[0], [1], [9]])
    run("predict s.tow f.csv").refused("s.tow is a session", "save_model")
    run(f"{LABEL} --save-model m.tow")
    with pytest.raises(ValueError, match="is a saved model"):
        tow.Session("m.tow")


@posix
def test_a_file_that_is_too_large_is_named():
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    program = f"{limit}; from tugofwar.cli import main; main({[*LABEL.split(), '-o', 'out.csv']})"
    done = subprocess.run([sys.executable, "-B", "-c", program], capture_output=True, text=True)
    assert "cannot write out.csv: file too large" in done.stderr
    assert os.listdir() == ["f.csv"]


def test_with_every_row_labelled_nothing_is_suggested(run, flowers):
    flowers.assign(species=np.tile(["rose", "iris"], 20)).to_csv("f.csv", index=False)
    done = run(f"{LABEL} -o out.csv --suggest 5")
    assert ("no row is left to suggest" in done.err, "fill in" in done.err) == (True, False)
    assert not Path("out.suggest.csv").exists()


@pytest.mark.parametrize(
    ("flag", "name"), [("model", "e.npy"), ("model", "a.py"), ("graph", "e.npz")]
)
def test_a_model_or_a_graph_replaces_no_other_file(run, flowers, flag, name):
    np.savez(content := io.BytesIO(), vectors=np.eye(3))
    files = {
        "p.csv": flowers.to_csv(index=False),
        name: content.getvalue() if "np" in name else "x = 1",
    }
    line = f"label p.csv --label-column species --ignore name --save-{flag} {name}"
    run(line, files).refused(name, "delete it")
    Path(name).unlink()
    assert run(line).code == run(line).code == 0
