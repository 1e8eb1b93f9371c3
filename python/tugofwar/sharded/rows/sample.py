"""Which rows to fit on: the labelled ones, a random share, and those that join the two.

A rare class would be missing from a random share. Its labels' nearest rows alone would not mend
that: among very many rows they are near-copies, which link only to one another. So the rows are
split at random into bands, each half as large as the last, and a label brings its nearest rows of
every band. They lead from the label, in ever longer steps, to the random share.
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
from ...features.tables.vectors import holds_vectors
from ...io.tables.arrow import arrow_texts
from ...methods.arrays import distances
from ..folder import Folder
from ..pools import Pool
from ..shards import Shard
from .layout import Layout

NEAREST, PER_CLASS, MAX_ANCHORS = 4, 5, 2000  # in each band; labels that bring theirs
HASHED = 256  # columns for a text


def find_labelled(
    layout: Layout, wanted: Any, blank: list[str], most: int, shard: Shard
) -> pd.DataFrame:
    """The rows that have a label or a wanted id, and the first few, to show what ids are like."""
    found, names = [], [name for name in (layout.id, layout.label) if name is not None]
    for first, table in shard.tables(names):
        ids, positions = layout.ids(table, first), first + np.arange(len(table))
        labels = arrow_texts(table[layout.label] if layout.label else pa.nulls(len(table)))
        is_blank = np.asarray(pc.is_in(labels, pa.array(["", "[]", *blank], pa.large_string())))
        rows = np.flatnonzero(np.asarray(pc.is_in(ids, wanted)) | ~is_blank | (positions < 3))
        found.append(
            pd.DataFrame(
                {"id": ids.take(rows).to_pylist(), "label": labels.take(rows).to_pylist()},
                positions[rows],
                dtype=str,
            )
        )
        if (most := most - rows.size) < 0:
            break
    return pd.concat(found)


@dataclass(frozen=True)
class Sketcher:
    """Cheap features, by which to tell the rows near a label before any encoder is fitted."""

    layout: Layout
    folder: Folder
    width: int | None  # of plain features
    units: Singles | None  # of the numbers, if they are to be standardised
    is_cosine: bool

    def __call__(self, shard: Shard) -> Iterator[tuple[int, Singles]]:
        for first, rows in self.layout.features(shard):
            self.folder.check_wanted()
            if self.width is not None and rows.shape[1] != self.width:
                raise shard.source.error(
                    f"its rows have {rows.shape[1]:,} numbers, and those of the first shard "
                    f"{self.width:,}. Give every shard the same features, or move it away."
                )
            points = sketched(rows)
            points = points if self.units is None else points / self.units
            yield first, normalize(points) if self.is_cosine else points


def sketched(rows: Any) -> Singles:
    """Of raw columns, each cell gives a number, which is 0 if it is none, and its words."""
    if not isinstance(rows, pd.DataFrame):
        return np.clip(rows, -1e15, 1e15).astype(np.float32, copy=False)
    lists = [name for name in rows if holds_vectors(rows[name])]
    vectors, rows = [sketched(np.stack(rows[name])) for name in lists], rows.drop(columns=lists)
    numbers = rows.astype(object).apply(pd.to_numeric, errors="coerce")
    texts = rows.astype(str).where(numbers.isna(), "").fillna("").agg(" ".join, axis=1)
    words = HashingVectorizer(n_features=HASHED, dtype=np.float32).transform(texts).toarray()
    return np.hstack([*vectors, sketched(numbers.astype(float).fillna(0).to_numpy()), words])


class Draw(NamedTuple):
    seed: int
    rate: float  # the share of the rows that is taken at random

    @property
    def n_bands(self) -> int:
        return int(np.ceil(-np.log2(self.rate)))

    def lots(self, shard: Shard) -> Floats:
        return np.random.default_rng([self.seed, shard.number]).random(shard.n_rows)


def choose(
    pool: Pool, shards: list[Shard], sketcher: Sketcher, given: pd.Series, size: int, seed: int
) -> Integers:
    """The positions of at most ``size`` rows, in rising order. ``given`` goes by position."""
    total, labelled = sum(own.n_rows for own in shards), given.index.to_numpy()
    draw = Draw(seed, min((size - labelled.size) / total, 1.0) if size < total else 1.0)
    turns = given.groupby(given.to_numpy()).cumcount().sort_values(kind="stable")
    room = min(MAX_ANCHORS, (size - labelled.size) // (2 * NEAREST * max(draw.n_bands, 1)))
    anchors = np.sort(turns.index[turns < PER_CLASS][: room * (draw.rate < 1)])
    points = pool.map(
        "Reading the labelled rows",
        partial(_points, sketcher, anchors),
        holding(anchors, shards),
    )
    scan = partial(_scan, sketcher, np.vstack(points) if points else None, draw)
    found = pool.map("Sampling", scan, shards)
    kept = np.union1d(
        labelled, _best([own.nearest for own in found], anchors.size, draw.n_bands)[1]
    )
    kept = kept[kept >= 0]
    drawn, lots = (np.concatenate([own[k] for own in found]) for k in (0, 1))
    others = drawn[np.argsort(lots, kind="stable")]
    return np.union1d(kept, others[~np.isin(others, kept)][: size - kept.size])


def holding(positions: Integers, shards: list[Shard]) -> list[Shard]:
    return [own for own in shards if _rows_among(positions, own.first, own.n_rows).size]


def _rows_among(positions: Integers, first: int, count: int) -> Integers:
    """Those of the rising ``positions`` that lie in so many rows, counted from ``first``."""
    return positions[slice(*np.searchsorted(positions, [first, first + count]))] - first


def _points(sketcher: Sketcher, anchors: Integers, shard: Shard) -> Singles:
    return np.vstack([own[_rows_among(anchors, first, len(own))] for first, own in sketcher(shard)])


Nearest = tuple[Singles, Integers]  # distances and positions, by band, anchor and rank


class Scanned(NamedTuple):
    drawn: Integers
    lots: Floats
    nearest: Nearest


def _scan(sketcher: Sketcher, anchors: Singles | None, draw: Draw, shard: Shard) -> Scanned:
    """With no anchors it still reads the shard, so that a bad cell is named where it is."""
    lots, shape = draw.lots(shard), (0 if anchors is None else len(anchors), draw.n_bands)
    nearest = _best([], *shape)
    for first, points in sketcher(shard):
        if anchors is None:
            continue
        center, own = anchors.mean(axis=0), lots[first - shard.first :][: len(points)]
        gaps, bands = distances(anchors - center, points - center), np.floor(-np.log2(own + 1e-300))
        fresh = _best([], *shape)
        for band in range(draw.n_bands):
            if (rows := np.flatnonzero(bands == band)).size:
                count = min(NEAREST, rows.size)
                best = rows[np.argpartition(gaps[:, rows], count - 1, axis=1)[:, :count]]
                fresh[0][band, :, :count] = np.take_along_axis(gaps, best, axis=1)
                fresh[1][band, :, :count] = first + best
        nearest = _best([nearest, fresh], *shape)
    drawn = np.flatnonzero(lots < draw.rate)
    return Scanned(shard.first + drawn, lots[drawn], nearest)


def _best(lists: list[Nearest], n_anchors: int, n_bands: int) -> Nearest:
    shape = n_bands, n_anchors, NEAREST
    lists = [(np.full(shape, np.inf, np.float32), np.full(shape, -1)), *lists]
    gaps, rows = (np.concatenate(own, axis=2) for own in zip(*lists, strict=True))
    order = np.argsort(gaps, axis=2, kind="stable")[..., :NEAREST]
    return np.take_along_axis(gaps, order, axis=2), np.take_along_axis(rows, order, axis=2)


def read_rows(layout: Layout, positions: Integers, shard: Shard) -> pa.Table:
    """Those of the shard, with their ids in a column."""
    found = []
    for first, table in shard.tables():
        rows = _rows_among(positions, first, len(table))
        ids, table = layout.ids(table, first).take(rows), _without_views(table).take(rows)
        table = table.drop_columns(
            [own for own in (*layout.unused, layout.id, "") if own in table.column_names]
        )
        found.append(table.append_column(layout.used.id_column or "id", ids))
    return pa.concat_tables(found)


def _without_views(table: pa.Table) -> pa.Table:
    """Arrow cannot take rows of a string view. The metadata of the shard no longer applies."""
    columns = [
        c.cast(pa.large_string()) if pa.types.is_string_view(c.type) else c for c in table.columns
    ]
    return pa.table(columns, table.column_names)


def joined(tables: list[pa.Table]) -> pa.Table:
    """The shards' rows in one table, though their writers may have typed a column differently."""
    columns = {}
    for name in tables[0].column_names:
        parts = [table[name] for table in tables]
        if any(pa.types.is_dictionary(part.type) for part in parts):
            texts = pa.concat_arrays([arrow_texts(part) for part in parts])
            columns[name] = texts.dictionary_encode()
            continue
        parts = [
            pa.nulls(len(p)) if pc.all(p.is_null(nan_is_null=True)).as_py() else p for p in parts
        ]
        try:
            alone = [pa.table({name: part}) for part in parts]
            columns[name] = pa.concat_tables(alone, promote_options="permissive")[name]
        except pa.ArrowException:  # such as times in two zones
            columns[name] = pa.concat_arrays([arrow_texts(part) for part in parts])
    return pa.table(columns)
