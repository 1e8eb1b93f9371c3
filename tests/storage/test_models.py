import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import pairwise_distances

import tugofwar as tow

SAMPLES = Path(__file__).parent / "samples"
RANDOM, TRUTH = np.random.default_rng(0), np.arange(240) % 3
X, NEW = RANDOM.normal(3 * np.eye(3, 5)[TRUTH], size=(2, 240, 5))
Y = np.where(np.arange(240) < 12, TRUTH, -1)
LINKS = tow.Graph.from_edges(np.arange(240), (np.arange(240) + 3) % 240)


def words(points):
    return sp.csr_array(
        np.repeat(points > 2, 60, axis=1) * (RANDOM.random((240, 300)) < 0.3)
        + np.eye(300)[:240] * 1.0
    )


def mixed(points):
    return pd.DataFrame(points, columns=list("abcde")).assign(
        kind=np.array(["a", "b", None])[TRUTH]
    )


def similar(points):
    return np.exp(-pairwise_distances(points, X))


CASES = {
    "default": (tow.AutoClassifier(), X, NEW, None),
    "cosine": (tow.AutoClassifier(metric="cosine", class_prior="uniform"), X, NEW, None),
    "copies": (tow.AutoClassifier(), np.r_[X[:120], X[:120]], NEW, None),
    "words": (tow.AutoClassifier(), words(X), words(NEW), None),
    "links": (tow.AutoClassifier(), X, NEW, LINKS),
    "attributes": (tow.AutoClassifier(), mixed(X), mixed(NEW), LINKS),
    "blend": (tow.AutoClassifier(method="blend"), X, NEW, None),
    "p-laplace": (tow.PLaplaceClassifier(), X, NEW, None),
    "similarities": (tow.PoissonClassifier(kernel="precomputed"), similar(X), similar(NEW), None),
    "distances": (
        tow.AutoClassifier(metric="precomputed"),
        pairwise_distances(X),
        pairwise_distances(NEW, X),
        None,
    ),
}


@pytest.fixture
def again(tmp_path):
    def through_a_file(model, **options):
        model.save(tmp_path / "m.tow", **options)
        return tow.load(tmp_path / "m.tow")

    return through_a_file


@pytest.mark.parametrize("case", CASES)
def test_the_same_predictions(again, case):
    model, table, new, links = CASES[case]
    model.fit(table, Y, **({} if links is None else {"graph": links}))
    for loaded in again(model), pickle.loads(pickle.dumps(again(model))):
        assert_array_equal(loaded.predict_proba(new), model.predict_proba(new))
        assert_array_equal(loaded.predict(new), model.predict(new))
        assert_array_equal(loaded.table(new).label, model.predict(new))
        assert loaded.table(new).confidence.between(0.3, 1).all()


def test_the_same_with_an_approximate_search_and_many_classes(again):
    truth = np.arange(4000) % 200
    table, new = RANDOM.normal(RANDOM.normal(size=(200, 40))[truth], 0.9, (2, 4000, 40))
    model = tow.AutoClassifier(search="approximate").fit(table, dict(enumerate(truth[:200])))
    assert_array_equal(again(model).predict_proba(new), model.predict_proba(new))


def test_quantities(again):
    model = tow.PLaplaceRegressor().fit(X, np.where(Y < 0, np.nan, X[:, 0]))
    assert_array_equal(again(model).predict(NEW), model.predict(NEW))
    assert not hasattr(again(model), "classes_")


@pytest.mark.parametrize(
    "names", [["a", "=b", "é"], [True, False, False], [2**62, 0, 1], [b"a", b"b", b"c"]]
)
def test_classes_keep_their_type(again, names):
    model = tow.AutoClassifier().fit(X, {row: names[row % 3] for row in range(12)})
    assert_array_equal(again(model).predict(NEW), model.predict(NEW), strict=True)


def test_columns_go_by_name(again):
    frame = pd.DataFrame(X, columns=list("abcde"), index=np.arange(240) + 7)
    loaded = again(model := tow.AutoClassifier().fit(frame, Y))
    shuffled = frame[list("edcba")].assign(note="more")
    assert_array_equal(loaded.predict(shuffled), model.predict(frame))
    assert loaded.table(shuffled).index.equals(frame.index)
    with pytest.raises(ValueError, match=r"lacks the columns \['e'\]"):
        loaded.predict(frame[list("abcd")])
    with pytest.raises(ValueError, match="4 features, but the model was fitted on 5"):
        loaded.predict(X[:, :4])


@pytest.mark.parametrize("labelled", [60, 1200])
def test_new_rows_are_as_often_right_as_they_are_sure(again, labelled):
    digits = tow.datasets.load("digits")
    order = np.random.default_rng(0).permutation(1797)
    table, truth = digits.features[order] + RANDOM.normal(0, 4, (1797, 64)), digits.labels[order]
    model = tow.AutoClassifier().fit(table[:1200], dict(enumerate(truth[:labelled])))
    found = again(model).table(table[1200:])
    right = found.label == truth[1200:]
    assert abs(found.confidence.mean() - right.mean()) < 0.1
    assert found.confidence[right].mean() > found.confidence[~right].mean() + 0.1


def test_new_rows_of_no_known_class_are_novel(again):
    digits = tow.datasets.load("digits")
    known = digits.labels != 6
    model = tow.AutoClassifier().fit(digits.features[known][::2], digits.few_labels(20)[known][::2])
    novelty = again(model).table(digits.features).novelty
    assert novelty[~known].mean() > 3 * novelty[known].mean()


def test_refusals_leave_the_old_file(tmp_path):
    (path := tmp_path / "m.tow").write_text("old")
    with pytest.raises(ValueError, match="links alone"):
        tow.AutoClassifier().fit(LINKS, Y).save(path)
    with pytest.raises(ValueError, match="cannot be saved"):
        tow.AutoClassifier(kernel=lambda ratio: 1 / (1 + ratio)).fit(X, Y).save(path)
    with pytest.raises(ValueError, match="the encoder makes 2 features"):
        tow.AutoClassifier().fit(X, Y).save(path, encoder=tow.Encoder().fit(X[:, :2]))
    assert [own.read_text() for own in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("name", ["table", "words", "links", "texts"])
def test_format_1(name):
    rows = pd.read_csv(SAMPLES / "rows.csv")
    expected = pd.read_csv(SAMPLES / f"{name}.csv")
    found = tow.load(SAMPLES / f"{name}.tow").table(rows)
    assert found.label.tolist() == expected.label.tolist()
    assert_allclose(
        found[["confidence", "novelty"]], expected[["confidence", "novelty"]], atol=2e-3
    )


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_a_pickled_encoder_of_format_1():
    encoder, features = pickle.loads((SAMPLES / "encoder.pickle").read_bytes())
    assert_allclose(encoder.transform(pd.read_csv(SAMPLES / "rows.csv")), features, atol=1e-6)


def rewritten(path, change):
    """The sample with other contents, and checksums to match."""
    with zipfile.ZipFile(SAMPLES / "table.tow") as old, zipfile.ZipFile(path, "w") as new:
        members = {name: old.read(name) for name in old.namelist()}
        change(contents := json.loads(members["contents.json"]), members)
        for name, data in (members | {"contents.json": json.dumps(contents)}).items():
            new.writestr(name, data)
    return path


def test_newer_and_foreign_files(tmp_path):
    with pytest.raises(ValueError, match=r"format 3.*Upgrade"):
        tow.load(rewritten(tmp_path / "m.tow", lambda contents, _: contents.update(version=3)))
    LINKS.save(tmp_path / "graph")
    (tmp_path / "pickle").write_bytes(pickle.dumps(tow.AutoClassifier()))
    for name in "graph", "pickle":
        with pytest.raises(ValueError, match="damaged, or was not written by"):
            tow.load(tmp_path / name)


def test_a_pickle_within_is_never_opened(tmp_path):
    class Touch:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    np.save(tmp_path / "own.npy", np.array([Touch()]))
    data = (tmp_path / "own.npy").read_bytes()
    with pytest.raises(ValueError, match="damaged"):
        tow.load(rewritten(tmp_path / "m.tow", lambda _, members: members.update({"1.npy": data})))
    assert not (tmp_path / "ran").exists()


def test_damaged_bytes_are_refused_or_harmless(tmp_path):
    data, rows = (SAMPLES / "table.tow").read_bytes(), pd.read_csv(SAMPLES / "rows.csv")
    expected, random = tow.load(SAMPLES / "table.tow").predict_proba(rows), np.random.default_rng(0)
    refusals = []
    for turn in range(400):
        broken = bytearray(data[: random.integers(len(data))] if turn % 8 == 0 else data)
        for place in random.integers(len(broken) or 1, size=bool(broken) * (1 + turn % 3)):
            broken[place] ^= 1 << random.integers(8)
        (tmp_path / "m.tow").write_bytes(broken)
        try:
            loaded = tow.load(tmp_path / "m.tow")
        except ValueError as error:
            refusals.append(str(error))
        else:
            assert_array_equal(loaded.predict_proba(rows), expected)
    assert len(refusals) > 300
    assert all("m.tow is damaged" in own for own in refusals)


@pytest.mark.filterwarnings("ignore")
def test_altered_contents_raise_only_value_errors(tmp_path):
    random, rows, refused = np.random.default_rng(0), pd.read_csv(SAMPLES / "rows.csv"), 0
    junk = [
        None,
        -1,
        0,
        10**30,
        0.5,
        "x",
        [],
        {},
        {"array": "1.npy"},
        {"array": "5.npy"},
        {"tuple": []},
    ]

    def places(node):
        for key in (
            range(len(node)) if isinstance(node, list) else node if isinstance(node, dict) else ()
        ):
            yield node, key
            yield from places(node[key])

    def change(contents, members):
        node, key = (found := list(places(contents)))[random.integers(len(found))]
        node[key] = junk[random.integers(len(junk))]

    for _ in range(400):
        try:
            assert len(tow.load(rewritten(tmp_path / "m.tow", change)).table(rows)) == len(rows)
        except ValueError:
            refused += 1
    assert refused > 300


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("format-2/*.tow")), ids=lambda path: path.stem)
def test_models_of_format_2_predict_as_they_did(path):
    stored = pd.read_csv(
        path.with_suffix(".csv"), dtype={"label": str} if path.stem == "tags" else None
    )
    table = tow.load(path).table(stored.loc[:, :"label"].drop(columns="label"))
    pd.testing.assert_frame_equal(table, stored[list(table)], check_dtype=False, atol=1e-3)
