"""Both papers together: label propagation on a graph of IGT features, beside each alone.

No method gets a validation set. All are scored on every unlabelled node, and unreachable is wrong.
"""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.preprocessing import normalize

import tugofwar as tow

from .. import plots
from ..igt import IGT, IGTClassifier
from .citations import OPTIONS, bench, names
from .experiment import Experiment, Figure, Row, Settings, grid, share_legend


def _prepare(settings: Settings) -> Any:
    loaded, graphs = bench(settings), {}
    for name, data in loaded.data.items():
        igt = loaded.set_up(IGT(), np.random.default_rng(settings.seed))
        S = igt.fit_transform(normalize(data.features, "l1"), graph=data.graph)
        graphs[name] = tow.knn_graph(S - S.mean(axis=0), metric="cosine", method="exact")
    return loaded, graphs


def _trial(shared: Any, case: Row, random: np.random.Generator) -> list[Row]:
    (loaded, graphs), name = shared, case["data"]
    data = loaded.data[name]
    y = data.few_labels(case["labels_a_class"], seed=random)
    head = loaded.set_up(IGTClassifier(), random)
    fits = {"IGT, linear head": head.fit(data.features, y, graph=data.graph)}
    # Not restored afterwards: that would race with the trials on other threads.
    warnings.filterwarnings("ignore", r"\d+ of \d+ rows are unreachable")
    for where, graph in [("citations", data.graph), ("IGT graph", graphs[name])]:
        fits[f"p-Laplace on {where}"] = tow.PLaplaceClassifier(n_jobs=1).fit(graph, y)
        fits[f"Poisson on {where}"] = tow.PoissonClassifier(n_jobs=1).fit(graph, y)
    rows = (y < 0) & (data.labels >= 0)
    return [
        {"method": method, "accuracy": 100 * np.mean((fit.transduction_ == data.labels)[rows])}
        for method, fit in fits.items()
    ]


def _draw(table: pd.DataFrame, figure: Figure, settings: Settings) -> None:
    figure.set_size_inches(12, 4)
    axes = figure.subplots(1, table.data.nunique(), squeeze=False).flat
    for ax, (name, trials) in zip(axes, table.groupby("data", sort=False), strict=True):
        plots.learning_curves(
            trials, x="labels_a_class", y="accuracy", by="method", log=True, ax=ax
        )
        ax.set(title=name, xlabel="Labels a class", ylabel="Accuracy (%)")
    share_legend(figure, 5)


FEW_LABELS = Experiment(
    lambda settings: grid(
        data=names(settings), labels_a_class=[1, 20] if settings.tiny else [1, 2, 5, 10, 20]
    ),
    _trial,
    _draw,
    trials=10,
    prepare=_prepare,
    options=OPTIONS,
)
