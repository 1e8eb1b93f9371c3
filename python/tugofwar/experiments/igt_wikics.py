"""WikiCS: for each of its 20 splits, stop early on the stopping rows and tune on validation."""

from typing import Any

import numpy as np
import pandas as pd

from ..igt import GCNClassifier, IGTClassifier
from .citations import OPTIONS, Bench, bench, compare, evaluate
from .experiment import Experiment, Figure, Row, Settings, grid

DECAYS = (5e-3, 5e-4, 5e-5)


def _trial(bench: Bench, case: Row, random: np.random.Generator) -> list[Row]:
    data, number = bench.data["wikics"], case["split"]
    split, stopping = data.split("predefined", number), data.stopping(number)
    models: dict[str, Any] = {  # the IGT's settings are the paper's
        "IGT, linear": IGTClassifier(scale=1, order=1, rank=150),
        "IGT, MLP": IGTClassifier(head="mlp", scale=2, order=1, rank=35, dropout=0.8),
        "GCN": GCNClassifier(),
    }
    rows = []
    for method, model in models.items():
        bench.set_up(model, random)
        tried: list[Row] = [
            {"method": method, "weight_decay": decay}
            | evaluate(model.set_params(weight_decay=decay), data, split, stopping)
            for decay in DECAYS
        ]
        rows.append(max(tried, key=lambda row: row["validation"]))
    return rows


def _draw(table: pd.DataFrame, figure: Figure, settings: Settings) -> None:
    compare(ax := figure.subplots(), table, "method", "test")
    ax.set_title("WikiCS: test accuracy (%)")


WIKICS = Experiment(
    lambda settings: grid(split=range(2 if settings.tiny else 20)),
    _trial,
    _draw,
    trials=1,
    prepare=lambda settings: bench(settings, ["wikics"]),
    options=OPTIONS,
)
