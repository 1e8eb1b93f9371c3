"""Cross-validation that hides labels, and keeps every node in the graph."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from .._base.arguments import Floats, Integers
from ..methods.problem import Problem


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """How well the given labels were predicted when they were hidden in turn.

    The only label of a class is never hidden, and a row that becomes unreachable is left out.

    Attributes
    ----------
    accuracy : float
        The share of the hidden labels that were predicted rightly.
    rows : ndarray of int
        The positions of the hidden labels.
    predicted : ndarray
        The label that each of them got.
    """

    accuracy: float
    rows: Integers
    predicted: NDArray[Any]


@dataclass(frozen=True, eq=False)
class RegressionValidation:
    """How well the given values were predicted when they were hidden in turn.

    Attributes
    ----------
    r2 : float
        The share of their variance that was explained.
    rmse : float
        The root of the mean squared error.
    rows : ndarray of int
        The positions of the hidden values.
    predicted : ndarray
        The value that each of them got.
    """

    r2: float
    rmse: float
    rows: Integers
    predicted: Floats


class Prediction(NamedTuple):
    """For some rows: a method's label, and its support for each class as rough log odds."""

    codes: Integers
    support: Floats


class HeldOut(NamedTuple):
    """A method's predictions for the labels at these places in ``nodes``, made without them."""

    places: Integers
    prediction: Prediction


def folds(problem: Problem, count: int) -> Iterator[tuple[Integers, Problem]]:
    """For each fold: places in ``problem.nodes``, and the problem in which they are hidden."""
    shuffled = np.random.default_rng(problem.seed).permutation(problem.nodes.size)
    places = shuffled[np.argsort(problem.codes[shuffled], kind="stable")]
    places = places[np.bincount(problem.codes)[problem.codes[places]] > 1]
    # The places are sorted by class, so taking every count-th spreads a class over the folds.
    count = min(count, places.size)
    for fold in tqdm(range(count), "Validating", disable=not (problem.runtime.progress and count)):
        hidden = places[fold::count]
        rest = problem.without(hidden)
        yield hidden[rest.reachable[problem.nodes[hidden]]], rest


def hold_out(
    problem: Problem,
    n_folds: int,
    n_methods: int,
    predict: Callable[[Problem, Integers], list[Prediction]],
) -> list[HeldOut]:
    """Each method's predictions over all folds. ``predict`` makes them for some rows of one."""
    hidden = [np.empty(0, np.intp)]
    found = [[Prediction(hidden[0], np.empty((0, problem.n_classes)))] * n_methods]
    for places, rest in folds(problem, n_folds):
        hidden.append(places)
        found.append(predict(rest, problem.nodes[places]))
    return [
        HeldOut(np.concatenate(hidden), Prediction(*map(np.concatenate, zip(*own, strict=True))))
        for own in zip(*found, strict=True)
    ]
