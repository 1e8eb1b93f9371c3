"""Figure 2: Laplace learning collapses to spikes at two labels, and five ways to prevent it."""

from typing import Any

import numpy as np
import pandas as pd

import tugofwar as tow

from .. import plots
from .experiment import Experiment, Figure, Row, Settings


def _trial(settings: Settings, case: Row, random: np.random.Generator) -> list[Row]:
    n, epsilon = (300, 0.3) if settings.tiny else (20_000, 0.05)
    points, y = random.random((n, 2)), np.full(n, -1)
    points[:2], y[:2] = [[0.25, 0.5], [0.75, 0.5]], [1, 0]
    graph = tow.epsilon_graph(points, epsilon, n_jobs=1)
    models: dict[str, Any] = {
        "Laplace": tow.LaplaceClassifier(),
        "p-Laplace, p = 2.05": tow.PLaplaceClassifier(p=2.05),
        "p-Laplace, p = 2.25": tow.PLaplaceClassifier(p=2.25),
        "WNLL": tow.LaplaceClassifier(reweighting="wnll"),
        "Laplace, order 2": tow.LaplaceClassifier(order=2),
        "PWLL": tow.LaplaceClassifier(reweighting="poisson"),
    }
    return [
        {"method": name, "x": point[0], "y": point[1], "u": 2 * score - 1}
        for name, model in models.items()
        for scores in [model.set_params(n_jobs=1).fit(graph, y).scores_[:, 1]]
        for point, score in zip(points, scores, strict=True)
    ]


def _draw(table: pd.DataFrame, figure: Figure, settings: Settings) -> None:
    figure.set_size_inches(11, 6.5)
    axes = figure.subplots(2, 3, subplot_kw={"projection": "3d"}).flat
    methods = table[table.trial == 0].groupby("method", sort=False)
    for ax, (name, shown) in zip(axes, methods, strict=True):
        plots.surface(shown[["x", "y"]], shown.u, ax=ax).view_init(18, -75)
        ax.set(title=name, xticks=[0, 1], yticks=[0, 1], zticks=[-1, 0, 1])


SPIKES = Experiment(lambda _: [{}], _trial, _draw, trials=1)
