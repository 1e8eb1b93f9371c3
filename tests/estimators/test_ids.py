"""Labels and weights meet rows by id."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.pipeline import make_pipeline

import tugofwar as tow
from reference.gallery import blobs, path
from tugofwar.graph.convert.containers import graph_for_rows, unpack
from tugofwar.graph.ids import pack

X, TRUTH, Y = blobs()
SHUFFLE = np.random.default_rng(0).permutation(150)
EXPECTED = tow.LaplaceClassifier().fit(X, Y).transduction_
CHAIN = tow.Graph.from_edges(["d", "c", "b"], ["c", "b", "a"])
INDEXES = {
    "default": pd.RangeIndex(150),
    "from one": pd.RangeIndex(1, 151),
    "shuffled and named": pd.Index(SHUFFLE, name="id"),
    "text": pd.Index([f"row {k}" for k in SHUFFLE]),
    "dates": pd.date_range("2020-01-01", periods=150),
    "two levels": pd.MultiIndex.from_product([list("abc"), range(50)]),
}


def fitted(data, y):
    return tow.LaplaceClassifier().fit(data, y).transduction_


@pytest.mark.parametrize("index", INDEXES.values(), ids=INDEXES)
def test_a_series_or_mapping_in_any_order(index):
    frame, y = pd.DataFrame(X, index), pd.Series(Y, index).iloc[SHUFFLE]
    for labels in y, y[y >= 0], y[y >= 0].to_dict():
        assert_array_equal(fitted(frame, labels), EXPECTED)


@pytest.mark.parametrize(
    ("rows", "labels"),
    [
        (INDEXES["text"], INDEXES["default"]),
        (INDEXES["from one"], INDEXES["default"]),
        (INDEXES["text"], INDEXES["dates"]),
        (INDEXES["default"], 2 * SHUFFLE),  # as after a split, where only X lost its index
        (INDEXES["default"], SHUFFLE // 2),
        (SHUFFLE // 2, SHUFFLE // 2),
        (SHUFFLE.astype(str), SHUFFLE),
        ([np.nan, *range(149)], [np.nan, *range(149)]),
    ],
)
def test_a_default_equal_or_unrelated_index_is_positional(rows, labels):
    assert_array_equal(fitted(pd.DataFrame(X, rows), pd.Series(Y, labels)), EXPECTED)


def test_an_array_has_positions_and_no_ids():
    assert_array_equal(fitted(X, pd.Series(Y, SHUFFLE)), EXPECTED)
    assert_array_equal(fitted(X, {row: Y[row] for row in np.flatnonzero(Y >= 0)}), EXPECTED)
    with pytest.raises(ValueError, match=r"entries for 150 rows.*dict"):
        fitted(X, pd.Series(Y)[Y >= 0])


def test_a_default_index_beside_shuffled_rows_is_refused():
    with pytest.raises(ValueError, match=r"y\.to_dict.*y\.to_numpy"):
        fitted(pd.DataFrame(X, SHUFFLE), pd.Series(Y))


def test_a_shuffled_index_beside_a_graph_without_ids_is_refused():
    with pytest.raises(ValueError, match=r"y\.to_dict.*y\.to_numpy"):
        fitted(tow.knn_graph(X), pd.Series(Y, SHUFFLE))


@pytest.mark.parametrize(
    ("data", "y", "message"),
    [
        (CHAIN, {"a": 0, "z": 1}, "the id 'z', but no row has"),
        (CHAIN, pd.Series([0, 1, 0, 1], list("abcz")), "1 of its 4 ids are unknown"),
        (CHAIN, pd.Series([0, 1], list("yz")), "2 of its 2 ids are unknown"),
        (CHAIN, pd.Series([0, 1, 1], list("ada")), "'a' more than once"),
        (CHAIN, pd.Series([0, 1, 0, 1], list("abcc")), r"by position, pass y\.to_numpy"),
        (CHAIN, {"c": 0.5}, r"y\['c'\] is 0.5"),
        (CHAIN, {}, "no label"),
        (path(4), {"0": 0, "3": 1}, "There is a row 0: convert"),
        (pd.DataFrame(X[:3], list("123")), pd.Series([0, 1, 1], [3, 2, 1]), "convert"),
        (pd.DataFrame(X[:3], list("aab")), {"a": 0, "b": 1}, "'a', which several rows share"),
        (X, {0: 0, 150: 1}, "the id 150"),
    ],
)
def test_ids_that_do_not_meet_are_refused(data, y, message):
    with pytest.raises(ValueError, match=message):
        fitted(data, y)


def test_score_and_its_weights_go_by_id():
    model = tow.LaplaceClassifier().fit(CHAIN, {"d": "red", "a": "blue"})
    truth = pd.Series({"c": "red", "b": "red"})
    assert model.score(CHAIN, truth, sample_weight={"b": 3, "c": 1}) == 0.25
    with pytest.raises(ValueError, match="no finite weight for row 'b'"):
        model.score(CHAIN, truth, sample_weight={"c": 1})
    frame, truth = pd.DataFrame(X, INDEXES["text"]), pd.Series(TRUTH, INDEXES["text"])
    model.fit(frame, Y)
    for data in frame, model.graph_:
        assert model.score(data, truth.iloc[SHUFFLE]) == np.mean(EXPECTED == TRUTH)


def test_the_regressor_goes_by_id():
    model = tow.PLaplaceRegressor().fit(CHAIN, pd.Series({"d": 3.0, "a": 0.0}))
    assert_allclose(model.transduction_, [0, 1, 2, 3], atol=1e-3)
    truth, weights = {"c": 2, "b": 1, "d": 9}, pd.Series({"d": 0, "b": 1, "c": 1})
    assert model.score(CHAIN, truth, weights) == pytest.approx(1, abs=1e-3)


def test_links_follow_the_rows():
    ids = pack("cxadb")
    weights = pd.DataFrame(CHAIN.to_scipy().toarray(), list("abcd"), list("abcd"))
    for links in CHAIN, weights[list("cadb")]:
        graph = graph_for_rows(links, ids, 5)
        assert graph.ids.tolist() == list("cxadb")
        assert np.argwhere(np.triu(graph.to_scipy().toarray())).tolist() == [[0, 3], [0, 4], [2, 4]]
    assert graph_for_rows(CHAIN, None, 4) is CHAIN
    assert unpack(pd.DataFrame(X[:4]), CHAIN).ids.tolist() == list("abcd")
    assert unpack(pd.DataFrame(X[:4], list("wxyz")), CHAIN.to_scipy()).ids.tolist() == list("wxyz")


def test_links_that_do_not_fit_the_rows():
    with pytest.raises(ValueError, match="graph has the id 'd', but no row has"):
        graph_for_rows(CHAIN, pack("abc"), 3)
    with pytest.raises(ValueError, match="5 rows, but the graph has 4 nodes"):
        graph_for_rows(CHAIN, None, 5)
    with pytest.raises(ValueError, match="from_edges"):
        graph_for_rows(np.ones((5, 2)), None, 5)
    with pytest.raises(ValueError, match=r"starts \[1, 0\]"):
        graph_for_rows(tow.Graph.from_edges([0], [1], ids=[1, 0]), None, 2)


def test_a_pipeline_never_takes_ids_for_positions():
    X = pd.DataFrame({"size": [0.0, 1, 2, 8, 9, 10]}, [5, 4, 3, 2, 1, 0])
    pipeline, y = (
        make_pipeline(tow.Encoder(), tow.PoissonClassifier(n_neighbors=2)),
        {5: "small", 0: "large"},
    )
    for by_id in y, pd.Series(y).reindex(range(6)):
        with pytest.raises(ValueError, match="reindex"):
            pipeline.fit(X, by_id)
    expected = ["small"] * 3 + ["large"] * 3
    assert pipeline.fit(X, pd.Series(y).reindex(X.index))[-1].transduction_.tolist() == expected
    assert pipeline.set_output(transform="pandas").fit(X, y)[-1].transduction_.tolist() == expected


def test_the_labels_own_column_is_no_feature():
    table = pd.DataFrame({"size": [0.0, 1, 8, 9], "kind": ["a", None, None, "b"]})
    with pytest.raises(ValueError, match="give the answers away"):
        tow.AutoClassifier().fit(table, table.kind)
