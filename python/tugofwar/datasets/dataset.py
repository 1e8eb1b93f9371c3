"""A labelled data set and its splits."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from .. import arguments
from ..arguments import Integers, Seed
from ..graph import Graph
from ..matrices import Features

Split: TypeAlias = tuple[Integers, Integers, Integers]
VALIDATION, TEST, TRAIN_A_CLASS = 500, 1000, 20


@dataclass(frozen=True, eq=False)
class Dataset:
    """``features`` has one row for each of ``labels``, in which -1 marks an unknown class.

    ``graph`` is None where the data comes without one.
    """

    name: str
    features: Features = field(repr=False)
    labels: Integers = field(repr=False)
    graph: Graph | None = None
    _splits: Mapping[str, Split] = field(default_factory=dict, repr=False)

    def split(self, name: str, seed: Seed = 0) -> Split:
        """The positions of the training, validation and test rows.

        "predefined" is the publishers' split. "random" draws 20 rows a class, 500 and 1,000.
        "full" draws 500 and 1,000 and trains on the rest.
        """
        arguments.choice("name", name, [*self._splits, "random", "full"])
        if name in self._splits:
            train, validation, test = (part.copy() for part in self._splits[name])
            return train, validation, test
        random = np.random.default_rng(arguments.seed("seed", seed))
        known = random.permutation(np.flatnonzero(self.labels >= 0))
        if name == "full":
            train = np.sort(known[VALIDATION + TEST :])
        else:
            train = np.flatnonzero(self.few_labels(TRAIN_A_CLASS, seed=random) >= 0)
        rest = known[~np.isin(known, train)]
        return train, np.sort(rest[:VALIDATION]), np.sort(rest[VALIDATION:][:TEST])

    def few_labels(self, per_class: int, *, seed: Seed = 0) -> Integers:
        """A ``y`` that keeps so many random labels of each class, and has -1 elsewhere."""
        return few_labels(self.labels, per_class, seed)


def few_labels(labels: Integers, per_class: int, seed: Seed) -> Integers:
    per_class = arguments.count("per_class", per_class)
    random, y = np.random.default_rng(arguments.seed("seed", seed)), np.full(labels.size, -1)
    for label in np.unique(labels[labels >= 0]):
        y[random.permutation(np.flatnonzero(labels == label))[:per_class]] = label
    return y
