"""Ranking, several labels, quantities and clusters, from files."""

import numpy as np
import pandas as pd
import pytest

NEW = {"new.csv": "name,length,width\nx,4,4.1\ny,7,6.9\n"}
COLUMNS = ["id", "label", "confidence", "status"]


def test_rank(run, flowers):
    flowers.to_csv("f.csv", index=False)
    start = "rank f.csv --id-column name --label-column species"
    table = run(f"{start} --positive iris --save-model m.tow").table
    assert table.columns.tolist() == ["id", "score", "rank", "status"]
    assert table.id[table.status == "given"].tolist() == ["001", "003"]
    assert sorted(table["rank"][5::2].astype(int)) == list(range(1, 19))
    by_id = run("rank f.csv --id-column name --ignore species --like 001 003").table
    assert by_id.equals(table)
    assert run("predict m.tow new.csv", NEW).table.score.astype(float).argmax() == 1
    run(start).refused("iris", "rose", "--positive")
    run(f"{start} --positive lily").refused("--positive")
    run(f"{start} --like 999").refused("no id '999'")
    run("rank f.csv").refused("--like")


def test_cluster(run, flowers):
    flowers.rename(columns={"species": "cluster"}).to_csv("f.csv", index=False)
    start = "cluster f.csv --id-column name --ignore cluster"
    table = run(f"{start} -n 2 --save-model m.tow --keep-columns cluster").table
    assert table.columns.tolist() == ["id", "cluster", "status", "input_cluster"]
    assert table.cluster.tolist() in (["0", "1"] * 20, ["1", "0"] * 20)
    assert run("predict m.tow new.csv", NEW).table.cluster.tolist() == table.cluster[:2].tolist()
    run(f"{start} -n 41").refused("--clusters is 41")


def test_texts_and_networks(run, tickets):
    tickets.to_csv("t.csv", index=False)
    flags = "t.csv --text-column body --encoder tfidf"
    assert run(f"cluster {flags} -n 3").table.cluster.nunique() == 3
    table = run(f"rank {flags} --like 0 --keep-columns topic").table
    assert table.topic[table["rank"] == "1"].item() == "billing"
    edges = {"e.csv": "source,target\na,b\nb,c\nx,y\n"}
    assert run("rank --edges e.csv --like a", edges).table["rank"].tolist() == [
        "",
        "1",
        "2",
        "",
        "",
    ]
    run("rank --edges e.csv --like a --save-model m.tow").refused("links alone")


@pytest.mark.parametrize("name", ["f.csv", "f.parquet", "f.jsonl"])
def test_several_labels(run, flowers, name):
    flowers["species"] = ["red|small", "=big", " small | red|", "=big"] * 2 + [""] * 32
    flowers.to_csv("f.csv", index=False)
    flowers.to_parquet("f.parquet")
    flowers.to_json("f.jsonl", orient="records", lines=True)
    start = f"label {name} --id-column name --label-column species --multi-label '|'"
    table = run(f"{start} --save-model m.tow").table
    assert table.columns.tolist() == [*COLUMNS, "chance_=big", "chance_red", "chance_small"]
    assert table.label.tolist() == ["red|small", "'=big"] * 20
    assert table.status.tolist() == ["given"] * 8 + ["predicted"] * 32
    new = run("predict m.tow new.csv", NEW).table
    assert (new.columns.tolist(), new.label.tolist()) == (list(table), ["red|small", "'=big"])
    for flag in "--regress", "--method poisson", "--balance", "--suggest 3", "-p 3":
        run(f"{start} {flag}").refused(flag.split()[0], "--multi-label")


def test_the_mark_alone_is_no_label_and_an_empty_cell_is_unknown(run, flowers):
    flowers.assign(species=["red", ";"] * 3 + [""] * 34).to_csv("f.csv", index=False)
    table = run("label f.csv --id-column name --label-column species --multi-label ';'").table
    assert table.label.tolist() == ["red", ""] * 20
    assert (table.status == "given").sum() == 6


def test_quantities(run, flowers):
    truth = 3 * flowers.length - flowers.width
    flowers.assign(species=truth[:14]).to_csv("f.csv", index=False)
    start = "label f.csv --id-column name --label-column species --regress"
    result = run(f"{start} --method auto --suggest 3 --save-model m.tow")
    assert result.table.columns.tolist() == [*COLUMNS, "low", "high"]
    assert np.allclose(result.table.label.astype(float), truth, atol=0.3)
    assert ("R² 1.00" in result.err, len(pd.read_csv("labels.suggest.csv"))) == (True, 3)
    new = run("predict m.tow new.csv", NEW).table
    assert new.columns.tolist() == result.table.columns.tolist()
    assert np.allclose(new.label.astype(float), [7.9, 14.1], atol=0.3)
    assert run(start).table.columns.tolist() == COLUMNS
    run(f"{start} --method auto -p 3").refused("-p has no effect")


def test_weighted(run):
    files = {"e.csv": "source,target,weight\na,b,1\nb,c,3\n", "y.csv": "id,label\na,0\nc,4\n"}
    table = run("label --edges e.csv --labels y.csv --regress -p inf --weighted", files).table
    assert float(table.label[1]) == pytest.approx(3, abs=1e-3)
    run("label --edges e.csv --labels y.csv --method poisson --weighted").refused("--weighted")
