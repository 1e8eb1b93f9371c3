"""What the rows hold, by which a labels file is checked against the data.

Row numbers are poor ids: delete one row, and every later answer belongs to another. So each file
that we write for answers repeats its rows' content. Numbers that are too many to repeat, such as
an embedding, are summed up in one column of checks.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy.sparse as sp

from ..._base.arguments import Integers
from ...features.cells import as_text
from ...features.tables.vectors import holds_vectors
from ...graph.convert import matrices

CHECK = "row_check"  # the name of that column
MAX_SHOWN = 60  # columns. Of a wider table, those of numbers are not shown.
BLOCK = 2**20  # numbers to hash at a time


@dataclass(frozen=True)
class Content:
    frame: pd.DataFrame  # columns by their names, with a row for each row of the data
    shown: list[Hashable]  # those that a person reads to label a row
    checks: Callable[[Integers], list[str]] | None = None  # of some rows, for what is not shown

    @classmethod
    def of_array(cls, array: Any) -> Self:
        return cls(
            pd.DataFrame(index=range(array.shape[0])), [], lambda rows: row_checks(array[rows])
        )

    @classmethod
    def of_table(
        cls, features: pd.DataFrame, numeric: list[Any], others: pd.DataFrame | None = None
    ) -> Self:
        """``numeric`` names the features that are numbers, and ``others`` are no features."""
        objects = [name for name, dtype in features.dtypes.items() if dtype == np.dtype(object)]
        lists = [name for name in objects if holds_vectors(features[name])]
        hashed = [*(numeric if features.shape[1] > MAX_SHOWN else []), *lists]
        shown = list(features.columns.difference(hashed, sort=False))[:MAX_SHOWN]

        def checks(rows: Integers) -> list[str]:
            block = features[hashed].iloc[rows].copy()
            for name in block.select_dtypes(exclude="number").columns.difference(lists):
                block[name] = pd.to_numeric(block[name], errors="coerce")
            return row_checks(matrices.features(block))

        whole = pd.concat([features.drop(columns=lists), others], axis=1)
        return cls(whole, shown, checks if hashed else None)

    def beside_answers(self, rows: Integers, with_checks: bool) -> pd.DataFrame:
        """The columns that a file for answers has after its ids and labels."""
        table = self.frame[self.shown].iloc[rows].astype(object).map(as_text).reset_index(drop=True)
        return table.assign(**{CHECK: self.checks(rows)}) if self.checks and with_checks else table


def row_checks(numbers: Any) -> list[str]:
    """A hash of each row in single precision, the same for dense and sparse storage.

    Files that users have filled in hold these, so the function must never change. The letter in
    front keeps a spreadsheet from taking one for a number.
    """
    n_rows, width = numbers.shape
    # The finaliser of SplitMix64 gives each column an odd factor that looks random.
    factors = np.arange(1, width + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for shift, multiplier in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        factors = (factors ^ factors >> np.uint64(shift)) * np.uint64(multiplier)
    factors = (factors ^ factors >> np.uint64(31)) | np.uint64(1)

    def bits(values: Any) -> Any:
        with np.errstate(over="ignore"):  # adding 0 turns -0 into 0, and all gaps are made alike
            singles = np.where(np.isnan(values), np.nan, values).astype(np.float32) + np.float32(0)
        return singles.view(np.uint32).astype(np.uint64)

    if isinstance(numbers, sp.csr_array):
        running = np.r_[np.uint64(0), np.cumsum(bits(numbers.data) * factors[numbers.indices])]
        sums = np.diff(running[numbers.indptr])
    else:
        blocks = np.array_split(numbers, 1 + n_rows * width // BLOCK)
        sums = np.concatenate([bits(block) @ factors for block in blocks])
    return [f"r{value >> 16:012x}" for value in sums.tolist()]
