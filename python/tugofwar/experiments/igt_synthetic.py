"""Two communities whose one feature has the same mean and differs only in its spread."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import tugofwar as tow

from .. import plots
from ..datasets import Dataset
from ..datasets.dataset import Split
from ..igt import GCNClassifier, IGTClassifier
from .citations import Bench, bench, evaluate
from .experiment import Experiment, Figure, Row, Settings, grid

MEAN_DEGREE, TRAIN_A_CLASS = 5, 10
HEAD = partial(IGTClassifier, head="mlp", scaling="columns", scale=2, rank=1)


def communities(
    settings: Settings, spread: float, random: np.random.Generator, distractors: int = 0
) -> tuple[Dataset, Split]:
    """``distractors`` are further features, alike in both communities."""
    size = 100 if settings.tiny else 5000
    graph, labels = tow.sbm_graph([size, size], MEAN_DEGREE / size, 0.0, seed=random, n_jobs=1)
    X = random.normal(size=(2 * size, 1 + distractors))
    X[:, 0] *= 1 + spread * labels
    data = Dataset("communities", X, labels, graph)
    given = data.few_labels(TRAIN_A_CLASS, seed=random) >= 0
    validation, test = np.array_split(random.permutation(np.flatnonzero(~given)), 2)
    return data, (np.flatnonzero(given), validation, test)


def _trial(bench: Bench, case: Row, random: np.random.Generator) -> list[Row]:
    data, split = communities(bench.settings, case["delta_sigma"], random)
    models: dict[str, Any] = {f"IGT, order {order}": HEAD(order=order) for order in (0, 1, 2)}
    models["IGT, order 1, scale 4"] = HEAD(order=1, scale=4)
    models["GCN"] = GCNClassifier(hidden=(128, 128), dropout=0.0)
    return [
        {"method": name, **evaluate(bench.set_up(model, random), data, split)}
        for name, model in models.items()
    ]


def _draw(table: pd.DataFrame, figure: Figure, settings: Settings) -> None:
    figure.set_size_inches(6.5, 4)
    ax = plots.learning_curves(table, x="delta_sigma", y="test", by="method", ax=figure.subplots())
    ax.set(xlabel="Δσ", ylabel="Test accuracy (%)", title="Two communities, at scale 2 unless said")


SYNTHETIC = Experiment(
    lambda settings: grid(delta_sigma=[0.5, 1.0, 2.0]),
    _trial,
    _draw,
    trials=5,
    prepare=lambda settings: bench(settings, []),
    options=("device",),
)
