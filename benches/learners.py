"""The other learners against GraphLearning: Fashion-MNIST, five labels a class, the same matrix."""

from collections.abc import Callable
from functools import partial
from typing import Any

import graphlearning as gl
import numpy as np
import scipy.sparse as sp

import tugofwar as tow

from .data import load, network
from .harness import header, race, row, versus


def run() -> None:
    graph, truth = network("fashion-mnist")
    W, y = sp.csr_matrix(graph.to_scipy()), load("fashion-mnist").few_labels(5)
    nodes, prior = np.flatnonzero(y >= 0), np.bincount(truth) / truth.size

    def ours(model: Any) -> Any:
        return model.fit(tow.Graph(W), y).transduction_

    def theirs(make: Callable[[Any], Any]) -> Any:
        return make(W).fit_predict(nodes, y[nodes])

    header("Learner", "tugofwar", "GraphLearning", "Ratio", "Same labels", "Accuracy", "Theirs")
    for name, model, peer in [
        ("Laplace", tow.LaplaceClassifier(), gl.ssl.laplace),
        (
            "PWLL",
            tow.LaplaceClassifier(reweighting="poisson"),
            partial(gl.ssl.laplace, reweighting="poisson"),
        ),
        ("Poisson", tow.PoissonClassifier(), gl.ssl.poisson),
        (
            "Poisson MBO",
            tow.PoissonMBOClassifier(class_prior=prior),
            partial(gl.ssl.poisson_mbo, class_priors=prior),
        ),
    ]:
        rounds = 1 if "MBO" in name else 7  # the peer takes minutes
        a, b = race(partial(ours, model), partial(theirs, peer), rounds=rounds)
        shares = (a.result == b.result, a.result == truth, b.result == truth)
        row(name, *versus(a, b), *(f"{np.mean(share):.2%}" for share in shares))
