"""Cells that look like structure, and cells that are no plain values."""

import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

from reading import read_features
from tugofwar.io.input_file import InputFile
from tugofwar.io.options import Columns
from tugofwar.io.tables import text
from tugofwar.jobs.data import load
from tugofwar.jobs.settings import DataSettings, LabelSettings

LABEL = "label in.csv --id-column name --label-column kind -k 1"


def table(names, separator=",", header=("name", "x", "kind")):
    rows = [header, *zip(names, ["0", "1", "10", "11"], ["a", "", "", "b"], strict=True)]
    return {"in.csv": "".join(separator.join(row) + "\n" for row in rows)}


@pytest.mark.parametrize(
    ("separator", "typed", "names"),
    [
        (",", ["p", '"q\n# r"', "s", "t"], ["p", "q\n# r", "s", "t"]),
        (",", ["#1 fan", "#N/A", "# of legs", "% fat"], None),
        (",", ["1", "2", "#3 fan", "4"], None),
        (" ", ["#p", '"q # r"', "s", "%t"], ["#p", "q # r", "s", "%t"]),
        ("\t", ['"p', "q", 'r"', "s"], None),
        ("\t", ['"p', '"q', '5" r', '"s" t'], None),
        (",", ['"p', "q", '"r', "s"], None),
        (",", ["p;q", "r;s", "t;u", "v;w"], None),
        (",", ["1;2", "3;4", "5;6", "7;8"], None),
        ("|", ["p,q", "r,s", "t,u", "v,w"], None),
        (",", ["p" * 200_000, "q", "r", "s"], None),
        (",", ['"' + "p\n" * 70_000 + 'p"', "q", "r", "s"], ["p\n" * 70_000 + "p", "q", "r", "s"]),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_every_row_is_read(run, separator, typed, names):
    files = table(typed, separator)
    assert run(LABEL, files).labels == dict(zip(names or typed, "aabb", strict=True))


@pytest.mark.parametrize("separator", [",", "\t"])
def test_cells_that_span_pieces(run, monkeypatch, separator):
    monkeypatch.setattr(text, "PIECE_ROWS", 3)
    names = [f'row {k}\n# "{k}"\n\n% end' if k % 3 else f"row {k}" for k in range(500)]
    pd.DataFrame({"id": names, "x": np.arange(500) / 2}).to_csv(
        "in.csv", sep=separator, index=False
    )
    assert read_features(InputFile(Path("in.csv")), Columns()).ids.tolist() == names


@pytest.mark.parametrize("first", ["% fat", "# of legs", "#", "#x"])
def test_a_header_may_start_with_a_mark(run, first):
    files = {"in.csv": f"# made today\n{first},id,kind\n0,p,a\n1,q,\n10,r,\n11,s,b\n"}
    expected = dict(zip("pqrs", "aabb", strict=True))
    assert run("label in.csv --label-column kind -k 1", files).labels == expected
    assert run("label in.csv --label-column 3 -k 1").labels == expected


def test_comments_are_still_skipped(run):
    rows = "# a, b, c\nx,y,kind\n0,0,a\n#5,5,b\n1,1,\n# so, far, good\n10,9,\n# end,,\n11,9,b\n"
    done = run("label in.csv --label-column kind -k 1", {"in.csv": rows})
    assert (list(done.table.label), done.warnings) == (list("aabb"), "")
    assert "skipped 4 comment lines" in done.err


def test_a_row_that_may_be_a_comment_is_named(run):
    assert "'#q'" in run(LABEL, table(["p", "#q", "r", "s"])).warnings
    assert list(run(f"{LABEL} --comments").labels) == ["p", "r", "s"]
    assert run(f"{LABEL} --no-comments").warnings == ""


@pytest.mark.parametrize("row", [1, 2])
def test_a_spreadsheet_s_error_among_numbers(run, row):
    rows = ["0,1\n", "2,3\n", "4,5\n"]
    rows.insert(row, "#N/A,2\n")
    done = run("graph in.csv -o graph.npz", {"in.csv": "x,y\n" + "".join(rows[1:])})
    assert (len(done.nodes), "'x' as numbers, with gaps" in done.err) == (3, True)


def test_a_row_that_was_commented_out_is_refused(graph):
    graph("ann,bo\nbo,cy\n#ann,cy\ncy,di\n").refused("'#ann'", "--comments", "--no-comments")
    assert graph(None, "--comments").nodes == ["ann", "bo", "cy", "di"]


def test_nested_parquet_columns(run):
    X = np.random.default_rng(0).normal(size=(4, 2, 3))
    columns = {
        "meta": [{"a": 1}] * 4,
        "tags": [["x"], [], ["y", "z"], None],
        "tensor": pa.FixedShapeTensorArray.from_numpy_ndarray(X),
        "x": [1, 2, 3, 4],
        "lists": X.tolist(),
    }
    pyarrow.parquet.write_table(pa.table(columns), "in.parquet")
    points = read_features(InputFile(Path("in.parquet")), Columns(ignore=("meta", "tags")))
    flat = X.reshape(4, 6)
    np.testing.assert_array_equal(points.features, np.c_[flat, [1, 2, 3, 4], flat])
    assert "'meta' holds records" in run("graph in.parquet -o graph.npz --ignore tags").warnings
    run("label in.parquet --ignore meta --label-column tags").refused("row 3", "--multi-label")


def test_json_lines_keep_their_values(run):
    lines = [
        '{"id": 18446744073709551615, "v": [0, 0], "kind": 1}',
        '{"id": 18446744073709551614, "v": [0, 1.5]}',
        "",
        '{"id": 3, "v": [9, 9], "kind": "2020-01-01"}',
    ]
    done = run("label in.jsonl --label-column kind -k 1", {"in.jsonl": "\n".join(lines)})
    assert done.given == {"18446744073709551615": "1", "3": "2020-01-01"}
    dates = '{"id": "2020-01-01", "x": 1}\n{"id": "2020-01-02", "x": 2}\n'
    assert run("graph in.jsonl -o graph.npz", {"in.jsonl": dates}).nodes[0] == "2020-01-01"
    run("graph in.jsonl -o graph.npz", {"in.jsonl": dates + '{"id": 3,\n'}).refused("row 3")


def test_a_dense_archive_of_one_array(run):
    np.savez("one.npz", [[0.0], [1], [10], [11]])
    done = run("label one.npz --labels known.csv -k 1", {"known.csv": "0,a\n3,b\n"})
    assert list(done.table.label) == list("aabb")
    np.savez("two.npz", X=np.eye(2), y=[0, 1])
    run("label two.npz --labels known.csv").refused("['X', 'y']")


@pytest.mark.parametrize(
    ("stored", "label"),
    [
        ("><f>A1</f><v /></c>", None),
        ("><f>A1</f><v>0</v></c>", None),
        (' t="str"><f>A1</f><v></v></c>', "predicted"),
        ("><f>A1</f><v>5</v></c>", "given"),
    ],
)
def test_formulas(run, stored, label):
    book = openpyxl.Workbook()
    for row in ["x", "kind", "note"], [0, "a", "=1"], [1, "=A1"], [9, "b"]:
        book.active.append(row)
    book.save("plain.xlsx")
    with zipfile.ZipFile("plain.xlsx") as plain, zipfile.ZipFile("in.xlsx", "w") as edited:
        for name in plain.namelist():
            content = plain.read(name).decode().replace("<v></v>", "<v />").replace("<v/>", "<v />")
            edited.writestr(name, content.replace("><f>A1</f><v /></c>", stored))
    done = run("label in.xlsx --label-column kind --ignore note")
    if label is None:
        done.refused("B3", "formula with no stored value")
    else:
        assert done.table.status[1] == label


def test_excel_does_not_decode_an_id(run):
    files = {"edges.txt": "tile_x0041_y1 b\n", "known.csv": "b,x\n"}
    assert run("label --edges edges.txt --labels known.csv -o out.xlsx", files).code == 0
    with zipfile.ZipFile("out.xlsx") as book:
        assert b"_x0041_" not in book.read("xl/worksheets/sheet1.xml")
    assert "tile_x0041_y1" in pd.read_excel("out.xlsx").id.tolist()


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize(
    "ends",
    [("% fat", "Smith, J"), ("# a; b", "c"), ("a\tb", "two\nlines"), ("two\nlines", "a\tb")],
)
def test_two_awkward_cells_in_a_row(graph, separator, ends):
    rows = [("p", "q"), ("q", "r"), ends, ("r", "s")]
    frame = pd.DataFrame(rows, columns=["source", "target"]).assign(kind="k")
    for columns in ["source", "target", "kind"], ["kind", "source", "target"]:
        text = frame[columns].to_csv(sep=separator, index=False)
        assert set(graph(text).edges) == {tuple(sorted(row)) for row in rows}


def test_a_marked_header_may_have_a_number_for_a_name(run):
    files = {"in.csv": "% fat,2020,name,kind\n0,0,p,a\n1,1,q,\n10,9,r,\n11,9,s,b\n"}
    assert run(LABEL, files).labels == dict(zip("pqrs", "aabb", strict=True))


def test_a_first_row_that_may_be_a_comment_is_named(graph):
    assert "'#tag'" in graph("#tag,cy\nann,bo\nbo,cy\n").warnings
    graph("#ann,cy\nann,bo\nbo,cy\n").refused("'#ann'", "--comments", "--no-comments")
    assert graph(None, "--comments", "edges.txt").nodes == ["ann", "bo", "cy"]


def test_a_marked_header_may_hold_quoted_names(graph):
    done = graph('#,"x, cm",source,target\n0,1.5,a,b\n1,2.5,b,c\n', "--unweighted")
    assert (done.edges, done.warnings) == ({("a", "b"): 1, ("b", "c"): 1}, "")


def test_a_table_that_is_read_twice_counts_its_comments_once(run):
    files = {"nodes.csv": "id,x,kind\n1,0,a\n# later\n2,1,b\n", "edges.txt": "1 2\n"}
    done = run("label nodes.csv --edges edges.txt --label-column kind", files)
    assert (done.err.count("comment lines"), "skipped 1 comment" in done.err) == (1, True)


@pytest.mark.parametrize("name", ["in.csv", "in.tsv"])
@pytest.mark.parametrize(
    "lines",
    [
        ["city", "New York", "Los Angeles", "San Diego", "San Jose"],
        [
            "ticket text",
            "Refund please",
            "Where is it",
            "I cannot log in",
            "It came late once more",
        ],
    ],
)
def test_one_column_of_phrases_is_not_split_at_its_spaces(tmp_path, name, lines):
    (path := tmp_path / name).write_text("\n".join(lines))
    assert load(DataSettings(points=path), LabelSettings()).table.frame.to_dict("list") == {
        lines[0]: lines[1:]
    }


def test_json_lines_keep_the_values_within_lists_and_records(run):
    rows = (
        '{"id": "p", "x": 0, "kind": ["2020-01-01"]}\n{"id": "q", "x": 9, "kind": ["2021-01-01"]}'
    )
    done = run("label in.jsonl --label-column kind -k 1", {"in.jsonl": rows})
    assert done.given == {"p": "2020-01-01", "q": "2021-01-01"}
    ids = [2**64 - 1, 2**64 - 2]
    tasks = "".join(f'{{"data": {{"id": {k}, "x": {k % 2}}}, "annotations": []}}\n' for k in ids)
    assert run("graph in.jsonl -o graph.npz", {"in.jsonl": tasks}).nodes == list(map(str, ids))


@pytest.mark.parametrize(("name", "text"), [("in.csv", "1,2\n"), ("in.sif", "a pp b\n")])
def test_utf_16_without_its_mark_names_the_flag(graph, name, text):
    graph(text.encode("utf-16-le"), name=name).refused("--encoding")
