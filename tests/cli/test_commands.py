import os
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn.datasets import load_digits

import tugofwar as tow
from tugofwar.cli.parser import METHODS

LABEL = "label flowers.csv --id-column name --label-column species"
SPECIES = ["rose", "iris"] * 20
PATH = {"edges.txt": "a b\nb c\nc d\n", "known.csv": "a,cat\nd,dog\n"}
ON_PATH = "label --edges edges.txt --labels known.csv"


@pytest.fixture(autouse=True)
def _saved(run, flowers):
    flowers.to_csv("flowers.csv", index=False)


def test_demo(run):
    out = run("demo").out
    assert float(re.search(r"accuracy +([\d.]+)%", out)[1]) > 80
    expected = re.search(r"expected +(\d+)% right, likely (\d+)% to (\d+)%", out)
    assert 50 < int(expected[2]) < int(expected[1]) < int(expected[3]) <= 100


def test_help_has_examples_and_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "tugofwar", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "tugofwar label points.csv" in done.stdout
    assert not re.search(r"\| +(numpy|pandas|scipy|sklearn|torch)$", done.stderr, re.MULTILINE)


@pytest.mark.parametrize(
    ("line", "others"),
    [
        (LABEL, "jobs.predict jobs.unsupervised"),
        ("cluster flowers.csv --ignore species -n 2", "jobs.label jobs.predict"),
    ],
)
def test_a_command_imports_no_other_job(line, others):
    command = [sys.executable, "-X", "importtime", "-m", "tugofwar", *line.split()]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = set(re.findall(r"\| +tugofwar\.(\S+)$", done.stderr, re.MULTILINE))
    assert "jobs.data" in imported
    assert not imported & {*others.split(), "session", "review", "sharded", "experiments.runner"}


def test_version(run, capsys):
    with pytest.raises(SystemExit, match="0"):
        run("--version")
    assert capsys.readouterr().out == f"tugofwar {version('tugofwar')}\n"


def test_the_table_and_the_summary(run, flowers):
    done = run(LABEL)
    assert list(done.table) == ["id", "label", "confidence", "status"]
    assert done.labels == dict(zip(flowers.name, SPECIES, strict=True))
    assert done.table.status.tolist() == ["given"] * 4 + ["predicted"] * 36
    assert done.table.confidence.astype(float).between(0.5, 1).all()
    for line in ["rows +40,", r"labels +4: iris \(2\), rose \(2\)", "method +auto", "time "]:
        assert re.search(f"^{line}", done.err, re.MULTILINE)


@pytest.mark.parametrize("method", METHODS)
def test_every_method(run, method):
    prior = "--class-prior rose=20,iris=20" * ("mbo" in method)
    assert run(f"{LABEL} --method {method} {prior}").table.label.tolist() == SPECIES


def test_unreachable_and_tied_rows_say_so(run):
    done = run(f"{ON_PATH} -p 3", PATH | {"edges.txt": "a b\nb d\nx y\n"})
    assert done.table.status.tolist() == ["given", "tied", "given", *["unreachable"] * 2]
    assert done.table.label.tolist()[3:] == ["", ""]
    assert re.search(r"unreachable +2 rows\ntied +1 row\nerror bound .* proven", done.err)
    assert "too few labels to check" in done.err


def test_a_wrong_label_is_doubted(run, flowers):
    flowers.assign(species=["iris", *SPECIES[1:30], *[""] * 10]).to_csv("flowers.csv", index=False)
    done = run(LABEL)
    assert "1 given label: 000 (iris)" in done.err
    # The wrong label counts as a miss, and may mislead a neighbour or two.
    assert 90 <= int(re.search(r"(\d+)%, cross-validated on 30 labels", done.err)[1]) <= 97


def test_regression(run):
    done = run(f"{ON_PATH} --regress --method p-laplace", PATH | {"known.csv": "a;0,5\nd;3,5\n"})
    np.testing.assert_allclose(done.table.label.astype(float), [0.5, 1.5, 2.5, 3.5], atol=3e-4)


def test_suggestions_go_back_in_on_the_saved_graph(run):
    assert run(f"{LABEL} -o out.csv --suggest 3 --save-graph graph.npz").code == 0
    asked = pd.read_csv("out.suggest.csv", dtype=str)
    assert len(asked) == 3
    asked.assign(label=["lily", "", "rose"]).to_csv("out.suggest.csv", index=False)
    filled = Path("out.suggest.csv").read_text()
    again = run(f"{LABEL} --edges graph.npz --labels out.suggest.csv -o out.csv --suggest 3")
    assert again.code == 0
    result = pd.read_csv("out.csv", dtype=str).set_index("id").loc[asked.id]
    assert result.status.tolist() == ["given", "predicted", "given"]
    assert result.label.iloc[0] == "lily"
    assert Path("out.suggest.csv").read_text() == filled
    assert Path("out.suggest-2.csv").exists()


def test_a_saved_graph_gives_the_same_table(run, flowers):
    assert run("graph flowers.csv --id-column name --ignore species -o graph.npz").code == 0
    assert tow.Graph.load("graph.npz").ids.tolist() == flowers.name.tolist()
    flowers[["name", "species"]].to_csv("known.csv", index=False)
    saved = run("label graph.npz --labels known.csv --method blend")
    assert saved.table.equals(run(f"{LABEL} --method blend").table)
    assert run("label graph.npz --labels known.csv").labels == run(LABEL).labels


def test_uneven_scales_are_evened_out_unless_they_are_meant(run, flowers):
    noise = np.random.default_rng(1).normal(0, 1000, 40)
    flowers.assign(price=noise).to_csv("flowers.csv", index=False)
    for flags in "", "--standardize":
        done = run(f"{LABEL} --method blend {flags}")
        assert (done.table.label.tolist(), done.warnings) == (SPECIES, "")
    assert run(f"{LABEL} --method blend --no-standardize").table.label.tolist() != SPECIES


def test_plot(run):
    assert run(f"{LABEL} --plot map.png").code == 0
    assert Path("map.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("name", "read"),
    [("out.tsv", pd.read_table), ("out.parquet", pd.read_parquet), ("out.xlsx", pd.read_excel)],
)
def test_output_formats(run, name, read):
    assert run(f"{LABEL} -o {name}").out == ""
    assert read(name).label.tolist() == SPECIES


def test_formulas_stay_text(run):
    files = {"edges.txt": "=A1,-1\n-1,@b\n@b,+c\n", "known.csv": "=A1,=1+1\n+c,dog\n"}
    assert run(ON_PATH, files).labels == {"'=A1": "'=1+1", "-1": "'=1+1"} | dict.fromkeys(
        ["'@b", "'+c"], "dog"
    )
    assert run(f"{ON_PATH} -o out.xlsx").code == 0
    cells = [cell for row in openpyxl.load_workbook("out.xlsx").active for cell in row[:2]]
    assert {cell.data_type for cell in cells} == {"s"}
    assert {"=A1", "=1+1"} <= {cell.value for cell in cells}
    # An id that we escaped is still found when the file comes back.
    assert run(ON_PATH, {"known.csv": "'=A1,cat\n'+c,dog\n"}).labels["-1"] == "cat"


def test_no_input_is_overwritten(run):
    before = Path("flowers.csv").read_bytes()
    os.link("flowers.csv", "hard.csv")
    os.symlink("flowers.csv", "soft.csv")
    for name in "flowers.csv", "./flowers.csv", "hard.csv", "soft.csv":
        run(f"{LABEL} -o {name}").refused("would replace")
    assert Path("flowers.csv").read_bytes() == before


def test_a_failed_write_keeps_the_old_output(run, monkeypatch):
    def fill_the_disk(table, file, **options):
        file.write(b"half")
        raise OSError("No space left on device")

    monkeypatch.setattr(pd.DataFrame, "to_csv", fill_the_disk)
    run(f"{LABEL} -o out.csv", {"out.csv": "old"}).refused("No space")
    assert Path("out.csv").read_text() == "old"
    assert sorted(os.listdir()) == ["flowers.csv", "out.csv"]


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("label nothing.csv --label-column a", "nothing.csv: there is no such file"),
        ("label flowers.csv", "--label-column"),
        ("label --labels flowers.csv", "--edges"),
        ("label flowers.csv --label-column kind", "the columns are ['name', 'length'"),
        (f"{LABEL} -p 1.5", "p is 1.5"),
        (f"{LABEL} --method poisson -p 3", "-p has no effect"),
        (f"{LABEL} --method poisson-mbo", "--class-prior"),
        (f"{LABEL} --class-prior rose", "like cat=30"),
        (f"{LABEL} --regress", "'rose'"),
        (f"{LABEL} -o nowhere/out.csv", "there is no folder"),
        (f"{LABEL} -o out.doc", "must end in"),
        (f"{ON_PATH} -k 5", "--neighbors has no effect"),
    ],
)
def test_mistakes_get_a_message(run, line, named):
    run(line, PATH).refused(named)


@pytest.mark.parametrize("name", ["n_jobs", "max_iter", "n_neighbors"])
def test_a_column_named_as_an_argument_is_reported_as_itself(run, flowers, name):
    flowers.assign(**{name: ["1/2/2020", "3/4/2020"] * 20}).to_csv("flowers.csv", index=False)
    run(LABEL).refused(f"column '{name}'", f"--kind {name}=dates-day-first")


def test_the_library_s_arguments_are_spelt_as_flags(run):
    run(f"{LABEL} --jobs 0").refused("--jobs is 0")
    long = {"edges.txt": "".join(f"{k} {k + 1}\n" for k in range(99)), "known.csv": "0,a\n99,b\n"}
    assert "Raise --max-iter." in run(f"{ON_PATH} -p 3 --max-iter 1 --tol 1e-12", long).err


def test_repeated_rows_with_and_without_a_saved_graph(run):
    X, truth = (part[:500] for part in load_digits(return_X_y=True))
    np.save("in.npy", np.tile(X, (10, 1)))
    known = {"known.csv": "".join(f"{row},{truth[row]}\n" for row in range(30))}
    assert run("graph in.npy -o graph.npz").code == 0
    for name in "in.npy", "graph.npz":
        labels = run(f"label {name} --labels known.csv", known).table.label.astype(int)
        assert np.mean(labels == np.tile(truth, 10)) > 0.85


def test_copies_with_conflicting_labels_are_named_by_id(run):
    files = {"in.csv": "id,x,kind\nann,1,a\nbo,1,b\ncy,2,\ndi,9,b\n"}
    assert "'ann' and 'bo' have 'a' and 'b'" in run("label in.csv --label-column kind", files).err


def test_a_column_of_ids_as_classes_gets_a_warning(run, flowers):
    flowers.assign(species=[f"c{row}" for row in range(40)]).to_csv("flowers.csv", index=False)
    assert "--label-column has 40 classes for 40 rows" in run(LABEL).warnings


def test_a_rare_word_for_a_gap_is_a_class_with_a_warning(run, flowers):
    flowers.assign(species=["a", "b", "-1", *[""] * 37]).to_csv("flowers.csv", index=False)
    assert "--blank -1" in run(LABEL).warnings
