"""What the experiments on the Interferometric Graph Transform (IGT) share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

import tugofwar as tow

from ..datasets import Dataset
from ..datasets.dataset import Split
from .experiment import Axes, Draw, Experiment, Row, Settings


def citation_networks(settings: Settings) -> list[str]:
    return ["cora"] if settings.tiny else ["cora", "citeseer", "pubmed"]


@dataclass(frozen=True)
class Setup:
    """The settings and the loaded data sets, which every trial gets."""

    settings: Settings
    data: dict[str, Dataset]

    @classmethod
    def load(cls, settings: Settings, names: list[str] | None = None) -> "Setup":
        """Without ``names``, it loads the citation networks."""
        names = citation_networks(settings) if names is None else names
        root, progress = settings.root, settings.progress
        return cls(settings, {n: tow.datasets.load(n, root, progress=progress) for n in names})

    def configure(self, model: Any, random: np.random.Generator) -> Any:
        """Gives a model its device, its seed and one thread, and cuts a tiny run short."""
        options = {"device": self.settings.device or "auto", "n_jobs": 1}
        options |= {"n_steps": 2, "max_epochs": 5} if self.settings.tiny else {}
        options = {name: value for name, value in options.items() if hasattr(model, name)}
        return model.set_params(**options, random_state=int(random.integers(2**31)))


def igt_experiment(
    cases: Callable[[Settings], list[Row]],
    trial: Callable[[Setup, Row, np.random.Generator], list[Row]],
    draw: Draw,
    names: list[str] | None = None,
    trials: int = 5,
    alone: bool = False,
) -> Experiment:
    """An experiment whose trials get a ``Setup`` with the named data sets."""
    options = ("device",) if names == [] else ("device", "root")
    return Experiment(cases, trial, draw, trials, lambda s: Setup.load(s, names), options, alone)


def evaluate(model: Any, data: Dataset, split: Split, stopping: Any = None) -> Row:
    """Fits on the training rows, stops early on the validation rows, and scores in percent."""
    (train, validation, test), y = split, np.full(data.labels.size, -1)
    y[train], stopping = data.labels[train], validation if stopping is None else stopping
    model.fit(data.features, y, graph=data.graph, validation=(stopping, data.labels[stopping]))
    right = 100 * (model.transduction_ == data.labels)
    return {"validation": right[validation].mean(), "test": right[test].mean()}


def plot_means(ax: Axes, table: pd.DataFrame, by: str, value: str) -> None:
    """Draws the mean and standard deviation of ``value`` for each ``by``, top to bottom."""
    summary = table.groupby(by, sort=False)[value].agg(["mean", "std"])[::-1]
    ax.errorbar(summary["mean"], summary.index, xerr=summary["std"], fmt="o", capsize=3)
    for name, mean in summary["mean"].items():
        ax.annotate(
            f"{mean:.3g}", (mean, name), (0, 5), textcoords="offset points", ha="center", size=8
        )
    ax.margins(0.15)
