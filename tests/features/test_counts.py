"""Raw counts are recognised and normalised, and other wide tables are not."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.ndimage import gaussian_filter

import tugofwar as tow
from tugofwar.features.tables.counts import are_counts

SAMPLES = Path(__file__).parents[1] / "storage/samples"
RANDOM = np.random.default_rng(0)


def simulated(n_rows=300, n_genes=200, depth=600, seed=0):
    """Negative-binomial counts of three classes, with an uneven depth."""
    random, truth = np.random.default_rng(seed), np.arange(n_rows) % 3
    changes = (random.random((3, n_genes)) < 0.2) * random.normal(0, 1.2, (3, n_genes))
    shares = np.exp(random.normal(0, 1.2, n_genes) + changes)
    means = (shares / shares.sum(axis=1, keepdims=True))[truth] * depth
    means *= random.lognormal(0, 0.7, (n_rows, 1))
    return random.poisson(random.gamma(2, means / 2)), truth


X, TRUTH = simulated()
Y = np.where(np.arange(300) < 9, TRUTH, -1)
TOTAL = np.median(X.sum(axis=1))
BY_HAND = np.log1p(X / X.sum(axis=1, keepdims=True) * TOTAL)
TITLE = f"as counts, scaled to {TOTAL:,.0f} a row and put on a log scale"
GENES = pd.DataFrame(X, columns=[f"{('RPL', 'ZNF', 'ID')[k % 3]}{k}" for k in range(200)])


def features(model):
    table = model._fit.data.feature_space.table
    return table.toarray() if sp.issparse(table) else table


@pytest.mark.parametrize("table", [X, sp.csr_matrix(X), GENES], ids=["dense", "sparse", "frame"])
def test_counts_do_as_well_as_normalised_ones(table):
    model = tow.AutoClassifier().fit(table, Y)
    assert_allclose(features(model), BY_HAND, rtol=1e-5)
    assert list(model.columns_.values()) == [TITLE] * 200
    by_hand = tow.AutoClassifier(standardize=False).fit(BY_HAND, Y).transduction_
    assert np.mean(model.transduction_ == TRUTH) >= np.mean(by_hand == TRUTH) - 0.02 > 0.9
    assert_array_equal(features(tow.LaplaceClassifier(standardize=False).fit(table, Y)), X)


def test_other_columns_stay_out_of_the_counts():
    frame = GENES.assign(cell_id=range(300), share=RANDOM.random(300), batch=["a", "b"] * 150)
    columns = tow.Encoder().fit(frame).columns_
    assert [columns.pop(name) for name in ("cell_id", "share", "batch")] == [
        "left out, as ids",
        "as numbers",
        "as categories",
    ]
    assert set(columns.values()) == {TITLE}


def bag_of_words():
    shares = 1 / np.arange(1, 20_001)
    lengths = RANDOM.lognormal(5.5, 0.5, 100).astype(int)
    return sp.csr_array(RANDOM.multinomial(lengths, shares / shares.sum()))


def dark_images():
    spots = gaussian_filter(1.0 * (RANDOM.random((100, 24, 24)) < 0.01), (0, 1.5, 1.5))
    return np.round(spots * RANDOM.lognormal(6, 0.7, (100, 1, 1))).reshape(100, -1)


OTHERS = {
    "narrow": X[:, :50],
    "binary": 1 * (X > 0),
    "normalised": BY_HAND,
    "of one total": np.round(X / X.sum(axis=1, keepdims=True) * 1e4),
    "signed": X - 1,
    "pixels": RANDOM.integers(0, RANDOM.integers(100, 256, (100, 1)), (100, 784)),
    "dark images": dark_images(),
    "words": bag_of_words(),
    "unrelated amounts": np.round(RANDOM.lognormal(RANDOM.normal(3, 2, 150), 1, (300, 150))),
}


@pytest.mark.parametrize("name", OTHERS)
def test_other_tables_are_no_counts(name):
    assert not are_counts(OTHERS[name])


def test_new_rows_of_any_depth_are_treated_alike(tmp_path):
    model = tow.AutoClassifier().fit(X, Y)
    model.save(tmp_path / "m.tow")
    tow.Session.create(tmp_path / "s.tow", X).label(dict(enumerate(TRUTH[:9].tolist())))
    session = tow.Session(tmp_path / "s.tow")
    assert_allclose(session._work.data.features, BY_HAND, rtol=1e-5)
    session.save_model(tmp_path / "exported.tow")
    saved = [tow.load(tmp_path / name) for name in ("m.tow", "exported.tow")]
    for copy in model, pickle.loads(pickle.dumps(model)), *saved:
        assert np.mean(copy.predict(X) == TRUTH) > 0.9
        assert_array_equal(copy.predict(sp.csr_array(16 * X)), copy.predict(X))
        assert_allclose(copy.predict_proba(sp.csr_array(X)), copy.predict_proba(X), atol=1e-6)
    with pytest.warns(UserWarning, match="Give raw counts"):
        model.predict(BY_HAND)
    with pytest.raises(ValueError, match=r"row 0 has -1 in column 0.*Give raw counts"):
        model.predict(-np.ones((1, 200)))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_the_stored_sample():
    encoder, model = pickle.loads((SAMPLES / "counts.pickle").read_bytes())
    expected = np.log1p(584 / 100) * encoder._recipe.weights[0]
    assert_allclose(encoder.transform(np.ones((1, 100))), expected, rtol=1e-6)
    assert set(model.columns_.values()) == set(encoder.columns_.values())
    assert_array_equal(model.predict(np.ones((1, 100))), model.predict(np.full((1, 100), 9)))


def test_shards_larger_than_the_sample(run, monkeypatch):
    monkeypatch.setattr("tugofwar.sharded.rows.sample.capacity", lambda *_: 200)
    Path("in").mkdir()
    GENES.assign(y=np.where(Y < 0, "", Y.astype(str))).to_parquet("in/0.parquet")
    assert "as counts" in run("label in --label-column y -o out").err
    assert np.mean(pd.read_parquet("out").label.astype(int) == TRUTH) > 0.9


def test_a_csv_file(run):
    table = GENES.assign(y=np.where(Y < 0, "", Y.astype(str))).to_csv(index=False)
    result = run("label in.csv --label-column y --save-model m.tow", {"in.csv": table})
    assert f"188 more {TITLE}" in result.err
    for labels in result.table.label, run("predict m.tow in.csv").table.label:
        assert np.mean(labels.astype(int) == TRUTH) > 0.9
    assert "counts" not in run("label in.csv --label-column y --no-standardize").err


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
def test_anndata_and_its_files(run):
    anndata = pytest.importorskip("anndata")

    def write(cells):
        with anndata.settings.override(allow_write_nullable_strings=True):
            cells.write_h5ad("in.h5ad")

    ids, kinds = [f"c{k}" for k in range(300)], pd.Categorical.from_codes(Y, ["B", "NK", "T"])
    cells = anndata.AnnData(sp.csr_matrix(X), pd.DataFrame({"kind": kinds, "plate": 7}, ids))
    model = tow.AutoClassifier().fit(cells, cells.obs.kind)
    assert_allclose(features(model), BY_HAND, rtol=1e-5)
    write(cells)
    result = run("label in.h5ad --label-column kind --save-model m.tow --keep-columns")
    assert result.labels == dict(zip(ids, model.transduction_, strict=True))
    assert (TITLE in result.err, set(result.table.plate)) == (True, {"7"})
    assert run("predict m.tow in.h5ad").labels == dict(zip(ids, model.predict(X), strict=True))
    session = tow.Session.create("s.tow", "in.h5ad", label_column="kind")
    assert session.table().label.tolist() == model.transduction_.tolist()
    run("label in.h5ad --label-column type").refused("--label-column", "'kind'")
    run("label bad.h5ad --label-column y", {"bad.h5ad": "text"}).refused("AnnData file")
    cells.obsp["connectivities"] = sp.csr_matrix(tow.knn_graph(BY_HAND).to_scipy())
    write(cells)
    files = {"y.csv": "id,label\nc0,B\nc1,NK\nc2,T\n", "e.csv": "source,target\nc5,c0\nc4,c1\n"}
    assert "connectivities" in run("label in.h5ad --labels y.csv", files).err
    assert "connectivities" not in run("label in.h5ad --labels y.csv -k 5").err
    assert run("graph in.h5ad --edges e.csv -o graph.npz").edges == {
        ("c0", "c5"): 1,
        ("c1", "c4"): 1,
    }
