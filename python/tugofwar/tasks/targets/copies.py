"""Carries the labels of rows over to their nodes, where the labels of copies may conflict."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from ..._base.arguments import Flags, Floats, Integers
from ..._base.messages import warn
from ...graph.build.copies import DistinctRows
from ...graph.ids import Ids
from ...methods.problem import BLANK
from .labels import Labels

SHOWN = 3  # conflicts that a warning names


def node_classes(
    labels: Labels, distinct: DistinctRows, ids: Ids | None
) -> tuple[Integers, Integers]:
    """The labelled nodes, and the class that most of each one's rows have, or else the first."""
    is_given = labels.codes != BLANK
    if labels.hints and not np.any(is_given & (distinct.nodes >= 0)):
        return np.empty(0, np.intp), np.empty(0, np.intp)
    rows = labeled_rows(is_given, distinct)
    nodes, codes = distinct.nodes[rows], labels.codes[rows]
    if distinct.is_identity:
        return nodes, codes
    _warn_of_conflicts(rows, nodes, labels.decode(codes), ids, "the most common one")
    order = np.lexsort((-_votes(labels, distinct)[nodes, codes], nodes))
    labeled, winners = np.unique(nodes[order], return_index=True)
    return labeled, codes[order[winners]]


def node_values(
    values: Floats, distinct: DistinctRows, ids: Ids | None, quietly: bool = False
) -> tuple[Integers, Floats]:
    """The nodes with a value, and the mean of each one's rows."""
    rows = labeled_rows(~np.isnan(values), distinct)
    nodes, given = distinct.nodes[rows], values[rows]
    if distinct.is_identity:
        return nodes, given
    if not quietly:
        _warn_of_conflicts(rows, nodes, given, ids, "their mean")
    labeled, firsts, group = np.unique(nodes, return_index=True, return_inverse=True)
    # As offsets from the first, so that equal values have exactly that mean.
    offsets = np.bincount(group, given - given[firsts][group]) / np.bincount(group)
    return labeled, given[firsts] + offsets


def node_columns(table: Floats, distinct: DistinctRows, ids: Ids | None) -> tuple[Integers, Floats]:
    """As ``node_values``, for several columns with gaps of their own. Conflicts are told once."""
    nodes = np.unique(
        distinct.nodes[labeled_rows(~np.isnan(np.fmax.reduce(table, axis=1)), distinct)]
    )
    if distinct.is_identity:
        return nodes, table[nodes]
    by_node, is_told = np.full((nodes.size, table.shape[1]), np.nan), False
    for column, values in enumerate(table.T):
        known_nodes, means = node_values(values, distinct, ids, quietly=is_told)
        by_node[np.searchsorted(nodes, known_nodes), column] = means
        is_told |= bool(np.any(means % 1))
    return nodes, by_node


def share_of_agreeing_copies(labels: Labels, distinct: DistinctRows, codes: Integers) -> Floats:
    """For each row, the share of its labelled copies that have its code: 1 if there are none."""
    votes, nodes = _votes(labels, distinct), distinct.nodes
    totals = votes.sum(axis=1)[nodes]
    return np.divide(votes[nodes, codes], totals, out=np.ones(nodes.size), where=totals > 0)


def _votes(labels: Labels, distinct: DistinctRows) -> Any:
    rows = np.flatnonzero((labels.codes != BLANK) & (distinct.nodes >= 0))
    entries = np.ones(rows.size), (distinct.nodes[rows], labels.codes[rows])
    return sp.csr_array(entries, (distinct.firsts.size, labels.classes.size))


def labeled_rows(given: Flags, distinct: DistinctRows) -> Integers:
    if not (rows := np.flatnonzero(given & (distinct.nodes >= 0))).size:
        raise ValueError("every labelled row is empty (all zeros). Label a row that has features.")
    return rows


def _warn_of_conflicts(
    rows: Integers, nodes: Integers, given: NDArray[Any], ids: Ids | None, rule: str
) -> None:
    _, firsts, group = np.unique(nodes, return_index=True, return_inverse=True)
    odd = np.flatnonzero(given != given[firsts][group])
    conflicts, places = np.unique(group[odd], return_index=True)
    if not conflicts.size:
        return
    names = rows if ids is None else ids[rows]
    shown = [
        f"rows {names.item(one)!r} and {names.item(other)!r} have {given.item(one)!r} and "
        f"{given.item(other)!r}"
        for one, other in zip(firsts[conflicts[:SHOWN]], odd[places[:SHOWN]], strict=True)
    ]
    more = [f"and {conflicts.size - SHOWN} more"] * (conflicts.size > SHOWN)
    warn(
        f"copies of a row have conflicting labels: {'; '.join(shown + more)}. Each keeps its "
        f"own, and the other rows learn from {rule}. Correct the wrong ones."
    )
