"""Features, graphs and labels: from arrays, tensors or a PyTorch Geometric ``Data``."""

from typing import Any, TypeAlias

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.preprocessing import normalize

from .._base import arguments
from ..graph import Graph
from ..graph.convert import matrices
from ..graph.convert.containers import unpack
from ..graph.convert.matrices import Features, Matrix, plain
from ..graph.ids import Ids

Validation: TypeAlias = tuple[Any, Any] | None
MAX_VALUE = 1e15  # Sums of the squares of such values still fit in float32.
MAX_SPARSE_SHARE = 0.2  # A judgement: a table with fewer nonzero entries is stored as a sparse one.


def features(X: Matrix) -> Features:
    """``float32``, and sparse exactly if it is mostly zeros, however it was stored."""
    return _table(unpack(X).features)


def _table(X: Matrix | None) -> Features:
    if X is None:
        raise ValueError("X has links but no features. For a graph alone use AutoClassifier.")
    table: Any = matrices.features(X)
    values = table.data if isinstance(table, sp.csr_array) else table
    if not -MAX_VALUE <= values.min(initial=0) <= values.max(initial=0) <= MAX_VALUE:
        place = int(np.argmax(~(np.abs(values) <= MAX_VALUE)))
        row, column = matrices.entry_position(table, place)
        raise ValueError(
            f"row {row} of the features holds {values.flat[place]} in column {column}. Fill in "
            f"missing values, and scale the features to below {MAX_VALUE:g}."
        )
    if np.count_nonzero(values) < MAX_SPARSE_SHARE * table.shape[0] * table.shape[1]:
        return sp.csr_array(table, dtype=np.float32)
    return np.require(matrices.as_dense(table), np.float32, ["C", "W"])


def attributed(X: Matrix, graph: Any) -> tuple[Features, Graph, Ids | None]:
    """The features, the links between their rows, and the ids of those rows."""
    data = unpack(X, graph)
    table = _table(data.features)
    if data.links is None:
        raise ValueError("pass graph=: a Graph with one node for each row, such as knn_graph(X).")
    return table, data.links, data.ids


def rows_as_shares(table: Features, rule: bool | str) -> bool:
    """Whether to scale rows to sum to 1. "auto" does for bags of words."""
    if isinstance(rule, bool | np.bool_):
        return bool(rule)
    arguments.choice("normalize, unless True or False,", rule, ["auto"])
    return isinstance(table, sp.csr_array) and bool(table.data.min(initial=0) >= 0)


def shares(table: Features) -> Features:
    return normalize(table, "l1")


def supervision(X: Matrix, y: Any, validation: Validation) -> tuple[Any, Validation]:
    """Without a ``y``, a ``Data`` gives its labels under ``train_mask`` and ``val_mask``."""
    if y is not None or not hasattr(X, "edge_index") or X.y is None:
        return y, validation
    y = plain(X.y).ravel()
    if validation is None and (held := _mask(X, "val_mask")) is not None:
        validation = np.flatnonzero(held), y[held]
    train = _mask(X, "train_mask")
    # PyTorch Geometric marks unknown classes by negative numbers.
    return np.ma.masked_array(y, (y < 0) | (False if train is None else ~train)), validation


def _mask(data: Any, name: str) -> NDArray[np.bool_] | None:
    mask = plain(getattr(data, name, None))
    if mask is not None and (mask.ndim, mask.dtype) != (1, bool):
        raise ValueError(
            f"{name} has shape {mask.shape} and type {mask.dtype}, but must be one flag for each "
            f"node. Of several splits choose one: data.{name} = data.{name}[:, 0]."
        )
    return mask
