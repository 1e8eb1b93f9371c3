"""Takes apart the containers of other libraries, none of which is imported here."""

from typing import Any, NamedTuple

import numpy as np

from ..._base.extras import is_instance
from ..._base.messages import Argument, Message
from .. import arcs
from .. import ids as naming
from ..build.precomputed import align_columns
from ..graph import Graph
from ..ids import Ids
from .matrices import Matrix, plain, tabular


class Contents(NamedTuple):
    """Features, links or both. The rows, the nodes and the ids are in one order."""

    features: Matrix  # May be None. Not yet checked, so a frame keeps its column names.
    links: Graph | None
    ids: Ids | None

    @property
    def n_rows(self) -> int:
        if self.links is not None:
            return self.links.n_nodes
        return (getattr(self.features, "shape", None) or [len(self.features)])[0]


def unpack(
    data: Any, links: Any = None, *, directed: bool | None = None, n_jobs: int | None = None
) -> Contents:
    """The features, links and ids in ``data``. ``links``, if given, replace any that it holds.

    ``directed`` says whether the links have a direction. None leaves that to their container.
    """
    features, graph, ids = contents = _contents(data, n_jobs)
    if links is not None:
        graph = graph_for_rows(links, ids, contents.n_rows, directed=directed, n_jobs=n_jobs)
        ids = ids if graph._ids is None else graph._ids
    if directed and (graph is None or not graph.directed):
        problem = " needs a matrix of links as graph=, or a graph that has a direction. Leave it "
        cure = "out, or build the graph with Graph.from_edges(..., directed=True)."
        raise ValueError(Message(Argument("directed", True), problem, cure))
    return Contents(features, graph._undirected() if graph and directed is False else graph, ids)


def graph_for_rows(
    links: Any,
    ids: Ids | None,
    n_rows: int,
    *,
    directed: bool | None = None,
    n_jobs: int | None = None,
) -> Graph:
    """Any graph or adjacency matrix, as a Graph with a node for each row, in the rows' order.

    If both have ids, nodes are matched to rows by id, and a row without a node gets no edges.
    """
    contents = _contents(links, n_jobs)
    graph, node_ids = contents.links, contents.ids
    if graph is None:
        matrix = align_columns(contents.features, node_ids)
        if len(shape := np.shape(matrix)) != 2 or shape[0] != shape[1]:
            raise ValueError(
                f"graph is a {type(links).__name__} of shape {shape}, but must be a graph or a "
                "square matrix of weights. For an edge list use Graph.from_edges."
            )
        # Once the user has spoken of direction, a matrix need not be symmetric.
        graph = Graph(matrix, directed=directed is not None, n_jobs=n_jobs)
        node_ids = None if node_ids is None or naming.are_positions(node_ids) else node_ids
    rows_lack_ids = ids is None or naming.are_positions(ids)
    if node_ids is not None and rows_lack_ids and node_ids.size == n_rows:
        if naming.are_shuffled_positions(node_ids):
            raise ValueError(
                "the rows have no ids, and the graph's nodes are numbered in another order, which "
                f"starts {node_ids[:3].tolist()}. Pass a frame in the order of the nodes, with "
                "their ids as its index: if node i is row i, that is "
                "pandas.DataFrame(X).loc[nodes]."
            )
        return graph if graph._ids is node_ids else graph._named(node_ids)
    if node_ids is not None and (places := naming.pair("graph", node_ids, ids)) is not None:
        rows = np.flatnonzero(places >= 0)
        return graph._moved(rows[np.argsort(places[rows])], n_rows, n_jobs)._named(ids)
    if graph.n_nodes != n_rows:
        raise ValueError(
            f"X has {n_rows} rows, but the graph has {graph.n_nodes} nodes. Give one row for each "
            "node in the order of graph.ids, or a frame whose index holds the nodes' ids."
        )
    if ids is None or graph._ids is None or np.array_equal(graph._ids, ids):
        return graph
    return graph._named(ids)


def _contents(data: Any, n_jobs: int | None) -> Contents:
    if isinstance(data, Contents):
        return data
    if is_instance(data, "networkx", "Graph"):
        data = Graph.from_networkx(data, n_jobs=n_jobs)
    elif is_instance(data, "igraph", "Graph"):
        data = _from_igraph(data, n_jobs)
    if isinstance(data, Graph):
        return Contents(None, data, data._ids)
    if is_instance(data, "anndata", "AnnData"):
        return _from_anndata(data, n_jobs)
    if is_instance(data, "torch_geometric.data", "HeteroData"):
        raise ValueError("a HeteroData has several kinds of node. Pass data.to_homogeneous().")
    if hasattr(data, "edge_index") and not hasattr(data, "columns"):
        return _from_geometric(data, n_jobs)
    return Contents(tabular(data), None, naming.of_frame(data))


def _from_igraph(graph: Any, n_jobs: int | None) -> Graph:
    ends = np.array(graph.get_edgelist(), dtype=np.int64).reshape(-1, 2).T
    weights = None
    if "weight" in graph.es.attributes():
        weights = [1.0 if weight is None else weight for weight in graph.es["weight"]]
    names = naming.pack(graph.vs["name"]) if "name" in graph.vs.attributes() else None
    return _numbered(ends, weights, graph.vcount(), graph.is_directed(), n_jobs)._named(names)


def _from_geometric(data: Any, n_jobs: int | None) -> Contents:
    features, links = plain(getattr(data, "x", None)), None
    if data.edge_index is not None:
        # PyTorch Geometric's from_networkx leaves the weights under networkx's name, "weight".
        named = (getattr(data, name, None) for name in ("edge_weight", "weight"))
        weights = next((plain(values).ravel() for values in named if values is not None), None)
        n = data.num_nodes if features is None else features.shape[0]
        links = _numbered(plain(data.edge_index), weights, n, True, n_jobs)
        links = Graph._wrap(links._core, None, arcs.if_asymmetric(links._arcs))
    elif (matrix := getattr(data, "adj_t", None)) is not None:
        links = Graph(plain(matrix).T, directed=True, n_jobs=n_jobs)  # adj_t is transposed.
        links = Graph._wrap(links._core, None, arcs.if_asymmetric(links._arcs))
    elif features is None:
        raise ValueError("the Data has no features in x and no links in edge_index. Set one.")
    return Contents(features, links, None)


def _from_anndata(data: Any, n_jobs: int | None) -> Contents:
    ids, links = naming.pack(data.obs_names), None
    if "connectivities" in data.obsp:  # where scanpy keeps its neighbour graph
        core = Graph(data.obsp["connectivities"], symmetrize="max", n_jobs=n_jobs)._core
        links = Graph._wrap(core, ids)
    elif data.X is None:
        raise ValueError(
            "the AnnData has no X and no obsp['connectivities']. Pass the matrix to use, such as "
            "data.obsm['X_pca']."
        )
    return Contents(data.X[:] if data.isbacked else data.X, links, ids)


def _numbered(ends: Any, weights: Any, n: int, directed: bool, n_jobs: int | None) -> Graph:
    nodes = np.arange(n)
    return Graph.from_edges(ends[0], ends[1], weights, nodes, directed=directed, n_jobs=n_jobs)
