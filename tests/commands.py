"""Fixtures that run the command in an empty folder."""

import io
import shlex
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

import tugofwar as tow
from tugofwar.cli import main


class Run(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def table(self):
        assert self.code == 0, self.err
        return pd.read_csv(io.StringIO(self.out), dtype=str, keep_default_na=False)

    @property
    def labels(self):
        return dict(zip(self.table.id, self.table.label, strict=True))

    @property
    def given(self):
        rows = self.table[self.table.status == "given"]
        return dict(zip(rows.id, rows.label, strict=True))

    @property
    def nodes(self):
        """Of the graph that was saved as graph.npz."""
        assert self.code == 0, self.err
        return tow.Graph.load("graph.npz").ids.tolist()

    @property
    def edges(self):
        """The weight of each pair of that graph, with its ids in sorted order."""
        ids, weights = self.nodes, tow.Graph.load("graph.npz").to_scipy().todok()
        return {(ids[i], ids[j]): w for (i, j), w in weights.items() if ids[i] < ids[j]}

    @property
    def warnings(self):
        assert self.code == 0, self.err
        return "\n".join(line for line in self.err.splitlines() if line.startswith("warning: "))

    def refused(self, *words):
        assert (self.code, self.out) == (1, "")
        assert self.err.splitlines()[-1].startswith("error: ")
        for word in words:
            assert word in self.err


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command line in an empty folder, after writing the given files there."""
    monkeypatch.chdir(tmp_path)

    def command(line, files=None):
        for name, content in (files or {}).items():
            Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        return Run(main(shlex.split(line)), *capsys.readouterr())

    return command


@pytest.fixture
def graph(run):
    """Saves the graph in a file, which is written first if its content is given."""

    def command(content, flags="", name="edges.txt"):
        files = None if content is None else {name: content}
        return run(f"graph --edges {name} -o graph.npz {flags}", files)

    return command


@pytest.fixture
def flowers():
    """Two clusters of 20 points, and a label for two of each. Rows alternate between them."""
    rows = np.arange(40)
    points = np.random.default_rng(0).normal(4 + 3 * (rows[:, None] % 2), 0.5, (40, 2)).round(2)
    table = pd.DataFrame(points, columns=["length", "width"])
    table.insert(0, "name", [f"{row:03}" for row in rows])
    return table.assign(species=["rose", "iris"] * 2 + [""] * 36)
