"""Why a row got its class: the labelled rows, and the columns of a table, that speak for it.

The columns are judged by the fit's predictions alone, so that it does not matter which sources made
them. A row of another class is turned into the row at hand one column at a time, and each column
gets the credit for the change that it makes. The mean over rows and orders is its Shapley value.
"""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from numpy.typing import NDArray

from .._base.arguments import Flags, Floats, Integers
from ..auto.columns import MAX_COLUMNS
from ..features.recipe import Recipe
from ..features.tables.vectors import Vectors, holds_vectors
from ..graph.convert.matrices import as_dense
from ..methods.problem import BLANK
from .data import GraphData
from .new_rows.induction import Induction

Cells = dict[Hashable, NDArray[Any]]  # the user's own columns, by name

# These are judgements.
MOST_AGAINST = 0.95  # of the weight for a row's class, that the weight against it may reach
# About so many altered rows are predicted, from a number of other rows within these limits.
ALTERED_ROWS, OTHER_ROWS = 4096, (8, 64)
SLIGHT = 0.05  # of the largest weight, below which a column is not worth naming beside the rows


def label_weights(influence: Floats, agrees: Flags) -> Floats:
    """Signed weights of the labels, whose sizes sum to 1. ``agrees`` marks the row's class.

    Influence only measures nearness, and the labels of all other classes together often have more
    of it than those of the class that won.
    """
    if not agrees.any():
        return np.zeros(influence.size)
    if not influence[agrees].any():  # no source that decided the row tells these labels apart
        influence = np.where(agrees, 1 / agrees.sum(), influence)
    weights = _outweighed(np.where(agrees, influence, -influence))
    return weights / np.abs(weights).sum()


def _outweighed(weights: Floats) -> Floats:
    """Shrinks the negative weights, if need be, until any n positive ones on top outweigh any n."""
    ordered = np.sort(weights)
    totals_for, totals_against = (
        np.maximum(ordered[::-1], 0).cumsum(),
        np.maximum(-ordered, 0).cumsum(),
    )
    if not totals_against[0]:
        return weights
    factor = min(MOST_AGAINST * np.min(totals_for / totals_against), 1.0)
    return np.where(weights < 0, factor * weights, weights)


def strongest(weights: Floats, n: int) -> Integers:
    """The places of up to ``n`` weights of each sign, the largest weight first."""
    order = np.argsort(-weights, kind="stable")
    return np.r_[order[weights[order] > 0][:n], order[weights[order] < 0][-n:]]


def kept_cells(table: Any, recipe: Recipe | None) -> Cells:
    """A copy of the columns that can be named, since features do not keep a cell's spelling."""
    if recipe is None or not recipe.columns or (spans := _spans(recipe)) is None:
        return {}
    frame = recipe.frame(table)
    names = [name for name in spans if name in frame and not holds_vectors(frame[name])]
    return {name: frame[name].to_numpy(copy=True) for name in names}


def _spans(recipe: Recipe) -> dict[Hashable, slice] | None:
    """The features of each column. Those of a block or a text go by one name. None for no table."""
    spans: dict[Hashable, slice] = {}
    start = 0
    for part in recipe.parts:
        names: list[Hashable] = part.columns or list(range(part.width))
        if isinstance(part, Vectors) and len(names) == part.width <= MAX_COLUMNS:
            spans |= {name: slice(place, place + 1) for place, name in enumerate(names, start)}
        elif recipe.vectors:
            return None
        else:
            name = names[0] if len(names) == 1 else f"{names[0]} to {names[-1]}"
            spans[name] = slice(start, start + part.width)
        start += part.width
    return spans if len(spans) <= MAX_COLUMNS else None


def has_columns(data: GraphData) -> bool:
    """Whether the rows are those of a table, and no network, embedding or picture."""
    has_features = (data.feature_space or data.node_features) is not None
    return has_features and data.recipe is not None and _spans(data.recipe) is not None


def deciding_columns(
    data: GraphData, induction: Induction, codes: Integers, cells: Cells, row: int, n: int
) -> pd.DataFrame:
    """Up to ``n`` columns on each side, for data that ``has_columns``. ``codes`` go by row."""
    features, recipe = data.feature_space or data.node_features, data.recipe
    assert features is not None
    assert recipe is not None
    spans, nodes, code = _spans(recipe) or {}, data.distinct.nodes, codes[row]
    others = nodes[(codes != code) & (codes != BLANK) & (nodes >= 0)]
    names, weights = list(spans), np.zeros(len(spans))
    if nodes[row] >= 0 and code != BLANK and others.size:
        places = [*spans.values()]
        weights = _shapley_values(data, induction, features.table, places, nodes[row], others, code)
        weights = _outweighed(weights)
    shown = strongest(weights, n)

    def value(name: Hashable) -> Any:
        if name in cells:
            cell = cells[name][row]
            return cell.item() if isinstance(cell, np.number | np.bool_) else cell
        encoded = as_dense(features.table[[nodes[row]]])[0]
        return _unscaled(recipe.vectors, encoded, spans[name].start) if recipe.vectors else None

    columns = {
        "column": pd.Series([names[place] for place in shown], dtype=object),
        "value": pd.Series([value(names[place]) for place in shown], dtype=object),
    }
    return pd.DataFrame(columns | {"weight": pd.Series(weights[shown])})


def _unscaled(vectors: Vectors, features: Floats, place: int) -> float:
    unit = 1.0 if vectors.units is None else vectors.units[place]
    center = 0.0 if vectors.centers is None else vectors.centers[place]
    return float(features[place] * unit + center)


def _shapley_values(
    data: GraphData,
    induction: Induction,
    table: Any,
    spans: list[slice],
    node: int,
    others: Integers,
    code: int,
) -> Floats:
    """They share out the change in half the lead of the class ``code`` over its best rival."""
    random, n = np.random.default_rng(data.seed), len(spans)
    count = int(np.clip(ALTERED_ROWS // (2 * n), *OTHER_ROWS))
    # Each order is also taken backwards, which cancels much of the luck in it.
    turns = random.permuted(np.tile(np.arange(n), (count, 1)), axis=1)
    turns = np.r_[turns, n - 1 - turns]
    starts = np.tile(as_dense(table[random.choice(others, count)]), (2, 1))
    by_feature = np.repeat(turns, [span.stop - span.start for span in spans], axis=1)
    is_changed = by_feature[:, None] < np.arange(n + 1)[:, None]
    rows = np.where(is_changed, as_dense(table[[node]]), starts[:, None]).reshape(
        -1, table.shape[1]
    )
    chances = induction(
        sp.csr_array(rows) if sp.issparse(table) else rows, data.runtime.silent
    ).values
    leads = (chances[:, code] - np.delete(chances, code, axis=1).max(axis=1)) / 2
    gains = np.take_along_axis(np.diff(leads.reshape(-1, n + 1)), turns, axis=1)
    return np.asarray(gains.mean(axis=0), np.float64).round(6)


def beside_labels(labels: pd.DataFrame, columns: pd.DataFrame) -> pd.DataFrame:
    """Each labelled row's line also names the ``columns`` that take the same side."""
    columns = columns[columns.weight.abs() >= SLIGHT * columns.weight.abs().max()]
    columns = columns.sort_values("weight", key=abs, ascending=False, kind="stable")

    def listed(side: pd.DataFrame) -> str:
        pairs = zip(side["column"], side["value"], strict=True)
        return "; ".join(f"{name}" if cell is None else f"{name} = {cell}" for name, cell in pairs)

    in_favor, against = listed(columns[columns.weight > 0]), listed(columns[columns.weight < 0])
    return labels.assign(deciding_columns=np.where(labels.weight > 0, in_favor, against))
