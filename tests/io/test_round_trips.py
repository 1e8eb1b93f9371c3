"""A real writer saves a random table or graph with its defaults, and it reads back the same."""

import gzip
import shutil
from pathlib import Path

import igraph
import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import pytest
import scipy.io
import scipy.sparse as sp

from reading import read_features
from reference.chance import seeds
from tugofwar.io.input_file import InputFile
from tugofwar.io.options import Columns
from tugofwar.io.output import write_table

SEEDS = seeds(6)
WORDS = ["007", "7", "NA", "null", "1e3", "-1", "zoë", "名前", "o'neil", "a&b", "<x>", "x;y", "p|q"]
WORDS += ["50%", "#tag", "%p", "id", "source", "True", "tile_x0041_y1", "2020-01-01", "C:\\tmp"]
PHRASES = ["new york", "Smith, J", 'say "hi"', '"quoted" start', "#1 fan", "% fat", '5" nail']
PHRASES += ["a; b", "two\nlines", "x\n# y", "a\tb"]
WEIGHTS = [1e-05, 0.25, 1.0, 3.0, 1e20, 123456.789, 2.5e-12]
FEATURES = ["% fat", "x, cm", "2020", "a b", "größe", 'the "y"', "n;m"]


def make_ids(random, seed, pool):
    """Awkward text, or numbers that could pass for row numbers."""
    if seed % 3 == 2:
        return (random.permutation(24) + random.integers(2)).tolist()
    return random.permutation(np.array(pool, object))[:24].tolist()


def make_edges(random, ids):
    pairs = {tuple(sorted((k, int(random.integers(k))))) for k in range(1, len(ids)) for _ in "ab"}
    pairs = random.permuted(random.permutation(sorted(pairs)), axis=1)
    return [(ids[i], ids[j], float(random.choice(WEIGHTS))) for i, j in pairs]


def as_read(edges):
    return pytest.approx({tuple(sorted(map(str, edge[:2]))): edge[2] for edge in edges}, abs=0)


def to_openpyxl(frame, name):
    book = openpyxl.Workbook()
    for row in [list(frame), *frame.astype(object).where(frame.notna(), None).values.tolist()]:
        book.active.append(row)
    book.save(name)


def to_arrow(frame):
    return pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata()


TABLE_WRITERS = {
    "pandas.csv": lambda frame, name: frame.to_csv(name),
    "pandas.csv.gz": lambda frame, name: frame.to_csv(name, index=False),
    "pandas.tsv": lambda frame, name: frame.to_csv(name, sep="\t"),
    "pandas-de.csv": lambda frame, name: frame.to_csv(name, sep=";", decimal=",", index=False),
    "pandas-reset.csv": lambda frame, name: frame.reset_index().to_csv(name),
    "pandas.xlsx": lambda frame, name: frame.to_excel(name),
    "pandas.parquet": lambda frame, name: frame.to_parquet(name),
    "pandas.jsonl": lambda frame, name: frame.to_json(
        name, orient="records", lines=True, double_precision=15
    ),
    "polars.csv": lambda frame, name: pl.from_pandas(frame).write_csv(name),
    "polars-rows.csv": lambda frame, name: pl.from_pandas(frame).with_row_index().write_csv(name),
    "polars.parquet": lambda frame, name: pl.from_pandas(frame).write_parquet(name),
    "polars.ndjson": lambda frame, name: pl.from_pandas(frame).write_ndjson(name),
    "pyarrow.csv": lambda frame, name: pyarrow.csv.write_csv(to_arrow(frame), name),
    "pyarrow.parquet": lambda frame, name: pyarrow.parquet.write_table(to_arrow(frame), name),
    "openpyxl.xlsx": to_openpyxl,
}


def make_points(seed):
    random = np.random.default_rng(seed)
    ids, names = make_ids(random, seed, WORDS + PHRASES), random.permutation(FEATURES)[:3].tolist()
    frame = pd.DataFrame(random.normal(size=(len(ids), 3)).round(4), columns=names)
    frame.insert(random.integers(4), "id", ids)
    frame.insert(random.integers(5), "kind", random.choice(["a b", "x,y", "1", None], len(ids)))
    return frame.sample(frac=1, random_state=seed), names


def assert_points(name, frame, names):
    points = read_features(InputFile(Path(name)), Columns(label_column="kind"))
    assert points.ids.tolist() == [str(own) for own in frame["id"]]
    assert points.given.labels.tolist() == frame.kind.fillna("").tolist()
    assert points.names == names
    np.testing.assert_allclose(points.features, frame[names], rtol=1e-12)


@pytest.mark.filterwarnings("ignore:.*start like comments")
@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", TABLE_WRITERS)
def test_points(run, name, seed):
    frame, names = make_points(seed)
    TABLE_WRITERS[name](frame, name)
    assert_points(name, frame, names)


@pytest.mark.filterwarnings("ignore:.*start like comments")
@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("index", ["id", None])
@pytest.mark.parametrize("name", ["pandas.csv", "pandas.tsv", "pandas.xlsx", "pandas.parquet"])
def test_points_with_their_ids_as_the_index(run, name, index, seed):
    frame, names = make_points(seed)
    TABLE_WRITERS[name](frame.set_index("id").rename_axis(index), name)
    assert_points(name, frame, names)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", TABLE_WRITERS)
def test_edges_and_labels_as_tables(run, name, seed):
    random = np.random.default_rng(seed)
    ids = make_ids(random, seed, WORDS + PHRASES)
    ends = [("source", "target"), ("from", "to"), ("node1", "node2")][random.integers(3)]
    frame = pd.DataFrame(edges := make_edges(random, ids), columns=[*ends, "weight"])
    frame = frame.assign(kind="knows", edge_id=range(len(frame)))
    TABLE_WRITERS[name](frame[random.permutation(list(frame))], name)
    known = pd.DataFrame({"node": ids, "label": ["a", "b"] * (len(ids) // 2)})
    TABLE_WRITERS[name](known := known.sample(8, random_state=seed), f"known-{name}")
    done = run(f"label --edges {name} --labels known-{name} --save-graph graph.npz -o out.parquet")
    assert done.edges == as_read(edges)
    given = pd.read_parquet("out.parquet").query("status == 'given'")
    assert set(zip(given.id, given.label, strict=True)) == set(
        zip(known.node.astype(str), known.label, strict=True)
    )


def gzipped(write):
    def wrapped(G, name):
        write(G, "plain")
        with open("plain", "rb") as plain, gzip.open(name, "wb") as packed:
            shutil.copyfileobj(plain, packed)

    return wrapped


def with_igraph(method):
    def write(G, name):
        graph = igraph.Graph.from_networkx(G, vertex_attr_hashable="name")
        graph.vs["name"] = [str(own) for own in graph.vs["name"]]
        getattr(graph, method)(name)

    return write


ONE_LINE = WORDS + PHRASES[:-3]
# Each with the ids that its format can hold, and whether it keeps nodes with no edge.
GRAPH_WRITERS = {
    "nx.gml": (nx.write_gml, WORDS + PHRASES, True),
    "nx.gml.gz": (nx.write_gml, WORDS + PHRASES, True),
    "nx.graphml": (nx.write_graphml, WORDS + PHRASES, True),
    "nx.gexf": (nx.write_gexf, WORDS + PHRASES, True),
    "nx.net": (nx.write_pajek, [own for own in ONE_LINE if '"' not in own], True),
    "nx.edgelist": (nx.write_edgelist, WORDS, False),
    "nx-weighted.txt.gz": (nx.write_weighted_edgelist, WORDS, False),
    "igraph.gml": (with_igraph("write_gml"), WORDS + PHRASES, True),
    "igraph.graphml": (with_igraph("write_graphml"), WORDS + PHRASES, True),
    "igraph.graphml.gz": (gzipped(with_igraph("write_graphml")), WORDS + PHRASES, True),
    "igraph.net": (with_igraph("write_pajek"), ONE_LINE, True),
    "igraph.ncol": (with_igraph("write_ncol"), [own for own in WORDS if own.isascii()], False),
}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", GRAPH_WRITERS)
def test_graphs(graph, name, seed):
    write, pool, keeps_lone = GRAPH_WRITERS[name]
    random = np.random.default_rng(seed)
    *ids, lone = make_ids(random, seed, pool)
    G = [nx.Graph, nx.DiGraph, nx.MultiGraph][random.integers(3)]()
    edges = make_edges(random, ids)
    G.add_weighted_edges_from((u, v, np.float64(w) if seed % 2 else w) for u, v, w in edges)
    G.add_node(lone)
    write(G, name)
    done = graph(None, name=name)
    assert done.edges == as_read(edges)
    assert set(done.nodes) == set(map(str, ids + [lone] * keeps_lone))


@pytest.mark.parametrize("seed", SEEDS)
def test_matrices(graph, seed):
    random = np.random.default_rng(seed)
    edges = make_edges(random, list(range(12)))
    rows, columns, weights = zip(*edges, strict=True)
    W = sp.coo_array((weights, (rows, columns)), shape=(12, 12))
    W = W + W.T if seed % 2 else W
    sp.save_npz("sparse.npz", W)
    np.savez("dense.npz", W.toarray())
    np.save("dense.npy", W.toarray())
    pd.DataFrame(W.toarray()).to_csv("table.csv")
    for name in "sparse.npz", "dense.npz", "dense.npy", "table.csv":
        assert graph(None, name=name).edges == as_read(edges)
    scipy.io.mmwrite("graph.mtx", W)
    assert graph(None, name="graph.mtx").edges == as_read([(u + 1, v + 1, w) for u, v, w in edges])


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "parquet"])
def test_our_own_output_as_labels(run, suffix):
    ids = [*WORDS, *PHRASES, "=A1", "'+x", "@b", "+"]
    classes = ["+", "-", "=1+1", "'-", "_x0041__x0042_", "# c"]
    pd.DataFrame({"source": ids[1:], "target": ids[:-1]}).to_parquet("edges.parquet")
    pd.DataFrame({"id": ids[::6][:6], "label": classes}).to_parquet("known.parquet")
    assert run("label --edges edges.parquet --labels known.parquet -o first.parquet").code == 0
    first = pd.read_parquet("first.parquet")
    write_table(first.drop(columns="status"), Path(f"out.{suffix}"), 0o777)
    assert run(f"label --edges edges.parquet --labels out.{suffix} -o again.parquet").code == 0
    again = pd.read_parquet("again.parquet")
    assert set(first.label) == set(classes)
    assert (again.status == "given").all()
    pd.testing.assert_frame_equal(again[["id", "label"]], first[["id", "label"]])
