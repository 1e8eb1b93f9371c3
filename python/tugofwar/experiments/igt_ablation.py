"""Scale against order: the linear head on the validation rows of Cora's predefined split."""

import numpy as np
import pandas as pd

from .. import plots
from ..igt import IGTClassifier
from .citations import OPTIONS, Bench, bench, evaluate
from .experiment import Experiment, Figure, Row, Settings, grid


def _cases(settings: Settings) -> list[Row]:
    if settings.tiny:
        return grid(order=[0, 1], scale=[1, 2])
    return grid(order=[0, 1, 2, 3], scale=[1, 2, 3, 4, 8])


def _trial(bench: Bench, case: Row, random: np.random.Generator) -> list[Row]:
    model = bench.set_up(IGTClassifier(order=case["order"], scale=case["scale"]), random)
    data = bench.data["cora"]
    return [{"validation": evaluate(model, data, data.split("predefined"))["validation"]}]


def _draw(table: pd.DataFrame, figure: Figure, settings: Settings) -> None:
    figure.set_size_inches(6.5, 4)
    ax = plots.learning_curves(table, x="scale", y="validation", by="order", ax=figure.subplots())
    ax.set(xlabel="Scale J", ylabel="Validation accuracy (%)", title="Cora, linear head")


ABLATION = Experiment(
    _cases,
    _trial,
    _draw,
    trials=5,
    prepare=lambda settings: bench(settings, ["cora"]),
    options=OPTIONS,
)
