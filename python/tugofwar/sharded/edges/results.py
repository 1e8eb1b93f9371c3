"""From a part's bounds to its files of the output."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from ..._base.arguments import Flags, Floats, Integers
from ..._base.atomic import replacing
from ...inference.leads import guessed_confidence
from ...io.output import write_tables
from ...io.tables.arrow import arrow_texts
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
                    columns, sure, tied = self._decided(
                        lower[rows], values[rows], upper[rows], cells[rows], given, share
                    )
                    status[tied] = "tied"
                    certified.append(int(sure.sum()))
                table = pd.DataFrame({"id": ids[rows].to_pandas()} | columns | {"status": status})
                tally.count(table)
                yield table

        write_tables(tables(), self.folder.part(share.number), self.folder.permissions)
        return tally, sum(certified)

    def _decided(
        self,
        lower: Floats,
        values: Floats,
        upper: Floats,
        cells: Integers,
        given: Flags,
        share: Share,
    ) -> tuple[dict[str, Any], Flags, Flags]:
        """By the rules of one machine: a node may get only a class of its component."""
        assert self.classes is not None
        if len(self.classes) == 2:  # 1 - x is rounded, so the bounds move outward by one step
            lower, upper = (
                np.c_[np.nextafter(1 - upper, 0), lower],
                np.c_[np.nextafter(1 - lower, 1), upper],
            )
            values = np.c_[1 - values, values]
        present = np.zeros((self.component.max() + 2, len(self.classes)), bool)
        present[self.component[share.label_cells], self.codes] = True
        allowed, rows = present[self.component[cells]], np.arange(cells.size)
        reached, scores = allowed.any(axis=1), np.where(allowed, values, -1.0)
        best, rivals = scores.argmax(axis=1), np.where(allowed, upper, -np.inf)
        rivals[rows, best] = -np.inf
        sure = reached & (lower[rows, best] > rivals.max(axis=1))
        close = allowed & (scores >= scores[rows, best][:, None] - 2 * self.equation.tol)
        tied = ~sure & (close.sum(axis=1) > 1)
        best = np.where(tied, close.argmax(axis=1), best)
        confidence = guessed_confidence(values, best, self.codes.size)
        labels = np.where(reached, np.array(self.classes, object)[best], "")
        return (
            {"label": labels, "confidence": np.where(given, 1.0, confidence * reached).round(3)},
            sure,
            tied,
        )
