"""The sample to fit on: the labelled rows, a random share, and rows that link those two.

A rare class would be missing from a random share. Adding its labels' nearest rows would not help,
since among very many rows those are near-copies, which link only to one another. So the rows are
split at random into bands, each half as large as the last, and some labels, the anchors, bring
their nearest rows of every band. Those lead from the label, in ever longer steps, to the others.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import normalize

from ..._base.arguments import Floats, Integers, Singles
from ..._base.messages import Argument, Message
from ...features.tables.categories import WIDTHS
from ...features.tables.counts import Counts, are_counts
from ...features.tables.vectors import Vectors, holds_vectors, share_a_scale
from ...io.tables.arrow import arrow_texts
from ...jobs.settings import LabelJob
from ...methods.arrays import distances
from ..inputs import Shard
from ..output import Folder
from ..pools import Pool
from .columns import RowColumns

# The memory that a fit takes, in bytes. These are measured peaks, rounded up.
MB = 10**6
BASE_COST = 450 * MB  # Python with its libraries.
NETWORK_COST = 1200 * MB  # A text model through torch.
ROW_COST, CLASS_COST, MAX_CLASSES = 3000, 80, 100  # For a row, and for each class up to a limit.
BYTE_COST, FEATURE_COST = 4, 8  # For each byte of a row as it is read, and each of its features.
PRETRAINED_WIDTH, TFIDF_WIDTH, COLUMN_WIDTH = 700, 356, 4  # What each counts as, in features.

# These are judgements.
DEFAULT_MEMORY, MIN_ROWS = 4000 * MB, 500
N_NEAREST, ANCHORS_PER_CLASS, MAX_ANCHORS = 4, 5, 2000  # An anchor brings N_NEAREST of each band.
HASHED_WIDTH = 256  # The columns into which a sketch hashes the words of a row.
MAX_VALUE = 1e15  # A sketch clips its numbers, so that their squares fit in single precision.


def capacity(job: LabelJob, memory: int, columns: RowColumns, shard: Shard, n_classes: int) -> int:
    """How many rows a fit can take within ``memory`` bytes, to judge by the shard's first rows."""
    table, rows = next(shard.tables())[1], next(columns.features(shard))[1]
    n_texts = len(job.data.encoding.text_column)
    is_pretrained = bool(n_texts) and "tfidf" not in job.data.encoding.encoder
    width = n_texts * (PRETRAINED_WIDTH if is_pretrained else TFIDF_WIDTH)
    if isinstance(rows, pd.DataFrame):
        others = (cells for name, cells in rows.items() if name not in columns.needs.prose)
        width += COLUMN_WIDTH * sum(map(_n_features, others))
    else:  # Unlike a column of vectors, plain columns are read in double precision and then copied.
        width += rows.shape[1] * (1 if rows.shape[1] > table.num_columns else COLUMN_WIDTH)
    row_cost = ROW_COST + CLASS_COST * min(n_classes, MAX_CLASSES) + FEATURE_COST * width
    row_cost += BYTE_COST * table.nbytes / len(table)
    fixed_cost = BASE_COST + NETWORK_COST * is_pretrained
    if (n_rows := int((memory - fixed_cost) / row_cost)) < MIN_ROWS:
        raise too_little_memory("a fit", fixed_cost + MIN_ROWS * row_cost)
    return n_rows


def _n_features(column: pd.Series) -> int:
    if holds_vectors(column):
        return len(column.iloc[0])
    return 1 if column.dtype.kind in "biuf" else min(column.astype(str).nunique(), WIDTHS[1])


def too_little_memory(what: str, needed: float | None = None) -> ValueError:
    cure = "Raise it." if needed is None else f"It needs about {needed / MB:,.0f} MB. Raise it."
    return ValueError(Message(f"{what} does not fit in ", Argument("memory"), f". {cure}"))


@dataclass(frozen=True)
class _Sketcher:
    """Makes cheap features, by which to find the rows near a label before an encoder is fitted."""

    columns: RowColumns
    folder: Folder
    width: int | None  # None unless all features are numbers
    units: Singles | None  # what each feature is divided by, if they are to be standardised
    is_cosine: bool
    counts: Counts | None = None  # what normalises the rows, if they are raw counts

    @classmethod
    def of(cls, job: LabelJob, columns: RowColumns, shard: Shard, folder: Folder) -> "_Sketcher":
        rows, units = next(columns.features(shard))[1], None
        width = None if isinstance(rows, pd.DataFrame) else rows.shape[1]
        is_cosine = job.data.metric == "cosine"
        if width is not None and job.data.standardize is None and are_counts(rows):
            counts = Counts.of(Vectors([], width), rows)
            return cls(columns, folder, width, None, is_cosine, counts)
        if job.data.standardize or width is None or not share_a_scale(rows):
            units = _sketch(rows).std(axis=0)
            units[units == 0] = 1
            if width is None:  # The hashed words of a row have length 1 already.
                units[-HASHED_WIDTH:] = 1
        return cls(columns, folder, width, units, is_cosine)

    def __call__(self, shard: Shard) -> Iterator[tuple[int, Singles]]:
        for first, rows in self.columns.features(shard):
            self.folder.check_lease()
            if self.width is not None and rows.shape[1] != self.width:
                raise shard.source.error(
                    f"its rows have {rows.shape[1]:,} numbers, and those of the first shard "
                    f"{self.width:,}. Give every shard the same features, or move it away."
                )
            rows = rows if self.counts is None else self.counts.scaled(np.maximum(rows, 0))
            points = _sketch(rows) if self.units is None else _sketch(rows) / self.units
            yield first, normalize(points) if self.is_cosine else points


def _sketch(rows: Any) -> Singles:
    """Of a frame, it takes the vectors, the cells that are numbers, and the words of the others."""
    if not isinstance(rows, pd.DataFrame):
        return np.clip(rows, -MAX_VALUE, MAX_VALUE).astype(np.float32, copy=False)
    lists = [name for name in rows if holds_vectors(rows[name])]
    vectors, rows = [_sketch(np.stack(rows[name])) for name in lists], rows.drop(columns=lists)
    numbers = rows.astype(object).apply(pd.to_numeric, errors="coerce")
    texts = rows.astype(str).where(numbers.isna(), "").fillna("").agg(" ".join, axis=1)
    words = HashingVectorizer(n_features=HASHED_WIDTH, dtype=np.float32).transform(texts).toarray()
    return np.hstack([*vectors, _sketch(numbers.astype(float).fillna(0).to_numpy()), words])


class _Nearest(NamedTuple):
    """The rows nearest to the anchors, in arrays by band, anchor and rank."""

    distances: Singles
    positions: Integers  # -1 where no row has been seen


def choose(
    pool: Pool,
    shards: list[Shard],
    columns: RowColumns,
    folder: Folder,
    job: LabelJob,
    given: pd.Series,
    size: int,
) -> Integers:
    """The rising positions of at most ``size`` rows. ``given`` has the labels by position."""
    total, labelled = sum(shard.n_rows for shard in shards), given.index.to_numpy()
    if size < total and given.size > size / 2:
        raise too_little_memory(f"a sample with {given.size:,} labelled rows")
    rate = (size - given.size) / total if size < total else 1.0  # The share taken at random.
    n_bands, sketcher = int(np.ceil(-np.log2(rate))), _Sketcher.of(job, columns, shards[0], folder)
    # The classes take turns to get anchors, whose neighbours may fill half of the free room.
    turns = given.groupby(given.to_numpy()).cumcount().sort_values(kind="stable")
    room = min(MAX_ANCHORS, (size - given.size) // (2 * N_NEAREST * n_bands)) if n_bands else 0
    anchors = np.sort(turns.index[turns < ANCHORS_PER_CLASS][:room])
    read = partial(_sketch_rows, sketcher, anchors)
    points = pool.map("Reading the labelled rows", read, _holding(anchors, shards))
    anchor_points = np.vstack(points) if points else None
    scan = partial(_scan, sketcher, anchor_points, job.run.seed, rate, n_bands)
    drawn, keys, nearest = zip(*pool.map("Sampling", scan, shards), strict=True)
    kept = np.union1d(labelled, _merged(anchors.size, n_bands, *nearest).positions)
    kept = kept[kept >= 0]
    others = np.concatenate(drawn)[np.argsort(np.concatenate(keys), kind="stable")]
    return np.union1d(kept, others[~np.isin(others, kept)][: size - kept.size])


def _holding(positions: Integers, shards: list[Shard]) -> list[Shard]:
    return [shard for shard in shards if _within(positions, shard.first, shard.n_rows).size]


def _within(positions: Integers, first: int, count: int) -> Integers:
    """Those of the rising ``positions`` that lie in ``count`` rows, counted from ``first``."""
    return positions[slice(*np.searchsorted(positions, [first, first + count]))] - first


def _sketch_rows(sketcher: _Sketcher, positions: Integers, shard: Shard) -> Singles:
    batches = sketcher(shard)
    return np.vstack([rows[_within(positions, first, len(rows))] for first, rows in batches])


def _scan(
    sketcher: _Sketcher, anchors: Singles | None, seed: int, rate: float, n_bands: int, shard: Shard
) -> tuple[Integers, Floats, _Nearest]:
    """The shard's share of random rows, with their keys, and its rows nearest to the anchors.

    Each row gets a random key from 0 to 1, which decides both whether it is drawn and its band.
    """
    keys = np.random.default_rng([seed, shard.number]).random(shard.n_rows)
    shape = 0 if anchors is None else len(anchors), n_bands
    nearest = _merged(*shape)
    for first, points in sketcher(shard):
        if anchors is None:  # The shard is still read, so that an error in it names it.
            continue
        center, batch = anchors.mean(axis=0), _merged(*shape)
        lengths = distances(anchors - center, points - center)
        bands = np.floor(-np.log2(keys[first - shard.first :][: len(points)] + 1e-300))
        for band in range(n_bands):
            if (rows := np.flatnonzero(bands == band)).size:
                count = min(N_NEAREST, rows.size)
                best = rows[np.argpartition(lengths[:, rows], count - 1, axis=1)[:, :count]]
                batch.distances[band, :, :count] = np.take_along_axis(lengths, best, axis=1)
                batch.positions[band, :, :count] = first + best
        nearest = _merged(*shape, nearest, batch)
    drawn = np.flatnonzero(keys < rate)
    return shard.first + drawn, keys[drawn], nearest


def _merged(n_anchors: int, n_bands: int, *lists: _Nearest) -> _Nearest:
    shape = n_bands, n_anchors, N_NEAREST
    empty = np.full(shape, np.inf, np.float32), np.full(shape, -1)
    lengths, rows = (np.concatenate(arrays, axis=2) for arrays in zip(empty, *lists, strict=True))
    order = np.argsort(lengths, axis=2, kind="stable")[..., :N_NEAREST]
    return _Nearest(*(np.take_along_axis(array, order, axis=2) for array in (lengths, rows)))


def read(pool: Pool, shards: list[Shard], columns: RowColumns, positions: Integers) -> pa.Table:
    """The rows at those positions in one table, with their ids in a column."""
    read_rows = partial(_read_rows, columns, positions)
    tables = pool.map("Reading the sample", read_rows, _holding(positions, shards))
    return pa.table({k: _joined([table[k] for table in tables]) for k in tables[0].column_names})


def _read_rows(columns: RowColumns, positions: Integers, shard: Shard) -> pa.Table:
    pieces = []
    for first, table in shard.tables():
        rows, left_out = _within(positions, first, len(table)), (*columns.unused, columns.id, "")
        # A new table drops the shard's metadata, which no longer applies.
        piece = pa.table(list(map(_without_view, table.columns)), table.column_names).take(rows)
        piece = piece.drop_columns([name for name in left_out if name in table.column_names])
        ids = columns.ids(table, first).take(rows)
        pieces.append(piece.append_column(columns.used.id_column or "id", ids))
    return pa.concat_tables(pieces)


def _without_view(column: Any) -> Any:
    """Arrow cannot take rows of a string view."""
    return column.cast(pa.large_string()) if pa.types.is_string_view(column.type) else column


def _joined(pieces: list[Any]) -> Any:
    """One column from its pieces, to which the shards' writers may have given different types."""
    if any(pa.types.is_dictionary(piece.type) for piece in pieces):
        return pa.concat_arrays(list(map(arrow_texts, pieces))).dictionary_encode()
    pieces = [
        pa.nulls(len(p)) if pc.all(p.is_null(nan_is_null=True)).as_py() else p for p in pieces
    ]
    try:
        tables = [pa.table({"column": piece}) for piece in pieces]
        return pa.concat_tables(tables, promote_options="permissive")["column"]
    except pa.ArrowException:  # No type holds them all, as with times in two zones.
        return pa.concat_arrays(list(map(arrow_texts, pieces)))
