"""Random against learned isometries: on full splits, and where one feature in ten matters."""

from typing import Any

import numpy as np
import pandas as pd

from ..igt import IGTClassifier
from .citations import OPTIONS, Bench, bench, compare, evaluate, names
from .experiment import Experiment, Figure, Row, Settings, grid
from .igt_synthetic import HEAD, communities


def _trial(bench: Bench, case: Row, random: np.random.Generator) -> list[Row]:
    if case["data"] == "synthetic":
        (data, split), model = communities(bench.settings, 1.0, random, distractors=9), HEAD()
    else:
        data, model = bench.data[case["data"]], IGTClassifier(scale=2)
        split = data.split("full", seed=random)
    bench.set_up(model, random)
    variants: dict[str, Any] = {
        "learned": {},
        "random": {"isometries": "random"},
        "none (order 0)": {"order": 0},
    }
    return [
        {"isometries": name, **evaluate(model.set_params(**change), data, split)}
        for name, change in variants.items()
    ]


def _draw(table: pd.DataFrame, figure: Figure, settings: Settings) -> None:
    figure.set_size_inches(10, 2.4)
    axes = figure.subplots(1, table.data.nunique(), sharey=True)
    for ax, (name, trials) in zip(axes, table.groupby("data", sort=False), strict=True):
        compare(ax, trials, "isometries", "test")
        ax.set(title=name, xlabel="Test accuracy (%)")


ISOMETRIES = Experiment(
    lambda settings: grid(data=[*names(settings), "synthetic"]),
    _trial,
    _draw,
    trials=5,
    prepare=bench,
    options=OPTIONS,
)
