"""What ``fit`` takes from other libraries, and precomputed matrices."""

import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsTransformer

import tugofwar as tow
from reference.gallery import blobs

X, TRUTH, Y = blobs()
X = np.round(X * 16) / 16  # exact in bfloat16
NEW = blobs(n=30, seed=1)[0]
W = np.array([[0, 1, 0], [1, 0, 3], [0, 3, 0.0]])


def laplace(**options):
    return tow.LaplaceClassifier(**options)


def assert_reads(table, y=Y):
    expected, model = laplace().fit(X, Y), laplace().fit(table, y)
    assert_allclose(model.scores_, expected.scores_, atol=1e-4)
    assert_array_equal(model.predict(table), expected.transduction_)


def assert_reads_links(data, y, **options):
    model = laplace(**options).fit(data, y)
    assert_allclose(model.scores_[1], [0.25, 0.75], atol=1e-4)
    return model


@pytest.mark.parametrize(
    "table",
    [
        pd.Series(list(X)),
        pd.Series(X.tolist()),
        pd.DataFrame({"embedding": list(X)}),
        pd.DataFrame({"a": X[:, 0], "rest": list(X[:, 1:])}),
        pd.Series(list(X)).to_numpy(),
        pa.table({"embedding": X.tolist()}),
        pa.array(X.tolist()),
    ],
)
def test_a_column_of_vectors(table):
    assert_reads(table)


@pytest.mark.parametrize("cell", [None, [1.0], np.nan])
def test_a_missing_or_short_vector_is_named(cell):
    with pytest.raises(ValueError, match="row 1 of X"):
        laplace().fit(pd.Series([[0.0, 1.0], cell, [1.0, 1.0]]), [0, -1, 1])


def test_polars():
    pl = pytest.importorskip("polars")
    frame = pl.DataFrame({"a": X[:, 0], "b": X[:, 1]})
    y = pl.Series([None if label < 0 else int(label) for label in Y])
    lists = pl.DataFrame({"embedding": X.tolist()})
    for table in frame, frame.lazy(), lists, lists["embedding"], pl.Series(X):
        assert_reads(table, y)
    model = laplace().fit(frame, y)
    assert (model.feature_names_in_.tolist(), model.classes_.dtype.kind) == (["a", "b"], "i")


@pytest.mark.filterwarnings("ignore:Sparse")
def test_tensors():
    torch = pytest.importorskip("torch")
    dense = torch.tensor(X)
    for table in (
        dense.bfloat16(),
        dense.half(),
        dense.clone().requires_grad_(),
        dense.to_sparse(),
        dense.to_sparse(1),
        dense.bfloat16().to_sparse_csr(),
        list(dense.bfloat16()),
    ):
        assert_reads(table, torch.tensor(Y))
    assert_reads(dense, dict(enumerate(torch.tensor(Y))))
    assert tow.knn_graph(dense.bfloat16()).n_edges == tow.knn_graph(X).n_edges
    assert_reads_links(torch.tensor(W).to_sparse(), [0, -1, 1], kernel="precomputed")


def test_networkx():
    graph = nx.DiGraph([("z", "y"), ("y", "x", {"weight": 3})])
    model = assert_reads_links(graph, {"x": "B", "z": "A"})
    assert model.score(graph, {"y": "B"}) == 1
    assert model.set_params(warm_start=True).graph_ is model.fit(graph, list("ABB")).graph_


def test_igraph():
    igraph = pytest.importorskip("igraph")
    graph = igraph.Graph([(0, 1), (1, 2)], edge_attrs={"weight": [None, 3]})
    assert_reads_links(graph, {0: "A", 2: "B"})
    graph.vs["name"] = list("zyx")
    assert assert_reads_links(graph, {"x": "B", "z": "A"}).score(graph, {"y": "B"}) == 1


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
def test_anndata():
    anndata = pytest.importorskip("anndata")
    cells = anndata.AnnData(sp.csr_matrix(X), pd.DataFrame({"y": Y}, [f"c{k}" for k in range(150)]))
    assert_reads(cells, cells.obs["y"].iloc[::-1])
    cells = cells[:3].copy()
    cells.obsp["connectivities"] = sp.csr_matrix(W)
    assert_reads_links(cells, {"c2": "B", "c0": "A"})


def test_pytorch_geometric(geometric):
    import torch

    data = geometric.Data(
        edge_index=torch.tensor([[0, 1], [1, 2]]), edge_weight=torch.tensor([1, 3.0]), num_nodes=3
    )
    assert assert_reads_links(data, torch.tensor([0, -1, 1])).score(data, [0, 1, 1]) == 1
    assert_reads(geometric.Data(x=torch.tensor(X)))
    with pytest.raises(ValueError, match="to_homogeneous"):
        laplace().fit(geometric.HeteroData(), [0])


def test_a_fit_imports_none_of_those_libraries():
    code = (
        "import sys, tugofwar as tow; tow.AutoClassifier().fit([[0], [1]], {0: 0, 1: 1}); "
        "print(*{'torch', 'networkx', 'igraph', 'anndata', 'polars'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


@pytest.mark.parametrize("store", [np.asarray, sp.csr_array, sp.coo_matrix])
def test_similarities(store):
    model = assert_reads_links(store(W), ["A", None, "B"], kernel="precomputed")
    new = store(np.array([[3.0, 0, 1], [0, 0, 0]]))
    assert_allclose(model.predict_proba(new), [[0.75, 0.25], [0.5, 0.5]])
    assert model.predict(new).tolist() == ["A", None]


def test_the_columns_of_a_matrix_go_by_id():
    frame = pd.DataFrame(W, list("abc"), list("abc"))[list("cab")]
    model = assert_reads_links(frame, {"c": "B", "a": "A"}, kernel="precomputed")
    assert model.predict(pd.DataFrame({"c": [0], "b": [0], "a": [1]})).tolist() == ["A"]


@pytest.mark.parametrize("kernel", ["gaussian", "uniform"])
@pytest.mark.parametrize("sparse", [False, True])
def test_distances_give_what_the_features_give(kernel, sparse):
    points = blobs()[0]
    lists = KNeighborsTransformer(n_neighbors=12).fit(points)
    distances = lists.transform if sparse else lambda rows: cdist(rows, points)
    expected = laplace(kernel=kernel).fit(points, Y)
    model = laplace(kernel=kernel, metric="precomputed").fit(distances(points), Y)
    assert_allclose(model.scores_, expected.scores_, atol=1e-4)
    assert_allclose(model.predict_proba(distances(NEW)), expected.predict_proba(NEW), atol=1e-4)


def test_scikit_learn_splits_a_precomputed_matrix_both_ways():
    points = blobs()[0]
    assert_array_equal(
        cross_val_score(laplace(metric="precomputed"), cdist(points, points), TRUTH),
        cross_val_score(laplace(), points, TRUTH),
    )


@pytest.mark.parametrize(
    ("matrix", "options", "message"),
    [
        (W[:, :2], {"kernel": "precomputed"}, "square"),
        (-W, {"kernel": "precomputed"}, r"X\[0, 1\] is -1"),
        (np.triu(W), {"kernel": "precomputed"}, "symmetrize"),
        (sp.csr_array(W) * np.nan, {"metric": "precomputed"}, r"X\[0, 1\] is nan"),
        (W + np.eye(3), {"metric": "precomputed"}, "kernel='precomputed'"),
        (W, {"metric": "precomputed", "kernel": "precomputed"}, "both"),
    ],
)
def test_bad_precomputed_matrices(matrix, options, message):
    with pytest.raises(ValueError, match=message):
        laplace(**options).fit(matrix, [0, -1, 1])


def test_distances_given_as_similarities():
    distances = cdist(X, X)
    with pytest.raises(ValueError, match="metric='precomputed'"):
        laplace(kernel="precomputed").fit(distances, Y)
    weights = np.exp(-(distances**2)) - np.eye(150)
    assert np.mean(laplace(kernel="precomputed").fit(weights, Y).transduction_ == TRUTH) > 0.7


@pytest.mark.parametrize("store", [np.asarray, sp.csr_array])
def test_distances_that_rounding_took_below_zero(store):
    distances = cdist(*[blobs()[0]] * 2)
    expected = laplace(metric="precomputed").fit(distances, Y)
    model = laplace(metric="precomputed").fit(store(distances - 1e-15), Y)
    assert_allclose(model.scores_, expected.scores_, atol=1e-4)


@pytest.mark.parametrize("store", [np.asarray, sp.csr_array])
def test_a_graph_given_as_features(store):
    with pytest.warns(UserWarning, match=r"Graph\(X\) or kernel=.precomputed."):
        laplace().fit(store(tow.knn_graph(X).to_scipy().toarray()), Y)
