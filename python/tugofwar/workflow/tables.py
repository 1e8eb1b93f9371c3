"""The table of results."""

from typing import Any

import numpy as np
import pandas as pd

from .._base.arguments import Floats

NOVEL = 0.5  # the novelty above which a row is more likely than not of no known class


def results(model: Any, ids: pd.Index, regress: bool) -> pd.DataFrame:
    labels = model.transduction_ if regress else np.where(model.reachable_, model.transduction_, "")
    confidence = np.nan if regress else model.confidence_.round(3)
    return pd.DataFrame(
        {"id": ids, "label": labels, "confidence": confidence, "status": model.status_}
    )


def abstaining(table: pd.DataFrame, novelty: Floats, least: float) -> pd.DataFrame:
    """With no label where it is too unsure or, if the model can tell, too novel."""
    guessed, novelty = table.status.isin(["predicted", "tied"]), novelty.round(3)
    novel, unsure = guessed & (novelty > NOVEL), guessed & (table.confidence < least)
    return table.assign(
        label=table.label.mask(novel | unsure, ""),
        status=table.status.mask(unsure, "unsure").mask(novel, "novel"),
        novelty=novelty,
    )
