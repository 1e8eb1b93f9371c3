"""The columns that a job adds to a table of results."""

import pandas as pd

from .._base.arguments import Floats
from ..tasks.new_rows.novelty import NOVEL

CHANCES = ("confidence", "chance_")  # how the names of such columns start


def with_ids(table: pd.DataFrame, ids: pd.Index) -> pd.DataFrame:
    """With the ids first, and no more digits than a chance or a score deserves."""
    table = table.round({"score": 4} | {name: 3 for name in table if name.startswith(CHANCES)})
    table.insert(0, "id", ids)
    return table


def with_doubts(table: pd.DataFrame, doubts: pd.DataFrame) -> pd.DataFrame:
    """The two columns are empty for the rows that were not given."""
    doubts = doubts.set_index("row").reindex(table.index)
    likelier = doubts.likelier_label.fillna("").astype(str)
    return table.assign(chance_wrong=doubts.chance_wrong.round(3), likelier_label=likelier)


def abstaining(table: pd.DataFrame, novelty: Floats, least: float) -> pd.DataFrame:
    """With no label where it is too unsure or, if the model can tell, too novel."""
    guessed, novelty = table.status.isin(["predicted", "tied"]), novelty.round(3)
    novel, unsure = guessed & (novelty > NOVEL), guessed & (table.confidence < least)
    return table.assign(
        label=table.label.mask(novel | unsure, ""),
        status=table.status.mask(unsure, "unsure").mask(novel, "novel"),
        novelty=novelty,
    )
