"""From a part's bounds to its files of the output."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from ..._base.arguments import Flags, Integers
from ..._base.atomic import replacing
from ...io.output import write_tables
from ...io.tables.arrow import arrow_texts
from ...methods.decision import best_classes
from ...methods.problem import BLANK, Scores, by_class
from ...validation.confidence import Prediction
from ..folder import Folder
from ..result import Tally
from . import state
from .share import Share
from .state import Equation

BOUNDS = "_bounds"
BLOCK = 2**16  # rows


@dataclass(frozen=True)
class Writer:
    folder: Folder
    equation: Equation
    classes: list[str] | None  # None for quantities
    codes: Integers  # of the labels
    component: Integers  # of each cell

    def __call__(self, share: Share) -> tuple[Tally, int]:
        """Also gives the number of certified labels."""
        batches = [state.load(share.bounds_path(own)) for own in range(self.equation.n_batches)]
        lower, values, upper = (np.hstack(own) for own in zip(*batches, strict=True))
        cells = np.array(share.own_cells)
        cells = np.repeat(cells, np.diff(share.cell_starts)[cells])
        ids, reached = arrow_texts(share.ids()), self.component[cells] >= 0
        bounds = {"lower": lower, "upper": upper}
        lists = {
            name: pa.FixedSizeListArray.from_arrays(
                np.where(reached[:, None], own, np.nan).ravel(), own.shape[1]
            )
            for name, own in bounds.items()
        }
        with replacing(
            self.folder.path / BOUNDS / self.folder.part(share.number).name, self.folder.permissions
        ) as file:
            pyarrow.parquet.write_table(pa.table({"id": ids} | lists), file, use_dictionary=False)
        tally, certified = Tally(), []

        def tables() -> Iterator[pd.DataFrame]:
            for start in range(0, cells.size, BLOCK):
                self.folder.check_wanted()
                rows = slice(start, start + BLOCK)
                given = reached[rows] & ~share.is_free[cells[rows]]
                status = np.select([given, reached[rows]], ["given", "predicted"], "unreachable")
                columns: dict[str, Any] = {
                    "label": np.where(reached[rows], values[rows, 0], np.nan),
                    "confidence": np.nan,
                }
                if self.classes is not None:
                    tables = values[rows], lower[rows], upper[rows]
                    tables = by_class(len(self.classes), *tables)
                    scores = Scores(tables[0], 2 * self.equation.tol, True, 0, tables[1:])
                    columns, sure, tied = self._decided(scores, cells[rows], given, share)
                    status[tied] = "tied"
                    certified.append(int(sure.sum()))
                table = pd.DataFrame({"id": ids[rows].to_pandas()} | columns | {"status": status})
                tally.count(table)
                yield table

        write_tables(tables(), self.folder.part(share.number), self.folder.permissions)
        return tally, sum(certified)

    def _decided(
        self, scores: Scores, cells: Integers, given: Flags, share: Share
    ) -> tuple[dict[str, Any], Flags, Flags]:
        """The columns, and which rows are certified and tied, by the rules of one machine."""
        assert self.classes is not None
        present = np.zeros((self.component.max() + 2, len(self.classes)), bool)
        present[self.component[share.label_cells], self.codes] = True
        codes, tied, certified, _ = best_classes(present[self.component[cells]], scores)
        reached = codes != BLANK
        confidence = Prediction.of_probabilities(codes, scores.values).prior_confidence(
            self.codes.size
        )
        labels = np.where(reached, np.array(self.classes, object)[codes], "")
        confidence = np.where(given, 1.0, confidence * reached).round(3)
        return {"label": labels, "confidence": confidence}, certified, tied
