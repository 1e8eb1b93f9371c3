"""The theorems' bounds against the actual error, on ε-graphs in the unit square at p = 3."""

import numpy as np
import pandas as pd

import tugofwar as tow

from .. import plots
from .experiment import Experiment, Figure, Row, Settings, grid, share_legend

# These are judgements.
NEIGHBORS = 150  # on average, so that more points go with a smaller ε
EPSILON, RATE = 0.05, 0.2  # what one panel holds fixed while the other varies it


def _cases(settings: Settings) -> list[Row]:
    if settings.tiny:
        return grid(varied=["epsilon", "rate"], epsilon=[0.3, 0.5], rate=[0.1, 0.4])
    return grid(varied=["epsilon"], epsilon=[0.025, 0.05, 0.1, 0.2], rate=[RATE]) + grid(
        varied=["rate"], epsilon=[EPSILON], rate=[0.005, 0.02, 0.05, 0.1, 0.2, 0.4, 0.8]
    )


def _trial(settings: Settings, case: Row, random: np.random.Generator) -> list[Row]:
    epsilon = case["epsilon"]
    points = random.random((round(NEIGHBORS / (np.pi * epsilon**2)), 2))
    truth = np.sin(2 * points[:, 0]) * np.cos(2 * points[:, 1])  # its Lipschitz constant is 2
    nodes = random.permutation(len(points))[: round(case["rate"] * len(points))]
    graph = tow.epsilon_graph(points, epsilon, n_jobs=1)
    report = tow.theory.consistency(graph, nodes, truth, n_jobs=1)
    corollary = np.inf
    if report.has_labeled_neighbors:
        corollary = tow.theory.geometric_bound(epsilon, lipschitz=2, largest=1, delta=report.delta)
    values = {
        "Corollary 4.20": corollary,
        "Theorem 4.5": report.error_bound,
        "gradient norm / exit chance": report.sharp_bound,
        "gradient norm × game length": report.local_bounds.max(),
        "actual error": report.error,
    }
    return [{"quantity": name, "value": value} for name, value in values.items()]


def _draw(table: pd.DataFrame, figure: Figure, settings: Settings) -> None:
    # A bound is drawn only where (A1) held in every trial.
    worst = table.groupby(["varied", "epsilon", "rate", "quantity"]).value.transform("max")
    table = table.assign(value=table.value.where(worst < np.inf))
    titles = {"epsilon": "ε", "rate": "Label rate"}
    for ax, (varied, title) in zip(figure.subplots(1, 2, sharey=True), titles.items(), strict=True):
        trials = table[table.varied == varied]
        plots.learning_curves(trials, x=varied, y="value", by="quantity", log=True, ax=ax)
        ax.set(yscale="log", xlabel=title, ylabel="Largest |u − g|")
    share_legend(figure, 3)


BOUNDS = Experiment(_cases, _trial, _draw, trials=5)
