"""Detects drift: columns whose new values are unlike the fitted ones, as after a change of unit."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from ..._base.arguments import Flags, Floats, Integers
from ..._base.messages import Argument, Message
from ...graph.convert.matrices import sample_rows
from .conventions import ColumnError

# These are judgements.
FEW_ROWS = 10  # Fewer new rows may all be unusual by chance.
# A change of unit may leave a column within its fitted range, as when percentages become shares. We
# report one if nine in ten new sizes lie beyond the fit's outer fifth, and the median has moved by
# at least this factor.
RESCALE_FACTOR = 5.0
# A gap misleads less than a wrong value does. At this weight, a column is refused from 91% gaps on.
GAP_WEIGHT = 0.55
MANY_COLUMNS = 32  # So many columns of numbers are one measurement, such as pixels or an embedding.
SAMPLE_CELLS, SAMPLE_ROWS = 2**18, 100  # The typical sizes are measured on these.


@dataclass(frozen=True)
class Ranges:
    """Where the values of some columns lay in the fitted rows."""

    low: Floats
    high: Floats
    sizes: Floats  # the 20%, 50% and 80% quantiles of the absolute values that are not 0

    @classmethod
    def fit(cls, table: Floats) -> Self:
        """The range reaches a standard deviation past the values, and further if they are few."""
        least, most = (ends.reduce(table, axis=0).astype(float) for ends in (np.fmin, np.fmax))
        sample = sample_rows(table, SAMPLE_CELLS, SAMPLE_ROWS)
        with np.errstate(all="ignore"):
            scale = np.maximum(np.maximum(-least, most), 1e-300)
            scaled = sample / scale
            deviations = scaled.std(axis=0) * scale
            if not np.isfinite(deviations).all():
                deviations = np.ma.masked_invalid(scaled).std(axis=0).filled(0.0) * scale
            slack = 1 + FEW_ROWS / len(table)
            margins = slack * np.maximum(deviations, (most - least) / 10) + 1e-6 * scale
            if table.shape[1] >= MANY_COLUMNS:  # A pixel that was always black may still light up.
                margins = np.maximum(margins, np.median(margins))
                floor: Floats | float = -np.inf
            else:  # Positive values may spread far upward, and yet never come near 0.
                floor = np.where(least > 0, least / (2 * slack**2), -np.inf)
            low = np.maximum(least - margins, floor)
            return cls(low, most + margins, _sizes(sample, [0.2, 0.5, 0.8]))

    def outside(self, table: Floats) -> Flags:
        """Which cells are unlike the fitted ones. A gap is not."""
        outside = (table < self.low) | (table > self.high)
        if len(table) >= 2 * FEW_ROWS:
            sample = sample_rows(table, SAMPLE_CELLS, SAMPLE_ROWS)
            small, median, large = _sizes(sample, [0.1, 0.5, 0.9])
            shrunk = (large < self.sizes[0]) & (median < self.sizes[1] / RESCALE_FACTOR)
            grown = (small > self.sizes[2]) & (median / RESCALE_FACTOR > self.sizes[1])
            outside |= (shrunk | grown) & ~np.isnan(table)
        return outside


def _sizes(table: Floats, shares: list[float]) -> Floats:
    """Quantiles of the nonzero sizes, a row for each share. NaN means too few distinct values."""
    columns = [table.ravel()] if table.shape[1] >= MANY_COLUMNS else table.T
    sizes = np.full((len(shares), len(columns)), np.nan)
    for place, column in enumerate(columns):
        values = np.sort(np.abs(column[(column != 0) & ~np.isnan(column)], dtype=np.float64))
        if 1 + np.count_nonzero(values[1:] != values[:-1]) >= FEW_ROWS:
            sizes[:, place] = values[np.rint(np.multiply(shares, values.size - 1)).astype(np.intp)]
    return sizes


@dataclass
class Drift:
    """Counts the cells that are unlike the fitted ones, over all the batches of a file."""

    n_rows: int = 0
    # For each row of the latest batch, the number of its columns that are unlike the fit's.
    by_row: Integers = field(default_factory=lambda: np.zeros(0, np.intp))
    _by_column: dict[Hashable, float] = field(default_factory=lambda: defaultdict(float))
    _examples: dict[Hashable, tuple[str, str]] = field(default_factory=dict)  # with the cure

    def begin_batch(self, n_rows: int) -> None:
        self.n_rows += n_rows
        self.by_row = np.zeros(n_rows, np.intp)

    def add(
        self,
        column: Hashable,
        count: float,
        example: str,
        cure: str = "Check its unit and its spelling",
    ) -> None:
        """``example`` completes "column 'x' ...", by saying what it has and what the fit had."""
        self._by_column[column] += count
        self._examples.setdefault(column, (example, cure))

    def add_numbers(
        self, columns: Sequence[Hashable], table: Floats, ranges: Ranges, had_gaps: bool
    ) -> None:
        unlike = ranges.outside(table)
        counts = unlike.sum(axis=0)
        if not had_gaps and (gaps := np.isnan(table)).any():
            unlike, counts = unlike | gaps, counts + GAP_WEIGHT * gaps.sum(axis=0)
        # Among many columns some cell is always unusual, so there it takes a tenth of them.
        cells_per_fault = 1 if len(columns) < MANY_COLUMNS else len(columns) // 10
        self.by_row += unlike.sum(axis=1) // cells_per_fault
        for place in np.flatnonzero(counts).tolist():
            value = table[unlike[:, place].argmax(), place]
            typical = ranges.sizes[1, place % ranges.sizes.shape[1]]
            shown = "a gap" if np.isnan(value) else f"{value:.6g}"
            fitted = f"lay within {ranges.low[place]:.3g} and {ranges.high[place]:.3g}"
            fitted += "" if np.isnan(typical) else f", with a typical size of {typical:.3g}"
            self.add(columns[place], counts[place], f"has {shown}, and the fitted ones {fitted}")

    @property
    def finding(self) -> str | None:
        """A sentence that names the columns that are mostly unlike the fit's, if there are any."""
        columns = [name for name, count in self._by_column.items() if count > self.n_rows / 2]
        if self.n_rows < FEW_ROWS or not columns:
            return None
        others = f" So are {', '.join(map(repr, columns[1:6]))}." * (len(columns) > 1)
        example, cure = self._examples[columns[0]]
        return (
            f"column {columns[0]!r} is unlike the fitted one in most of "
            f"{self.n_rows:,} rows: one {example}.{others} {cure}"
        )

    def refuse_if_drifted(self) -> None:
        if finding := self.finding:
            cure = Message(", or pass ", Argument("allow_drift", True))
            raise ColumnError(Message(finding, cure, " to go on with a low confidence."))
