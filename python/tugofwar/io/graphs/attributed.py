"""Graphs whose nodes and edges have attributes, whatever the format of their file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..._base.arguments import Floats
from ..._base.messages import Argument
from ...features.cells import as_text
from ..ids import NodeIds
from ..input_file import InputFile
from ..labels.labels_file import Given
from ..names import listing, locate
from ..options import Columns, Context, EdgeOptions
from ..tables.cells import numbers_in
from .network import WEIGHT_CURE, Network, join, refuse_options

Attributes = Mapping[str, Any]


@dataclass(frozen=True)
class Attributed:
    keys: Sequence[Any]  # by which the file's edges refer to the nodes
    nodes: Sequence[Attributes]
    edges: Sequence[tuple[int, int, Attributes]]
    names: Sequence[str]  # the attributes that may hold the nodes' names, the likeliest first
    numbered: bool  # whether the writer made up the keys, and keeps its own names in an attribute


def from_networkx(G: Any, names: Sequence[str], numbered: bool) -> Attributed:
    node_default, edge_default = (G.graph.get(f"{part}_default") for part in ("node", "edge"))
    node_default, edge_default = (
        d if isinstance(d, dict) else {} for d in (node_default, edge_default)
    )
    places = {node: place for place, node in enumerate(G)}
    nodes = [node_default | attributes for _, attributes in G.nodes(data=True)]
    edges = [(places[u], places[v], edge_default | own) for u, v, own in G.edges(data=True)]
    return Attributed(list(G), nodes, edges, names, numbered)


def from_attributes(
    source: InputFile, graph: Attributed, columns: Columns, options: EdgeOptions, context: Context
) -> Network:
    refuse_options(source, options, "source_column", "target_column", "bipartite")
    if not graph.nodes:
        raise source.error("it holds no nodes. Check that it is the right file.")
    names = list(dict.fromkeys(["id", *(name for node in graph.nodes for name in node)]))
    id_name, label_name = (
        None if name and locate(list(context.columns), name) and not locate(names, name) else name
        for name in (columns.id_column, columns.label_column)
    )
    if id_name is None:
        ids = _likeliest_ids(source, graph, label_name, context)
    else:
        ids = _column(graph, _find(source, names, id_name, "id_column", "nodes"))
    if (bad := ids.duplicated() | (ids == "")).any():
        raise source.error(
            f"the id {ids[bad].iloc[0]!r} is empty or occurs twice. Choose another ",
            Argument("id_column"),
            ".",
        )
    rows, targets = (np.array([edge[end] for edge in graph.edges], np.intp) for end in (0, 1))
    values = _weights(source, graph, options)
    network = join(source, (rows, targets), values, NodeIds(pd.Index(ids)), options)
    network.used = Columns(id_name, label_name)
    if label_name is not None:
        labels = _column(graph, _find(source, names, label_name, "label_column", "nodes"))
        network.given = Given(source, ids, labels)
    return network


def _find(source: InputFile, names: list[str], name: str, argument: str, owner: str) -> str:
    # igraph writes GML's attributes without their underscores.
    if not (places := locate(names, name) or locate(names, name.replace("_", ""))):
        raise source.error(
            Argument(argument), f" is {name!r}, but the {owner} have {listing(names)}."
        )
    return names[places[0]]


def _texts(values: Sequence[Any]) -> pd.Series:
    return pd.Series([as_text(value) for value in values], range(1, len(values) + 1), str)


def _column(graph: Attributed, name: str) -> pd.Series:
    pairs = zip(graph.keys, graph.nodes, strict=True)
    return _texts([node.get(name, key if name == "id" else None) for key, node in pairs])


def _likeliest_ids(
    source: InputFile, graph: Attributed, label_name: str | None, context: Context
) -> pd.Series:
    """The names that the writer had, unless the job's other files know only another choice."""
    named = {name: _column(graph, name) for name in graph.names if name != label_name}
    named = {name: ids for name, ids in named.items() if ids.is_unique and (ids != "").all()}
    keys = {"id": _texts(graph.keys)}
    choices = named | keys if graph.numbered else keys | named
    known = (name for name, ids in choices.items() if not context.ids.isdisjoint(ids.tolist()))
    name = next(known, next(iter(choices)))
    first, last = choices[name].iloc[[0, -1]]
    source.note(f"took the ids from {name!r}: {first} to {last} (see ", Argument("id_column"), ")")
    return choices[name]


def _weights(source: InputFile, graph: Attributed, options: EdgeOptions) -> Floats:
    names = list(dict.fromkeys(name for *_, attributes in graph.edges for name in attributes))
    key = next((names[k] for name in ("weight", "value") for k in locate(names, name)), None)
    if options.weight_column is not None:
        key = _find(source, names, options.weight_column, "weight_column", "edges")
    if key is None or options.unweighted:
        if set(names) - {"id"} and not options.unweighted:
            source.note(
                f"took no weights from {listing(names)} (see ", Argument("weight_column"), ")"
            )
        return np.ones(len(graph.edges))
    source.note(f"took the weights from {key!r}")
    cells = _texts([attributes.get(key, 1) for *_, attributes in graph.edges])
    return numbers_in(source, cells, key, WEIGHT_CURE)
