"""A table of ids, labels and confidences, from any model."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from .._base.arguments import Floats
from .._base.messages import Argument
from .ids import NodeIds, require_distinct, row_numbers
from .input_file import InputFile, see
from .names import locate, some, words
from .options import Columns
from .rows.raw import as_typed, unescaped
from .rows.roles import kept_columns
from .tables.formats import open_table
from .tables.table import numbers_in
from .targets import STATUSES

# A column gives the labels away if its name has one of these words, or if its values foretell this
# share of the labels that the commonest class does not. Both are judgements.
MODEL_WORDS = {"label", "labels", "pred", "predicted", "prediction", "guess", "llm", "confidence"}
MODEL_WORDS |= {"prob", "proba", "probability", "chance", "logit", "novelty", "status"}
TELLING, ROWS_A_VALUE = 0.5, 5  # Values that repeat less often foretell anything.


@dataclass(frozen=True)
class Predictions:
    ids: NodeIds
    labels: pd.Series  # texts, with "" for none
    confidence: Floats  # NaN where there is none
    status: pd.Series
    others: pd.DataFrame  # the remaining columns
    shown: pd.DataFrame  # those for the person who answers


def read_predictions(
    source: InputFile, columns: Columns, confidence_column: str | None, keep: tuple[str, ...] | None
) -> Predictions:
    """``keep`` names the columns to show. Without it, all are that do not give the label away."""
    names = [columns.id_column, columns.label_column or "label", confidence_column]
    table = open_table(source, names)
    if table.has_header is None:
        table.set_header(True)
    if (cells := table.cells()).empty:
        raise source.holds_no("rows")

    def find(name: str | None, usual: str) -> int | None:
        if name is not None:
            return table.find(name, f"{usual}_column")
        return next(iter(locate(table.names, usual)), None)

    id_at, label_at = find(columns.id_column, "id"), find(columns.label_column, "label")
    confidence_at, status_at = find(confidence_column, "confidence"), find(None, "status")
    if label_at is None:
        problem = f"it has no column called label, but {table.listing}. Name one with "
        raise source.error(problem, Argument("label_column"))
    table.require([id_at, label_at, confidence_at])
    if (id_at := next(iter(table.index), None) if id_at is None else id_at) is None:
        source.note(f"the ids are the rows, from 0 to {len(cells) - 1}")
        ids = row_numbers(len(cells))
    else:
        require_distinct(source, cells[id_at])
        ids = pd.Index(unescaped(source, cells[id_at]), dtype=str)
    confidence = pd.Series(np.nan, cells.index)
    if confidence_at is None:
        source.note(
            "it has no confidence, so a proof may take more answers", see("confidence_column")
        )
    elif len(filled := cells[confidence_at][cells[confidence_at] != ""]):
        confidence[filled.index] = numbers_in(source, filled, "confidence", "Mend or empty it")
    labels = unescaped(source, cells[label_at]).reset_index(drop=True)
    status = pd.Series(np.where(labels == "", "unreachable", "predicted"))
    if status_at is not None and cells[status_at].isin(STATUSES).all():
        status = cells[status_at].reset_index(drop=True)
    else:
        status_at = None
    used = (id_at, label_at, confidence_at, status_at)
    others = as_typed(table, cells, [k for k in cells if k not in used and table.is_plain(k)])
    if keep is not None:
        shown = as_typed(table, cells, kept_columns(table, keep, used))
    else:
        hidden = [name for name in others if _gives_away(name, others[name], labels)]
        if hidden:
            source.note(f"the questions do not show {some(hidden)}", see("keep_columns"))
        shown = others.drop(columns=hidden)
    return Predictions(NodeIds(ids), labels, confidence.to_numpy(), status, others, shown)


def _gives_away(name: str, cells: pd.Series, labels: pd.Series) -> bool:
    if not MODEL_WORDS.isdisjoint(words(name)):
        return True
    if cells.nunique() * ROWS_A_VALUE > len(cells):
        return bool(np.mean(cells.str.casefold() == labels.str.casefold()) > TELLING)
    counts = pd.DataFrame({"cell": cells, "label": labels}).value_counts()
    n_foretold, n_commonest = counts.groupby("cell").max().sum(), labels.value_counts().max()
    return bool(n_foretold - n_commonest > TELLING * (len(labels) - n_commonest))
