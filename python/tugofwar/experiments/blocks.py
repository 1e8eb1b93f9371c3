"""Figure 4: the error on block models, as the two blocks become more separate."""

import numpy as np
import pandas as pd

import tugofwar as tow

from .. import plots
from .experiment import Experiment, Figure, Row, Settings, binary_errors, grid, overlay

# These are the paper's settings.
WITHIN, RATE = 0.5, 0.2  # r, the chance of an edge within a block, and the share of labelled nodes
PANELS = [(1500, 1500, 2), (2000, 1000, 10)]  # the two sizes, and the largest r / q


def _cases(settings: Settings) -> list[Row]:
    shrink, points = (20, 3) if settings.tiny else (1, 20)
    return [
        case
        for first, second, top in PANELS
        for case in grid(
            size_0=[first // shrink],
            size_1=[second // shrink],
            ratio=np.linspace(1, top, points).round(9).tolist(),
        )
    ]


def _trial(settings: Settings, case: Row, random: np.random.Generator) -> list[Row]:
    sizes, between = [case["size_0"], case["size_1"]], WITHIN / case["ratio"]
    graph, blocks = tow.sbm_graph(sizes, WITHIN, between, seed=random, n_jobs=1)
    return binary_errors(graph, blocks, np.flatnonzero(random.random(blocks.size) < RATE))


def _draw(table: pd.DataFrame, figure: Figure, settings: Settings) -> None:
    panels = table.groupby(["size_0", "size_1"])
    for ax, (sizes, trials), full in zip(figure.subplots(1, 2), panels, PANELS, strict=True):
        plots.learning_curves(trials, x="ratio", y="error_percent", by="p", ax=ax)
        ax.set(title="Blocks of {} and {}".format(*sizes), xlabel="r / q", ylabel="Error (%)")
        overlay(ax, settings, f"sbm_{full[0]}_{full[1]}")


BLOCKS = Experiment(_cases, _trial, _draw, trials=100, options=("reference",))
