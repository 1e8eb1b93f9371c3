"""Notices a column whose unit lets it decide the distances alone."""

from collections.abc import Sequence

import numpy as np

from .matrices import Features

# A warning is due when one column spreads this many times wider than the typical one.
UNEVEN = 30


class ScaleWarning(UserWarning):
    """An estimator's warning about scales, for a caller that gives its own to filter out."""


def uneven_scales(table: Features, names: Sequence[str] | None) -> str | None:
    """A sentence that names the column, if there is one. The cure is the caller's to add."""
    if not isinstance(table, np.ndarray):
        return None
    with np.errstate(all="ignore"):  # the search names any NaN
        spreads = table[:: 1 + min(table.size // 2**19, len(table) // 256)].std(
            axis=0, dtype=np.float64
        )
    varied = np.flatnonzero((spreads > 0) & np.isfinite(spreads))
    if not varied.size:
        return None
    widest, typical = varied[np.argsort(spreads[varied])][[-1, (varied.size - 1) // 2]].tolist()
    if spreads[widest] <= UNEVEN * spreads[typical]:
        return None
    wide, usual = (names[k] if names else str(k) for k in (widest, typical))
    return (
        f"column {wide!r} varies {spreads[widest] / spreads[typical]:,.0f} times more than "
        f"{usual!r}, so it all but decides the distances."
    )
