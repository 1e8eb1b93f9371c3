"""Notices a column whose unit lets it decide the distances alone."""

import numpy as np

from .matrices import Features

# A column decides them if it spreads this many times wider than the typical one.
UNEVEN = 30


def has_dominant_column(table: Features) -> bool:
    if not isinstance(table, np.ndarray):
        return False
    with np.errstate(all="ignore"):  # the search names any NaN
        spreads = table[:: 1 + min(table.size // 2**19, len(table) // 256)].std(
            axis=0, dtype=np.float64
        )
    varied = np.flatnonzero((spreads > 0) & np.isfinite(spreads))
    if not varied.size:
        return False
    widest, typical = varied[np.argsort(spreads[varied])][[-1, (varied.size - 1) // 2]].tolist()
    return bool(spreads[widest] > UNEVEN * spreads[typical])
