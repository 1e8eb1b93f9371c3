"""Any kind of target as classes, in the form in which leaking columns are looked for."""

from typing import Any

import numpy as np
import pandas as pd

from ..._base.arguments import Floats
from ..._base.messages import silenced
from ...features.tables.leaks import Targets, quartiles
from .labels import read_classes, read_numbers

MAX_TAGS = 50  # A judgement: so many of the commonest labels are also looked at one by one.


def of_given(given: pd.Series, n_rows: int) -> Targets:
    """``given`` holds the classes of some rows, by their positions."""
    codes = np.full(n_rows, -1)
    codes[given.index] = pd.factorize(given)[0]
    return [codes]


def of_quantities(values: Floats) -> Targets:
    return [quartiles(values)]


def of_tags(table: Floats) -> Targets:
    """Each row's set of labels as one class, and then each label. ``table`` has 1, 0 and NaN."""
    codes = np.nan_to_num(table, nan=-1).astype(np.int8)
    sets, known = np.full(len(codes), -1), (codes >= 0).any(axis=1)
    sets[known] = np.unique(codes[known] > 0, axis=0, return_inverse=True)[1].ravel()
    commonest = np.argsort(-np.sum(codes > 0, axis=0), kind="stable")[:MAX_TAGS]
    return [sets, *(codes[:, k].astype(np.intp) for k in commonest if (codes[:, k] >= 0).any())]


def of_unknown_kind(y: Any, n_rows: int) -> Targets:
    """The ``y`` of a pipeline, which is meant for a later step. That step refuses a wrong one."""
    if y is None:
        return []
    with silenced(Warning):
        try:
            labels = read_classes(y, n_rows, -1)
        except (ValueError, TypeError):
            try:
                return of_quantities(read_numbers(y, n_rows))
            except (ValueError, TypeError):
                return []
    if labels.classes.dtype.kind not in "iuf":
        return [labels.codes]
    # Whole numbers may be classes or quantities.
    return [labels.codes, quartiles(np.where(labels.codes < 0, np.nan, labels.codes))]
