"""The wait for the default's labels and confidence: Fashion-MNIST, five labels a class."""

from typing import Any

import graphlearning as gl
import numpy as np

import tugofwar as tow
from tugofwar._base.arguments import Integers

from .data import load
from .harness import Timed, header, race, row, versus

STEPS, ROUNDS = 100, 5


def confident(model: tow.AutoClassifier, X: Any, y: Integers) -> Integers:
    assert np.all(model.fit(X, y).confidence_ > 0)
    return model.transduction_


class Loop:
    """A user who labels each row that is suggested."""

    def __init__(self, X: Any, y: Integers, truth: Integers, **options: Any) -> None:
        self.X, self.y, self.truth, self.options = X, y.copy(), truth, options
        self.model = tow.AutoClassifier(warm_start=True, **options).fit(X, y)

    def steps(self) -> Integers:
        for _ in range(STEPS // ROUNDS):
            rows = self.model.suggest(1)
            self.y[rows] = self.truth[rows]
            confident(self.model, self.X, self.y)
        return self.model.transduction_

    def drift(self) -> tuple[str, ...]:
        fresh = tow.AutoClassifier(**self.options).fit(self.X, self.y)
        same = np.mean(fresh.transduction_ == self.model.transduction_)
        gap = np.abs(fresh.confidence_ - self.model.confidence_).mean()
        right = (np.mean(own.transduction_ == self.truth) for own in (self.model, fresh))
        return f"{same:.2%}", f"{gap:.3f}", *(f"{share:.2%}" for share in right)


def run() -> None:
    data = load("fashion-mnist")
    made: dict[str, Any] = {}
    X, y, truth = np.asarray(data.features, np.float32), data.few_labels(5), data.labels

    def poisson(y: Integers) -> Integers:
        return gl.ssl.poisson(made["W"]).fit_predict(np.flatnonzero(y >= 0), y[y >= 0])

    def from_pixels() -> Integers:
        made["W"] = gl.weightmatrix.knn(X, 10)
        return poisson(y)

    def report(title: str, ours: Timed, peer: Timed) -> None:
        right = (f"{np.mean(own.result == truth):.1%}" for own in (ours, peer))
        row(title, *versus(ours, peer), *right)

    header("Work", "The default", "GraphLearning", "Ratio", "Accuracy", "Theirs")
    report("From pixels", *race(lambda: confident(tow.AutoClassifier(), X, y), from_pixels))
    loops = {
        "the matrix": Loop(made["W"], y, truth, kernel="precomputed"),
        "the pixels": Loop(X, y, truth),
    }
    ours, *steps, peer = race(
        lambda: confident(tow.AutoClassifier(kernel="precomputed"), made["W"], y),
        *(loop.steps for loop in loops.values()),
        lambda: poisson(y),
        rounds=ROUNDS,
    )
    report("From GraphLearning's matrix", ours, peer)
    for (name, loop), (seconds, labels) in zip(loops.items(), steps, strict=True):
        each = Timed(seconds * ROUNDS / STEPS, labels)
        report(
            f"`suggest`, a label and a refit on {name}", each, Timed(peer.seconds, poisson(loop.y))
        )
    print()
    header(f"After {STEPS} refits on", "Labels as fresh", "Gap in confidence", "Accuracy", "Fresh")
    for name, loop in loops.items():
        row(name, *loop.drift())

    old, new = X[:60_000], X[60_000:]
    models = [tow.AutoClassifier().fit(old, y[:60_000]) for _ in range(ROUNDS)]
    first, graph = race(
        lambda: models.pop().predict(new), lambda: tow.knn_graph(old), rounds=ROUNDS
    )
    print(
        f"\nA first predict for 10,000 rows takes {first.seconds:.2f} s, which is "
        f"{first.seconds / graph.seconds:.2f} of the {graph.seconds:.2f} s for the graph of "
        f"60,000. It is {np.mean(first.result == truth[60_000:]):.1%} right."
    )
