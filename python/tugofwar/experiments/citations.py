"""What the experiments on the Interferometric Graph Transform share."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

import tugofwar as tow

from ..datasets import Dataset
from ..datasets.dataset import Split
from .experiment import Axes, Row, Settings

OPTIONS = ("device", "root")


def names(settings: Settings) -> list[str]:
    return ["cora"] if settings.tiny else ["cora", "citeseer", "pubmed"]


@dataclass(frozen=True)
class Bench:
    settings: Settings
    data: dict[str, Dataset]

    def set_up(self, model: Any, random: np.random.Generator) -> Any:
        """Gives a model its device, its seed and one thread, and cuts a tiny run short."""
        options = {"device": self.settings.device or "auto", "n_jobs": 1}
        options |= {"n_steps": 2, "max_epochs": 5} if self.settings.tiny else {}
        options = {name: value for name, value in options.items() if hasattr(model, name)}
        return model.set_params(**options, random_state=int(random.integers(2**31)))


def bench(settings: Settings, wanted: list[str] | None = None) -> Bench:
    return Bench(
        settings,
        {
            name: tow.datasets.load(name, settings.root, progress=settings.progress)
            for name in (names(settings) if wanted is None else wanted)
        },
    )


def evaluate(model: Any, data: Dataset, split: Split, stopping: Any = None) -> Row:
    """Fits on the training rows, stops early on the validation rows, and scores in percent."""
    (train, validation, test), y = split, np.full(data.labels.size, -1)
    y[train], stopping = data.labels[train], validation if stopping is None else stopping
    model.fit(data.features, y, graph=data.graph, validation=(stopping, data.labels[stopping]))
    right = 100 * (model.transduction_ == data.labels)
    return {"validation": right[validation].mean(), "test": right[test].mean()}


def compare(ax: Axes, table: pd.DataFrame, by: str, value: str) -> None:
    """A mean with its standard deviation for each ``by``, top to bottom."""
    found = table.groupby(by, sort=False)[value].agg(["mean", "std"])[::-1]
    ax.errorbar(found["mean"], found.index, xerr=found["std"], fmt="o", capsize=3)
    for name, mean in found["mean"].items():
        ax.annotate(
            f"{mean:.3g}", (mean, name), (0, 5), textcoords="offset points", ha="center", size=8
        )
    ax.margins(0.15)
