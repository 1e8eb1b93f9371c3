"""How the ids of labels files, node tables and indexes meet the data's."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from reading import read_features
from tugofwar.io.input_file import InputFile
from tugofwar.io.options import Columns

PATH = {"edges.txt": "".join(f"{k} {k + 1}\n" for k in range(7))}
LABEL = "label --edges edges.txt --labels known.csv"
NODES = "label nodes.csv --edges edges.txt --label-column kind"


@pytest.mark.parametrize(
    "known",
    [
        ",node,label\n0,2,low\n1,5,high\n",
        ",node,kind\n6,2,low\n3,5,high\n",
        ",account,label\n0,2,low\n1,5,high\n",
        "Unnamed: 0,id,label\n0,2,low\n1,5,high\n",
        ",label,comment\n2,low,sure\n5,high,\n",
        ",0\n2,low\n5,high\n",
        "rank,sample,label\n1,2,low\n2,5,high\n",
        "id,label\n2.0,low\n5.0,high\n",
        "index,0\n2,low\n5,high\n",
        "group,node_id\nlow,2\nhigh,5\n",
        "nodeId:ID,name,:LABEL\n2,Ann,low\n5,Bo,high\n",
    ],
)
def test_the_column_that_holds_the_ids(run, known):
    assert run(LABEL, PATH | {"known.csv": known}).given == {"2": "low", "5": "high"}


@pytest.mark.parametrize(
    ("known", "flags"),
    [
        (",account,label\n6,2,low\n3,5,high\n", ""),
        ("0,2,low\n1,5,high\n", "--label-column 3"),
        ("id,node_id,label\n1,2,low\n2,5,high\n", ""),
    ],
)
def test_two_columns_that_could_are_refused(run, known, flags):
    run(f"{LABEL} {flags}", PATH | {"known.csv": known}).refused("--id-column")
    assert run(f"{LABEL} {flags} --id-column 2").given == {"2": "low", "5": "high"}


def test_an_index_does_not_stand_in_for_ids_that_are_unknown(run):
    run(LABEL, PATH | {"known.csv": ",node,label\n0,20,low\n1,50,high\n"}).refused("--id-column")


def test_ids_from_one_do_not_label_rows_from_zero(run):
    known = "".join(f"{k},{'ab'[k > 4] if k in (1, 7) else ''}\n" for k in range(1, 9))
    run(LABEL, PATH | {"known.csv": known}).refused("count from 1", "from 0 to 7")
    run(f"{LABEL} --skip-unknown").refused("count from 1")


def test_a_labels_file_may_name_the_columns(run, flowers):
    flowers["name"] = np.arange(40)[::-1]
    flowers.drop(columns="species").to_csv("in.csv", index=False)
    flowers[["name", "species"]][:2].assign(by="me").to_csv("known.csv", index=False)
    run("label in.csv --labels known.csv").refused("--label-column")
    line = "label in.csv --labels known.csv --label-column species"
    assert run(line).given == {"39": "rose", "38": "iris"}
    done = run(f"{line} --labels more.csv", {"more.csv": "id,label\n0,iris\n"})
    assert done.given == {"39": "rose", "38": "iris", "0": "iris"}


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(1, 201, name="id"),
        pd.RangeIndex(1, 201),
        pd.Index(np.arange(200) * 7 % 200, name="sample"),
        pd.MultiIndex.from_arrays([np.arange(200)[::-1], np.arange(200) % 2], names=["a", "b"]),
    ],
)
def test_a_parquet_index_is_the_ids_and_no_feature(tmp_path, index):
    X = np.random.default_rng(0).normal(size=(200, 2))
    pd.DataFrame(X, index, ["x", "y"]).to_parquet(path := tmp_path / "in.parquet")
    points = read_features(InputFile(path), Columns())
    assert points.ids.tolist() == [str(own) for own in index.get_level_values(0)]
    np.testing.assert_array_equal(points.features, X)


def test_an_index_that_repeats_gives_way_to_row_numbers(run, flowers):
    flowers.drop(columns="name").set_axis([*range(20)] * 2).to_csv("in.csv")
    done = run("label in.csv --label-column species")
    assert done.labels == {str(row): ["rose", "iris"][row % 2] for row in range(40)}
    assert "does not name each row once" in done.warnings


@pytest.mark.parametrize(
    "nodes",
    [
        "id,kind\n1,x\n2,\n3,y\n4,\n",
        "node,age,kind\n1,30,x\n2,31,\n3,NA,y\n4,2,\n",
        ",account,kind\n0,1,x\n1,2,\n2,3,y\n3,4,\n",
        "age,who,kind\n30,1,x\n31,2,\n29,3,y\n20,4,\n",
        "Id;Label;kind\n1;Ann;x\n2;Bo;\n3;Cy;y\n4;Di;\n",
        "personId:ID,name,kind:string\n1,Ann,x\n2,Bo,\n3,Cy,y\n4,Di,\n",
    ],
)
def test_every_row_of_a_node_table_comes_out(run, nodes):
    done = run(NODES, {"nodes.csv": nodes, "edges.txt": "1 2 2\n2 3 1\n"})
    assert done.labels == {"1": "x", "2": "x", "3": "y", "4": ""}
    assert done.table.status.tolist() == ["given", "predicted", "given", "unreachable"]


def test_a_node_with_no_edge_keeps_its_label(run):
    files = {"nodes.csv": "id,kind\nz,y\na,x\nb,\nq,\n", "edges.txt": "a b\n", "known.csv": "q,x\n"}
    assert run(f"{NODES} --labels known.csv", files).given == {"a": "x", "z": "y", "q": "x"}


@pytest.mark.parametrize("nodes", ["age,kind\n30,\n31,x\n32,y\n", "id,kind\na,x\nb,y\n"])
def test_a_node_table_with_other_ids_is_refused(run, nodes):
    run(NODES, {"nodes.csv": nodes, "edges.txt": "1 2\n2 3\n"}).refused("--id-column")


def test_advice_for_one_file_leaves_the_other_alone(run):
    files = {"nodes.csv": "Pets\nid,kind\nann,x\ndi,y\n", "edges.txt": "eve fay\nann di\n"}
    run(NODES, files).refused("--no-edges-header")
    assert len(run(f"{NODES} --no-edges-header --nodes-skip-rows 1").table) == 4
    assert (
        "holds the ids of nodes"
        in run(f"{NODES} --header", {"edges.txt": "ann b\nann di"}).warnings
    )


@pytest.mark.parametrize(("one", "other"), [("1", "1.0"), ("100000", "1e+05"), ("TRUE", "True")])
def test_one_class_in_two_spellings(run, one, other):
    files = PATH | {"known.csv": f"0,{one}\n1,{other}\n6,007\n7,7\n"}
    done = run(LABEL, files)
    assert done.given["0"] == done.given["1"]
    assert (done.given["6"], done.given["7"]) == ("007", "7")
    assert f"{one!r}" in done.err
    assert f"{other!r}" in done.err
    assert len(set(run(f"{LABEL} --keep-spellings").given.values())) == 4


@pytest.mark.parametrize("word", ["-1", "NA", "<NA>", ".", "\\N", "unknown"])
def test_a_word_for_no_label(run, word):
    files = PATH | {"known.csv": f"0,0\n3,{word}\n4,{word}\n7,1\n"}
    done = run(LABEL, files)  # the other words could be classes, and get a warning
    assert (done.code, done.err.count("--blank")) == (word in ("<NA>", "\\N"), 1)
    done = run(f"{LABEL} --blank '{word}'")
    assert (done.given, done.warnings) == ({"0": "0", "7": "1"}, "")
    assert len(run(f"{LABEL} --blank '{word}' --regress").given) == 2


@pytest.mark.parametrize("known", ["0,-1\n7,1\n", "0,-\n7,+\n"])
def test_signs_are_classes(run, known):
    done = run(LABEL, PATH | {"known.csv": known})
    assert done.given == dict(line.split(",") for line in known.split())
    assert done.warnings == ""


def test_labels_with_their_ids_as_a_parquet_index(run):
    pd.Series({2: 1, 5: 0}).to_frame("kind").to_parquet("known.parquet")
    assert run(LABEL.replace(".csv", ".parquet"), PATH).given == {"2": "1", "5": "0"}


def test_pandas_numbers_above_labels(run):
    run(LABEL, PATH | {"known.csv": "0,1\n2,low\n5,high\n"}).refused("--labels-header")
    assert run(f"{LABEL} --labels-header").given == {"2": "low", "5": "high"}
    assert run(LABEL, {"known.csv": "index,0\n2,0\n5,1\n"}).given == {"2": "0", "5": "1"}


def test_gephi_s_captions_are_no_classes(run):
    known = {"known.csv": "Id,Label,modularity_class\n1,Ann,0\n2,Bo,0\n5,Cy,1\n"}
    run(LABEL, PATH | known).refused("--label-column modularity_class")
    done = run(f"{LABEL} --label-column modularity_class")
    assert (done.given, done.warnings) == ({"1": "0", "2": "0", "5": "1"}, "")


SAVED = {
    "as it is": lambda frame: frame.to_csv(),
    "with a name": lambda frame: frame.rename_axis("id").to_csv(),
    "with a short header": lambda frame: frame.to_csv(index_label=False),
    "after a reset": lambda frame: frame.reset_index().to_csv(),
    "twice": lambda frame: pd.read_csv(io.StringIO(frame.to_csv())).to_csv(),
    "through pyarrow": lambda frame: pl.from_arrow(pa.Table.from_pandas(frame)).write_csv(),
}


@pytest.mark.parametrize("ids", [["cy", "ann", "bo"], [7, 3, 5]])
@pytest.mark.parametrize("way", SAVED)
def test_the_index_of_a_frame_with_no_column_names(tmp_path, way, ids):
    X = np.arange(9).reshape(3, 3) + 0.5
    (path := tmp_path / "in.csv").write_text(SAVED[way](pd.DataFrame(X, ids)))
    points = read_features(InputFile(path), Columns())
    assert points.ids.tolist() == list(map(str, ids))
    np.testing.assert_array_equal(points.features, X)


def test_a_column_of_whole_numbers_that_name_the_rows_is_left_out(run, flowers):
    flowers.assign(name=np.arange(40) * 7 % 40).to_csv("in.csv", index=False)
    assert "'name' left out, as ids" in run("label in.csv --label-column species").err
