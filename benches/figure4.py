"""Figure 4's loop, timed on a sample of its trials, against the same loop on GraphLearning."""

import tempfile
from itertools import product
from pathlib import Path

import graphlearning as gl
import numpy as np
import pandas as pd
import scipy.sparse as sp

import tugofwar as tow
from tugofwar.experiments import blocks, runner
from tugofwar.experiments import experiment as errors
from tugofwar.experiments.experiment import Settings

from .harness import header, race, row

TRIALS, STRIDE = 10, 3


def run() -> None:
    cases, random = blocks.BLOCKS.cases(Settings())[::STRIDE], np.random.default_rng(0)

    def ours() -> int:
        with tempfile.TemporaryDirectory() as folder:
            table = pd.read_csv(runner.run("figure4", Settings(Path(folder)), trials=TRIALS)[0])
        assert table.proven.max() <= 1e-4
        return len(table)

    def theirs(shared: bool) -> int:
        """It has no block models, so it gets ours: one for all four p, as we do, or one each."""
        groups = [errors.EXPONENTS] if shared else [(p,) for p in errors.EXPONENTS]
        for case, exponents in product(cases, groups):
            sizes, between = [case["size_0"], case["size_1"]], blocks.WITHIN / case["ratio"]
            graph, truth = tow.sbm_graph(sizes, blocks.WITHIN, between, seed=random)
            nodes = np.flatnonzero(random.random(truth.size) < blocks.RATE)
            peer = gl.graph(sp.csr_matrix(graph.to_scipy()))
            for p in exponents:
                peer.plaplace(nodes, truth[nodes].astype(float), p)
        return len(cases) * len(errors.EXPONENTS)

    timed = race(ours, lambda: theirs(True), lambda: theirs(False), rounds=1)
    each = [seconds / solves for seconds, solves in timed]
    names = ["tugofwar", "GraphLearning", "GraphLearning, a new graph for each p"]
    header("Loop", "Solves timed", "Each, with its share of the graph", "Ratio")
    for name, seconds, own in zip(names, each, timed, strict=True):
        row(name, own.result, f"{1000 * seconds:.1f} ms", f"{seconds / each[0]:.1f}×")
