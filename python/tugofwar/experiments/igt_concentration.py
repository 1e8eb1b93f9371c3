"""How close each node's IGT is to its community's E-IGT, on block models with normal features."""

import numpy as np
import pandas as pd

import tugofwar as tow

from .. import plots
from ..igt import IGT
from .citations import Bench, bench
from .experiment import Experiment, Figure, Row, Settings, grid


def _trial(bench: Bench, case: Row, random: np.random.Generator) -> list[Row]:
    size = 500 if bench.settings.tiny else 5000
    within = case["mean_degree"] / size
    # The paper's model: edges across are rarer by the square root of the size.
    graph, blocks = tow.sbm_graph([size] * 2, within, within / size**0.5, seed=random, n_jobs=1)
    X, rows = random.normal(0, 1 + blocks)[:, None], []
    for scale in (1, 2, 4):
        igt = bench.set_up(IGT(scale=scale, rank=1, isometries="random"), random)
        gaps = igt.fit_transform(X, graph=graph) - igt.expected(X, communities=blocks)[blocks]
        rows.append({"scale": scale, "rms_error": np.sqrt(np.sum(gaps**2) / blocks.size)})
    return rows


def _draw(table: pd.DataFrame, figure: Figure, settings: Settings) -> None:
    figure.set_size_inches(6.5, 4)
    ax = figure.subplots()
    plots.learning_curves(table, x="mean_degree", y="rms_error", by="scale", log=True, ax=ax)
    ax.set(yscale="log", xlabel="Mean degree", ylabel="RMS distance from IGT to E-IGT")


CONCENTRATION = Experiment(
    lambda settings: grid(mean_degree=[4, 20, 100, 400]),
    _trial,
    _draw,
    trials=5,
    prepare=lambda settings: bench(settings, []),
    options=("device",),
)
