"""How the time grows with the classes, the components and the columns."""

from functools import partial
from typing import Any

import numpy as np
from sklearn.neighbors import NearestNeighbors

import tugofwar as tow
from tugofwar._base.arguments import Integers, Singles

from .harness import header, race, row
from .process import measure

CLASSES = """
import time
import numpy as np
import tugofwar as tow
from benches.growth import blobs
from tugofwar.datasets.dataset import few_labels
X, truth = blobs({rows}, {classes})
y, model = few_labels(truth, 3, 0), tow.AutoClassifier()
X = {data}
model.fit([[0], [1], [8], [9]], [0, -1, -1, 1])  # loads the libraries
start = time.perf_counter()
confidence = model.fit(X, y).confidence_
print(time.perf_counter() - start, np.mean((model.transduction_ == truth)[y < 0]))
print(confidence[y < 0].mean())
"""


def blobs(rows: int, classes: int) -> tuple[Singles, Integers]:
    """Round classes in 32 dimensions, which overlap if there are many."""
    random = np.random.default_rng(0)
    truth, centres = random.permutation(rows) % classes, random.normal(size=(classes, 32))
    return random.standard_normal((rows, 32), np.float32) + centres.astype("f4")[truth], truth


def classes() -> None:
    header("Rows", "Classes", "From", "Time", "Peak memory", "Accuracy", "Mean confidence")
    forms = {"the graph": "tow.knn_graph(X)", "the features": "X"}
    for rows, count in (50_000, 10), (50_000, 1000), (1_000_000, 1000):
        for form, data in list(forms.items())[rows > 50_000 :]:
            _, peak, (seconds, *shares) = measure(
                CLASSES.format(rows=rows, classes=count, data=data)
            )
            cells = f"{seconds:.2f} s", f"{peak:,.0f} MB", *(f"{share:.1%}" for share in shares)
            row(f"{rows:,}", f"{count:,}", form, *cells)


def islands(count: int) -> tuple[Any, Integers, Integers]:
    """40,000 points in so many far groups, each of two classes, with 800 labels in all."""
    random, rows = np.random.default_rng(0), np.arange(40_000)
    X = random.normal(size=(rows.size, 6))
    X[:, 0] += 3 * (truth := rows // count % 2)
    X[:, 1] += 100 * (rows % count)
    graph = tow.knn_graph(X)
    assert graph.components().max() + 1 == count
    return graph.to_scipy(), np.where(rows < 800, truth, -1), truth


def components() -> None:
    header("Learner", "One component", "200 components", "Ratio")
    problems = islands(1), islands(200)

    def fit(model: Any, W: Any, y: Integers, truth: Integers) -> None:
        assert np.mean(model.fit(tow.Graph(W), y).transduction_ == truth) > 0.8

    for name, model in {
        "The default": tow.AutoClassifier(),
        "The blend": tow.AutoClassifier(method="blend"),
        "Poisson": tow.PoissonClassifier(),
        "PWLL": tow.LaplaceClassifier(reweighting="poisson"),
        "p-Laplace": tow.PLaplaceClassifier(),
    }.items():
        (one, _), (many, _) = race(*(partial(fit, model, *problem) for problem in problems))
        row(name, f"{one:.3f} s", f"{many:.3f} s", f"{many / one:.1f}×")


def columns() -> None:
    header("Ten neighbours", "800 columns", "8,000 columns", "Ratio", "Least recall")
    for rows, rank in (5000, None), (10_000, None), (5000, 20), (20_000, 20):
        tables = [_table(rows, width, rank) for width in (800, 8000)]
        narrow, wide = race(*(partial(tow.nearest_neighbors, X, 10) for X in tables))
        recall = min(
            _recall(X, own.result[0]) for X, own in zip(tables, (narrow, wide), strict=True)
        )
        title = f"{rows:,} rows, " + (f"{rank} factors and noise" if rank else "noise alone")
        times = f"{narrow.seconds:.2f} s", f"{wide.seconds:.2f} s"
        row(title, *times, f"{wide.seconds / narrow.seconds:.1f}×", f"{recall:.3f}")


def _table(rows: int, width: int, rank: int | None) -> Singles:
    random = np.random.default_rng(0)
    table = random.standard_normal((rows, width), np.float32)
    if rank:
        table += random.normal(size=(rows, rank)).astype("f4") @ table[:rank]
    return table


def _recall(X: Singles, found: Integers) -> float:
    truth = NearestNeighbors(n_neighbors=11).fit(X).kneighbors(X[:300])[1][:, 1:]
    return float((found[:300, :, None] == truth[:, None, :]).any(axis=2).mean())


def run() -> None:
    for table in classes, components, columns:
        table()
        print()
