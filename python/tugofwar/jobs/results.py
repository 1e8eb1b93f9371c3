"""The table of results, and the figures that describe a fit, for a front end to present."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..tasks.classification import Classification, ExplainedClassification
from ..tasks.new_rows.novelty import NOVEL
from ..tasks.new_rows.outputs import framed
from ..tasks.regression import Regression
from ..tasks.result import Result
from ..tasks.tagging import Tagging
from ..validation.accuracy import RegressionValidation
from .methods import exponent, method_name
from .settings import MethodSettings
from .tables import with_ids

ENOUGH = 10  # labels, for a cross-validated accuracy to mean anything
FOLDS = 3  # for a single method, each of whose folds costs a whole solve


def results_table(result: Result, ids: pd.Index) -> pd.DataFrame:
    return with_ids(framed(result.columns(), result.status), ids)


@dataclass(frozen=True)
class ClassSummary:
    names: list[str]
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
    directed: bool
    uses_direction: bool  # whether the method can learn from it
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
    settings: MethodSettings, result: Result, table: pd.DataFrame, given: pd.Series
) -> Summary:
    """``given`` is indexed by position."""
    method, p, ids = method_name(settings), exponent(settings), pd.Index(table.id)
    detail = "" if p is None else f", p = {p:g}" + ", weighted" * settings.weighted
    if isinstance(result, ExplainedClassification):
        detail = f": {result.fit.title}"
    classes = tags = validation = None
    if isinstance(result, Classification):
        classes = _class_summary(method, result, ids, given)
    elif isinstance(result, Tagging):
        tags = pd.Series(np.nansum(result.answers, axis=0), result.output.classes)
    elif isinstance(result, Regression) and len(given) >= ENOUGH:
        validation = result.leave_one_out()
    return Summary(
        n_rows=len(ids),
        n_edges=result.data.domain.row_graph.n_edges,
        directed=result.data.domain.graph.directed,
        uses_direction=method == "auto" and classes is not None,
        given=given.set_axis(ids[given.index]),
        method=method + detail,
        n_unreachable=int(np.count_nonzero(~result.reachable)),
        n_tied=int(np.count_nonzero(result.status == "tied")),
        n_abstained=int(table.status.isin(["unsure", "novel"]).sum()),
        error_bound=result.error_bound,
        classes=classes,
        tags=tags,
        validation=validation,
    )


def _class_summary(
    method: str, result: Classification, ids: pd.Index, given: pd.Series
) -> ClassSummary:
    explained = result if isinstance(result, ExplainedClassification) else None
    n_hidden, validation = np.count_nonzero(~np.isnan(result.agreement)), None
    if n_hidden >= ENOUGH:
        validation = (
            explained.validation if explained else result.cross_validate(FOLDS, may_coarsen=True)
        )
    default, rows = explained if method == "auto" else None, result.doubtful
    return ClassSummary(
        names=list(map(str, result.classes.tolist())),
        accuracy=validation.accuracy if validation else None,
        n_validated=validation.rows.size if validation else 0,
        expected=default.expected_accuracy if default and len(given) < len(ids) else None,
        evidence=default.evidence if default else {},
        n_novel=int(np.sum(default.novelty[default.reachable] > NOVEL)) if default else 0,
        doubtful=given.loc[rows].set_axis(ids[rows]) if n_hidden else None,
        n_certified=int(result.certified.sum()),
    )
