"""Tells a row of zeros that stands for missing data from a point at the origin."""

import numpy as np
import scipy.sparse as sp

from ..._base.arguments import Flags
from ..._base.messages import warn
from ..convert.matrices import Features, as_dense, check_finite

# These are judgements.
MIN_WIDTH = 16  # With so many columns, as of words or pixels, no row is all zeros by chance.
SAMPLE_ROWS, SAME_LENGTH = 1024, 0.99  # Rows are normalised if their lengths agree to this ratio.


class EmptyWarning(UserWarning):
    """The warning about empty rows. A caller that reports them itself can filter it out."""


def empty_rows(table: Features, metric: str, like: Features | None = None) -> Flags:
    """The rows to set aside, with a warning. ``like`` is the fitted table, if these are new rows.

    An empty row has no direction, and under Euclidean distance it is often nearer to every row
    than their true neighbours are.
    """
    zero = _zero_rows(table)
    if not zero.any():
        return zero
    like = table if like is None else like
    if not (metric == "cosine" or table.shape[1] >= MIN_WIDTH or _is_normalized(like)):
        return np.zeros_like(zero)
    check_finite(table)
    warn(
        f"{np.count_nonzero(zero)} of {zero.size} rows are empty (all zeros), the first being row "
        f"{zero.argmax()}. They are set aside, and get no label unless one is given. Fill in their "
        "features, or drop them.",
        EmptyWarning,
    )
    return zero


def _zero_rows(table: Features) -> Flags:
    if isinstance(table, sp.csr_array):
        return np.diff(np.r_[0, np.cumsum(table.data != 0)][table.indptr]) == 0
    # Seven columns, from the middle outward, rule out most rows without a pass over the table.
    rows = np.arange(len(table))
    for column in np.linspace(0, table.shape[1] - 1, 12).astype(int)[[6, 4, 8, 2, 10, 5, 7]]:
        rows = rows[table[rows, column] == 0]
    if 8 * rows.size > len(table):  # copying so many would cost more than reading all
        return np.logical_not(table.any(axis=1))
    return np.isin(np.arange(len(table)), rows[~table[rows].any(axis=1)])


def _is_normalized(table: Features) -> bool:
    """Whether the other rows were scaled to one length, which leaves a row of zeros as it is."""
    rows = np.flatnonzero(~_zero_rows(table))
    sample = as_dense(table[rows[:: 1 + rows.size // SAMPLE_ROWS]])
    # One-hot rows share a length too, but there a row of zeros is just one more category.
    if len(np.unique(sample, axis=0)) <= 2 * table.shape[1]:
        return False
    lengths = np.hypot.reduce(sample, axis=1)
    return bool(lengths.min() > SAME_LENGTH * lengths.max())
