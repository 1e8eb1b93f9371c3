"""Figures 1 to 3, on points in the plane with one label a class."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import make_moons
from sklearn.svm import SVC

import tugofwar as tow

from .. import plots
from .experiment import Experiment, Figure, Row, Settings

MOONS = [{"points": 100}]  # Figures 1 and 3 share this case, and so get the same draws.
NOISE = 0.05  # A judgement, since the paper does not state it.
LAPLACE = partial(tow.LaplaceClassifier, n_jobs=1)
METHODS: dict[str, Callable[..., Any]] = {
    "Laplace": LAPLACE,
    "p-Laplace, p = 3": partial(tow.PLaplaceClassifier, p=3.0, n_jobs=1),
    "WNLL": partial(LAPLACE, reweighting="wnll"),
    "Laplace, order 4": partial(LAPLACE, order=4),
    "Poisson": partial(tow.PoissonClassifier, n_jobs=1),
}


def _moons(n: int, random: np.random.Generator) -> tuple[Any, Any, Any]:
    X, truth = make_moons(n, noise=NOISE, random_state=int(random.integers(2**31)))
    y = np.full(n, -1)
    for label in (0, 1):
        y[random.choice(np.flatnonzero(truth == label))] = label
    return X, truth, y


def _rows(method: str, points: Any, labels: Any, **columns: Any) -> list[Row]:
    table = {"method": method, "x": points[:, 0], "y": points[:, 1], "label": labels, **columns}
    return pd.DataFrame(table).to_dict("records")


def _supervision(settings: Settings, case: Row, random: np.random.Generator) -> list[Row]:
    """Figure 1: a classifier that sees only the labels, against one that sees every point."""
    X, truth, y = _moons(case["points"], random)
    sides = np.linspace([-1.4, -1.0], [2.4, 1.5], 10 if settings.tiny else 120)
    plane = np.stack(np.meshgrid(*sides.T), axis=-1).reshape(-1, 2)
    models = {
        "Linear SVM on the two labels": SVC(kernel="linear").fit(X[y >= 0], y[y >= 0]),
        "Poisson learning on all the points": METHODS["Poisson"]().fit(X, y),
    }
    rows = []
    for name, model in models.items():
        rows += _rows(
            name, X, model.predict(X), role=np.where(y < 0, "blank", "given"), truth=truth
        )
        rows += _rows(name, plane, model.predict(plane), role="plane", truth=-1)
    return rows


def _learners(settings: Settings, case: Row, random: np.random.Generator) -> list[Row]:
    """Figure 3: five learners on the same graph of two moons."""
    X, truth, y = _moons(case["points"], random)
    graph, roles = tow.knn_graph(X, n_jobs=1), np.where(y < 0, "blank", "given")
    return [
        row
        for name, make in METHODS.items()
        for row in _rows(name, X, make().fit(graph, y).transduction_, role=roles, truth=truth)
    ]


def _draw_moons(table: pd.DataFrame, figure: Figure, settings: Settings) -> None:
    """Draws the first trial. Each title gives its accuracy, and the mean over all trials."""
    methods = list(table.groupby("method", sort=False))
    rows = 1 + (len(methods) > 2)
    figure.set_size_inches(11, 2.8 * rows)
    first, *axes = figure.subplots(rows, 3, subplot_kw={"xticks": [], "yticks": []}).flat
    for ax, (name, trials) in zip(axes, methods, strict=True):
        shown = trials[trials.trial == 0]
        plane, blank, given = (shown[shown.role == role] for role in ("plane", "blank", "given"))
        if len(plane):
            regions = plane.pivot(index="y", columns="x", values="label")
            style: Row = {"levels": [-1, 0.5, 2], "colors": ["C0", "C2"], "alpha": 0.2}
            ax.contourf(regions.columns, regions.index, regions, **style)
        size, scored = 14, trials[trials.role == "blank"]
        ax.scatter(blank.x, blank.y, size, np.where(blank.label, "C2", "C0"))
        ax.scatter(given.x, given.y, 140, "red", marker="*", edgecolors="k")
        right = scored.label == scored.truth
        mean = f" (mean of {trials.trial.nunique()}: {right.mean():.0%})" * bool(trials.trial.any())
        ax.set_title(f"{name}: {right[scored.trial == 0].mean():.0%}{mean}", fontsize=10)
    first.scatter(blank.x, blank.y, size, "k")
    first.scatter(
        given.x, given.y, 140, np.where(given.label, "C2", "C0"), marker="*", edgecolors="k"
    )
    first.set_title("The points and the two labels", fontsize=10)


def _spikes(settings: Settings, case: Row, random: np.random.Generator) -> list[Row]:
    """Figure 2: Laplace learning collapses to spikes at the labels, and five methods do not."""
    n, epsilon = (300, 0.3) if settings.tiny else (20_000, 0.05)
    points, y = random.random((n, 2)), np.full(n, -1)
    points[:2], y[:2] = [[0.25, 0.5], [0.75, 0.5]], [1, 0]
    graph = tow.epsilon_graph(points, epsilon, n_jobs=1)
    models: dict[str, Any] = {
        "Laplace": tow.LaplaceClassifier(),
        "p-Laplace, p = 2.05": tow.PLaplaceClassifier(p=2.05),
        "p-Laplace, p = 2.25": tow.PLaplaceClassifier(p=2.25),
        "WNLL": tow.LaplaceClassifier(reweighting="wnll"),
        "Laplace, order 2": tow.LaplaceClassifier(order=2),
        "PWLL": tow.LaplaceClassifier(reweighting="poisson"),
    }
    return [
        {"method": name, "x": point[0], "y": point[1], "u": 2 * score - 1}
        for name, model in models.items()
        for scores in [model.set_params(n_jobs=1).fit(graph, y).scores_[:, 1]]
        for point, score in zip(points, scores, strict=True)
    ]


def _draw_spikes(table: pd.DataFrame, figure: Figure, settings: Settings) -> None:
    figure.set_size_inches(11, 6.5)
    axes = figure.subplots(2, 3, subplot_kw={"projection": "3d"}).flat
    methods = table[table.trial == 0].groupby("method", sort=False)
    for ax, (name, shown) in zip(axes, methods, strict=True):
        plots.surface(shown[["x", "y"]], shown.u, ax=ax).view_init(18, -75)
        ax.set(title=name, xticks=[0, 1], yticks=[0, 1], zticks=[-1, 0, 1])


SUPERVISION = Experiment(lambda _: MOONS, _supervision, _draw_moons, trials=1)
LEARNERS = Experiment(lambda _: MOONS, _learners, _draw_moons, trials=20)
SPIKES = Experiment(lambda _: [{}], _spikes, _draw_spikes, trials=1)
