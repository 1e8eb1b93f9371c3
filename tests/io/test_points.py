"""Feature tables as people save them."""

import gzip
import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

from reading import read_features
from tugofwar.io import input_file
from tugofwar.io.options import Columns
from tugofwar.io.tables import text

FLAGS = "--id-column name --label-column species"
SAVED_AS = {
    "semicolons and decimal commas": lambda csv: csv.replace(",", ";").replace(".", ","),
    "quoted decimal commas": lambda csv: re.sub(r"(\d+)\.(\d+)", r'"\1,\2"', csv),
    "tabs": lambda csv: csv.replace(",", "\t"),
    "a BOM and CRLF": lambda csv: "\ufeff" + csv.replace("\n", "\r\n"),
    "CR": lambda csv: csv.replace("\n", "\r"),
    "empty lines": lambda csv: "\n" + csv.replace("\n", "\n\n"),
    "empty rows": lambda csv: csv.replace("\n", "\n,,,\n"),
    "a title": lambda csv: "Flowers, spring 2020\n\n" + csv,
    "a padded title": lambda csv: "Flowers,,,\n,,,\n" + csv,
    "stray spaces": lambda csv: csv.replace(",", " , ").replace("\n", " \n"),
    "a separator at the end": lambda csv: csv.replace("\n", ",\n"),
    "comments": lambda csv: "# made by a script\n" + csv + "# end\n",
}


def assert_reads_as(name, table):
    points = read_features(input_file.InputFile(Path(name)), Columns("name", "species"))
    np.testing.assert_array_equal(points.features, table[["length", "width"]])
    assert points.ids.tolist() == table.name.tolist()
    assert points.given.labels.tolist() == table.species.tolist()


@pytest.mark.parametrize("style", SAVED_AS)
def test_text_as_people_save_it(run, flowers, style):
    Path("in.csv").write_bytes(SAVED_AS[style](flowers.to_csv(index=False)).encode())
    assert_reads_as("in.csv", flowers)


def test_pieces_join_up(run, flowers, monkeypatch):
    monkeypatch.setattr(text, "PIECE", 1)
    table = pd.concat([flowers] * 8).assign(name=[f"n{row}" for row in range(320)])
    Path("in.csv.gz").write_bytes(gzip.compress(table.to_csv(index=False).encode()))
    assert_reads_as("in.csv.gz", table)


def test_workbooks_and_parquet(run, flowers):
    flowers.to_excel("in.xlsx", index=False, startrow=2, startcol=1)
    assert_reads_as("in.xlsx", flowers)
    flowers.to_parquet("in.parquet")
    assert_reads_as("in.parquet", flowers)
    lists = flowers[["name", "species"]].assign(vector=list(flowers[["length", "width"]].values))
    lists.to_parquet("in.parquet")
    assert_reads_as("in.parquet", flowers)


def test_a_second_sheet_needs_a_flag(run, flowers):
    with pd.ExcelWriter("in.xlsx") as book:
        flowers[:5].to_excel(book, sheet_name="old", index=False)
        flowers.to_excel(book, sheet_name="new", index=False)
    run(f"label in.xlsx {FLAGS}").refused("['old', 'new']", "--sheet")
    assert len(run(f"label in.xlsx {FLAGS} --sheet new").table) == 40


def test_arrays_are_numbered_from_zero(run, flowers):
    X = flowers[["length", "width"]].to_numpy()
    np.save("dense.npy", X)
    sp.save_npz("sparse.npz", sp.csc_array(X))
    np.savetxt("bare.txt", X)
    for name in "dense.npy", "sparse.npz", "bare.txt":
        labels = run(f"label {name} --labels known.csv", {"known.csv": "0,a\n1,b\n"}).labels
        assert labels == {str(row): "ab"[row % 2] for row in range(40)}


def test_other_encodings_name_their_flag(run, flowers):
    csv = flowers.to_csv(index=False).replace("rose", "rosé")
    for encoding in "cp1252", "utf-16":
        run(f"label in.csv {FLAGS}", {"in.csv": csv.encode(encoding)}).refused("--encoding")
        assert run(f"label in.csv {FLAGS} --encoding {encoding}").labels["038"] == "rosé"


@pytest.mark.parametrize(
    ("rows", "named"),
    [
        ("a,1,2,x\na,2,3,", ["row 3", "'a' is also in row 2"]),
        ("a,1,2,x\n,2,3,", ["row 3", "the id is empty"]),
        ("a,1,2,x\nb,2,3,\nc,4,5,\nd,2,3,x,y", ["row 5", "more cells"]),
        ('a,"1,234",2,x\nb,2,3,', ["fraction or thousands", "--decimal"]),
        ('a,"1,5",2,x\nb,2.5,3,', ["comma and others a point", "--decimal"]),
        ('a,1,2,x\nb,2,3,"y', ["quotation mark"]),
        ("a,1,2,\nb,2,3,", ["no label"]),
        ("", ["no rows"]),
    ],
)
def test_bad_tables_are_named(run, rows, named):
    run(f"label in.csv {FLAGS}", {"in.csv": f"name,u,v,species\n{rows}\n"}).refused(*named)


def test_row_numbers_are_no_feature(run, flowers):
    flowers.assign(number=range(1, 41)).to_csv("in.csv", index=False)
    assert "'number' left out, as ids" in run(f"label in.csv {FLAGS}").err


def test_a_pandas_index_is_no_feature(run, flowers):
    flowers.to_csv("in.csv")
    assert_reads_as("in.csv", flowers)


def test_absurd_headers_and_limits(run, flowers, monkeypatch):
    header, claim = io.BytesIO(), {"descr": "<f8", "fortran_order": False, "shape": (10**12, 9)}
    np.lib.format.write_array_header_1_0(header, claim)
    files = {"in.npy": header.getvalue(), "known.csv": "0,a\n"}
    run("label in.npy --labels known.csv", files).refused("in.npy", "damaged")
    monkeypatch.setitem(input_file.LIMITS, "rows", 30)
    flowers.to_csv("in.csv", index=False)
    flowers.to_parquet("in.parquet")
    for name in "in.csv", "in.parquet":
        run(f"label {name} {FLAGS}").refused("past the limit of 30")


@pytest.mark.parametrize("name", ["in.xlsx", "in.parquet", "in.npy", "in.npz", "in.csv.gz"])
def test_files_cut_short_are_refused(run, flowers, name):
    flowers.to_excel("in.xlsx")
    flowers.to_parquet("in.parquet")
    flowers.to_csv("in.csv.gz")
    np.save("in.npy", np.eye(9))
    sp.save_npz("in.npz", sp.eye_array(9, format="csr"))
    whole = Path(name).read_bytes()
    for length in 0, 10, len(whole) // 2:
        run(f"graph {name} -o graph.npz", {name: whole[:length]}).refused(name)
