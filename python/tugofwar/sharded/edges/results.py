"""Turns a part's bounds into its files of the output, by the rules that one machine uses."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from ..._base.arguments import Flags, Floats, Integers
from ..._base.atomic import replacing
from ...io.output import write_tables
from ...io.tables.arrow import arrow_texts
from ...jobs.tables import with_ids
from ...methods.decision import best_classes
from ...methods.problem import BLANK, Scores, by_class
from ...storage.checkpoints import Partition
from ...tasks.new_rows.outputs import Columns, framed
from ...tasks.result import STATUSES
from ...validation.calibration import MarginCalibrator
from ...validation.confidence import Prediction
from ..output import Folder, Tally
from .confidence import allowed_classes
from .part import Equation, PartFiles

BOUNDS = "_bounds"
BLOCK_ROWS = 2**16  # A judgement: the rows that are decided and written at a time.


@dataclass(frozen=True)
class ResultWriter:
    folder: Folder
    equation: Equation
    classes: list[str] | None  # None for quantities
    codes: Integers  # the class of each label
    calibrator: MarginCalibrator | None  # None for quantities

    def __call__(self, part: PartFiles) -> tuple[Tally, int]:
        """Returns the part's tally, and its number of certified labels."""
        lower, values, upper = part.bounds(self.equation.n_batches)
        partition, ids = part.partition, arrow_texts(part.ids())
        cells = np.repeat(part.cells, np.diff(partition.cell_starts)[part.cells])
        reached, path = partition.component[cells] >= 0, self.folder.part(part.number)
        bounds = {"id": ids, "lower": _as_lists(lower, reached), "upper": _as_lists(upper, reached)}
        with replacing(self.folder.path / BOUNDS / path.name, self.folder.permissions) as file:
            pyarrow.parquet.write_table(pa.table(bounds), file, use_dictionary=False)
        tally, n_certified = Tally(), list[int]()

        def tables() -> Iterator[pd.DataFrame]:
            for start in range(0, cells.size, BLOCK_ROWS):
                self.folder.check_lease()
                rows = slice(start, start + BLOCK_ROWS)
                given = reached[rows] & ~partition.is_free[cells[rows]]
                if self.classes is None:
                    columns: Columns = {"label": np.where(reached[rows], values[rows, 0], np.nan)}
                    tied = np.zeros_like(given)
                else:
                    solution = by_class(len(self.classes), values[rows], lower[rows], upper[rows])
                    columns, tied, certified = self._decide(solution, partition, cells[rows], given)
                    n_certified.append(int(certified.sum()))
                status = STATUSES[np.select([given, ~reached[rows], tied], [0, 1, 2], 3)]
                tally.count(table := with_ids(framed(columns, status), ids[rows].to_pandas()))
                yield table

        write_tables(tables(), path, self.folder.permissions)
        return tally, sum(n_certified)

    def _decide(
        self, solution: tuple[Floats, ...], partition: Partition, cells: Integers, given: Flags
    ) -> tuple[Columns, Flags, Flags]:
        """The labels and their confidence, and which of the rows are tied and certified."""
        assert self.calibrator is not None
        values, lower, upper = solution
        scores = Scores(values, 2 * self.equation.tol, True, 0, (lower, upper))
        codes, tied, certified, _ = best_classes(
            allowed_classes(partition, self.codes, cells), scores
        )
        margins = Prediction.of_probabilities(codes, values).margins
        confidence = self.calibrator.chance_right(margins, values.shape[1])
        labels = np.where(codes != BLANK, np.array(self.classes, object)[codes], "")
        confidence = np.where(given, 1.0, confidence * (codes != BLANK))
        return {"label": labels, "confidence": confidence}, tied, certified


def _as_lists(bounds: Floats, reached: Flags) -> pa.Array:
    values = np.where(reached[:, None], bounds, np.nan)
    return pa.FixedSizeListArray.from_arrays(values.ravel(), values.shape[1])
