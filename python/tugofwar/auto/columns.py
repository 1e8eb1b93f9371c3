"""The columns that trees split on: a table's own, or what describes the nodes of a network."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .._base.arguments import Floats, Singles
from ..graph.convert.matrices import Features, as_dense
from ..graph.prepared import PreparedGraph
from .roles import ONE_STEP, directed_roles, roles

# A table with more columns is taken for an embedding, unless many of them are categories.
MAX_COLUMNS, MAX_WITH_CATEGORIES = 200, 512
# From so many columns on, numbers that are never negative and often zero are taken for pixels.
PIXEL_COLUMNS, PIXEL_ZEROS = 32, 0.2
# Beside links, features wider than NODE_COLUMNS give way to their leading components.
NODE_COLUMNS, NODE_COMPONENTS = 64, 16
SAMPLE_ROWS = 1000
MIN_DISTINCT = 0.05  # the share of the nodes that must differ from the median one
LARGEST = 1e6  # Scaled values are clipped here, so that their squares stay finite.


def _sample(table: Features) -> Floats:
    return as_dense(table[:: 1 + table.shape[0] // SAMPLE_ROWS])


@dataclass(frozen=True)
class Scaler:
    """Gives each column a median of 0 and a standard deviation of 1."""

    center: Floats
    units: Floats

    @classmethod
    def fit(cls, table: Features) -> Self:
        sample = _sample(table).astype(np.float64)
        center = np.quantile(sample, 0.5, axis=0, method="nearest")
        largest = np.maximum(np.abs(sample).max(axis=0), 1e-300)  # so that no square overflows
        spreads = (sample / largest).std(axis=0) * largest
        return cls(center, np.where(spreads > 0, spreads, np.maximum(np.abs(center), 1.0)))

    def __call__(self, table: Features) -> Singles:
        with np.errstate(over="ignore"):
            scaled = (as_dense(table) - self.center) / self.units
        return np.clip(scaled, -LARGEST, LARGEST, out=scaled).astype(np.float32)


def has_categories(table: Features) -> bool:
    """Whether over a third of the columns that vary have two values each.

    Such columns cut the rows into clusters, whatever their classes are.
    """
    if table.shape[1] > (MAX_WITH_CATEGORIES if isinstance(table, np.ndarray) else MAX_COLUMNS):
        return False
    sample = _sample(table)
    n_values = 1 + np.count_nonzero(np.diff(np.sort(sample, axis=0), axis=0), axis=0)
    return bool(3 * np.sum(n_values == 2) > np.sum(n_values > 1))


def suits_trees(table: Features, is_unusual: bool) -> bool:
    """Whether single columns mean something, which they do not in pixels or in an embedding.

    ``is_unusual`` says that the columns have wild scales or are categories.
    """
    if (width := table.shape[1]) < PIXEL_COLUMNS or is_unusual:
        return width <= MAX_WITH_CATEGORIES
    if width > MAX_COLUMNS:
        return False
    sample = _sample(table)
    return bool(sample.min() < 0 or np.mean(sample == 0) < PIXEL_ZEROS)


def node_columns(
    links: PreparedGraph, table: Features | None = None, points: Singles | None = None
) -> Singles | None:
    """A node's role, and its features with their mean over its neighbours.

    ``points`` are the principal components of the features in ``table``. The result is None if
    nearly all nodes are alike, as in a path or a grid.
    """
    blocks = [roles(links), directed_roles(links)] if links.original.directed else [roles(links)]
    if table is not None and points is not None:
        is_narrow = table.shape[1] <= NODE_COLUMNS
        features = Scaler.fit(table)(table) if is_narrow else points[:, :NODE_COMPONENTS]
        # Equal means must get equal numbers, or trees would split on the rounding of their sums.
        blocks += [features, links.diffuse(features, ONE_STEP).round(4)]
    columns = np.hstack(blocks)
    scaled = Scaler.fit(columns)(columns)
    return scaled if scaled.any(axis=1).mean() >= MIN_DISTINCT else None
