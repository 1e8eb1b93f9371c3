"""Tables, networks and texts of many kinds, on which the default is tuned and judged."""

from functools import cache

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn import datasets

import tugofwar as tow
from tugofwar._base.arguments import Integers

from . import corpus, derived, texts
from .corpus import Task, codes, path

MAX_ROWS = 3000  # of a table
FILES = ["bank", "car", "credit-g", "kr-vs-kp", "mushroom", "optdigits", "segment", "sick"]
FILES += ["soybean", "titanic", "vehicle", "wine-white"]
OTHER_FILES = {"adult": "income", "letter": None, "penguins": "species"}  # with the class column
QUANTITIES = ["abalone", "housing", "mpg"]  # cut into three classes
TABLES = [*FILES, *OTHER_FILES, *QUANTITIES, "breast_cancer", "rules"]
ROLE_NETWORKS = [
    "airports-brazil",
    "airports-usa",
    "chameleon",
    "minesweeper",
    "texas",
    "twitch-pt",
]
NETWORKS = [*ROLE_NETWORKS, "cora", "citeseer", "email-eu-core", "polblogs"]
TEXTS = ["banking77", "trec", "sst2", "sib-en", "semeval-llm", "bbc", "sms", "tweet-emotion"]
TEXTS += ["stance-llm", "trec-fine"]
SAME_ROWS = {"optdigits": "digits", "trec-fine": "trec", "mnist-10k": "mnist"}
N_FOLDS = 4


def _table(name: str) -> tuple[pd.DataFrame, pd.Series]:
    if name == "breast_cancer":
        return datasets.load_breast_cancer(return_X_y=True, as_frame=True)
    if name == "rules":  # three of twenty columns decide, and a twentieth of the rows are noise
        random = np.random.default_rng(0)
        X = pd.DataFrame(random.normal(size=(MAX_ROWS, 20)))
        holds = ((X[0] > 0.3) & (X[1] > -0.8)) | (X[2] > 1.2)
        return X, holds ^ (random.random(MAX_ROWS) < 0.05)
    if name in OTHER_FILES:
        table = pd.read_csv(path(f"tables/{name}.csv")).sample(frac=1, random_state=0)
        return table, table.pop(OTHER_FILES[name] or table.columns[0])
    table = pd.read_csv(path(f"suite/{'tables' if name in FILES else 'quantities'}/{name}.csv"))
    target = table.pop("label")
    return table, target if name in FILES else pd.qcut(target, 3, labels=False)


def _network(name: str) -> Task:
    folder = path(f"suite/networks/{name}")
    nodes, edges = (pd.read_csv(folder / f"{part}.csv") for part in ("nodes", "edges"))
    directed = name in ("chameleon", "texas")
    links = tow.Graph.from_edges(edges.source, edges.target, ids=nodes.id, directed=directed)
    has_features = (stored := folder / "features.npz").exists()
    return Task(
        sp.csr_array(sp.load_npz(stored)) if has_features else None, links, codes(nodes.label)
    )


@cache
def task(name: str) -> Task:
    """The name of a set above, ``texts:`` and one of ``TEXTS``, or one that ``derived`` knows."""
    if name in TABLES:
        table, target = (part[:MAX_ROWS] for part in _table(name))
        return Task(tow.Encoder("table").fit_transform(table), None, codes(target))
    if name.startswith("texts:"):
        rows, truth = texts.load(name.removeprefix("texts:"))
        return Task(tow.Encoder().fit_transform(rows), None, truth)
    return _network(name) if name in ROLE_NETWORKS else derived.task(name)


def family(name: str) -> str:
    """The data set that a problem was made of. Tuning leaves out a whole family at a time."""
    base = name.removeprefix("texts:").split()[0]
    return SAME_ROWS.get(base, base)


def fold_of(name: str) -> int:
    """Tables, networks and texts are each dealt out in turn, so every fold has some of each."""
    dealt = [*TABLES, *NETWORKS, *TEXTS, *map(family, derived.TASKS)]
    return list(dict.fromkeys(map(family, dealt))).index(family(name)) % N_FOLDS


def picked(truth: Integers, how: str, count: int, seed: int) -> Integers:
    """Rows to label: ``count`` at "random" but at most half, or so many of "each" class."""
    if how == "each":
        return corpus.draw(truth, count, False, seed)
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(truth >= 0))
    return rows[: min(count, rows.size // 2)]


def fitted(model: tow.AutoClassifier, task: Task, how: str, count: int, seed: int) -> Integers:
    """Fits the model, and returns its ``y``. "suggested" rows follow one of each of two classes."""
    y = np.full_like(task.truth, -1)

    def fit_with(rows: Integers) -> None:
        y[rows] = task.truth[rows]
        if task.X is None:
            model.fit(task.links, y)
        else:
            model.fit(task.X, y, graph=task.links)

    if how != "suggested":
        fit_with(picked(task.truth, how, count, seed))
        return y
    shuffled = picked(task.truth, "random", task.truth.size, seed)
    fit_with(shuffled[np.sort(np.unique(task.truth[shuffled], return_index=True)[1])[:2]])
    for total in np.geomspace(count / 4, count, 4).round():
        fit_with(model.suggest(int(total - np.sum(y >= 0))))
    return y
