"""The experiments with IGT on two random communities. See docs/explanations/igt.md."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import tugofwar as tow

from .. import plots
from ..datasets import Dataset
from ..datasets.dataset import Split
from ..igt import IGT, GCNClassifier, IGTClassifier
from .experiment import Figure, Row, Settings, grid, panels_by_data
from .igt_setup import Setup, citation_networks, evaluate, igt_experiment, plot_means

# The task of Grinsztajn et al.: two communities of 5,000 nodes, and 20 labels in all.
SIZE, MEAN_DEGREE, TRAIN_PER_CLASS = 5000, 5, 10
HEAD = partial(IGTClassifier, head="mlp", scaling="columns", scale=2, rank=1)


def _communities(
    settings: Settings, spread: float, random: np.random.Generator, distractors: int = 0
) -> tuple[Dataset, Split]:
    """Two communities whose first feature has the same mean, and differs only in its spread.

    ``distractors`` is the number of further features, which are alike in both.
    """
    size = 100 if settings.tiny else SIZE
    graph, labels = tow.sbm_graph([size, size], MEAN_DEGREE / size, 0.0, seed=random, n_jobs=1)
    X = random.normal(size=(2 * size, 1 + distractors))
    X[:, 0] *= 1 + spread * labels
    data = Dataset("communities", X, labels, graph)
    given = data.few_labels(TRAIN_PER_CLASS, seed=random) >= 0
    validation, test = np.array_split(random.permutation(np.flatnonzero(~given)), 2)
    return data, (np.flatnonzero(given), validation, test)


def _variance(setup: Setup, case: Row, random: np.random.Generator) -> list[Row]:
    data, split = _communities(setup.settings, case["delta_sigma"], random)
    models: dict[str, Any] = {f"IGT, order {order}": HEAD(order=order) for order in (0, 1, 2)}
    models["IGT, order 1, scale 4"] = HEAD(order=1, scale=4)
    models["GCN"] = GCNClassifier(hidden=(128, 128), dropout=0.0)
    return [
        {"method": name, **evaluate(setup.configure(model, random), data, split)}
        for name, model in models.items()
    ]


def _draw_variance(table: pd.DataFrame, figure: Figure, settings: Settings) -> None:
    figure.set_size_inches(6.5, 4)
    ax = plots.learning_curves(table, x="delta_sigma", y="test", by="method", ax=figure.subplots())
    ax.set(xlabel="Δσ", ylabel="Test accuracy (%)", title="Two communities, at scale 2 unless said")


def _isometries(setup: Setup, case: Row, random: np.random.Generator) -> list[Row]:
    """Random against learned isometries: on full splits, and where one feature in ten matters."""
    if case["data"] == "synthetic":
        (data, split), model = _communities(setup.settings, 1.0, random, distractors=9), HEAD()
    else:
        data, model = setup.data[case["data"]], IGTClassifier(scale=2)
        split = data.split("full", seed=random)
    setup.configure(model, random)
    variants: dict[str, Any] = {
        "learned": {},
        "random": {"isometries": "random"},
        "none (order 0)": {"order": 0},
    }
    return [
        {"isometries": name, **evaluate(model.set_params(**change), data, split)}
        for name, change in variants.items()
    ]


def _draw_isometries(table: pd.DataFrame, figure: Figure, settings: Settings) -> None:
    for ax, name, trials in panels_by_data(figure, table, (10, 2.4), sharey=True):
        plot_means(ax, trials, "isometries", "test")
        ax.set(title=name, xlabel="Test accuracy (%)")


def _concentration(setup: Setup, case: Row, random: np.random.Generator) -> list[Row]:
    """How close each node's IGT is to its community's expected IGT, on block models."""
    size = 500 if setup.settings.tiny else SIZE
    within = case["mean_degree"] / size
    # The paper's model: edges across are rarer by the square root of the size.
    graph, blocks = tow.sbm_graph([size] * 2, within, within / size**0.5, seed=random, n_jobs=1)
    X, rows = random.normal(0, 1 + blocks)[:, None], []
    for scale in (1, 2, 4):
        igt = setup.configure(IGT(scale=scale, rank=1, isometries="random"), random)
        gaps = igt.fit_transform(X, graph=graph) - igt.expected(X, communities=blocks)[blocks]
        rows.append({"scale": scale, "rms_error": np.sqrt(np.sum(gaps**2) / blocks.size)})
    return rows


def _draw_concentration(table: pd.DataFrame, figure: Figure, settings: Settings) -> None:
    figure.set_size_inches(6.5, 4)
    ax = figure.subplots()
    plots.learning_curves(table, x="mean_degree", y="rms_error", by="scale", log=True, ax=ax)
    ax.set(yscale="log", xlabel="Mean degree", ylabel="RMS distance from IGT to E-IGT")


SYNTHETIC = igt_experiment(
    lambda _: grid(delta_sigma=[0.5, 1.0, 2.0]), _variance, _draw_variance, []
)
ISOMETRIES = igt_experiment(
    lambda s: grid(data=[*citation_networks(s), "synthetic"]), _isometries, _draw_isometries
)
CONCENTRATION = igt_experiment(
    lambda _: grid(mean_degree=[4, 20, 100, 400]), _concentration, _draw_concentration, []
)
