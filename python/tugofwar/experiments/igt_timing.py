"""Seconds from features to labels, on all cores, with early stopping on the predefined split."""

import time
from typing import Any

import numpy as np
import pandas as pd

from ..igt import GCNClassifier, IGTClassifier
from .citations import OPTIONS, Bench, bench, compare, evaluate, names
from .experiment import Experiment, Figure, Row, Settings, grid


def _trial(bench: Bench, case: Row, random: np.random.Generator) -> list[Row]:
    data, rows = bench.data[case["data"]], []
    split = data.split("predefined")
    models: dict[str, Any] = {
        "IGT, linear": IGTClassifier(),
        "IGT, MLP": IGTClassifier(head="mlp"),
        "GCN, 64 wide": GCNClassifier(),
        "GCN, 16 wide": GCNClassifier(hidden=(16,)),
    }
    for name, model in models.items():
        epochs = bench.set_up(model, random).max_epochs
        evaluate(model.set_params(n_jobs=None, max_epochs=1), data, split)  # torch loads lazily
        start = time.perf_counter()
        scores = evaluate(model.set_params(max_epochs=epochs), data, split)
        rows.append({"method": name, "seconds": time.perf_counter() - start, **scores})
    return rows


def _draw(table: pd.DataFrame, figure: Figure, settings: Settings) -> None:
    figure.set_size_inches(10, 2.6)
    axes = figure.subplots(1, table.data.nunique(), sharey=True, squeeze=False).flat
    for ax, (name, trials) in zip(axes, table.groupby("data", sort=False), strict=True):
        compare(ax, trials, "method", "seconds")
        ax.set(title=name, xlabel="Seconds", xlim=(0, None))


TIMING = Experiment(
    lambda settings: grid(data=names(settings)),
    _trial,
    _draw,
    trials=5,
    prepare=bench,
    options=OPTIONS,
    alone=True,
)
