"""How many rows a fit can take within so much memory. The costs are measured peaks, rounded up."""

import pandas as pd
import pyarrow as pa

from ..._base.messages import Argument, Message
from ...features.tables.categories import WIDTHS
from ...features.tables.vectors import holds_vectors
from ...jobs.settings import LabelJob
from ..shards import Shard
from .layout import Layout

MB = 10**6
DEFAULT = 4000 * MB
FIXED, NETWORK = 450 * MB, 1200 * MB  # Python with its libraries and one batch; torch and a model
ROW, CLASS = 3000, 80  # bytes for each row, and more for each of up to MAX_CLASSES classes
MAX_CLASSES = 100
READ, NUMBER = 4, 8  # for each byte of a row as it is read, and for each of its features
ENCODED, WORDS = 700, 100  # features of a text, and what TF-IDF amounts to
LEAST = 500  # rows


def capacity(job: LabelJob, memory: int, layout: Layout, shard: Shard, n_classes: int) -> int:
    (_, table), encoding = next(shard.tables()), job.data.encoding
    n_raw = len(encoding.text_column)
    is_pretrained = bool(n_raw) and "tfidf" not in encoding.encoder
    width = n_raw * (ENCODED if is_pretrained else WORDS + 256) + _width(layout, shard, table)
    row = (
        ROW
        + CLASS * min(n_classes, MAX_CLASSES)
        + READ * table.nbytes / len(table)
        + NUMBER * width
    )
    fixed = FIXED + NETWORK * is_pretrained
    if (rows := int((memory - fixed) / row)) < LEAST:
        raise too_little(fixed + LEAST * row, "a fit")
    return rows


def _width(layout: Layout, shard: Shard, table: pa.Table) -> int:
    rows = next(layout.features(shard))[1]
    if not isinstance(rows, pd.DataFrame):
        # Plain columns are read in double precision, and copied on the way.
        return rows.shape[1] * (1 if rows.shape[1] > table.num_columns else 4)
    return 4 * sum(
        _column_width(column) for name, column in rows.items() if name not in layout.needs.prose
    )


def _column_width(column: pd.Series) -> int:
    if holds_vectors(column):
        return len(column.iloc[0])
    return 1 if column.dtype.kind in "biuf" else min(column.astype(str).nunique(), WIDTHS[1])


def too_little(needed: float | None, what: str) -> ValueError:
    amount = "" if needed is None else f" It needs about {needed / MB:,.0f} MB."
    return ValueError(
        Message(f"{what} does not fit in ", Argument("memory"), f".{amount} Raise it.")
    )
