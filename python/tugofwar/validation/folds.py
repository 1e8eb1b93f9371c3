"""Cross-validation that hides labels, and keeps every node in the graph."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
from tqdm import tqdm

from .._base.arguments import Floats, Integers
from ..methods.problem import Problem

Answer = TypeVar("Answer")


@dataclass(frozen=True)
class HeldOut(Generic[Answer]):
    """The record of hidden labels: what a learner answered for each while it was hidden."""

    nodes: Integers
    codes: Integers  # the classes that they were given
    answers: Answer  # with a row for each of them
    is_complete: bool  # False if it stopped before the last fold


def hold_out(
    problem: Problem,
    n_folds: int,
    answer: Callable[[Problem, Integers], Answer],
    concatenate: Callable[[list[Answer]], Answer],
    enough: float = np.inf,
) -> HeldOut[Answer]:
    """Hides each fold in turn, until ``enough`` labels have been hidden.

    ``answer`` gets the problem without a fold, and that fold's nodes. ``concatenate`` joins the
    answers of the folds, of which there may be none. The only label of a class is never hidden,
    nor is one that no other label would reach.
    """
    places, answers, is_complete = np.empty(0, np.intp), [], True
    for hidden, rest in _folds(problem, n_folds):
        if not (is_complete := places.size < enough):
            break
        places = np.r_[places, hidden]
        answers.append(answer(rest, problem.nodes[hidden]))
    return HeldOut(problem.nodes[places], problem.codes[places], concatenate(answers), is_complete)


def _folds(problem: Problem, count: int) -> Iterator[tuple[Integers, Problem]]:
    """For each fold: places in ``problem.nodes``, and the problem in which they are hidden."""
    folds = deal(problem.codes, count, problem.seed)
    for hidden in tqdm(folds, "Validating", disable=not (problem.runtime.progress and folds)):
        rest = problem.without(hidden)
        yield hidden[rest.reachable[problem.nodes[hidden]]], rest


def deal(codes: Integers, count: int, seed: int) -> list[Integers]:
    """The places of the labels that each of up to ``count`` folds hides. Every task uses this.

    The labels are shuffled, sorted by class and dealt out in turn, which spreads each class over
    the folds. The only label of a class is in no fold.
    """
    places = np.random.default_rng(seed).permutation(codes.size)
    places = places[np.argsort(codes[places], kind="stable")]
    places = places[np.bincount(codes)[codes[places]] > 1]
    return [places[fold::count] for fold in range(min(count, places.size))]


def fold_numbers(codes: Integers, count: int, seed: int) -> Integers:
    """The fold of each label, or -1, for learners that run all folds at once."""
    numbers = np.full(codes.size, -1)
    for fold, places in enumerate(deal(codes, count, seed)):
        numbers[places] = fold
    return numbers


def value_folds(n_values: int, count: int, seed: int) -> Iterator[tuple[Integers, Integers]]:
    """For quantities, which have no classes: the places that each fold hides, and the others."""
    folds = deal(np.zeros(n_values, np.intp), count, seed)
    for fold, hidden in enumerate(folds):
        yield hidden, np.concatenate(folds[:fold] + folds[fold + 1 :])


def importance_weights(codes: Integers, shares: Floats) -> Floats:
    """Weights under which hidden labels of these classes stand for rows with these class shares.

    They sum to the effective number of labels, which is lower the more uneven the weights are.
    """
    if not codes.size:
        return np.empty(0)
    weights = shares[codes] / np.bincount(codes)[codes]
    return weights * (weights.sum() / (weights @ weights))
