from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tugofwar as tow
from tugofwar.io.rows import new_rows
from tugofwar.io.tables import jsonl, parquet, text

FLOWERS = "label f.csv --label-column species --id-column name --save-model m.tow"


@pytest.fixture
def small_parts(monkeypatch):
    for module, name, size in (
        (jsonl, "STREAMED", 500),
        (parquet, "STREAMED", 7),
        (text, "PIECE_ROWS", 9),
        (new_rows, "BATCH", 5),
    ):
        monkeypatch.setattr(module, name, size)


@pytest.mark.parametrize("name", ["n.csv", "n.jsonl", "n.parquet"])
def test_a_stream_gives_what_python_gives(run, tickets, small_parts, name):
    table = tickets[["body", "y"]].assign(size=np.arange(90) % 7 / 2, plan=["a", "b"] * 45)
    table.to_csv("t.csv", index=False)
    line = "label t.csv --text-column body --encoder table --encoder tfidf --label-column y"
    fitted = run(f"{line} --save-model m.tow").table
    Path("t.csv").unlink()
    new = table[["plan", "size", "body"]].assign(other="x")
    new.loc[40:, "plan"] = None
    new.to_csv("n.csv", index=False, sep=";", decimal=",")
    new.to_parquet("n.parquet")
    Path("n.jsonl").write_text("".join(row.dropna().to_json() + "\n" for _, row in new.iterrows()))
    result, expected = run(f"predict m.tow {name}").table, tow.load("m.tow").table(new)
    assert result.columns.equals(fitted.columns)
    assert result.id.tolist() == list(map(str, range(90)))
    assert result.label.tolist() == expected.label.tolist()
    assert np.allclose(result.confidence.astype(float), expected.confidence, atol=1e-3)


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".xlsx"])
def test_ids_kept_columns_and_formats(run, flowers, small_parts, suffix):
    flowers.assign(width=flowers.width * 1000).to_csv("f.csv", index=False)
    fitted = run(f"{FLOWERS} --standardize --abstain 0.1 --keep-columns length").table
    assert run(f"predict m.tow f.csv --abstain 0.1 --keep-columns length -o out{suffix}").code == 0
    read = {".csv": pd.read_csv, ".xlsx": pd.read_excel}.get(suffix)
    result = read(f"out{suffix}", dtype=str) if read else pd.read_parquet("out.parquet")
    assert result.columns.equals(fitted.columns)
    assert result[["id", "label", "length"]].equals(fitted[["id", "label", "length"]])


def test_an_index_holds_the_ids_in_every_part(run, flowers, small_parts):
    flowers.to_csv("f.csv", index=False)
    run(FLOWERS)
    flowers[["width", "length"]].set_axis(pd.RangeIndex(100, 180, 2)).to_parquet("n.parquet")
    assert run("predict m.tow n.parquet").table.id.tolist() == list(map(str, range(100, 180, 2)))


def test_arrays_and_vectors(run, flowers, small_parts):
    np.save("x.npy", points := flowers[["length", "width"]].to_numpy())
    pd.DataFrame({"v": list(points), "y": flowers.species}).to_parquet("v.parquet")
    expected = run("label v.parquet --label-column y --save-model m.tow").table.label
    for name in "x.npy", "v.parquet":
        assert run(f"predict m.tow {name}").table.label.equals(expected)
    assert tow.load("m.tow").predict(pd.read_parquet("v.parquet")).tolist() == expected.tolist()
    points[17] = np.nan
    np.save("x.npy", points)
    run("predict m.tow x.npy -o out.csv").refused("row 17")
    assert not Path("out.csv").exists()


def test_quantities(run, flowers):
    flowers.assign(species=flowers.species.map({"rose": 1.0, "iris": 3.0})).to_csv(
        "f.csv", index=False
    )
    run(f"{FLOWERS} --regress --method p-laplace")
    assert np.allclose(run("predict m.tow f.csv").table.label.astype(float), [1, 3] * 20, atol=0.2)


def test_the_attributes_of_nodes(run, flowers):
    flowers.assign(soil=["clay", "sand"] * 20).to_csv("f.csv", index=False)
    edges = "".join(f"{k:03},{k + 2:03}\n" for k in range(38))
    fitted = run(f"{FLOWERS} --edges e.csv", {"e.csv": edges})
    assert run("predict m.tow f.csv").labels == fitted.labels


def test_a_model_from_python_and_a_column_of_another_name(run, tickets):
    encoder = tow.Encoder("tfidf")
    model = tow.AutoClassifier().fit(encoder.fit_transform(tickets.body.tolist()), tickets.y)
    model.save("m.tow", encoder=encoder)
    tickets[["topic", "body"]].to_csv("t.csv", index=False)
    run("predict m.tow t.csv").refused("--text-column")
    assert (
        run("predict m.tow t.csv --text-column body").table.label.tolist()
        == model.transduction_.tolist()
    )


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("m.tow lacking.csv", "lacks the columns ['width']"),
        ("m.tow empty.csv", "no rows"),
        ("f.csv m.tow", "f.csv is damaged, or was not written by"),
        ("none.tow f.csv", "no such file"),
        ("m.tow f.csv -o f.csv", "would replace"),
        ("m.tow f.csv --text-column name", "--text-column is given 1 times"),
        ("m.tow .", "needs a table"),
    ],
)
def test_refusals(run, flowers, line, words):
    flowers.to_csv("f.csv", index=False)
    run(FLOWERS)
    files = {
        "lacking.csv": "length\n1\n",
        "empty.csv": "length,width\n",
    }
    run(f"predict {line}", files).refused(words)
