"""The experiments with IGT on published networks. docs/explanations/igt.md has their results."""

import time
import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.preprocessing import normalize

import tugofwar as tow

from .. import plots
from ..igt import IGT, GCNClassifier, IGTClassifier
from .experiment import Experiment, Figure, Row, Settings, grid, panels_by_data, share_legend
from .igt_setup import Setup, citation_networks, evaluate, igt_experiment, plot_means

# Judgements: the variants among which the validation rows choose, here and on WikiCS.
TRANSFORMS: dict[str, Row] = {
    "defaults": {},
    "scale 2": {"scale": 2},
    "PageRank at order 0": {"operator": "pagerank", "order": 0},
}
DECAYS = (5e-3, 5e-4, 5e-5)


def _accuracy(setup: Setup, case: Row, random: np.random.Generator) -> list[Row]:
    """A method that is "tuned" is its variant that does best on this trial's validation rows."""
    data = setup.data[case["data"]]
    split = data.split(case["split"], seed=random)
    variants: dict[str, Any] = {
        f"{head}, {name}": IGTClassifier(head=head, **options)
        for head in ("linear", "mlp")
        for name, options in TRANSFORMS.items()
    }
    variants |= {
        "GCN, defaults": GCNClassifier(),
        "GCN, decay 5e-5": GCNClassifier(weight_decay=5e-5),
    }
    rows = [
        {"variant": name, **evaluate(setup.configure(model, random), data, split)}
        for name, model in variants.items()
    ]
    candidates = {
        "IGT, linear": rows[0:1],
        "IGT, MLP": rows[3:4],
        "IGT, tuned": rows[:6],
        "GCN, tuned": rows[6:],
    }
    return [
        {"method": method, **max(entries, key=lambda row: row["validation"])}
        for method, entries in candidates.items()
    ]


def _draw_accuracy(table: pd.DataFrame, figure: Figure, settings: Settings) -> None:
    figure.set_size_inches(10, 2.2 * table.data.nunique())
    axes = figure.subplots(table.data.nunique(), 3, sharey=True, squeeze=False).flat
    for ax, (key, trials) in zip(axes, table.groupby(["data", "split"], sort=False), strict=True):
        plot_means(ax, trials, "method", "test")
        ax.set_title("{}, {} split: test accuracy (%)".format(*key), fontsize=9)


def _wikics(setup: Setup, case: Row, random: np.random.Generator) -> list[Row]:
    """WikiCS's protocol: stop early on a split's stopping rows, and tune on its validation rows."""
    data, number = setup.data["wikics"], case["split"]
    split, stopping = data.split("predefined", number), data.stopping(number)
    models: dict[str, Any] = {  # the IGT's settings are the paper's
        "IGT, linear": IGTClassifier(scale=1, order=1, rank=150),
        "IGT, MLP": IGTClassifier(head="mlp", scale=2, order=1, rank=35, dropout=0.8),
        "GCN": GCNClassifier(),
    }
    rows = []
    for method, model in models.items():
        setup.configure(model, random)
        tried: list[Row] = [
            {"method": method, "weight_decay": decay}
            | evaluate(model.set_params(weight_decay=decay), data, split, stopping)
            for decay in DECAYS
        ]
        rows.append(max(tried, key=lambda row: row["validation"]))
    return rows


def _draw_wikics(table: pd.DataFrame, figure: Figure, settings: Settings) -> None:
    plot_means(ax := figure.subplots(), table, "method", "test")
    ax.set_title("WikiCS: test accuracy (%)")


def _ablation_cases(settings: Settings) -> list[Row]:
    if settings.tiny:
        return grid(order=[0, 1], scale=[1, 2])
    return grid(order=[0, 1, 2, 3], scale=[1, 2, 3, 4, 8])


def _ablation(setup: Setup, case: Row, random: np.random.Generator) -> list[Row]:
    """Scale against order: the linear head on the validation rows of Cora's predefined split."""
    model = setup.configure(IGTClassifier(order=case["order"], scale=case["scale"]), random)
    data = setup.data["cora"]
    return [{"validation": evaluate(model, data, data.split("predefined"))["validation"]}]


def _draw_ablation(table: pd.DataFrame, figure: Figure, settings: Settings) -> None:
    figure.set_size_inches(6.5, 4)
    ax = plots.learning_curves(table, x="scale", y="validation", by="order", ax=figure.subplots())
    ax.set(xlabel="Scale J", ylabel="Validation accuracy (%)", title="Cora, linear head")


def _timing(setup: Setup, case: Row, random: np.random.Generator) -> list[Row]:
    """Seconds from features to labels, on all cores, with early stopping."""
    data, rows = setup.data[case["data"]], []
    split = data.split("predefined")
    models: dict[str, Any] = {
        "IGT, linear": IGTClassifier(),
        "IGT, MLP": IGTClassifier(head="mlp"),
        "GCN, 64 wide": GCNClassifier(),
        "GCN, 16 wide": GCNClassifier(hidden=(16,)),
    }
    for name, model in models.items():
        epochs = setup.configure(model, random).max_epochs
        evaluate(model.set_params(n_jobs=None, max_epochs=1), data, split)  # torch loads lazily
        start = time.perf_counter()
        scores = evaluate(model.set_params(max_epochs=epochs), data, split)
        rows.append({"method": name, "seconds": time.perf_counter() - start, **scores})
    return rows


def _draw_timing(table: pd.DataFrame, figure: Figure, settings: Settings) -> None:
    for ax, name, trials in panels_by_data(figure, table, (10, 2.6), sharey=True):
        plot_means(ax, trials, "method", "seconds")
        ax.set(title=name, xlabel="Seconds", xlim=(0, None))


def _prepare_few_labels(settings: Settings) -> Any:
    setup, graphs = Setup.load(settings), {}
    for name, data in setup.data.items():
        igt = setup.configure(IGT(), np.random.default_rng(settings.seed))
        S = igt.fit_transform(normalize(data.features, "l1"), graph=data.graph)
        graphs[name] = tow.knn_graph(S - S.mean(axis=0), metric="cosine", method="exact")
    return setup, graphs


def _few_labels(shared: Any, case: Row, random: np.random.Generator) -> list[Row]:
    """Label propagation on a graph of IGT features, beside each of the two alone.

    No method gets a validation set. All are scored on every unlabelled node, and an unreachable
    node counts as wrong.
    """
    (setup, graphs), name = shared, case["data"]
    data = setup.data[name]
    y = data.few_labels(case["labels_a_class"], seed=random)
    head = setup.configure(IGTClassifier(), random)
    fits = {"IGT, linear head": head.fit(data.features, y, graph=data.graph)}
    # The filter is never removed, because that would race with the trials on other threads.
    warnings.filterwarnings("ignore", r"\d+ of \d+ rows are unreachable")
    for where, graph in [("citations", data.graph), ("IGT graph", graphs[name])]:
        fits[f"p-Laplace on {where}"] = tow.PLaplaceClassifier(n_jobs=1).fit(graph, y)
        fits[f"Poisson on {where}"] = tow.PoissonClassifier(n_jobs=1).fit(graph, y)
    rows = (y < 0) & (data.labels >= 0)
    return [
        {"method": method, "accuracy": 100 * np.mean((fit.transduction_ == data.labels)[rows])}
        for method, fit in fits.items()
    ]


def _draw_few_labels(table: pd.DataFrame, figure: Figure, settings: Settings) -> None:
    for ax, name, trials in panels_by_data(figure, table, (12, 4), sharey=False):
        plots.learning_curves(
            trials, x="labels_a_class", y="accuracy", by="method", log=True, ax=ax
        )
        ax.set(title=name, xlabel="Labels a class", ylabel="Accuracy (%)")
    share_legend(figure, 5)


ACCURACY = igt_experiment(
    lambda settings: grid(data=citation_networks(settings), split=["predefined", "random", "full"]),
    _accuracy,
    _draw_accuracy,
)
WIKICS = igt_experiment(
    lambda s: grid(split=range(2 if s.tiny else 20)), _wikics, _draw_wikics, ["wikics"], trials=1
)
ABLATION = igt_experiment(_ablation_cases, _ablation, _draw_ablation, ["cora"])
TIMING = igt_experiment(
    lambda s: grid(data=citation_networks(s)), _timing, _draw_timing, alone=True
)
FEW_LABELS = Experiment(
    lambda settings: grid(
        data=citation_networks(settings),
        labels_a_class=[1, 20] if settings.tiny else [1, 2, 5, 10, 20],
    ),
    _few_labels,
    _draw_few_labels,
    trials=10,
    prepare=_prepare_few_labels,
    options=("device", "root"),
)
