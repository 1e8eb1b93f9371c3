"""The direction of links, from each container and file to the graph that is fitted."""

import pickle
import shutil
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

import tugofwar as tow
from tugofwar.graph.graph import same_weights

TESTS = Path(__file__).parents[1]
LINKS = [("b", "a"), ("b", "c"), ("c", "b"), ("d", "c")]
EDGES = "source,target\n" + "".join(f"{source},{target}\n" for source, target in LINKS)
W = np.array([[5.0, 0, 0], [2, 0, 1], [0, 3, 0]])
W_LINKS = [(1, 0), (1, 2), (2, 1)]


def links(graph, ids=None):
    ids = list(graph.ids if ids is None else ids)
    assert (type(graph._arcs), graph._arcs.dtype) == (sp.csr_array, bool)
    assert graph._arcs.shape == (graph.n_nodes,) * 2
    assert graph._arcs.data.all()
    return sorted((ids[i], ids[j]) for i, j in zip(*graph._arcs.nonzero(), strict=True))


def fitted(X, y, **options):
    domain = tow.AutoClassifier().fit(X, y, **options)._fit.data.domain
    return domain.graph


def directed_graph():
    return tow.Graph.from_edges(*zip(*LINKS, strict=True), directed=True)


def saved(result):
    assert result.code == 0, result.err
    return tow.Graph.load("graph.npz")


def test_edges_keep_their_direction_beside_the_same_weights():
    edges = [1, 1, 1, 2, 0, 0], [0, 0, 2, 1, 0, 1], [2, 1, 1, 3, 5, 0]
    graph, plain = tow.Graph.from_edges(*edges, directed=True), tow.Graph.from_edges(*edges)
    assert (graph.directed, plain.directed, links(graph)) == (True, False, W_LINKS)
    assert (graph.to_scipy() != plain.to_scipy()).nnz == 0
    with pytest.raises(ValueError, match=r"directed.*True or False"):
        tow.Graph.from_edges(*edges, directed="yes")


@pytest.mark.parametrize("form", [np.array, sp.coo_array])
@pytest.mark.parametrize(("rule", "weights"), [(None, [2, 0, 3]), ("mean", [1, 0, 2])])
def test_a_matrix(form, rule, weights):
    graph = tow.Graph(form(W), directed=True, symmetrize=rule)
    assert (links(graph), graph.to_scipy().toarray()[1].tolist()) == (W_LINKS, weights)
    assert not tow.Graph(W, symmetrize="max").directed


def test_networkx_and_igraph():
    assert links(fitted(nx.MultiDiGraph(LINKS), {"a": 0, "d": 1})) == LINKS
    assert not fitted(nx.Graph(LINKS), {"a": 0, "d": 1}).directed
    igraph = pytest.importorskip("igraph")
    assert links(fitted(igraph.Graph.TupleList(LINKS, directed=True), {"a": 0, "d": 1})) == LINKS
    assert not fitted(igraph.Graph.TupleList(LINKS), {"a": 0, "d": 1}).directed


def test_pytorch_geometric(geometric):
    import torch

    ends, y = torch.tensor(W_LINKS).T, [0, -1, 1]
    assert links(fitted(geometric.Data(edge_index=ends, num_nodes=3), y)) == W_LINKS
    assert links(fitted(geometric.Data(adj_t=torch.tensor(W.T)), y)) == W_LINKS
    both_ways = torch.cat([ends, ends.flip(0)], dim=1)
    assert not fitted(geometric.Data(edge_index=both_ways, num_nodes=3), y).directed


def test_nodes_that_meet_their_rows_by_id():
    X = pd.DataFrame({"x": [1.0, 2, 3, 4, 6]}, list("cedab"))
    assert links(fitted(X, {"a": 0, "d": 1, "e": 1}, graph=directed_graph())) == LINKS
    assert links(fitted(np.c_[[1.0, 2, 3, 5]], {"a": 0, "d": 1}, graph=directed_graph())) == LINKS


def test_a_warm_start_notices_another_direction():
    graph = directed_graph()
    turned = tow.Graph.from_edges(*list(zip(*LINKS, strict=True))[::-1], directed=True)
    assert same_weights(graph, directed_graph())
    assert not same_weights(graph, turned)
    assert not same_weights(graph, graph._undirected())
    model, y = tow.AutoClassifier(warm_start=True), {"a": 0, "d": 1}
    assert model.fit(graph, y).fit(directed_graph(), y).graph_ is graph
    assert model.fit(turned, y).graph_ is turned


def test_saving_and_pickling(tmp_path):
    graph, path = directed_graph(), tmp_path / "graph.npz"
    for version, kept in (1, graph._undirected()), (2, graph):
        kept.save(path)
        with np.load(path) as arrays:
            assert arrays["tugofwar_graph"] == version
    model = pickle.loads(pickle.dumps(tow.AutoClassifier().fit(graph, {"a": 0, "d": 1})))
    sample = tow.Graph.load(TESTS / "storage/samples/graph-2.npz")
    for copy in tow.Graph.load(path), model.graph_, model._result.data.domain.graph, sample:
        assert links(copy) == LINKS
    empty = tow.Graph(np.zeros((2, 2)), directed=True)
    assert links(pickle.loads(pickle.dumps(empty))) == []


@pytest.mark.parametrize("flags", [[True], [False] * 6, [1] * 6])
def test_wrong_directions_in_a_file(tmp_path, flags):
    with np.load(TESTS / "storage/samples/graph-2.npz") as arrays:
        np.savez(tmp_path / "g.npz", **{**arrays, "arcs": np.array(flags)})
    with pytest.raises(ValueError, match="damaged"):
        tow.Graph.load(tmp_path / "g.npz")


def test_edge_lists_and_matrices(graph):
    assert not saved(graph(EDGES)).directed
    assert links(saved(graph(EDGES, "--directed --repeats sum"))) == LINKS
    shutil.copy("graph.npz", "in.npz")
    assert links(saved(graph(None, "--unweighted", "in.npz"))) == LINKS
    assert not saved(graph(None, "--no-directed", "in.npz")).directed
    np.save("w.npy", W)
    assert links(saved(graph(None, "--directed", "w.npy")), range(3)) == W_LINKS
    mtx = "%%MatrixMarket matrix coordinate real symmetric\n2 2 1\n2 1 1\n"
    graph(mtx, "--directed", "w.mtx").refused("--directed", "no direction")


@pytest.mark.parametrize("kind", ["gml", "graphml", "gexf", "pajek"])
def test_files_that_declare_a_direction(graph, kind):
    write, name = getattr(nx, f"write_{kind}"), f"in.{kind}"
    write(nx.DiGraph(LINKS), name)
    assert links(saved(graph(None, "", name))) == LINKS
    assert not saved(graph(None, "--no-directed", name)).directed
    write(nx.Graph(LINKS), name)
    assert not saved(graph(None, "", name)).directed
    graph(None, "--directed", name).refused("--directed", "no direction")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("in.net", "*Vertices 3\n*Arcs\n2 1\n*Edges\n3 2\n"),
        ("in.net", "*Vertices 3\n*Matrix\n0 0 0\n1 0 1\n0 1 0\n"),
        ("in.csv", "Source,Target,Type\n2,1,Directed\n3,2,Undirected\n"),
        (
            "in.gexf",
            """<gexf xmlns="http://gexf.net/1.2" version="1.2"><graph>
            <nodes><node id="1"/><node id="2"/><node id="3"/></nodes><edges>
            <edge source="2" target="1" type="directed"/><edge source="3" target="2"/>
            </edges></graph></gexf>""",
        ),
    ],
)
def test_an_edge_among_arcs_goes_both_ways(graph, name, content):
    assert links(saved(graph(content, "", name)), range(3)) == W_LINKS


def test_the_command_with_a_table_of_nodes(run):
    files = {"e.csv": EDGES, "n.csv": "id,x,y\nd,1,p\ne,2,\nc,3,\nb,4,\na,6,q\n"}
    line = "label n.csv --edges e.csv --label-column y --directed"
    result = run(f"{line} --save-graph graph.npz", files)
    assert (links(saved(result)), saved(result).n_nodes) == (LINKS, 5)
    assert "directed\n" in result.err
    assert "directed, but this method takes them both ways" in run(f"{line} --method laplace").err
    run("label n.csv --label-column y --directed").refused("--directed", "without a graph")


def test_a_folder_of_edges_is_solved_both_ways(run):
    Path("edges").mkdir()
    pd.DataFrame(LINKS, columns=["source", "target"]).to_parquet("edges/0.parquet")
    line = "label --edges edges --labels y.csv --method p-laplace --directed -o out"
    assert "takes them both ways" in run(line, {"y.csv": "id,label\na,p\nd,q\n"}).err
    assert pd.read_parquet("out").sort_values("id").label.tolist() == list("ppqq")


def test_sessions(tmp_path):
    def reopened(name, *data, **options):
        tow.Session.create(tmp_path / name, *data, **options)
        return tow.Session(tmp_path / name)._work.data.domain.graph

    (edges := tmp_path / "e.csv").write_text(EDGES)
    X = np.c_[[1.0, 2, 4]]
    assert links(reopened("a", None, graph=edges, directed=True), "abcd") == LINKS
    assert links(reopened("b", directed_graph()), "abcd") == LINKS
    assert links(reopened("c", X, graph=W, directed=True)) == W_LINKS
    assert not reopened("d", directed_graph(), directed=False).directed
    with pytest.raises(ValueError, match="directed=True needs"):
        reopened("e", X, directed=True)
    shutil.copy(TESTS / "session/samples/session-2-directed.tow", tmp_path / "f")
    session = tow.Session(tmp_path / "f")
    assert links(session._work.data.domain.graph, "abcd") == LINKS
    assert session.table().label.tolist()[::3] == ["p", "q"]
