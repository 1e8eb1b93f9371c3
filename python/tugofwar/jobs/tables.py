"""The table of results."""

from typing import Any

import numpy as np
import pandas as pd

from .._base.arguments import Floats
from ..estimators.readings import framed
from .settings import MethodSettings

CHANCES = ("confidence", "chance_")
NOVEL = 0.5  # the novelty above which a row is more likely than not of no known class


def results(model: Any, ids: pd.Index, settings: MethodSettings) -> pd.DataFrame:
    if settings.multi_label:
        columns = model._reading.described(model.transduction_, model.chances_)
    elif not settings.regress:
        labels = np.where(model.reachable_, model.transduction_, "")
        columns = {"label": labels, "confidence": model.confidence_}
    else:
        columns = {"label": model.transduction_}
        if settings.method == "auto":
            columns["low"], columns["high"] = model.interval_.T
    return with_ids(framed(columns, model.status_), ids)


def with_ids(table: pd.DataFrame, ids: pd.Index) -> pd.DataFrame:
    """And with no more digits than a chance or a score deserves."""
    table = table.round({"score": 4} | {name: 3 for name in table if name.startswith(CHANCES)})
    table.insert(0, "id", ids)
    return table


def abstaining(table: pd.DataFrame, novelty: Floats, least: float) -> pd.DataFrame:
    """With no label where it is too unsure or, if the model can tell, too novel."""
    guessed, novelty = table.status.isin(["predicted", "tied"]), novelty.round(3)
    novel, unsure = guessed & (novelty > NOVEL), guessed & (table.confidence < least)
    return table.assign(
        label=table.label.mask(novel | unsure, ""),
        status=table.status.mask(unsure, "unsure").mask(novel, "novel"),
        novelty=novelty,
    )
