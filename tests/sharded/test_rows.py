import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tugofwar as tow
from tugofwar.sharded.rows import sample

COMMAND = "label in --labels y.csv -o out"


@pytest.fixture
def digits(workdir):
    data = tow.datasets.load("digits")
    table = pd.DataFrame({"id": [f"d{row}" for row in range(1797)], "vector": list(data.features)})
    workdir.write(table, "in", 12)
    y = data.few_labels(3)
    workdir.labels({f"d{row}": y[row] for row in np.flatnonzero(y >= 0)})
    return table, data.labels.astype(str)


@pytest.fixture
def sample_of(monkeypatch):
    return lambda size: monkeypatch.setattr(sample, "capacity", lambda *_: size)


def test_with_room_for_all_rows_it_is_the_result_of_one_file(workdir, digits):
    digits[0].to_parquet("one.parquet")
    workdir.run("label one.parquet --labels y.csv -o expected.parquet")
    assert "1,797, from 12 shards" in workdir.run(COMMAND)
    assert pd.read_parquet("out").to_dict() == pd.read_parquet("expected.parquet").to_dict()


def test_a_sample_labels_all_rows_and_its_model_predicts_a_folder(workdir, digits, sample_of):
    sample_of(700)
    workdir.run(f"{COMMAND} --save-model m.tow")
    assert 600 < len(pd.read_parquet("out/_fitted.parquet")) <= 700
    result = pd.read_parquet("out")
    assert result.columns.tolist() == ["id", "label", "confidence", "status"]
    assert (result.id.tolist(), sum(result.status == "given")) == (digits[0].id.tolist(), 30)
    assert (result.label == digits[1]).mean() > 0.88
    workdir.run("predict m.tow in -o new")
    new = pd.read_parquet("new")
    assert new.id.equals(result.id)
    assert (new.label == result.label).mean() > 0.99
    assert "another --abstain" in workdir.run("predict m.tow in -o new --abstain", 1)


def test_a_rare_class_is_not_lost(workdir, sample_of):
    random, truth = np.random.default_rng(0), np.r_[np.arange(39_960) % 2, [2] * 40]
    points = random.normal(size=(truth.size, 6)) * np.where(truth == 2, 0.5, 1)[:, None]
    table = pd.DataFrame(points + 7 * np.eye(6)[truth], columns=list("abcdef"))
    table["y"] = np.where(np.isin(table.index, [0, 1, 2, 3, 39_999]), truth, np.nan)
    workdir.write(table, "in")
    sample_of(600)
    workdir.run("label in --label-column y -o out")
    result, fitted = pd.read_parquet("out"), pd.read_parquet("out/_fitted.parquet")
    assert result.id.tolist() == list(map(str, range(truth.size)))
    assert len(fitted) <= 600
    assert sum(fitted.id.astype(int) >= 39_960) >= 12
    assert (result.label[truth == 2] == "2").mean() > 0.9
    assert (result.label == truth.astype(str)).mean() > 0.99


@pytest.mark.parametrize("flags", ["", "--abstain --keep-columns", "--encoder table"])
def test_texts(workdir, tickets, sample_of, flags):
    workdir.write(tickets.rename(lambda row: f"t{row}"), "in", 3, index=True)
    sample_of(60)
    workdir.run(f"label in --text-column body --encoder tfidf --label-column y -o out {flags}")
    result = pd.read_parquet("out")
    assert result.id.tolist() == [f"t{row}" for row in range(90)]
    assert (result.label == tickets.topic)[result.label != ""].mean() > 0.6
    if "keep" in flags:
        assert result.body.tolist() == tickets.body.tolist()


def test_quantities(workdir, sample_of):
    table = pd.DataFrame(np.random.default_rng(0).random((900, 2)), columns=["a", "b"])
    workdir.write(table.assign(y=(table.a + table.b)[::30]), "in")
    sample_of(300)
    workdir.run("label in --label-column y --regress --method auto -o out")
    assert np.allclose(pd.read_parquet("out").label, table.a + table.b, atol=0.05)


def test_it_resumes_and_refuses_to_mix(workdir, digits, sample_of):
    sample_of(700)
    workdir.run(COMMAND)
    whole, kept = pd.read_parquet("out"), Path("out/part-000000.parquet").stat().st_mtime_ns
    Path("out/part-000005.parquet").rename(f"out/.{'0' * 32}.tmp")
    assert "11 files were done already" in workdir.run(COMMAND)
    assert pd.read_parquet("out").equals(whole)
    assert (Path("out/part-000000.parquet").stat().st_mtime_ns, [*Path("out").glob(".*")]) == (
        kept,
        [],
    )
    for flags, words in [
        ("-k 5", "--neighbors"),
        ("--seed 1", "--seed"),
        ("--memory 9GB", "--memory"),
    ]:
        assert f"holds the output for another {words}" in workdir.run(f"{COMMAND} {flags}", 1)
    workdir.labels({"d20": "x", "d21": "y"})
    assert "other labels" in workdir.run(COMMAND, 1)
    assert pd.read_parquet("out").equals(whole)


def test_a_changed_shard_is_not_mixed_in(workdir, digits):
    workdir.run(COMMAND)
    shard = pd.read_parquet("in/s3.parquet")
    shard.assign(vector=shard.vector + 1).to_parquet("in/s3.parquet")
    assert "other shards" in workdir.run(COMMAND, 1)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda shard: shard.rename(columns={"vector": "v"}), "another schema: it lacks"),
        (lambda shard: shard.assign(vector="a"), "another schema: 'vector' holds string"),
        (lambda shard: shard.assign(vector=shard.vector.str[:5]), "its rows have 5 numbers"),
        (lambda shard: shard.assign(vector=shard.vector * np.nan), "row 1: the cell"),
        (lambda shard: shard.to_parquet()[:-40], "damaged"),
        (lambda shard: (data := shard.to_parquet())[:4] + bytes(3000) + data[3004:], "damaged"),
    ],
)
def test_a_bad_shard_is_named_and_nothing_is_left(workdir, digits, change, words):
    changed = change(pd.read_parquet("in/s7.parquet"))
    Path("in/s7.parquet").write_bytes(
        changed if isinstance(changed, bytes) else changed.to_parquet()
    )
    said = workdir.run(COMMAND, 1)
    assert ("s7.parquet" in said, words in said, Path("out").exists()) == (True, True, False), said


def test_what_is_refused(workdir, digits):
    Path("full").mkdir()
    Path("full/notes.txt").touch()
    for flags, words in [
        ("", "Name it with --output"),
        ("-o out.csv", "a folder of Parquet files"),
        ("-o in/out", "within the shards"),
        ("-o full", "already holds notes.txt"),
        ("-o out --memory 100MB", "does not fit in --memory"),
        ("-o out --parts 2", "--parts has no effect"),
        ("-o out --plot p.png", "--plot has no effect"),
    ]:
        assert words in workdir.run(f"label in --labels y.csv {flags}", 1)
    assert "--scheduler has no effect" in workdir.run("label in/s0.parquet --scheduler x", 1)
    workdir.labels({"d0": "a", "nobody": "b"})
    assert "no id 'nobody'" in workdir.run(COMMAND, 1)
    workdir.labels({"d0": "a", "d1": "b"})
    shutil.copy("in/s0.parquet", "in/s99.parquet")
    assert "'d0' is in s0.parquet and again in s99.parquet" in workdir.run(COMMAND, 1)


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_stored_run_goes_on(workdir, version):
    shutil.copytree(Path(__file__).parent / "samples" / f"run-{version}", ".", dirs_exist_ok=True)
    assert "1 files were done already" in workdir.run(COMMAND)
    assert pd.read_parquet("out").label.tolist() == ["a", "b"] * 20
    rows = pd.read_parquet("in").drop(columns="id", errors="ignore")
    assert tow.load("out/_model.tow").predict(rows).tolist() == ["a", "b"] * 20
    record = json.loads(Path("out/_run.json").read_text())
    assert record["version"] == version
    Path("out/_run.json").write_text(json.dumps(record | {"version": 4}))
    assert "Upgrade tugofwar" in workdir.run(COMMAND, 1)
