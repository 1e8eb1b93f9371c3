"""Finds columns that give the answer away on the labelled rows only, which is called leakage.

Such a column was filled in along with the labels, like an earlier label or the team that a row
was then sent to. Hidden labels are predicted perfectly from it, so the fit relies on it, and yet
it says nothing about the rows that need a label.

On the unlabelled rows it has a default: a gap, or one of a few values such as 0 or "new". We call
a cell *set* if it holds anything else. A column leaks if far more of the labelled rows are set
than chance allows, and if its values there foretell the label.

Labels are seldom a random sample. With a few for each class, an honest sign of a rare class is
also set on many labelled rows and few others. But then the unlabelled rows look like the labelled
ones of some common class. So a column that is set in every class is a clear case, and any other
must be set on hardly any unlabelled row.
"""

from collections.abc import Hashable, Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd
import scipy
import scipy.sparse as sp

from ..._base.arguments import Flags, Floats, Integers
from ..._base.messages import Message, warn
from ..cells import are_gaps, cell_texts
from .conventions import declare

LEAK = "a giveaway of the labels"  # What such a column holds. Users see this text.

# Each array has a class for each row, from 0, or -1 where it is unknown.
Targets: TypeAlias = Sequence[Integers]

# These are judgements.
MIN_UNLABELLED, SAMPLE_ROWS = 20, 500
MAX_DEFAULTS = 3  # The unlabelled rows may have so many defaults.
RARE = 0.2  # A default's share of the unlabelled rows is over this times that of the labelled ones.
MAX_FILLED, MAX_SET = 0.1, 0.05  # Of the unlabelled rows, if the default is a gap and if it is not.
MIN_CLASS_SHARE = 0.2  # A column is set in a class if it is on this share of the class's labels.
# The share of the set rows that must have a label, if the column is set in every class and if not.
MIN_LABELLED, MIN_LABELLED_OTHERWISE = 1 / 3, 0.9
MIN_SET = 3  # So many labelled rows must be set, unless some are in every class.
MAX_CHANCE = 1e-4  # That so many of the set rows have a label by accident.
MIN_ASSOCIATION, MIN_ASSOCIATION_OTHERWISE = 0.25, 0.5
N_BINS = 4  # Quantities are compared by their quartiles.


def quartiles(values: Floats) -> Integers:
    """Quantities as classes, with -1 for NaN."""
    codes, known = np.full(values.size, -1), ~np.isnan(values)
    distinct, places = np.unique(values[known], return_inverse=True)
    codes[known] = places * min(N_BINS, distinct.size) // max(distinct.size, 1)
    return codes


def find(table: pd.DataFrame, names: list[Hashable], targets: Targets) -> list[Hashable]:
    """Those of the named columns that leak, each with a warning."""
    if not targets:
        return []
    is_labelled = np.any([codes >= 0 for codes in targets], axis=0)
    if not is_labelled.any() or np.count_nonzero(~is_labelled) < MIN_UNLABELLED:
        return []
    suspects = _suspects(table, names, is_labelled)
    leaks = [name for name in suspects if _leaks(table[name], is_labelled, targets)]
    for name in leaks:
        kind = "numbers" if table[name].dtype.kind in "iuf" else "categories"
        problem = (
            f"column {name!r} gives the labels away: it foretells them on the labelled rows, and "
            "is empty or has a default on nearly all others. It is left out. To keep it, declare "
            "its kind. "
        )
        warn(Message(problem, declare(name, kind)))
    return leaks


def _suspects(table: pd.DataFrame, names: list[Hashable], is_labelled: Flags) -> list[Hashable]:
    """Clears most columns of numbers at once, since a table may have many thousands."""
    dtypes = table.dtypes.to_dict()
    numeric = [name for name in names if dtypes[name].kind in "biuf"]
    labelled, others = (
        table.iloc[rows[:: 1 + rows.size // SAMPLE_ROWS]][numeric].to_numpy(float, na_value=np.nan)
        for rows in map(np.flatnonzero, (is_labelled, ~is_labelled))
    )
    labelled, others = (np.where(np.isnan(part), np.inf, part) for part in (labelled, others))
    # A value that fills a fair share of a column is one of its deciles.
    deciles = np.quantile(others, np.linspace(0.1, 0.9, 9), axis=0, method="lower")
    usual_share = np.any([others == row for row in deciles], axis=0).mean(axis=0)
    shortfalls = [(others == row).mean(axis=0) - (labelled == row).mean(axis=0) for row in deciles]
    is_clear = (usual_share < 1 - 2 * MAX_FILLED) | (np.max(shortfalls, axis=0) < MAX_SET)
    cleared = {name for name, clear in zip(numeric, is_clear, strict=True) if clear}
    return [name for name in names if name not in cleared]


def _leaks(column: pd.Series, is_labelled: Flags, targets: Targets) -> bool:
    if (values := _values(column, is_labelled)) is None:
        return False
    is_set = _set_cells(values, is_labelled)
    n_set, n_both = int(is_set.sum()), int(np.sum(is_set & is_labelled))
    has_only_gaps = not values[~is_set].any()
    if not n_both or is_set[~is_labelled].mean() > (MAX_FILLED if has_only_gaps else MAX_SET):
        return False
    # Fisher's exact test: would rows chosen at random for a label hold so many set ones?
    if scipy.stats.hypergeom.sf(n_both - 1, is_set.size, n_set, is_labelled.sum()) > MAX_CHANCE:
        return False
    readings = [values]
    if column.dtype.kind in "iuf":
        numbers = column.to_numpy(float, na_value=np.nan)
        readings.append(quartiles(np.where(is_set & is_labelled, numbers, np.nan)) + 1)
    for classes in targets:
        known = classes >= 0
        chosen = known & is_set
        if pd.Series(is_set[known]).groupby(classes[known]).mean().min() >= MIN_CLASS_SHARE:
            pairs = [(reading[chosen], classes[chosen]) for reading in readings]
            # A team may serve several classes, and then it is the class that foretells the team.
            strength = max(_association(*order) for pair in pairs for order in (pair, pair[::-1]))
            if strength >= MIN_ASSOCIATION and (has_only_gaps or n_both >= MIN_LABELLED * n_set):
                return True
        elif n_both >= max(MIN_SET, MIN_LABELLED_OTHERWISE * n_set) and not _are_sorted(classes):
            parts = [known, chosen] if is_set[known].mean() >= MIN_CLASS_SHARE else [known]
            strength = max(_association(r[rows], classes[rows]) for r in readings for rows in parts)
            if strength >= MIN_ASSOCIATION_OTHERWISE:
                return True
    return False


def _values(column: pd.Series, is_labelled: Flags) -> Integers | None:
    """A number for each distinct cell, with 0 for a gap, or None if there can be no default."""
    try:
        codes, distinct = pd.factorize(column, use_na_sentinel=False)
    except TypeError:  # The cells are lists or records.
        return None
    counts = np.sort(np.bincount(codes[~is_labelled]))
    if counts[-2 * MAX_DEFAULTS :].sum() < (1 - MAX_FILLED) * counts.sum():
        return None
    texts = cell_texts(pd.Series(distinct))
    places = texts.dictionary_encode().indices.to_numpy().astype(np.intp)
    return np.where(are_gaps(texts), 0, places + 1)[codes]


def _set_cells(values: Integers, is_labelled: Flags) -> Flags:
    ours, theirs = (
        np.bincount(values[rows], minlength=values.max() + 1) / np.count_nonzero(rows)
        for rows in (is_labelled, ~is_labelled)
    )
    commonest = np.argsort(-theirs, kind="stable")[:MAX_DEFAULTS]
    defaults = commonest[theirs[commonest] > np.maximum(RARE * ours[commonest], MAX_SET)]
    return ~np.isin(values, defaults)


def _are_sorted(classes: Integers) -> bool:
    """Whether the labelled rows are one stretch of a file that is sorted by class.

    They then hold all rows of some classes, so an honest sign of those is set on no other row.
    """
    rows = np.flatnonzero(classes >= 0)
    n_runs = 1 + np.count_nonzero(np.diff(classes[rows]))
    return bool(np.ptp(rows) < rows.size and n_runs == np.unique(classes[rows]).size)


def _association(given: Integers, foretold: Integers) -> float:
    """How much likelier two rows agree in ``foretold`` if they do in ``given``: 0 to 1 at most.

    This is Goodman and Kruskal's tau, on pairs of different rows so that rare values earn nothing.
    """
    given, foretold = (np.unique(codes, return_inverse=True)[1] for codes in (given, foretold))
    if not given.size or not given.max() or not foretold.max():
        return 0.0
    table = sp.csr_array((np.ones(given.size), (given, foretold)))
    sizes, totals = np.bincount(given), np.bincount(foretold)
    if sizes.max() == totals.max() == 1:  # With one label a class, nothing speaks against it.
        return 1.0
    agreeing = (table.power(2).sum(axis=1) - sizes) / np.maximum(sizes - 1, 1)
    observed = agreeing.sum() / max(sizes[sizes > 1].sum(), 1)
    expected = np.sum(totals * (totals - 1)) / (given.size * (given.size - 1))
    return float((observed - expected) / (1 - expected))
