"""Figure 6 on MNIST, with and without the self-loops that the authors' graph had."""

from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

import tugofwar as tow

from .. import plots
from .._base.arguments import Integers
from .experiment import Experiment, Figure, Row, Settings, binary_errors, grid, overlay
from .images import PAIRS, drawn_labels, embedded, label_counts

GRAPHS = ["ten neighbours", "nine neighbours and a self-loop"]


def _graphs(settings: Settings) -> tuple[list[tow.Graph], Integers]:
    """A graph has no loops, but a leaf acts as one: its value is that of its only neighbour."""
    points, truth = embedded("mnist", "long-vae", settings)
    nine, leaves = tow.knn_graph(points, 9, method="exact").to_scipy(), sp.eye_array(truth.size)
    blocks: Any = [[nine, leaves], [leaves, None]]
    looped = tow.Graph(sp.block_array(blocks))
    return [tow.knn_graph(points, method="exact"), looped], truth


def _trial(shared: Any, case: Row, random: np.random.Generator) -> list[Row]:
    graphs, truth = shared
    nodes = drawn_labels(truth, case["labels_a_class"], random)
    return [
        {"graph": name} | row
        for name, graph in zip(GRAPHS, graphs, strict=True)
        for row in binary_errors(graph, truth, nodes)
    ]


def _draw(table: pd.DataFrame, figure: Figure, settings: Settings) -> None:
    for ax, name in zip(figure.subplots(1, 2, sharey=True), GRAPHS, strict=True):
        trials = table[table.graph == name]
        plots.learning_curves(
            trials, x="labels_a_class", y="error_percent", by="p", log=True, ax=ax
        )
        ax.set(title=f"MNIST 4 and 9, {name}", xlabel="Labels a class", ylabel="Error (%)")
        overlay(ax, settings, PAIRS["mnist"][3])


LOOPS = Experiment(
    lambda settings: grid(labels_a_class=label_counts(settings)),
    _trial,
    _draw,
    trials=100,
    prepare=_graphs,
    options=("device", "root", "reference"),
)
