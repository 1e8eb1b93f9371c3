"""The texts, tables, images and networks on which the default is judged.

Constants of the default are chosen on ``DEVELOPMENT`` alone.
"""

import json
import os
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pooch
import scipy.sparse as sp
from sklearn.preprocessing import scale

import tugofwar as tow
from tugofwar._base.arguments import Integers

from .data import load, network

DEVELOPMENT = ["trec", "clinc150", "banking77", "mnist-10k", "penguins", "adult"]
DEVELOPMENT += ["cora", "citeseer", "pubmed", "facebook", "email-eu-core", "digits"]
SET_ASIDE = ["fashion-10k", "deer-dog", "letter", "trec-fine", "polblogs", "deezer"]
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
TAIL = 30  # the largest class of a long tail, over its smallest


class Task(NamedTuple):
    """Features, links or both. A class of -1 is unknown, or out of scope."""

    X: Any
    links: tow.Graph | None
    truth: Integers

    def long_tail(self, seed: int) -> "Task":
        """Class sizes that fall geometrically, in random order."""
        random, sizes = np.random.default_rng(seed), np.bincount(self.truth)
        shares = random.permutation(np.geomspace(1, 1 / TAIL, sizes.size))
        kept = [
            random.permutation(np.flatnonzero(self.truth == k))[: max(round(size * share), 1)]
            for k, (size, share) in enumerate(zip(sizes, shares, strict=True))
        ]
        rows = np.sort(np.concatenate(kept))
        return Task(self.X[rows], None, self.truth[rows])


def path(name: str) -> Path:
    return Path(os.environ["TUGOFWAR_DATA"]) / name


def codes(names: Any) -> Integers:
    return np.unique(np.asarray(names), return_inverse=True)[1]


def _embedded(name: str, texts: list[str]) -> Any:
    stored = Path(pooch.os_cache("tugofwar")) / "benches" / f"{name}.npy"
    if not stored.exists():
        from sentence_transformers import SentenceTransformer

        stored.parent.mkdir(parents=True, exist_ok=True)
        np.save(stored, SentenceTransformer(ENCODER).encode(texts, normalize_embeddings=True))
    return np.load(stored)


def trec(fine: bool) -> tuple[list[str], Integers]:
    files = (path(f"text/trec/TREC.{part}") for part in ("train", "test"))
    lines = [
        line.split(" ", 1) for file in files for line in file.read_text("latin-1").splitlines()
    ]
    names = [name if fine else name.split(":")[0] for name, _ in lines]
    return [text for _, text in lines], codes(names)


def clinc_with_strangers() -> Task:
    parts = json.loads(path("text/clinc150/data_full.json").read_text())
    texts, names = zip(*(pair for part in sorted(parts) for pair in parts[part]), strict=True)
    inside, truth = np.array(names) != "oos", np.full(len(names), -1)
    truth[inside] = codes(np.array(names)[inside])
    return Task(_embedded("clinc150", list(texts)), None, truth)


def _facebook() -> Task:
    folder = path("graphs/facebook-pages")
    pages, edges = (pd.read_csv(folder / f"facebook_{part}.csv") for part in ("target", "edges"))
    words = json.loads((folder / "facebook_features.json").read_text())
    rows, columns = np.array([(int(page), word) for page in words for word in set(words[page])]).T
    links = tow.Graph.from_edges(edges.id_1, edges.id_2, ids=pages.id)
    return Task(sp.csr_array((np.ones(rows.size), (rows, columns))), links, codes(pages.page_type))


def _deezer() -> Task:
    """Who likes dance music, from friendships and the other genres that they like."""
    genres = json.loads(path("graphs/deezer-ro/RO_genres.json").read_text())
    liked = pd.Series([genres[str(user)] for user in range(len(genres))]).str.join("|")
    table, edges = liked.str.get_dummies(), pd.read_csv(path("graphs/deezer-ro/RO_edges.csv"))
    links = tow.Graph.from_edges(edges.node_1, edges.node_2, ids=np.arange(len(table)))
    truth = table.pop("Dance").to_numpy()
    return Task(sp.csr_array(table.to_numpy(float)), links, truth)


def _table(name: str) -> Task:
    """Numbers standardised, and categories one-hot."""
    table = pd.read_csv(path(f"tables/{name}.csv"))
    if name == "penguins":
        table = table.filter(regex="species|_mm|_g").dropna()
    target = table.pop({"adult": table.columns[-1]}.get(name, table.columns[0]))
    table = table.drop(columns="fnlwgt", errors="ignore")
    numbers = table.select_dtypes("number").columns
    table[numbers] = scale(table[numbers])
    return Task(pd.get_dummies(table).to_numpy(float), None, codes(target))


@cache
def task(name: str) -> Task:
    match name:
        case "trec" | "trec-fine":
            texts, truth = trec(fine=name == "trec-fine")
            return Task(_embedded("trec", texts), None, truth)
        case "clinc150":
            X, _, truth = clinc_with_strangers()
            return Task(X[truth >= 0], None, truth[truth >= 0])
        case "banking77":
            files = (path(f"text/banking77/{part}.csv") for part in ("train", "test"))
            table = pd.concat(map(pd.read_csv, files))
            return Task(_embedded(name, table.text.tolist()), None, codes(table.category))
        case "mnist-10k" | "fashion-10k":
            data = load("mnist" if name == "mnist-10k" else "fashion-mnist")
            return Task(
                np.asarray(data.features, "f4")[-10_000:] / 255, None, data.labels[-10_000:]
            )
        case "deer-dog":
            data = load("cifar10-deer-dog")
            return Task(np.asarray(data.features, "f4") / 255, None, codes(data.labels))
        case "penguins" | "adult" | "letter":
            return _table(name)
        case "facebook":
            return _facebook()
        case "deezer":
            return _deezer()
        case "email-eu-core" | "polblogs":
            return Task(None, *network(name))
    data = load(name)
    return Task(data.features, data.graph, data.labels)


def draw(truth: Integers, per_class: int, at_random: bool, seed: int) -> Integers:
    """Rows to label: so many of each class but at most half of it, or as many in all at random."""
    random, classes = np.random.default_rng(seed), np.arange(truth.max() + 1)
    if at_random:
        return np.sort(random.permutation(np.flatnonzero(truth >= 0))[: per_class * classes.size])
    members = (random.permutation(np.flatnonzero(truth == k)) for k in classes)
    return np.sort(
        np.concatenate([own[: min(per_class, max(own.size // 2, 1))] for own in members])
    )
