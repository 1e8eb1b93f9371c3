"""The figures that describe a fit, for a front end to present."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..inference.validation import RegressionValidation
from ..methods.registry import AUTOMATIC
from .models import exponent, method_name
from .settings import MethodSettings
from .tables import NOVEL

ENOUGH = 10  # labels to cross-validate on
# A given label is doubtful if the others put its chance below this share of an even guess.
DOUBT = 0.3


@dataclass(frozen=True)
class ClassSummary:
    accuracy: float | None  # cross-validated; None with too few labels
    n_validated: int
    expected: tuple[float, float, float] | None  # on the unlabelled rows; None if not estimated
    evidence: dict[str, float]
    n_novel: int
    doubtful: pd.Series | None  # given labels by id, the worst first; None if none can be checked
    n_certified: int


@dataclass(frozen=True)
class Summary:
    n_rows: int
    n_edges: int
    given: pd.Series  # the given labels, by id
    method: str
    n_unreachable: int
    n_tied: int
    n_abstained: int
    error_bound: float  # infinite if the method proves none
    classes: ClassSummary | None  # None but for one class a row
    tags: pd.Series | None  # the rows that have each of several labels
    validation: RegressionValidation | None


def summarize(
    settings: MethodSettings, model: Any, table: pd.DataFrame, given: pd.Series
) -> Summary:
    """``given`` is indexed by position."""
    method, p, ids = method_name(settings), exponent(settings), pd.Index(table.id)
    detail = "" if p is None else f", p = {p:g}" + ", weighted" * settings.weighted
    has_classes = not (settings.regress or settings.multi_label)
    is_checked = settings.regress and method == "auto" and len(given) >= ENOUGH
    return Summary(
        n_rows=len(ids),
        n_edges=model.graph_.n_edges,
        given=given.set_axis(ids[given.index]),
        method=f"{method}: {model.method_}"
        if method in AUTOMATIC and has_classes
        else method + detail,
        n_unreachable=int(np.count_nonzero(~model.reachable_)),
        n_tied=int(np.count_nonzero(model.status_ == "tied")),
        n_abstained=int(table.status.isin(["unsure", "novel"]).sum()),
        error_bound=model.error_bound_,
        classes=_classes(method, model, ids, given) if has_classes else None,
        tags=pd.Series(np.nansum(model.transduction_, axis=0), model.classes_)
        if settings.multi_label
        else None,
        validation=model._validated(model._left_out()) if is_checked else None,
    )


def _classes(method: str, model: Any, ids: pd.Index, given: pd.Series) -> ClassSummary:
    agreement, accuracy, n_validated = model.agreement_, None, 0
    hidden = np.flatnonzero(~np.isnan(agreement))
    if hidden.size >= ENOUGH:
        validation = model.validation_ if method in AUTOMATIC else model.cross_validate(3)
        accuracy, n_validated = validation.accuracy, validation.rows.size
    order = hidden[np.argsort(agreement[hidden], kind="stable")]
    rows = order[agreement[order] < DOUBT / model.classes_.size]
    doubtful = given.loc[rows].set_axis(ids[rows]) if hidden.size else None
    combined = method == "auto"
    return ClassSummary(
        accuracy=accuracy,
        n_validated=n_validated,
        expected=model.expected_accuracy_ if combined and len(given) < len(ids) else None,
        evidence=model.evidence_ if combined else {},
        n_novel=int(np.sum(model.novelty_[model.reachable_] > NOVEL)) if combined else 0,
        doubtful=doubtful,
        n_certified=int(model.certified_.sum()),
    )
