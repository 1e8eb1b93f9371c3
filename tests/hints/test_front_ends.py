"""Names and guesses in the command, in sessions and on shards."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tugofwar as tow
from tugofwar.storage.sessions import Step

WORDS = {
    "billing": "invoice refund charge",
    "delivery": "parcel courier late",
    "login": "password locked account",
}
LABEL = "label t.csv --text-column body --encoder tfidf"


@pytest.fixture
def table(run):
    random, n = np.random.default_rng(0), 240
    truth = random.choice(list(WORDS), n)
    fillers = [f"w{k}x" for k in range(30)]
    body = [
        " ".join([*random.choice([name, *WORDS[name].split()], 3), *random.choice(fillers, 3)])
        for name in truth
    ]
    llm = np.where(random.random(n) < 0.8, truth, random.choice(list(WORDS), n))
    table = pd.DataFrame({"body": body, "llm": llm, "p": np.where(llm == truth, 0.9, 0.6)})
    table.assign(y=np.where(np.arange(n) < 30, truth, "")).to_csv("t.csv", index=False)
    return table.assign(truth=truth)


def right(labels, table):
    return np.mean(np.asarray(labels) == table.truth)


def test_names_alone_and_what_to_do_next(run, table):
    result = run(f"{LABEL} --classes billing,delivery,login")
    assert list(result.table) == ["id", "label", "confidence", "status"]
    assert right(result.table.label, table) > 0.9
    assert "unknown without labels" in result.err
    assert "--suggest 30" in result.err
    assert (
        right(run(f"{LABEL} --classes billing,delivery,login --suggest 5").table.label, table) > 0.9
    )
    assert len(pd.read_csv("labels.suggest.csv")) == 5


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("c.txt", "".join(f"{k.upper()[0]}: {v}, or such\r\n" for k, v in WORDS.items())),
        (
            "c.csv",
            "topic,meaning\n" + "".join(f"{k.upper()[0]},{v}\n" for k, v in WORDS.items()),
        ),
        ("c.csv", "\ufeff" + "".join(f"{k.upper()[0]};{v}\n" for k, v in WORDS.items())),
        ("c.json", json.dumps({k.upper()[0]: v for k, v in WORDS.items()})),
    ],
)
def test_a_file_of_descriptions(run, table, name, content):
    labels = run(f"{LABEL} --classes-file {name}", {name: content}).table.label
    assert np.mean(labels == table.truth.str[0].str.upper()) > 0.9


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("c.csv", "billing\ndelivery\nlogin\n"),
        ("c.csv", "class\nbilling\ndelivery\nlogin\n"),
        ("c.json", json.dumps([*WORDS])),
    ],
)
def test_a_file_of_names(run, table, name, content):
    assert set(run(f"{LABEL} --classes-file {name}", {name: content}).table.label) == set(WORDS)


def test_guesses_are_no_features_and_predict_uses_them(run, table):
    flags = "--guess-column llm --guess-confidence-column p --label-column y --save-model m.tow"
    result = run(f"label t.csv --encoder tfidf {flags}")
    assert list(result.table) == ["id", "label", "confidence", "status"]
    assert (result.table.status == "given").sum() == 30
    assert "'llm' as" not in result.err
    pd.DataFrame({"body": ["w1x w2x"] * 3, "llm": list(WORDS)}).to_csv("new.csv", index=False)
    result = run("predict m.tow new.csv")
    assert (result.table.label.tolist(), list(result.table)[-1]) == (list(WORDS), "status")
    assert "llm" in run("predict m.tow new.csv --keep-columns").table
    table[["body"]].to_csv("new.csv", index=False)
    result = run("predict m.tow new.csv")
    assert right(result.table.label, table) > 0.9
    assert "went without the guesses" in result.err


def test_doubts(run, table):
    y = table.truth.where(table.index < 90, "")
    y[3] = "billing" if y[3] != "billing" else "login"
    table.assign(y=y).to_csv("t.csv", index=False)
    result = run(f"{LABEL} --label-column y --doubts").table
    assert result.chance_wrong[:90].astype(float).idxmax() == 3
    assert result.likelier_label[3] == table.truth[3]
    assert set(result.chance_wrong[90:]) == set(result.likelier_label[90:]) == {""}


def test_refusals(run, table):
    run(f"{LABEL} --classes a,b --method poisson").refused("--classes has no effect")
    run(f"{LABEL} --guess-column y --label-column y").refused("both labels and guesses")
    run(f"{LABEL} --guess-column gpt").refused("'gpt'")
    run(f"{LABEL} --guess-column llm --guess-confidence-column y").refused("'y'", "row 2")
    run(f"{LABEL} --label-column y --guess-confidence-column p").refused("--guess-column")
    np.save("x.npy", np.random.default_rng(0).random((30, 3)))
    run("label x.npy --classes a,b").refused("only declare the classes")
    run("label x.npy --guess-column llm").refused("without a table")
    assert "label first" in run("label x.npy --classes a,b --suggest 3").err


@pytest.mark.parametrize("flags", ["--classes billing,delivery,login", "--guess-column llm"])
def test_shards(run, table, flags):
    Path("shards").mkdir()
    for number, start in enumerate((0, 120)):
        table[["body", "llm"]][start : start + 120].to_parquet(
            f"shards/{number}.parquet", index=False
        )
    line = f"label shards --text-column body --encoder tfidf {flags} -o out --save-model m.tow"
    assert run(line).code == 0
    assert right(pd.read_parquet("out").label, table) > 0.8
    assert "2 files were done already" in run(line).err
    assert run("predict m.tow shards -o again").code == 0
    assert right(pd.read_parquet("again").label, table) > 0.8


@pytest.mark.parametrize("from_file", [False, True])
def test_a_session_starts_from_names(table, from_file):
    data = "t.csv" if from_file else table[["body"]]
    tow.Session.create("w.tow", data, text_column="body", encoder="tfidf", classes=WORDS)
    session = tow.Session("w.tow")
    assert right(session.table().label, table) > 0.9
    with pytest.raises(ValueError, match="differ only in case"):
        session.label({0: "Billing"})
    session._work.file.write([Step("k", "rename", [], json.dumps(["login", "access"]))])
    assert right(session.table().label.replace("access", "login"), table) > 0.9
    assert "login" not in set(session.table().label)
    session.save_model("m.tow")
    assert tow.load("m.tow").classes_.tolist() == ["access", "billing", "delivery"]


@pytest.mark.parametrize("from_file", [False, True])
def test_a_session_keeps_the_classes_of_its_guesses_and_proves(table, from_file):
    data = "t.csv" if from_file else table[["body", "llm", "p"]]
    options = {"guess_column": "llm", "guess_confidence_column": "p", "text_column": "body"}
    session = tow.Session.create("w.tow", data, encoder="tfidf", **options)
    assert session.table().label.tolist() == table.llm.tolist()
    assert "llm" not in session._work.fields.column_names
    session.label({0: table.truth[0]})
    assert set(session.table().label) == set(WORDS)
    session.prove(0.9)
    while not session.proven:
        session.label({row: table.truth[row] for row in session.suggest(15)})
    assert right(session.table().label, table) >= 0.9


def test_names_only_declare_the_classes_of_a_table(tmp_path):
    with pytest.warns(UserWarning, match="only declare"):
        session = tow.Session.create(
            tmp_path / "w.tow", [[0], [1], [8], [9]], classes=["a", "b", "c"], n_neighbors=1
        )
    assert set(session.table().status) == {"unreachable"}
    session.label({0: "a", 3: "c"})
    assert session.table().label.tolist() == ["a", "a", "c", "c"]


def test_columns_of_guesses_by_their_numbers(run, table):
    named = run(f"{LABEL} --guess-column llm --guess-confidence-column p --save-model m.tow").table
    assert run(f"{LABEL} --guess-column 2 --guess-confidence-column 3").table.equals(named)
    result = run("predict m.tow new.csv", {"new.csv": "body,llm\nw1x refund,returns\n"})
    assert "'returns' (1)" in result.warnings
    assert "unknown without labels" in result.err
