"""Figures 5 and 6: MNIST 4 against 9, and CIFAR-10 deer against dogs."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

import tugofwar as tow

from .. import plots
from .._base import arguments
from .._base.arguments import Integers
from .._base.atomic import replacing
from .experiment import Axes, Experiment, Figure, Row, Settings, binary_errors, grid, overlay


class Pair(NamedTuple):
    classes: tuple[int, int]
    image_shape: tuple[int, ...]
    title: str
    curves: str  # the name of the file of published curves


PAIRS = {
    "mnist": Pair((4, 9), (28, 28), "MNIST 4 and 9", "mnist_4_9"),
    "cifar10-deer-dog": Pair((4, 5), (32, 32, 3), "CIFAR-10 deer and dogs", "cifar10_deer_dog"),
}
DINO_SIZE = 168  # On such small images this is nearly as good as 224, in half the time.
LONG_EPOCHS = 100  # GraphLearning, which the authors used, trains its VAE for so many epochs.
LOOP_GRAPHS = ["ten neighbours", "nine neighbours and a self-loop"]
EMBEDDINGS = {"vae": "VAE", "dinov2": "DINOv2-small", "simclr": "SimCLR", "pixels": "raw pixel"}


def _images(name: str, settings: Settings) -> tuple[Any, Integers]:
    data = tow.datasets.load(name, settings.root, progress=settings.progress)
    step = data.labels.size // (400 if name == "mnist" else 80) if settings.tiny else 1
    return np.asarray(data.features[::step]).reshape(-1, *PAIRS[name].image_shape), data.labels[
        ::step
    ]


def _sample(labels: dict[str, Integers], case: Row, random: np.random.Generator) -> list[Row]:
    return [
        {"label": label, "row": row}
        for label in PAIRS[case["data"]].classes
        for row in random.choice(np.flatnonzero(labels[case["data"]] == label), 16, replace=False)
    ]


def _draw_samples(table: pd.DataFrame, figure: Figure, settings: Settings) -> None:
    figure.set_size_inches(10, 2.9)
    for ax, name in zip(figure.subplots(1, 2), PAIRS, strict=True):
        rows = table[(table.data == name) & (table.trial == 0)].row
        tiles = _images(name, settings)[0][rows]
        ax.imshow(np.vstack([np.hstack(list(line)) for line in np.split(tiles, 4)]), cmap="gray")
        ax.set(title=PAIRS[name].title, xticks=[], yticks=[])


def _label_counts(settings: Settings) -> list[int]:
    return [1, 4] if settings.tiny else [1, 2, 4, 8, 16, 32, 64]


def _cases(settings: Settings) -> list[Row]:
    arguments.choice("embedding", settings.embedding, [None, "dinov2", "simclr", "pixels"])
    counts = _label_counts(settings)
    return [
        case
        for name, embedding in zip(PAIRS, ["vae", settings.embedding or "dinov2"], strict=True)
        for case in grid(data=[name], embedding=[embedding], labels_a_class=counts)
    ]


def _embed(images: Any, embedding: str, settings: Settings) -> Any:
    if embedding == "pixels":
        return images.reshape(len(images), -1)
    from .. import embeddings  # needs torch, which Figure 5 and the workers do not

    options: Row = {"device": settings.device or "auto", "progress": settings.progress}
    if embedding == "dinov2":
        return embeddings.pretrained(images, size=DINO_SIZE, **options)
    options |= {"seed": settings.seed} | ({"epochs": 1} if settings.tiny else {})
    if embedding in ("vae", "long-vae"):
        longer: Row = {"epochs": LONG_EPOCHS} if embedding == "long-vae" else {}
        return embeddings.vae(images, **longer | options)
    options |= {"width": 4} if settings.tiny else {}
    return embeddings.simclr(images, **options)


def _embedded(name: str, embedding: str, settings: Settings) -> tuple[Any, Integers]:
    """The features and classes of the pair. Features are saved, so a resumed run has the same."""
    images, labels = _images(name, settings)
    path = settings.out / f"{name}-{embedding}-{len(images)}-{settings.seed}.npy"
    if not path.exists():
        features = _embed(images, embedding, settings)
        with replacing(path) as file:
            np.save(file, features)
    rows = np.isin(labels, PAIRS[name].classes)
    return np.load(path)[rows], (labels[rows] == PAIRS[name].classes[1]).astype(np.intp)


def _graphs(settings: Settings) -> dict[str, tuple[tow.Graph, Integers]]:
    graphs = {}
    for name, embedding in {case["data"]: case["embedding"] for case in _cases(settings)}.items():
        points, truth = _embedded(name, embedding, settings)
        graphs[name] = tow.knn_graph(points, method="exact"), truth
    return graphs


def _drawn_labels(truth: Integers, count: int, random: np.random.Generator) -> Integers:
    drawn = [random.choice(np.flatnonzero(truth == k), count, replace=False) for k in (0, 1)]
    return np.concatenate(drawn)


def _trial(graphs: Any, case: Row, random: np.random.Generator) -> list[Row]:
    graph, truth = graphs[case["data"]]
    return binary_errors(graph, truth, _drawn_labels(truth, case["labels_a_class"], random))


def _loop_graphs(settings: Settings) -> tuple[list[tow.Graph], Integers]:
    """MNIST's graph without and with the self-loops that the authors' graph had.

    A ``Graph`` has no loops, but a leaf acts as one, since it takes its only neighbour's value.
    """
    points, truth = _embedded("mnist", "long-vae", settings)
    nine, leaves = tow.knn_graph(points, 9, method="exact").to_scipy(), sp.eye_array(truth.size)
    blocks: Any = [[nine, leaves], [leaves, None]]
    return [tow.knn_graph(points, method="exact"), tow.Graph(sp.block_array(blocks))], truth


def _loop_trial(shared: Any, case: Row, random: np.random.Generator) -> list[Row]:
    graphs, truth = shared
    nodes = _drawn_labels(truth, case["labels_a_class"], random)
    return [
        {"graph": name} | row
        for name, graph in zip(LOOP_GRAPHS, graphs, strict=True)
        for row in binary_errors(graph, truth, nodes)
    ]


def _plot_errors(ax: Axes, trials: Any, pair: Pair, variant: str, settings: Settings) -> None:
    plots.learning_curves(trials, x="labels_a_class", y="error_percent", by="p", log=True, ax=ax)
    ax.set(title=f"{pair.title}, {variant}", xlabel="Labels a class", ylabel="Error (%)")
    overlay(ax, settings, pair.curves)


def _draw(table: pd.DataFrame, figure: Figure, settings: Settings) -> None:
    for ax, (name, pair) in zip(figure.subplots(1, 2), PAIRS.items(), strict=True):
        trials = table[table.data == name]
        _plot_errors(ax, trials, pair, f"{EMBEDDINGS[trials.embedding.iloc[0]]} features", settings)


def _draw_loops(table: pd.DataFrame, figure: Figure, settings: Settings) -> None:
    for ax, name in zip(figure.subplots(1, 2, sharey=True), LOOP_GRAPHS, strict=True):
        _plot_errors(ax, table[table.graph == name], PAIRS["mnist"], name, settings)


SAMPLES = Experiment(
    lambda _: grid(data=PAIRS),
    _sample,
    _draw_samples,
    trials=1,
    prepare=lambda settings: {name: _images(name, settings)[1] for name in PAIRS},
    options=("root",),
)
LABEL_RATES = Experiment(
    _cases,
    _trial,
    _draw,
    trials=100,
    prepare=_graphs,
    options=("embedding", "device", "root", "reference"),
)
LOOPS = Experiment(
    lambda settings: grid(labels_a_class=_label_counts(settings)),
    _loop_trial,
    _draw_loops,
    trials=100,
    prepare=_loop_graphs,
    options=("device", "root", "reference"),
)
