import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal

import tugofwar as tow

W = np.array([[0, 1, 0], [1, 0, 3], [0, 3, 0.0]])


def dense(graph):
    return graph.to_scipy().toarray()


def raw_csr(data, indices, offsets, kind=np.int32):
    return sp.csr_array((np.array(data), np.array(indices, kind), np.array(offsets, kind)))


@pytest.mark.parametrize(
    "matrix",
    [
        W,
        W.tolist(),
        np.asfortranarray(W),
        W.astype(np.float16),
        W.astype(">i4"),
        pd.DataFrame(W),
        W + np.eye(3),
        *(sp.coo_array(W).asformat(form) for form in ["csr", "csc", "coo", "lil", "dok", "dia"]),
        sp.csr_matrix(W, dtype=np.uint8),
        raw_csr([1.0, 3, 1, 3], [1, 2, 0, 1], [0, 1, 3, 4], np.int64),
        raw_csr([1, 2, 1, 1, 3], [1, 2, 0, 2, 1], [0, 1, 4, 5]),
        raw_csr([1.0, 0, 1, 3, 3], [1, 2, 0, 2, 1], [0, 2, 4, 5]),
    ],
)
def test_any_container(matrix):
    def contents():
        parts = [matrix.data, matrix.indices] if hasattr(matrix, "indices") else []
        return [part.tolist() for part in parts]

    before = contents()
    graph = tow.Graph(matrix)
    assert contents() == before
    assert_array_equal(dense(graph), W)
    assert (graph.n_nodes, graph.n_edges) == (3, 2)
    assert_allclose(tow.solve(graph, [0, 2], np.eye(2), p=2).values[1], [0.25, 0.75], atol=1e-4)


def test_a_graph_shares_no_memory():
    matrix = sp.csr_array(W)
    graph = tow.Graph(matrix)
    matrix.data[:] = graph.to_scipy().data[:] = 7
    assert_array_equal(dense(graph), W)
    with pytest.raises(ValueError, match="read-only"):
        graph.ids[0] = 1


def test_one_way_weights():
    lopsided = W.copy()
    lopsided[2, 1] = 1
    with pytest.raises(ValueError, match=r"\(1, 2\) is 3.*symmetrize"):
        tow.Graph(lopsided)
    assert dense(tow.Graph(lopsided, symmetrize="max"))[2, 1] == 3
    assert dense(tow.Graph(lopsided, symmetrize="mean"))[2, 1] == 2
    lopsided[2, 1] = 3 + 1e-14
    assert_array_equal(dense(tow.Graph(lopsided)), dense(tow.Graph(lopsided)).T)


@pytest.mark.parametrize("weight", [-1, np.nan, np.inf])
def test_bad_weights_are_named(weight):
    with pytest.raises(ValueError, match=r"weight \(1, 2\)"):
        tow.Graph(np.where(W == 3, weight, W))
    with pytest.raises(ValueError, match=r"weights\[1\].*'b', 'c'"):
        tow.Graph.from_edges(["a", "b"], ["b", "c"], [1, weight])


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: tow.Graph(np.ones((2, 3))), "square"),
        (lambda: tow.Graph(W * 1j), "real"),
        (lambda: tow.Graph(sp.csr_array(W * 1j)), "real"),
        (lambda: tow.Graph(W, symmetrize="min"), "symmetrize"),
        (lambda: tow.Graph(sp.coo_array((2**40, 2**40))), "limit"),
        (lambda: tow.Graph.from_edges([0, 1], [1]), "one entry for each edge"),
        (lambda: tow.Graph.from_edges([7], ["7"]), "mix integers and text"),
        (lambda: tow.Graph.from_edges(["a", None], ["b", "a"]), r"sources\[1\] is None"),
        (lambda: tow.Graph.from_edges([0], np.array([np.nan])), r"targets\[0\] is nan"),
        (lambda: tow.Graph.from_edges([0], [5], ids=[0, 1]), r"targets\[0\] is 5"),
        (lambda: tow.Graph.from_edges([0], [1], ids=[0, 1, 0]), "0 twice"),
        (lambda: tow.Graph.from_edges(["a"], ["b"]).index(["a", "c"]), r"ids\[1\] is 'c'"),
    ],
)
def test_bad_input_is_named(build, message):
    with pytest.raises(ValueError, match=message):
        build()


def test_edge_lists():
    graph = tow.Graph.from_edges(["7", "007", "7", "x"], ["007", "7", "x", "x"], [1, 2, 5, 9])
    assert graph.ids.tolist() == ["007", "7", "x"]
    assert_array_equal(dense(graph), [[0, 2, 0], [2, 0, 5], [0, 5, 0]])
    numbered = tow.Graph.from_edges(np.array([10.0, -4]), pd.Series([2, 10]), ids=[10, 99, 2, -4])
    assert numbered.index([-4, 10]).tolist() == [3, 0]
    assert numbered.components().tolist() == [0, 1, 0, 0]
    assert tow.Graph.from_edges([], []).components().size == 0


def test_networkx():
    G = nx.grid_2d_graph(2, 3)
    G.add_edge((0, 0), (1, 2), weight=2.5)
    G.add_node("alone")
    graph = tow.Graph.from_networkx(G)
    assert graph.ids.tolist() == list(G)
    assert graph.index((1, 0)) == 3
    assert_array_equal(dense(graph), nx.to_numpy_array(G))
    parallel = nx.MultiDiGraph([(0, 1, {"weight": 2}), (1, 0, {"weight": 3}), (0, 1)])
    assert dense(tow.Graph.from_networkx(parallel))[0, 1] == 3


@pytest.mark.parametrize("seed", range(5))
def test_components_agree_with_scipy(seed):
    graph = tow.Graph(sp.random_array((300, 300), density=0.003, rng=seed), symmetrize="max")
    assert_array_equal(graph.components(), sp.csgraph.connected_components(graph.to_scipy())[1])


def test_pickle():
    copy = pickle.loads(pickle.dumps(tow.Graph.from_edges(["a", "b"], ["b", "c"], [1, 3])))
    assert copy.index("c") == 2
    assert_array_equal(dense(copy), W)
