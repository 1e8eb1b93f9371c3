"""No file ends in a crash or a traceback, and Ctrl-C is never taken for damage."""

import io
import signal
import subprocess
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
import scipy.io
import scipy.sparse as sp

from tugofwar.io.input_file import InputFile

MATRIX = "%%MatrixMarket matrix coordinate real general\n"
HUGE = "9" * 400
# In a process of its own, since a crash would end the tests. Anything but exit 0 or 1 fails it.
MUTATE = """
import contextlib, io, pathlib, sys
import numpy as np
from tugofwar.cli import main

random = np.random.default_rng(0)
for path in sorted(pathlib.Path().glob("in.*")):
    whole = path.read_bytes()
    for trial in range(400 if path.suffix in (".parquet", ".mtx") else 40):
        changed, at = bytearray(whole), random.integers(len(whole))
        changed[at] = random.choice([random.integers(256), whole[random.integers(len(whole))]])
        path.write_bytes(changed if trial % 4 else whole[:at])
        with contextlib.redirect_stderr(io.StringIO()) as said:
            code = main(["graph", "--edges", path.name, "-o", "graph.npz"])
        assert code == 0 or path.name in said.getvalue().splitlines()[-1], said.getvalue()
"""


def test_changed_bytes(run):
    G = nx.path_graph(5)
    nx.set_edge_attributes(G, 0.5, "weight")
    edges = nx.to_pandas_edgelist(G)
    edges.to_csv("in.csv")
    edges.to_excel("in.xlsx")
    edges.to_parquet("in.parquet")
    edges.to_json("in.jsonl", orient="records", lines=True)
    scipy.io.mmwrite("in.mtx", nx.to_scipy_sparse_array(G))
    sp.save_npz("in.npz", nx.to_scipy_sparse_array(G), compressed=False)
    for kind in "gml", "graphml", "gexf", "pajek", "edgelist":
        getattr(nx, f"write_{kind}")(G, f"in.{kind}")
    done = subprocess.run([sys.executable, "-c", MUTATE], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_matrix_with_no_newline_at_its_end(graph):
    text = "%%MatrixMarket matrix coordinate pattern general\n3 3 2\n1 2\n3 2 "
    assert graph(text, name="in.mtx").edges == {("1", "2"): 1, ("2", "3"): 1}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("in.txt", f"1 2 {HUGE}\n2 3 1\n"),
        ("in.txt", f"1 2 {{'weight': {HUGE}}}\n"),
        ("in.jsonl", f'{{"source": 1, "target": 2, "weight": {HUGE}}}\n'),
        (
            "in.gml",
            f"graph [ node [ id 1 ] node [ id 2 ] edge [ source 1 target 2 weight {HUGE} ] ]",
        ),
        ("in.net", f"*Vertices 2\n*Edges\n1 2 {HUGE}\n"),
        ("in.mtx", f"{MATRIX}2 2 1\n1 2 {HUGE}\n"),
        ("in.mtx", "%%MatrixMarket matrix array real general\n0 0\n"),
        ("in.txt", ",,\n,,\n"),
        ("in.txt", "# nothing\n"),
        ("in.jsonl", "null\n"),
    ],
    ids=lambda value: value[:12],
)
def test_absurd_graphs(graph, name, content):
    graph(content, name=name).refused(name)


def test_a_huge_feature(run):
    done = run("graph in.csv -o graph.npz", {"in.csv": f"x,y\n1,{HUGE}\n2,3\n"})
    assert done.nodes == ["0", "1"]
    assert "'y' as numbers, with gaps" in done.err


@pytest.mark.parametrize("name", ["known.parquet", "known.csv", "known.xlsx", "known.jsonl"])
def test_a_labels_file_with_no_columns(run, name):
    pyarrow.parquet.write_table(pa.table({}), "known.parquet")
    pd.DataFrame().to_excel("known.xlsx")
    files = {"edges.txt": "1 2\n", "known.csv": '""\n', "known.jsonl": "{}\n"}
    run(f"label --edges edges.txt --labels {name}", files).refused(name)


@pytest.mark.parametrize(
    ("name", "content", "named"),
    [
        ("in.lgl", "# a\nb 1\n", "adjacency list"),
        ("in.adjlist", "a b c\n", "adjacency list"),
        ("in.dot", "graph { a -- b }", "Graphviz"),
        ("in.csv.bz2", "BZh9", ".bz2"),
        ("in.feather", "ARROW1", "Feather"),
        ("in.rds", "X\n", "R data"),
        ("in.txt", '{"nodes": [], "links": []}', "JSON"),
        ("in.txt", "*Vertices 2\n*Edges\n1 2\n", "Pajek"),
        ("in.txt", '<?xml version="1.0"?>\n<graphml>', "XML"),
        ("in.csv", b"\x1f\x8b\x08", ".gz"),
    ],
)
def test_other_formats_are_refused_by_name(graph, name, content, named):
    graph(content, name=name).refused(name, named)


@pytest.mark.parametrize("read", [1, 2, 3])
def test_ctrl_c_while_reading(run, monkeypatch, read):
    class Interrupted(io.StringIO):
        reads = 0

        def read(self, size):
            self.reads += 1
            if self.reads == read:
                signal.raise_signal(signal.SIGINT)
            return super().read(size)

    np.savetxt("in.csv", np.ones((100_000, 2)), fmt="%d", delimiter=",")
    monkeypatch.setattr(InputFile, "open_text", lambda _: Interrupted(Path("in.csv").read_text()))
    assert run("graph in.csv -o graph.npz") == (130, "", "interrupted\n")


def test_ctrl_c_that_a_library_turns_into_an_error(run, monkeypatch):
    def read_csv(*_, **__):
        try:
            signal.raise_signal(signal.SIGINT)
        except KeyboardInterrupt:
            raise pd.errors.ParserError("Calling read(nbytes) on source failed") from None

    monkeypatch.setattr(pd, "read_csv", read_csv)
    assert run("graph in.csv -o graph.npz", {"in.csv": "1,2\n3,4\n"}) == (130, "", "interrupted\n")
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
