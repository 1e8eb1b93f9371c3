"""Forests for quantities, several labels and ranks. They find thresholds on a table's columns."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from .._base.arguments import Floats, Integers, Singles
from .._base.runtime import Runtime
from ..auto.columns import MAX_COLUMNS
from ..methods.forest import Forest, ForestParams
from ..validation.folds import value_folds
from .data import GraphData
from .gaussian_process.field import Field
from .new_rows.trees import Trees, for_trees

# These were set by hand, on public tables and on generated ones with thresholds and noise columns.
MAX_CANDIDATES = 48  # columns that are tried for a split, which bounds the time
FEW_VALUES = 15  # Fewer hidden values cannot show whether trees help.
# The columns of values share the first number of labels, but each may have the second.
MAX_LABELS, LABELS_EACH = 3000, 300
FOLDS, FOLD_TREES, TREES = 5, 16, 48  # The trees are those of each kind.
SHARES = np.linspace(0, 1, 11)  # of the trees, in the mixtures that are tried
SLIGHT = 0.05  # the share below which the trees are left out
RANKING_FORESTS, RANKING_TREES = 16, 16
# A ranking's forest sets at most so many positives against so many times as many other rows, or
# against at least so many.
MAX_POSITIVES, OTHERS_EACH, LEAST_OTHERS = 300, 4, 50


def tree_table(data: GraphData) -> Singles | None:
    """The nodes' own columns, or None if they are no table that trees suit."""
    if (features := data.feature_space or data.node_features) is None:
        return None
    table = features.table
    is_suited = isinstance(table, np.ndarray) and table.shape[1] <= MAX_COLUMNS
    return for_trees(table) if is_suited else None


def with_trees(
    field: Field, table: Singles, nodes: Integers, given: Floats, seed: int, runtime: Runtime
) -> tuple[Field, Trees]:
    """Mixes each column of the field with forests, by how well each predicts the hidden values."""
    values, hidden, trees = field.values.copy(), field.hidden.copy(), Trees([], [], [])
    order, shares = np.random.default_rng(seed).permutation(nodes.size), np.zeros(given.shape[1])
    limit = max(MAX_LABELS // shares.size, LABELS_EACH)
    for column, truth in enumerate(given.T):
        known = order[~np.isnan(truth[order])]
        places = known[:limit]
        if places.size < FEW_VALUES or not np.ptp(truth[places]):
            continue
        rows, mean = table[nodes[places]], truth[places].mean()
        guesses = mean + _while_hidden(rows, truth[places] - mean, seed, runtime)
        if (share := _share(hidden[places, column], guesses, truth[places])) < SLIGHT:
            continue
        forests = _forests(rows, truth[places] - mean, TREES, seed, runtime)
        predicted = mean + _mean(forests, table, runtime)
        values[:, column] += share * (predicted - values[:, column])
        # The forests never saw the labels beyond the limit, so those are hidden already.
        guesses = np.r_[guesses, predicted[nodes[known[limit:]]]]
        hidden[known, column] += share * (guesses - hidden[known, column])
        shares[column] = share
        for forest in forests:
            trees.forests.append(forest)
            trees.columns.append(column)
            trees.weights.append(share / len(forests))
    left = (1 - shares).astype(np.float32)
    direct = [replace(term, weights=term.weights * left) for term in field.direct]
    return replace(field, values=values, hidden=hidden, direct=direct), trees


def _forests(
    rows: Singles, values: Floats, n_trees: int, seed: int, runtime: Runtime
) -> list[Forest]:
    """A random forest, which finds sharp thresholds, and extra trees, which are smoother."""
    n_candidates = min(rows.shape[1], MAX_CANDIDATES)
    kinds = (
        ForestParams(n_trees, n_candidates, False, bootstrap=True, min_leaf_rows=3, seed=seed),
        ForestParams(n_trees, n_candidates, True, bootstrap=False, min_leaf_rows=2, seed=seed),
    )
    return [Forest.of_values(rows, values, params, runtime) for params in kinds]


def _mean(forests: list[Forest], rows: Singles, runtime: Runtime) -> Floats:
    return np.mean([forest.predict(rows, runtime)[:, 0] for forest in forests], 0, np.float64)


def _while_hidden(rows: Singles, values: Floats, seed: int, runtime: Runtime) -> Floats:
    guesses = np.empty(values.size)
    for hidden, rest in value_folds(values.size, FOLDS, seed):
        forests = _forests(rows[rest], values[rest], FOLD_TREES, seed, runtime)
        guesses[hidden] = _mean(forests, rows[hidden], runtime)
    return guesses


def _share(by_field: Floats, by_trees: Floats, truth: Floats) -> float:
    """The posterior mean of the trees' share, for normal errors of unknown size."""
    squares = np.square(by_field + SHARES[:, None] * (by_trees - by_field) - truth).sum(axis=1)
    return float(softmax(-truth.size / 2 * np.log(squares + 1e-300)) @ SHARES)


class RankingForests(NamedTuple):
    forests: list[Forest]
    chances: Floats  # that each node is a positive
    hidden: Floats  # the same, with a column for each fold of the positives that is left out


def ranking_forests(
    table: Singles, positives: Integers, folds: Integers, seed: int, runtime: Runtime
) -> RankingForests:
    """Each forest tells the positives outside one fold from a few rows that are drawn at random.

    Some of those rows are positives too, so a forest has no say about the rows that it drew.
    """
    random, n_folds = np.random.default_rng(seed), folds.max() + 1
    free = np.setdiff1d(np.arange(len(table)), positives)
    n_candidates = int(np.clip(table.shape[1] // 2, min(table.shape[1], 2), MAX_CANDIDATES))
    forests, chances = [], np.empty((RANKING_FORESTS, len(table)), np.float32)
    for turn, row in enumerate(chances):
        shown = random.permutation(positives[folds != turn % n_folds])[:MAX_POSITIVES]
        count = min(max(OTHERS_EACH * shown.size, LEAST_OTHERS), free.size // 2)
        others = random.choice(free, count, replace=False)
        codes = np.repeat([1, 0], [shown.size, count])
        params = ForestParams(
            RANKING_TREES, n_candidates, True, False, 3, int(random.integers(2**31))
        )
        weights = np.where(codes, count / shown.size, 1.0)
        forests.append(
            Forest.of_classes(table[np.r_[shown, others]], codes, weights, 2, params, runtime)
        )
        row[:] = forests[-1].predict(table, runtime)[:, 1]
        row[others] = np.nan
    is_drawn = np.isnan(chances)
    means = np.nansum(chances, axis=0, dtype=np.float64) / np.maximum(np.sum(~is_drawn, axis=0), 1)
    np.copyto(chances, means, where=is_drawn)
    hidden = [chances[fold::n_folds].mean(axis=0) for fold in range(n_folds)]
    return RankingForests(forests, means, np.array(hidden, np.float64).T)
