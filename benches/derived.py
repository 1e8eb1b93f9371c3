"""Problems derived from the development sets, so that the default's priors see every kind.

A name is a data set and the changes to make to it, such as ``clinc150 classes=50 merge=5``.
"""

from functools import cache

import numpy as np
import scipy.sparse as sp
from sklearn import datasets
from sklearn.preprocessing import normalize, scale

import tugofwar as tow
from tugofwar._base.arguments import Flags, Integers

from . import corpus
from .corpus import Task

_TASKS = """
mnist, mnist-10k, digits, trec, banking77 classes=30, clinc150 classes=50, pubmed, facebook,
mnist-10k rows=3000 merge=3, mnist-10k classes=3 tail=0, categories, wine scaled, iris,
digits tail=0, digits merge=2, digits noise=15, moons, circles, clusters, clusters tail=0, linear,
overlapping, overlapping tail=0, cora words, citeseer words, trec tail=0, clinc150 classes=4,
banking77 classes=30 tail=0, banking77 classes=6, clinc150 classes=50 merge=5 neighbors links,
cora shuffled, cora like=0, cora unlike, citeseer unlike, citeseer like=30, cora like=70,
overlapping like=60, overlapping like=20, overlapping unlike, overlapping like=0, digits like=40,
overlapping like=80 shuffled, linear like=50, cora links, citeseer links, pubmed links,
cora unlike links, overlapping like=60 links, overlapping unlike links, digits neighbors links,
mnist-10k rows=5000 neighbors links, cora merge=2, email-eu-core merge=2
"""
TASKS = [name.strip() for name in _TASKS.split(",")]


def _synthetic(name: str) -> Task | None:
    random = np.random.default_rng(1)
    match name:
        case "wine" | "breast_cancer" | "iris":
            X, truth = getattr(datasets, f"load_{name}")(return_X_y=True)
        case "moons":
            X, truth = datasets.make_moons(2000, noise=0.12, random_state=0)
        case "circles":
            X, truth = datasets.make_circles(2000, noise=0.09, factor=0.5, random_state=0)
        case "clusters":
            X, truth = datasets.make_classification(
                3000, 30, n_informative=8, n_classes=4, class_sep=1.5, random_state=0
            )
        case "linear":
            X = random.normal(size=(3000, 12))
            truth = (X @ random.normal(size=(12, 3)) + random.normal(0, 0.7, (3000, 3))).argmax(1)
        case "overlapping":
            truth = random.integers(3, size=2000)
            X = random.normal(size=(2000, 8)) + 1.2 * np.eye(3, 8)[truth]
        case "categories":
            kinds = [
                np.eye(k)[random.choice(k, 3000, p=random.dirichlet([1] * k))] for k in (2, 5, 9)
            ]
            X = np.hstack([random.normal(size=(3000, 4)), *kinds])
            truth = (X @ random.normal(size=(20, 3)) + random.gumbel(size=(3000, 3))).argmax(1)
        case _:
            return None
    return Task(X, None, truth)


def _rows(task: Task, rows: Integers | Flags) -> Task:
    return Task(task.X[rows], None, np.unique(task.truth[rows], return_inverse=True)[1])


def _rewired(task: Task, like: int | None, random: np.random.Generator) -> Task:
    """Three links a node. ``like`` percent stay in its class, or with None, go to the next two."""
    n, sizes = task.truth.size, np.bincount(task.truth[task.truth >= 0])
    order = np.argsort(np.where(task.truth < 0, n, task.truth), kind="stable")
    sources = random.integers(n, size=3 * n)
    classes = (task.truth[sources] + (like is None) * random.integers(1, 3, 3 * n)) % sizes.size
    targets = order[(np.cumsum(sizes) - sizes)[classes] + random.integers(sizes[classes])]
    if like is not None:
        targets = np.where(
            random.random(3 * n) < like / 100, targets, random.integers(n, size=3 * n)
        )
    kept = sources != targets
    links = tow.Graph.from_edges(sources[kept], targets[kept], ids=np.arange(n))
    return task._replace(links=links)


@cache
def task(name: str) -> Task:
    if " " not in name:
        return _synthetic(name) or corpus.task(name)
    rest, last = name.rsplit(" ", 1)
    base, (change, _, number) = task(rest), last.partition("=")
    random, (X, links, truth) = np.random.default_rng(1), base
    match change:
        case "scaled":
            return base._replace(X=scale(X))
        case "tail":
            return base.long_tail(int(number))
        case "rows":
            return _rows(base, random.permutation(truth.size)[: int(number)])
        case "classes":
            return _rows(base, np.isin(truth, random.permutation(truth.max() + 1)[: int(number)]))
        case "merge":
            merged = random.permutation(truth.max() + 1)[truth] % int(number)
            return base._replace(truth=np.where(truth < 0, -1, merged))
        case "noise":  # in tenths of the rows' own spread, along as many directions as it has
            centered = X - X.mean(axis=0)
            others = centered[random.permutation(truth.size)] * random.choice([-1, 1], X.shape[1])
            return base._replace(X=X + int(number) / 10 * others.astype(X.dtype))
        case "words":
            return _rows(Task(sp.csr_array(normalize(X)), None, truth), abs(X).sum(axis=1) > 0)
        case "links":
            return Task(None, links, truth)
        case "neighbors":
            return Task(X, tow.knn_graph(X, 10), truth)
        case "shuffled":
            return base._replace(X=X[random.permutation(truth.size)])
        case "like":
            return _rewired(base, int(number), random)
        case "unlike":
            return _rewired(base, None, random)
    raise ValueError(f"{name} has an unknown change.")
