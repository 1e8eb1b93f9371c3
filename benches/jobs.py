"""The jobs beside classification, each against what its users would otherwise reach for."""

import warnings
from typing import Any

import numpy as np
import scipy.sparse as sp
from graphlearning import ssl
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans, SpectralClustering
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics import average_precision_score, r2_score
from sklearn.metrics.cluster import contingency_matrix
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.preprocessing import normalize

import tugofwar as tow
from tugofwar._base.arguments import Floats, Integers

from .corpus import task
from .data import load
from .harness import header, race, row, versus
from .jobs_data import SET_ASIDE, quantities, several_labels

NETWORKS = ["email-eu-core", "polblogs", "cora", "citeseer", "pubmed", "facebook", "deezer"]
TEXTS = ["trec", "banking77", "clinc150"]
DRAWS = 12


def percents(values: Any) -> list[str]:
    return [f"{100 * own:.1f}" for own in np.mean(values, axis=0)]


def pagerank(weights: Any, positives: Integers) -> Floats:
    start = np.bincount(positives, minlength=weights.shape[0]) / positives.size
    steps, ranks = normalize(weights, "l1").T.tocsr(), start
    for _ in range(80):
        ranks = 0.15 * start + 0.85 * (steps @ ranks)
    return ranks


def ranking() -> None:
    header("Data", "`rank`", "From the links alone", "PageRank", "Over the degree", "Cosine")
    for name in NETWORKS + TEXTS:
        (X, links, truth), random, found = task(name), np.random.default_rng(7), []
        weights = (links or tow.knn_graph(X)).to_scipy()
        classes = np.flatnonzero(np.bincount(truth[truth >= 0]) >= 25)
        for wanted in np.resize(random.permutation(classes), DRAWS):
            positives = random.choice(np.flatnonzero(truth == wanted), 10, replace=False)
            alone = None if links is None else tow.rank(links, positives)
            walked = pagerank(weights, positives)
            scores = [alone if X is None else tow.rank(X, positives, graph=links), alone, walked]
            scores.append(walked / np.maximum(weights.sum(axis=1), 1e-12))
            scores.append(None if X is None else normalize(X) @ X[positives].mean(axis=0))
            rest = np.delete(np.arange(truth.size), positives)
            found.append(
                [
                    np.nan
                    if own is None
                    else average_precision_score(truth[rest] == wanted, own[rest])
                    for own in scores
                ]
            )
        row(name, *(own.replace("nan", "") for own in percents(found)))


def macro_f1(truth: Floats, said: Any) -> float:
    return float(
        np.mean(
            2 * np.sum(truth * said, axis=0) / np.maximum(truth.sum(axis=0) + said.sum(axis=0), 1)
        )
    )


def peers_chances(data: Any, Y: Floats, known: Integers) -> list[Floats]:
    """On a network, logistic regression sees each node's row of links, and its friends vote."""
    is_network = isinstance(data, tow.Graph)
    X, regressed = data.to_scipy() if is_network else data / data.std(), np.zeros(Y.shape)
    for column in np.flatnonzero(np.ptp(Y[known], axis=0)):
        model = LogisticRegression(max_iter=500).fit(X[known], Y[known, column])
        regressed[:, column] = model.predict_proba(X)[:, 1]
    if is_network:
        return [regressed, normalize(X[:, known], "l1") @ Y[known]]
    return [
        regressed,
        Y[known][KNeighborsClassifier(3).fit(X[known], known).kneighbors(X)[1]].mean(axis=1),
    ]


def several() -> None:
    header("Data", "Rows labelled", "Ours", "Logistic regression", "Vote of neighbours")
    for name, count, draws in [
        ("digits", 30, 10),
        ("digits", 100, 10),
        ("deezer", 400, 2),
        ("deezer", 4000, 2),
    ]:
        (data, Y), found = several_labels(name), []
        for seed in range(draws):
            known, rest = np.split(np.random.default_rng(seed).permutation(len(Y)), [count])
            given = Y.copy()
            given[rest] = np.nan
            scores = [
                macro_f1(Y[rest], tow.MultiLabelClassifier().fit(data, given).transduction_[rest])
            ]
            for chances in peers_chances(data, Y, known):
                limits = 0.5, Y[known].mean(axis=0)
                scores += [macro_f1(Y[rest], chances[rest] > own) for own in limits]
            found.append(scores)
        ours, *theirs = percents(found)
        row(name, f"{count:,}", ours, "{} ({})".format(*theirs[:2]), "{} ({})".format(*theirs[2:]))


def regression() -> None:
    header("Table", "R², ours", "Ridge", "k-NN", "Within the 90% interval")
    neighbors = {"n_neighbors": [1, 3, 5, 10, 20], "weights": ["uniform", "distance"]}
    for name in SET_ASIDE:
        (X, y), found = quantities(name), []
        for seed in range(30):
            known, rest = np.split(np.random.default_rng(seed).permutation(y.size), [50])
            model = tow.AutoRegressor().fit(X, dict(zip(known, y[known], strict=True)))
            peers = (
                RidgeCV(np.logspace(-2, 3, 20)),
                GridSearchCV(KNeighborsRegressor(), neighbors, scoring="neg_mean_squared_error"),
            )
            said = [model.transduction_, *(own.fit(X[known], y[known]).predict(X) for own in peers)]
            low, high = model.interval_[rest].T
            found.append(
                [
                    *(r2_score(y[rest], own[rest]) for own in said),
                    np.mean((low <= y[rest]) & (y[rest] <= high)),
                ]
            )
        row(name, *percents(found))


def matched(truth: Integers, clusters: Integers) -> float:
    counts = contingency_matrix(truth, clusters)
    return float(counts[linear_sum_assignment(-counts)].sum() / truth.size)


def clustering() -> None:
    header("Data", "`cluster`", "k-means", "Spectral clustering")
    for name in "digits", "mnist-10k", "banking77", "clinc150":
        X, _, truth = task(name)
        n, found = truth.max() + 1, []
        for seed in range(3):
            spectral = SpectralClustering(
                n, affinity="nearest_neighbors", n_init=3, random_state=seed
            )
            peers = (
                own.fit_predict(X) for own in (KMeans(n, n_init=3, random_state=seed), spectral)
            )
            found.append([matched(truth, own) for own in (tow.cluster(X, n, seed=seed), *peers)])
        row(name, *percents(found))


def times() -> None:
    data = load("fashion-mnist")
    X, truth, y = np.asarray(data.features, "f4"), data.labels, data.few_labels(5)
    values = np.where(y < 0, np.nan, X.mean(axis=1))
    Y = np.where(y[:, None] < 0, np.nan, y[:, None] >> np.arange(4) & 1)
    calls = {
        "`AutoClassifier`": lambda: tow.AutoClassifier().fit(X, y).confidence_,
        "`cluster`": lambda: tow.cluster(X, 10),
        "`rank`": lambda: tow.rank(X, np.flatnonzero(y == 0)),
        "`AutoRegressor`": lambda: tow.AutoRegressor().fit(X, values),
        "`MultiLabelClassifier`": lambda: tow.MultiLabelClassifier().fit(X, Y),
    }
    timed = race(*calls.values())
    header("Fashion-MNIST, 70,000 rows", "Time", "Against the classifier")
    for name, own in zip(calls, timed, strict=True):
        row(name, f"{own.seconds:.1f} s", f"{own.seconds / timed[0].seconds:.2f}×")
    print(f"\nIts clusters match {matched(truth, timed[1].result):.1%} of the classes.")


def weighted() -> None:
    digits = tow.datasets.load("digits")
    weights, draws = (
        sp.csr_matrix(tow.knn_graph(digits.features).to_scipy()),
        [digits.few_labels(1, seed=own) for own in range(10)],
    )

    def ours() -> list[Integers]:
        models = [
            tow.PLaplaceClassifier(p=np.inf, weighted=True).fit(tow.Graph(weights), y)
            for y in draws
        ]
        assert all(own.error_bound_ <= 1e-4 for own in models)
        return [own.transduction_ for own in models]

    def theirs() -> list[Integers]:
        return [
            ssl.amle(weights, weighted=True).fit_predict(np.flatnonzero(y >= 0), y[y >= 0])
            for y in draws
        ]

    timed = race(ours, theirs)
    header("Ten fits", "GraphLearning", "Ratio", "Accuracy", "Theirs")
    row(*versus(*timed), *(f"{np.mean(own.result == digits.labels):.1%}" for own in timed))


def run() -> None:
    warnings.simplefilter("ignore")  # of rare genres, and of the peers' graphs
    for table in ranking, several, regression, clustering, times, weighted:
        table()
        print()
