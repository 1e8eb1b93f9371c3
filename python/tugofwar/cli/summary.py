"""What ``label`` says about its result."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

ENOUGH, SHOWN = 10, 12  # labels to validate on; names to list
# A given label is doubtful if the others put its chance below this share of an even guess.
DOUBT = 0.3


def _listing(items: list[str]) -> str:
    return ", ".join(items[:SHOWN]) + f", and {len(items) - SHOWN:,} more" * (len(items) > SHOWN)


def _count(number: int | np.integer, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def describe(
    method: str, model: Any, ids: pd.Index, labels: pd.Series
) -> Iterator[tuple[str, str]]:
    yield "rows", f"{len(ids):,}, joined by {_count(model.graph_.n_edges, 'edge')}"
    if is_classifier := hasattr(model, "classes_"):
        counts = labels.value_counts().sort_index()
        yield (
            "labels",
            f"{len(labels):,}: "
            + _listing([f"{name} ({count})" for name, count in counts.items()]),
        )
    else:
        yield "labels", f"{len(labels):,}, from {labels.min():g} to {labels.max():g}"
    if method == "auto":
        yield "method", f"auto: {model.method_}"
    else:
        yield "method", method + (f", p = {model.p:g}" if hasattr(model, "p") else "")
    if is_classifier:
        hidden = np.flatnonzero(~np.isnan(model.agreement_))
        if hidden.size >= ENOUGH:
            found = model.validation_ if method == "auto" else model.cross_validate(3)
            yield "accuracy", f"{found.accuracy:.0%}, cross-validated on {found.rows.size:,} labels"
        else:
            yield "accuracy", "too few labels to cross-validate"
        order = hidden[np.argsort(model.agreement_[hidden], kind="stable")]
        doubtful = order[model.agreement_[order] < DOUBT / model.classes_.size]
        names = [f"{ids[row]} ({labels[row]})" for row in doubtful]
        if names:
            yield "doubtful", f"{_count(len(names), 'given label')}: {_listing(names)}"
        else:
            yield "doubtful", "none found" if hidden.size else "too few labels to check"
    yield "unreachable", _count(np.count_nonzero(~model.reachable_), "row")
    if ties := np.count_nonzero(model.status_ == "tied"):
        yield "tied", _count(ties, "row")
    if model.error_bound_ == np.inf:
        yield "error bound", "none for this method (p-laplace and laplace prove one)"
    else:
        share = f"; {model.certified_.sum():,} labels certified" if is_classifier else ""
        yield "error bound", f"{model.error_bound_:.1e}, proven{share}"
