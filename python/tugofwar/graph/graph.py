"""Graphs with symmetric weights, whose links may also have a direction."""

import os
from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from numpy.lib.npyio import NpzFile
from numpy.typing import ArrayLike

from .._base import arguments
from .._base.arguments import Integers
from .._base.docstrings import documented, public
from .._base.runtime import Runtime
from .._core import Graph as Core
from ..storage import graphs as storage
from ..storage.errors import reading
from . import arcs as directions
from .arcs import Arcs
from .convert.matrices import Matrix, canonical, compressed, plain
from .ids import Ids, Index, pack, parse, sorted_distinct

MAX_NODES = 2**31 - 1  # So that a node's position fits a signed 32-bit integer.


@public
@documented
class Graph:
    """An immutable graph with positive, symmetric weights. Its links may have a direction.

    Parameters
    ----------
    W : array-like or sparse matrix of shape (n, n)
        The weights. Self-loops and zeros are dropped.
    symmetrize : {"max", "mean"} or None
        How to join the two directions of an edge. With None they must agree up to rounding, or in
        a directed graph are joined by "max".
    directed : bool
        Whether ``W[i, j]`` is a link from i to j. ``AutoClassifier`` learns from the direction, and
        all solves use the symmetric weights.

    Examples
    --------
    >>> Graph([[0, 1, 0], [1, 0, 3], [0, 3, 0]])
    <Graph with 3 nodes and 2 edges>
    >>> Graph([[0, 1, 0], [0, 0, 3], [0, 0, 0]], directed=True)
    <Graph with 3 nodes and 2 edges, directed>
    """

    _core: Core
    _ids: Ids | None
    # Of a directed graph: entry (i, j) is True if a link goes from i to j. Only the default reads
    # it.
    _arcs: Arcs | None = None

    def __init__(
        self,
        W: Matrix,
        *,
        symmetrize: str | None = None,
        directed: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        arguments.choice("symmetrize", symmetrize, [None, "max", "mean"])
        arguments.flag("directed", directed)
        W = plain(W)
        matrix: Any = W if sp.issparse(W) else arguments.reals("W", W)
        if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
            raise ValueError(
                f"W has shape {matrix.shape}, but a weight matrix is square. "
                "For features use knn_graph, and for an edge list Graph.from_edges."
            )
        if matrix.shape[0] > MAX_NODES:
            raise ValueError(f"W has {matrix.shape[0]} rows, past the limit of {MAX_NODES}.")
        matrix, rule = canonical("W", matrix), symmetrize or ("max" if directed else "require")
        self._core = Core.from_rows(*compressed(matrix), rule, Runtime(n_jobs).quiet())
        self._ids, self._arcs = None, directions.from_matrix(matrix) if directed else None

    @classmethod
    def _wrap(cls, core: Core, ids: Ids | None = None, arcs: Arcs | None = None) -> Self:
        graph = cls.__new__(cls)
        graph._core, graph._ids, graph._arcs = core, ids, arcs
        return graph

    def _named(self, ids: Ids | None) -> Self:
        return self._wrap(self._core, ids, self._arcs)

    def _undirected(self) -> Self:
        return self._wrap(self._core, self._ids) if self.directed else self

    def _moved(self, places: Integers, n: int, n_jobs: int | None = None) -> "Graph":
        """A graph of ``n`` nodes without ids, in which node i of this one is at ``places[i]``."""
        entries = self.to_scipy().tocoo()
        weights = sp.coo_array((entries.data, (places[entries.row], places[entries.col])), (n, n))
        arcs = None if self._arcs is None else directions.moved(self._arcs, places, n)
        return self._wrap(Graph(weights, n_jobs=n_jobs)._core, None, arcs)

    @classmethod
    @documented
    def from_edges(
        cls,
        sources: Iterable[Hashable],
        targets: Iterable[Hashable],
        weights: ArrayLike | None = None,
        ids: Iterable[Hashable] | None = None,
        *,
        directed: bool = False,
        n_jobs: int | None = None,
    ) -> Self:
        """A graph from the two ends of each edge.

        A pair given twice, or both ways, is one edge with the larger weight.

        Parameters
        ----------
        sources : iterable of int or str
            One end of each edge.
        targets : iterable of int or str
            The other end.
        weights : array-like or None
            The weight of each edge. None gives each the weight 1.
        ids : iterable of int or str, or None
            The nodes in order, which may add isolated ones. None takes the ends, sorted.
        directed : bool
            Whether each link goes from its source to its target. The weights stay symmetric.

        Returns
        -------
        Graph

        Examples
        --------
        >>> graph = Graph.from_edges(["b", "007"], ["7", "b"])
        >>> graph.ids.tolist(), graph.index("b")
        (['007', '7', 'b'], 2)
        """
        arguments.flag("directed", directed)
        ends = parse("sources", sources), parse("targets", targets)
        nodes = sorted_distinct(np.concatenate(ends)) if ids is None else parse("ids", ids)
        return cls._from_named_edges(*ends, weights, nodes, directed, n_jobs)

    @classmethod
    @documented
    def from_networkx(
        cls, G: Any, *, weight: str | None = "weight", n_jobs: int | None = None
    ) -> Self:
        """A graph with the nodes of ``G``, in their order, as its ids.

        Parameters
        ----------
        G : networkx.Graph
            Of any kind. Opposite and parallel edges become one edge with the largest weight. A
            directed graph keeps its direction.
        weight : str or None
            The attribute that holds an edge's weight. An edge without it weighs 1.

        Returns
        -------
        Graph

        Examples
        --------
        >>> import networkx
        >>> Graph.from_networkx(networkx.karate_club_graph())
        <Graph with 34 nodes and 78 edges>
        """
        edges = list(G.edges(data=True))
        return cls._from_named_edges(
            pack(edge[0] for edge in edges),
            pack(edge[1] for edge in edges),
            [edge[2].get(weight, 1.0) for edge in edges],
            pack(G.nodes),
            G.is_directed(),
            n_jobs,
        )

    @classmethod
    def _from_named_edges(
        cls,
        sources: Ids,
        targets: Ids,
        weights: ArrayLike | None,
        ids: Ids,
        directed: bool,
        n_jobs: int | None,
    ) -> Self:
        values = np.ones(sources.size) if weights is None else arguments.floats("weights", weights)
        if not sources.shape == targets.shape == values.shape:
            raise ValueError(
                "sources, targets and weights must have one entry for each edge, but their shapes "
                f"are {sources.shape}, {targets.shape} and {values.shape}."
            )
        if (bad := np.flatnonzero(~(np.isfinite(values) & (values >= 0)))).size:
            edge = bad[0]
            raise ValueError(
                f"weights[{edge}], of the edge ({sources.item(edge)!r}, {targets.item(edge)!r}), "
                f"is {values[edge]}, but weights must be finite and positive. "
                "Replace it, or set it to zero to drop the edge."
            )
        index = Index(ids)
        index.check_distinct()
        rows, columns = (
            index.require(name, ends, "is not in ids. Add it there.").astype(np.uint32)
            for name, ends in [("sources", sources), ("targets", targets)]
        )
        core = Core.from_entries(ids.size, rows, columns, values, "max", Runtime(n_jobs).quiet())
        arcs = directions.from_ends(rows, columns, values, ids.size) if directed else None
        return cls._wrap(core, ids, arcs)

    @property
    def n_nodes(self) -> int:
        """The number of nodes, isolated ones included."""
        return self._core.n_nodes

    @property
    def n_edges(self) -> int:
        """The number of joined pairs."""
        return self._core.n_edges

    @property
    def directed(self) -> bool:
        """Whether the links have a direction, beside their symmetric weights."""
        return self._arcs is not None

    @property
    def ids(self) -> Ids:
        """The name of the node at each position: 0 to n - 1 unless the graph was given names."""
        ids = np.arange(self.n_nodes, dtype=np.int64) if self._ids is None else self._ids.view()
        ids.flags.writeable = False
        return ids

    @cached_property
    def _index(self) -> Index:
        return Index(self.ids)

    @documented
    def index(self, ids: Any) -> Any:
        """The positions of the nodes with these ids.

        Parameters
        ----------
        ids : hashable, or an iterable of them
            Entries of :attr:`ids`.

        Returns
        -------
        int, or ndarray of int
            One position for one id, and an array for several.

        Examples
        --------
        >>> Graph.from_edges(["ann", "bo"], ["bo", "cy"]).index(["cy", "ann"]).tolist()
        [2, 0]
        """
        cure = "is not a node of the graph. See graph.ids; the number 7 is not the text '7'."
        single = isinstance(ids, str) or not isinstance(ids, Iterable)
        # A tuple may be a single id, since networkx names the nodes of grids by tuples.
        if single or (isinstance(ids, tuple) and self._index.find(pack([ids]))[0] >= 0):
            return int(self._index.require("ids", pack([ids]), cure)[0])
        return self._index.require("ids", pack(ids), cure)

    @documented
    def components(self, *, n_jobs: int | None = None) -> Integers:
        """The connected component of each node.

        Returns
        -------
        ndarray of int, shape (n,)
            Numbered from 0, in the order of their first nodes.

        Examples
        --------
        >>> Graph.from_edges([0, 1], [2, 3]).components().tolist()
        [0, 1, 0, 1]
        """
        return self._core.components(Runtime(n_jobs).quiet()).astype(np.intp)

    def to_scipy(self) -> sp.csr_array:
        """A copy of the symmetric weight matrix.

        Returns
        -------
        scipy.sparse.csr_array of shape (n, n)

        Examples
        --------
        >>> Graph.from_edges([0], [1], [2.5]).to_scipy().toarray().tolist()
        [[0.0, 2.5], [2.5, 0.0]]
        """
        offsets, columns, weights = self._core.rows()
        kind = np.int32 if columns.size < 2**31 else np.int64
        arrays = (weights, columns.astype(kind), offsets.astype(kind))
        return sp.csr_array(arrays, shape=(self.n_nodes, self.n_nodes))

    @documented
    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the graph atomically, in a format without pickles.

        Parameters
        ----------
        path : str or path-like
            The file to write or replace. No suffix is added.

        Examples
        --------
        >>> Graph.from_edges([0], [1]).save("pair.npz")
        >>> os.listdir()
        ['pair.npz']
        """
        storage.save(self._core, self._ids, self._arcs, path)

    @classmethod
    @documented
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Reads a saved graph, and checks it.

        Parameters
        ----------
        path : str or path-like
            A file written by :meth:`save`.

        Returns
        -------
        Graph

        Examples
        --------
        >>> Graph.from_edges(["ann"], ["bo"]).save("pair.npz")
        >>> Graph.load("pair.npz").ids.tolist()
        ['ann', 'bo']
        """
        cure = "Save the graph again, or read a scipy file with Graph(scipy.sparse.load_npz(path))."
        with (
            open(path, "rb") as file,
            reading(path, "Graph.save", cure),
            NpzFile(file, allow_pickle=False) as arrays,
        ):
            return cls._wrap(*storage.from_arrays(arrays))

    def __getstate__(self) -> tuple[dict[str, Any], Ids | None]:
        return storage.to_arrays(self._core, None, self._arcs), self._ids

    def __setstate__(self, state: tuple[dict[str, Any], Ids | None]) -> None:
        self._core, _, self._arcs = storage.from_arrays(state[0])
        self._ids = state[1]

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __repr__(self) -> str:
        direction = ", directed" * self.directed
        return f"<Graph with {self.n_nodes} nodes and {self.n_edges} edges{direction}>"


def same_weights(one: Graph, other: Graph) -> bool:
    """Whether they have the same links, with the same weights and directions."""
    if (one.n_nodes, one.n_edges) != (other.n_nodes, other.n_edges):
        return False
    is_equal = one._core is other._core or one._core.equals(other._core)
    return is_equal and directions.are_equal(one._arcs, other._arcs)


def require_graph(graph: object) -> None:
    if not isinstance(graph, Graph):
        raise TypeError(
            f"graph is a {type(graph).__name__}, but must be a Graph. "
            "Use Graph(W) for a weight matrix, or knn_graph(X) for features."
        )
