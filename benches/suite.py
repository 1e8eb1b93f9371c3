"""Tables, networks and texts of many kinds, on which the default is tuned and judged."""

from functools import cache

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn import datasets

import tugofwar as tow

from . import derived, texts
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
    direction = {"directed": True} if name in ("chameleon", "texas") else {}
    links = tow.Graph.from_edges(edges.source, edges.target, ids=nodes.id, **direction)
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
