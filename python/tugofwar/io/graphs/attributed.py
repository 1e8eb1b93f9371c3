"""Graphs whose nodes and edges have attributes: GML, GraphML, GEXF and Pajek.

networkx parses the first three, once what it would refuse or misread has been rewritten. Pajek is
parsed here, because networkx merges vertices that share a label, takes the lines of a second
section for edges, and fails on vertices that have no line of their own.
"""

import io
import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any
from xml.etree import ElementTree

import numpy as np
import pandas as pd

from ..._base.arguments import Floats
from ..._base.messages import Argument
from ...features.cells import as_text
from ..ids import NodeIds
from ..input_file import QUOTED_TEXT, FileError, InputFile, see
from ..labels.labels_file import GivenLabels
from ..names import listing, locate
from ..options import Columns, Context, EdgeOptions
from ..rows.roles import columns_meant_here
from ..tables.table import numbers_in
from .network import WEIGHT_CURE, Network, from_edges, refuse_direction, refuse_options

# The parts of GML that need rewriting. Comments are matched so that nothing in them counts.
GML_TOKEN = re.compile(
    r'(?=["#gmN0-9])(?:(?P<text>"[^"]*+")|#.*+|\b(?P<graph>graph\s*+\[)|\bmultigraph\s++\d'
    r"|\bNP\.\w++\((?P<numpy>[^)]*+)\)|(?<![\w.])(?P<whole>[0-9]++)(?=[eE][-+]?[0-9]))"
)
GEXF_NAMESPACE = rb"xmlns=(.)https?://(?:www\.)?gexf\.net/[\w.]+\1"
GEXF_EDGE_TYPE = rb"""<edge\s[^<>]*?\btype=["'](?:(?:un)?directed|mutual)."""
PAJEK_WORD = re.compile(r'"([^"]*)"(?!\S)|(\S+)')
PAJEK_SECTIONS = ("*network", "*vertices", "*edges", "*arcs", "*edgeslist", "*arcslist", "*matrix")
PAJEK_START = 2**16  # a judgement of how many characters may come before the vertices
MAX_PAJEK_VERTICES = 10**7  # a judgement, which docs/files.md publishes

Attributes = Mapping[str, Any]


@dataclass(frozen=True)
class Attributed:
    keys: Sequence[Any]  # by which the file's edges refer to the nodes
    nodes: Sequence[Attributes]
    edges: Sequence[tuple[int, int, Attributes]]
    names: Sequence[str]  # the attributes that may hold the nodes' names, the likeliest first
    numbered: bool  # whether the writer made up the keys, and keeps its own names in an attribute
    one_way: Sequence[bool]  # whether each edge has a direction


def from_attributes(
    source: InputFile, graph: Attributed, columns: Columns, options: EdgeOptions, context: Context
) -> Network:
    refuse_options(source, options, "source_column", "target_column", "bipartite")
    if not graph.nodes:
        raise source.holds_no("nodes")
    names = list(dict.fromkeys(["id", *(name for node in graph.nodes for name in node)]))
    used = columns_meant_here(names, columns, context)
    if used.id_column is None:
        ids = _likeliest_ids(source, graph, used.label_column, context)
    else:
        ids = _column(graph, _find(source, names, used.id_column, "id_column", "nodes"))
    if (is_bad := ids.duplicated() | (ids == "")).any():
        problem = f"the id {ids[is_bad].iloc[0]!r} is empty or occurs twice. Choose another "
        raise source.error(problem, Argument("id_column"))
    sources, targets = (np.array([edge[end] for edge in graph.edges], np.intp) for end in (0, 1))
    weights = _weights(source, graph, options)
    if not (one_way := np.array(graph.one_way, bool)).any():
        refuse_direction(source, options)
    nodes = NodeIds(pd.Index(ids))
    network = from_edges(source, (sources, targets), weights, nodes, options, one_way=one_way)
    network.used = used
    if used.label_column is not None:
        labels = _column(graph, _find(source, names, used.label_column, "label_column", "nodes"))
        network.given = GivenLabels(source, ids, labels)
    return network


def _find(source: InputFile, names: list[str], name: str, argument: str, owner: str) -> str:
    # igraph writes GML's attributes without their underscores.
    if not (places := locate(names, name) or locate(names, name.replace("_", ""))):
        problem = f" is {name!r}, but the {owner} have {listing(names)}."
        raise source.error(Argument(argument), problem)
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
    source.note(f"took the ids from {name!r}: {first} to {last}", see("id_column"))
    return choices[name]


def _weights(source: InputFile, graph: Attributed, options: EdgeOptions) -> Floats:
    names = list(dict.fromkeys(name for *_, attributes in graph.edges for name in attributes))
    key = next((names[k] for name in ("weight", "value") for k in locate(names, name)), None)
    if options.weight_column is not None:
        key = _find(source, names, options.weight_column, "weight_column", "edges")
    if key is None or options.unweighted:
        if set(names) - {"id"} and not options.unweighted:
            source.note(f"took no weights from {listing(names)}", see("weight_column"))
        return np.ones(len(graph.edges))
    source.note(f"took the weights from {key!r}")
    cells = _texts([attributes.get(key, 1) for *_, attributes in graph.edges])
    return numbers_in(source, cells, key, WEIGHT_CURE)


def _from_networkx(G: Any, names: Sequence[str], numbered: bool) -> Attributed:
    defaults = (G.graph.get(f"{part}_default") for part in ("node", "edge"))
    node_default, edge_default = (d if isinstance(d, dict) else {} for d in defaults)
    places = {node: place for place, node in enumerate(G)}
    nodes = [node_default | data for _, data in G.nodes(data=True)]
    edges = [(places[u], places[v], edge_default | data) for u, v, data in G.edges(data=True)]
    return Attributed(list(G), nodes, edges, names, numbered, [G.is_directed()] * len(edges))


def _read_gml(source: InputFile) -> Attributed:
    import networkx  # slow to import

    with source.parsing("a GML file"):
        text = source.read_text()
        G = networkx.parse_gml(GML_TOKEN.sub(_for_networkx, text).split("\n"), label=None)
    # igraph and networkx number the nodes, and put their names in "name" and in "label".
    creator = re.match(r'\s*Creator "(\w*)', text)
    by_igraph = creator is not None and creator[1] == "igraph"
    numbered = list(G) == list(range(len(G))) and (by_igraph or creator is None)
    names = ["name", "igraphnxname", "label"] if by_igraph else ["label", "name"]
    return _from_networkx(G, names, numbered)


def _for_networkx(token: re.Match[str]) -> str:
    match token.lastgroup:
        case "text":  # networkx takes only one line of ASCII
            text = token[0].replace("\n", "&#10;")
            return text if text.isascii() else text.encode("ascii", "xmlcharrefreplace").decode()
        case "graph":  # it refuses repeated edges in a plain graph
            return "graph [ multigraph 1 "
        case "whole":  # it reads 1e-05 as 1, and an attribute e of -5
            return f"{token[0]}.0"
        case "numpy":  # it writes NP.FLOAT64(0.5), and cannot read that
            return re.sub(r"^(-?\d+)(?=E)", r"\1.0", token["numpy"])
    return ""


def _read_graphml(source: InputFile) -> Attributed:
    import networkx  # slow to import

    with source.parsing("a GraphML file"), warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="networkx")  # about ports and untyped keys
        content = source.read_bytes()
        # networkx would read the first graph alone, and of nested ones only yEd's groups.
        if len(re.findall(rb"<graph[\s>]", content)) > 1 + content.count(b'foldertype="group"'):
            raise source.error("it holds several graphs, or nested ones. Save one flat graph.")
        G = networkx.read_graphml(io.BytesIO(content), force_multigraph=True)
    # igraph calls the nodes n0, n1..., and keeps their names in "name" or "_nx_name".
    made_up = list(G) == [f"n{k}" for k in range(len(G))]
    named = any("name" in data or "_nx_name" in data for _, data in G.nodes(data=True))
    return _from_networkx(G, ["name", "_nx_name", "label"], made_up and named)


def _read_gexf(source: InputFile) -> Attributed:
    import networkx  # slow to import

    with source.parsing("a GEXF file"):
        # networkx knows few of the format's namespaces, which do not differ in what is read here.
        known_namespace = b'xmlns="http://www.gexf.net/1.2draft"'
        content = re.sub(GEXF_NAMESPACE, known_namespace, source.read_bytes(), count=1)
        two_way = None
        if re.search(GEXF_EDGE_TYPE, content):
            content, two_way = _with_directed_edges(content)
        G = networkx.read_gexf(io.BytesIO(content))
    graph = _from_networkx(G, ["label", "name"], numbered=False)
    if two_way is None:
        return graph
    return replace(graph, one_way=[pair not in two_way for pair in G.edges()])


def _with_directed_edges(gexf: bytes) -> tuple[bytes, set[tuple[str, str]]]:
    """The file with every edge directed, and the ends of the edges that were not.

    networkx refuses a graph whose edges are of mixed direction.
    """
    root, two_way = ElementTree.fromstring(gexf), set[tuple[str, str]]()
    for graph in root.iterfind("{*}graph"):
        default = graph.get("defaultedgetype")
        graph.set("defaultedgetype", "directed")
        for edge in graph.iterfind(".//{*}edge"):
            if edge.attrib.pop("type", default) != "directed":
                two_way.add((edge.attrib["source"], edge.attrib["target"]))
    return ElementTree.tostring(root), two_way


def is_pajek(source: InputFile) -> bool:
    """Plain edge lists are called .net too."""
    with source.parsing("a Pajek file"), source.open_text() as file:
        return re.search(r"(?im)^\s*\*vertices\s", file.read(PAJEK_START)) is not None


def _read_pajek(source: InputFile) -> Attributed:
    with source.parsing("a Pajek file"):
        lines = source.read_text().split("\n")
    parser = _PajekParser(source)
    for number, line in enumerate(lines, 1):
        words = [quoted or bare for quoted, bare in PAJEK_WORD.findall(line)]
        try:
            if words and not words[0].startswith("%"):
                parser.add(words)
        except FileError:
            raise
        except (ValueError, IndexError):
            problem = f"{line.strip()[:QUOTED_TEXT]!r} does not fit here in a Pajek network. "
            raise source.error(problem, "Mend it, or save the network alone.", row=number) from None
    keys = range(1, len(parser.nodes) + 1)
    return Attributed(keys, parser.nodes, parser.edges, ["label"], True, parser.one_way())


class _PajekParser:
    def __init__(self, source: InputFile) -> None:
        self._source, self._section, self._row = source, "", 0
        self._first_mode = 0  # the nodes of the first kind, if there are two: the rows of a matrix
        self.nodes: list[dict[str, Any]] = []
        self.edges: list[tuple[int, int, dict[str, Any]]] = []
        self._edge_sections: list[str] = []

    def one_way(self) -> list[bool]:
        """Arcs have a direction, and so has a square matrix that is not symmetric."""
        listed = zip(self.edges, self._edge_sections, strict=True)
        pairs = {(i, j) for (i, j, _), section in listed if section == "*matrix"}
        is_asymmetric = not self._first_mode and any((j, i) not in pairs for i, j in pairs)
        directed = {"*arcs", "*arcslist", *["*matrix"] * is_asymmetric}
        return [section in directed for section in self._edge_sections]

    def _place(self, word: str) -> int:
        if not 1 <= int(word) <= len(self.nodes):
            raise IndexError
        return int(word) - 1

    def add(self, words: list[str]) -> None:
        if words[0].startswith("*"):
            self._open(words)
        elif self._section == "*vertices":
            # After the label come coordinates and a shape, and then networkx's attributes.
            node = self.nodes[self._place(words[0])]
            node |= dict(zip(words[5::2], words[6::2], strict=False))
            if len(words) > 1:
                node["label"] = words[1].replace("&#34;", '"')  # as igraph writes the mark
        elif self._section in ("*edges", "*arcs"):
            # The weight may be left out before the pairs that style an edge, as in "c Red".
            weighted = len(words) > 2 and (len(words) % 2 == 1 or not words[2].isalpha())
            attributes = dict(zip(words[2 + weighted :: 2], words[3 + weighted :: 2], strict=False))
            attributes |= {"weight": words[2]} if weighted else {}
            self.edges.append((self._place(words[0]), self._place(words[1]), attributes))
        elif self._section in ("*edgeslist", "*arcslist"):
            self.edges += [(self._place(words[0]), self._place(word), {}) for word in words[1:]]
        elif self._section == "*matrix" and len(words) == len(self.nodes) - self._first_mode:
            self._row += 1
            row, cells = self._place(str(self._row)), enumerate(words, self._first_mode)
            self.edges += [(row, k, {"weight": cell}) for k, cell in cells if float(cell)]
        else:
            raise ValueError
        self._edge_sections += [self._section] * (len(self.edges) - len(self._edge_sections))

    def _open(self, words: list[str]) -> None:
        self._section, self._row = words[0].lower(), 0
        if self._section not in PAJEK_SECTIONS or (self._section == "*vertices" and self.nodes):
            raise ValueError
        if self._section == "*vertices":
            if (count := int(words[1])) > MAX_PAJEK_VERTICES:
                raise self._source.error(
                    f"it claims {count:,} vertices, past the limit of {MAX_PAJEK_VERTICES:,}. If "
                    "it is not damaged, save it as an edge list."
                )
            self.nodes = [{"label": k} for k in range(1, count + 1)]
            self._first_mode = int(words[2]) if len(words) > 2 else 0


READERS = {".gml": _read_gml, ".graphml": _read_graphml, ".gexf": _read_gexf}
READERS |= {".net": _read_pajek, ".pajek": _read_pajek}
