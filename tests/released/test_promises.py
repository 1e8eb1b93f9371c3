"""What users stored with a release opens whole, and the programs in its manual still run.

The samples stand for what users have, so they are never recorded again. Stored results must come
back as they were. Estimates that are worked out anew may change, so they need only be sound.
"""

import gzip
import json
import pickle
import shlex
import shutil
import sqlite3
import warnings
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tugofwar as tow
from released import interface, problems
from tugofwar.cli import main


def unpacked(name):
    return pickle.loads(gzip.decompress((SAMPLES / name).read_bytes()))


CHANGELOG = (Path(__file__).parents[2] / "CHANGELOG.md").read_text(encoding="utf-8")
SAMPLES = Path(__file__).parent / "samples"
RELEASED = json.loads((SAMPLES / "interface.json").read_text())
RESULTS = dict(np.load(SAMPLES / "results.npz"))
PICKLES = unpacked("pickles.gz")
LATER = {path.name: unpacked(path.name) for path in sorted(SAMPLES.glob("pickles-format-*.gz"))}
MANUAL = json.loads((SAMPLES / "manual.json").read_text(encoding="utf-8"))
STORED = {"transduction_", "status_", "reachable_", "classes_", "error_bound_", "lower_", "upper_"}
STORED |= {"scores_", "label_distributions_", "certified_", "interval_", "chances_"}
COMMANDS = {
    "p-laplace": ["--label-column", "tree", "-p", "4", "--balance", "--ignore", "height"],
    "auto": ["--label-column", "tree", "--ignore", "height"],
    "regress": ["--label-column", "height", "--regress", "--ignore", "tree"],
}

# Processors round exp differently, and a solver may then stop anywhere within its tolerance.
CLOSE = {"rtol": 1e-3, "atol": 1e-3}


@pytest.fixture(scope="module")
def today():
    return interface.describe()


def test_arguments_keep_their_places_and_defaults(today):
    for name, released in RELEASED["parameters"].items():
        current = today["parameters"][name]
        places = [own[0] for own in released if own[1] != "KEYWORD_ONLY"]
        assert [own[0] for own in current[: len(places)]] == places, name
        by_name = {own[0]: own for own in current}
        for parameter, kind, default in released:
            assert by_name[parameter][1] == kind, (name, parameter)
            assert default in (None, by_name.pop(parameter)[2]), (name, parameter)
        assert all(default is not None for _, _, default in by_name.values()), name


def test_results_keep_their_fields(today):
    for name, fields in RELEASED["fields"].items():
        assert set(fields) <= set(today["fields"][name]), name


def test_flags_keep_their_meaning_or_have_an_upgrade_step(today):
    for flag, released in RELEASED["flags"].items():
        current = today["flags"][flag]
        assert current["values"] == released["values"], flag
        assert current["default"] == released["default"] or flag.split()[-1] in CHANGELOG, flag
        assert set(released["choices"]) <= set(current["choices"]), flag


def assert_as_stored(model, stored):
    for name in stored.keys() & STORED:
        value = np.asarray(getattr(model, name))
        if value.dtype.kind == "f":
            assert_allclose(value, stored[name], **CLOSE, err_msg=name)
        else:
            assert_array_equal(value.astype(str), np.asarray(stored[name]).astype(str), name)


def assert_gives_advice(model):
    is_predicted = model.status_ == "predicted"
    assert np.all((model.confidence_[is_predicted] > 0) & (model.confidence_[is_predicted] <= 1))
    assert np.all(model.status_[model.suggest(3)] != "given")
    validation = model.cross_validate(3)
    assert set(model.status_[validation.rows]) == {"given"}
    assert validation.accuracy == np.mean(
        validation.predicted == model.transduction_[validation.rows]
    )


def results_of(key):
    return {
        name[len(key) + 1 :]: value for name, value in RESULTS.items() if name.startswith(f"{key}/")
    }


def twice(data):
    """As it was pickled then, and after pickling it again in today's format."""
    return pickle.loads(data), pickle.loads(pickle.dumps(pickle.loads(data)))


@pytest.mark.parametrize("name", [name for name in PICKLES if "/" in name])
def test_estimators_pickled_in_format_1(name):
    stored, problem = results_of(name.rsplit("/", 1)[0]), name.split("/")[1]
    for model in twice(PICKLES[name]):
        assert_as_stored(model, stored)
        if "predict" in stored:
            assert_as_stored(
                SimpleNamespace(transduction_=model.predict(problems.NEW_POINTS)),
                {"transduction_": stored["predict"]},
            )
        if "classes_" in stored:
            assert_gives_advice(model)
    before = model.status_
    assert_array_equal(problems.fit(model.set_params(warm_start=True), problem).status_, before)


@pytest.mark.parametrize("name", ["igt", "gcn"])
def test_networks_pickled_in_format_1(name):
    X, y, graph = problems.attributed()
    for model in twice(PICKLES[name]):
        assert_as_stored(model, results_of(name))
        assert_array_equal(model.predict(X, graph=graph)[y < 0], model.transduction_[y < 0])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")  # a Pipeline
@pytest.mark.parametrize(
    ("sample", "name"),
    [(key, name) for key, sample in LATER.items() for name in sample["estimators"]],
)
def test_estimators_pickled_in_later_formats(sample, name, tmp_path):
    data, (form, rows), stored = LATER[sample]["estimators"][name]
    rows = pd.DataFrame(**rows) if form == "frame" else rows
    for model in twice(data):
        assert_as_stored(model, stored)
        if rows is not None:
            assert_allclose(model.predict(rows), stored["predicted"], **CLOSE)
        if rows is not None and hasattr(model, "save"):
            model.save(tmp_path / "m.tow")
            assert_allclose(
                tow.load(tmp_path / "m.tow").predict(rows), stored["predicted"], **CLOSE
            )
        if "classes_" in stored and hasattr(model, "suggest"):
            assert_gives_advice(model)
        elif "interval_" in stored:
            assert model.suggest(2).size == 2
            assert model.cross_validate().r2 > 0.5


@pytest.mark.parametrize("sample", LATER)
def test_other_pickles_of_later_formats(sample):
    loaded = {name: pickle.loads(data) for name, data in LATER[sample]["others"].items()}
    assert isinstance(loaded["validation"], tow.CrossValidation)
    assert loaded["regression validation"].rows.tolist() == list(range(12))
    assert loaded["solution"].values[:2].tolist() == [0, 1]
    assert loaded["games"].ends.shape == (1, 2)
    assert loaded["transform"].n_features_in_ == 3


def test_the_default_pickled_in_format_2_predicts_as_it_did():
    for data, rows, stored in unpacked("default-format-2.gz"):
        for model in twice(data):
            assert_array_equal(model.transduction_, stored["labels"])
            assert_allclose(model.predict_proba(rows), stored["chances"], atol=2e-3)


def test_other_pickles():
    X, _, graph = problems.attributed()
    found = {name: pickle.loads(data) for name, data in PICKLES.items() if "/" not in name}
    assert_allclose(found["transform"].transform(X, graph=graph), RESULTS["transform"], **CLOSE)
    assert repr(found["unfitted"]) == "LaplaceClassifier(n_neighbors=7, order=2)"
    assert found["unfitted"].fit(*problems.points()).converged_
    assert_allclose(found["solution"].values, [0, 0.75, 1, 1], atol=1e-4)
    assert found["games"].ends.shape == (1, 5)
    assert found["validation"].rows.tolist() == list(range(9))


def test_saved_and_pickled_graphs():
    for graph in tow.Graph.load(SAMPLES / "graph.npz"), pickle.loads(PICKLES["graph"]):
        assert graph.ids.tolist() == ["007", "7", "b", "é"]
        assert graph.to_scipy().toarray().tolist() == [
            [0, 1, 0, 0],
            [1, 0, 0, 3],
            [0, 0, 0, 0.5],
            [0, 3, 0.5, 0],
        ]


def test_a_journal_resumes(tmp_path):
    journal = shutil.copy(SAMPLES / "figure4.journal", tmp_path)
    # A mark in a stored trial shows that it is read, and not run again.
    with closing(sqlite3.connect(journal)) as db, db:
        db.execute("""UPDATE entries SET json = replace(json, '"p":', '"old": 1, "p":')""")
    assert main(["experiment", "figure4", "--tiny", "--trials", "2", "--out", str(tmp_path)]) == 0
    table, released = pd.read_csv(tmp_path / "figure4.csv"), pd.read_csv(SAMPLES / "figure4.csv")
    assert_array_equal(table.pop("old") == 1, table.trial == 0)
    pd.testing.assert_frame_equal(table[table.trial == 0], released)


@pytest.mark.parametrize("name", COMMANDS)
def test_commands_keep_their_columns_and_the_given_labels(name, tmp_path):
    output = tmp_path / "out.csv"
    assert main(["label", str(SAMPLES / "trees.csv"), *COMMANDS[name], "-o", str(output)]) == 0
    table, released = pd.read_csv(output), pd.read_csv(SAMPLES / f"{name}.csv")
    assert list(table) == list(released)
    assert_array_equal(table.id, released.id)
    is_given = released.status == "given"
    pd.testing.assert_frame_equal(table[is_given], released[is_given])


@pytest.mark.parametrize("page", MANUAL)
def test_the_programs_in_the_released_manual_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"2 of 6 rows are unreachable")  # the tutorial's network
        for language, code in MANUAL[page]:
            if language == "python":
                exec(compile(code, page, "exec"), names)
            else:
                assert main(shlex.split(code)[1:]) == 0
    assert "tow" in names
