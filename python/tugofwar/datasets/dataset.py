"""A labelled data set and its splits."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from .._base import arguments
from .._base.arguments import Integers, Seed
from .._base.docstrings import documented, public
from ..graph import Graph
from ..graph.convert.matrices import Features

Split: TypeAlias = tuple[Integers, Integers, Integers]
VALIDATION, TEST, TRAIN_PER_CLASS = 500, 1000, 20  # The sizes of the published splits of Cora.


@public
@dataclass(frozen=True, eq=False)
class Dataset:
    """A labelled data set, as :func:`load` returns it.

    Attributes
    ----------
    name : str
        Its name.
    features : ndarray or sparse matrix of shape (n, d)
        A row for each item.
    labels : ndarray of int, shape (n,)
        The class of each row, or -1 where it is unknown.
    graph : Graph or None
        The links between the rows, if the data comes with them.

    Examples
    --------
    >>> from tugofwar.datasets import load
    >>> load("digits")
    Dataset(name='digits', graph=None)
    """

    name: str
    features: Features = field(repr=False)
    labels: Integers = field(repr=False)
    graph: Graph | None = None
    _splits: Sequence[Split] = field(default=(), repr=False)
    _stopping: Sequence[Integers] = field(default=(), repr=False)

    @documented
    def split(self, name: str, seed: Seed = 0) -> Split:
        """The positions of the training, validation and test rows.

        Parameters
        ----------
        name : {"predefined", "random", "full"}
            "predefined" is the publishers' split. "random" draws 20 rows a class, 500 and 1,000.
            "full" draws 500 and 1,000 and trains on the rest.
        seed : int, numpy.random.Generator or None
            Fixes the draws. Where the publishers made several splits, it is the number of one.

        Returns
        -------
        tuple of three ndarrays of int

        Examples
        --------
        >>> from tugofwar.datasets import load
        >>> [part.size for part in load("digits").split("random")]
        [200, 500, 1000]
        """
        arguments.choice("name", name, ["predefined"] * bool(self._splits) + ["random", "full"])
        if name == "predefined":
            train, validation, test = (part.copy() for part in self._splits[self._number(seed)])
            return train, validation, test
        random = np.random.default_rng(arguments.seed("seed", seed))
        known = random.permutation(np.flatnonzero(self.labels >= 0))
        if name == "full":
            train = np.sort(known[VALIDATION + TEST :])
        else:
            train = np.flatnonzero(self.few_labels(TRAIN_PER_CLASS, seed=random) >= 0)
        rest = known[~np.isin(known, train)]
        return train, np.sort(rest[:VALIDATION]), np.sort(rest[VALIDATION:][:TEST])

    @documented
    def stopping(self, seed: int = 0) -> Integers:
        """The rows to stop early on in a predefined split: WikiCS's own, or the validation rows.

        Parameters
        ----------
        seed : int
            The number of the split, where the publishers made several.

        Returns
        -------
        ndarray of int

        Examples
        --------
        A data set with a split of one row a part stands in for ``load("cora")``.

        >>> split = np.array([0]), np.array([1]), np.array([2])
        >>> Dataset("tiny", np.eye(3), np.array([0, 1, 0]), _splits=[split]).stopping().tolist()
        [1]
        """
        if self._stopping:
            return self._stopping[self._number(seed)].copy()
        return self.split("predefined", seed)[1]

    def _number(self, seed: Seed) -> int:
        if len(self._splits) == 1:
            return 0
        if (number := arguments.count("seed", seed, least=0)) >= len(self._splits):
            raise ValueError(
                f"seed is {seed}, but the splits go from 0 to {len(self._splits) - 1}."
            )
        return number

    @documented
    def few_labels(self, per_class: int, *, seed: Seed = 0) -> Integers:
        """A ``y`` that keeps a few random labels of each class.

        Parameters
        ----------
        per_class : int
            How many to keep of each class.

        Returns
        -------
        ndarray of int, shape (n,)
            The kept labels, and -1 elsewhere.

        Examples
        --------
        >>> from tugofwar.datasets import load
        >>> int((load("digits").few_labels(3) != -1).sum())
        30
        """
        return few_labels(self.labels, per_class, seed)


def few_labels(labels: Integers, per_class: int, seed: Seed) -> Integers:
    per_class = arguments.count("per_class", per_class)
    random, y = np.random.default_rng(arguments.seed("seed", seed)), np.full(labels.size, -1)
    for label in np.unique(labels[labels >= 0]):
        y[random.permutation(np.flatnonzero(labels == label))[:per_class]] = label
    return y
