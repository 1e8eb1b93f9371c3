"""The given labels, where no process has all the ids.

The workers pick out the ids that a labels file may mean, and the usual rules then apply to those.
"""

from typing import Any

import pandas as pd
import pyarrow as pa

from ..io.ids import NodeIds, as_integers
from ..io.labels.labels_file import Given
from ..io.options import Columns
from ..io.output import unescape
from ..jobs.data import Data, labels_files
from ..jobs.settings import LabelJob


class WantedLabels:
    def __init__(self, job: LabelJob, notes: list[str]) -> None:
        self._job, self.files = job, labels_files(job.data, job.labels, notes)
        cells = pd.Index(sorted(set().union(*(own.cells for own in self.files))), dtype=str)
        numbers = as_integers(cells)  # the data may spell 7 as 7.0, too
        spellings = {*cells, *map(unescape, cells), *numbers, *(numbers + ".0")}
        self.ids: Any = pa.array(sorted(spellings), pa.large_string())

    def given(self, found: pd.Index, in_data: list[Given], used: Columns, n_rows: int) -> pd.Series:
        """By their places in ``found``. ``used`` names the columns that the data has."""
        ids, job = NodeIds(found, are_some=True), self._job
        parts = [*in_data, *(own.given(ids, used, data_has_columns=True) for own in self.files)]
        given = Data(ids, given=parts).labels(
            job.labels, job.data.keep_spellings, job.method, n_rows
        )
        if given.empty:
            raise ValueError("no row has a label. Fill in at least one for each class.")
        return given
