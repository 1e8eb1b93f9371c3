"""Encodes the rows that a session takes in, and joins them to its features and its graph."""

from dataclasses import replace

import numpy as np
import pandas as pd

from .._base.arguments import Integers
from ..features.frames import is_frame
from ..features.images.pictures import Pictures
from ..features.part import EncodingReport, Resources
from ..features.texts.sentences import Sentences
from ..graph import Graph
from ..graph.build.copies import DistinctRows
from ..graph.build.growth import REACH, grow
from ..graph.convert.matrices import Features, stacked
from ..graph.ids import Ids
from ..jobs.data import counted_already
from ..methods.problem import BLANK
from ..storage.session_data import SessionData, growth_parts, read_lists, whole_parts
from ..storage.sessions import Parts
from ..tasks.data import GraphOptions, Inputs
from ..tasks.targets.guesses import RawGuesses
from .creating import with_graph
from .open_session import TYPICAL, OpenSession
from .reading import RawRows

# Judgements: a graph is built anew if it is small, or gains a large share of new rows.
MIN_GROWN_NODES, MAX_GROWTH = 2000, 0.25


def data_parts(
    session: OpenSession,
    rows: RawRows,
    ids: Ids,
    order: Integers,
    places: Integers,
    resources: Resources,
) -> Parts:
    """``places`` gives each incoming row its position in the session.

    ``order`` gives each position its row among the old ones and then the incoming ones.
    """
    old, n, runtime = session.data, session.ids.size, resources.runtime
    guesses = _joined_guesses(old.hints.guesses, rows.guesses, order, rows.ids.size)
    hints, taken = replace(old.hints, guesses=guesses), order[order >= n] - n
    # Only the rows that are taken are encoded, so this order counts only those.
    stacking = np.where(order >= n, n + np.cumsum(order >= n) - 1, order)
    stale: Parts = {TYPICAL: None}
    if old.space is None:
        data = _grown_network(session, rows, ids, stacking, taken, places, resources)
        return whole_parts(replace(data, hints=hints), None) | stale

    table, index = encode_some(session, rows, taken, resources), old.space.index
    n_nodes, lists = old.distinct.firsts.size, read_lists(session.file)
    is_large = n_nodes >= max(MIN_GROWN_NODES, 2 * REACH * index.k, taken.size / MAX_GROWTH)
    inputs = Inputs(table, None, ids, old.intake.recipe)
    if lists is None or not is_large or (order[:n] >= n).any():
        options = GraphOptions(
            n_neighbors=index.k, metric=index.metric, seed=old.seed, runtime=runtime
        )
        built, lists = with_graph(
            inputs._replace(features=stacked([by_row(old), table])[stacking]), options
        )
        return whole_parts(replace(built, intake=old.intake, hints=hints), lists) | stale
    with counted_already(inputs):
        growth = grow(old.space, lists, table, runtime)
    nodes = np.r_[old.distinct.nodes, growth.nodes]
    new_nodes, firsts = np.unique(growth.nodes, return_index=True)
    distinct = DistinctRows(nodes, np.r_[old.distinct.firsts, n + firsts[new_nodes >= n_nodes]])
    space = replace(old.space, table=growth.table)
    data = replace(old, ids=ids, distinct=distinct, space=space, hints=hints)
    return growth_parts(data, growth.lists, session.revision + 1) | stale


def encode_some(
    session: OpenSession, rows: RawRows, taken: Integers, resources: Resources
) -> Features:
    old, intake = session.data.features, session.data.intake
    assert old is not None
    if not taken.size:
        return old[:0]
    if rows.table is None:
        return stacked([old[:0], intake.blank()])[np.zeros(taken.size, np.intp)]
    findings = EncodingReport(conventions=rows.conventions)
    table = rows.table.iloc[taken] if is_frame(rows.table) else rows.table[taken]
    features = intake.recipe.encode(table, resources, findings)
    findings.warn()
    return stacked([old[:0], features]).astype(old.dtype, copy=False)


def by_row(data: SessionData) -> Features:
    """The features of each row. An empty one has zeros."""
    table = data.features
    assert table is not None
    if data.distinct.is_identity:
        return table
    return stacked([table, np.zeros((1, table.shape[1]), table.dtype)])[data.distinct.nodes]


def _grown_network(
    session: OpenSession,
    rows: RawRows,
    ids: Ids,
    order: Integers,
    taken: Integers,
    places: Integers,
    resources: Resources,
) -> SessionData:
    """A link that is given again has the larger of its weights."""
    old, n = session.data, ids.size
    graph = old.domain.graph._moved(np.arange(old.ids.size), n)
    weights, arcs = graph.to_scipy(), graph._arcs
    if rows.links is not None:
        links = rows.links._moved(places, n)
        weights = weights.maximum(links.to_scipy())
        if arcs is not None:
            arcs = arcs + (links.to_scipy() > 0 if links._arcs is None else links._arcs)
    features = old.node_features
    if features is not None:
        recipe, table = old.intake.recipe, encode_some(session, rows, taken, resources)
        has_content = np.zeros(taken.size, bool)
        if rows.table is not None:
            is_table = is_frame(rows.table)
            has_content = recipe.has_content(rows.table)[taken] if is_table else ~has_content
        if recipe.columns_of(Sentences, Pictures) and isinstance(table, np.ndarray):
            table[~table.any(axis=1)] = features[0].mean(axis=0)  # as in ``tasks.data.encode``
        features = stacked([features[0], table])[order], np.r_[features[1], has_content][order]
    distinct, weights = DistinctRows.identity(n), Graph(weights).to_scipy()
    return replace(
        old, ids=ids, weights=weights, distinct=distinct, node_features=features, arcs=arcs
    )


def _joined_guesses(
    old: RawGuesses | None, new: RawGuesses | None, order: Integers, n_new: int
) -> RawGuesses | None:
    if unknown := [
        name for name in (new.columns if new else ()) if not old or name not in old.columns
    ]:
        raise ValueError(
            f"the session was made without guesses from {unknown[0]!r}, so new rows cannot bring "
            "them. Leave that column out, or make a new session with it."
        )
    if old is None:
        return None
    shape, values = (n_new, old.codes.shape[1]), old.values
    codes, confidence = np.full(shape, BLANK), np.full(shape, np.nan)
    if new is not None:
        numbers, distinct = pd.factorize(np.array([*old.values, *new.values], object))
        values, recoded = distinct.tolist(), new.coded(numbers[len(old.values) :])
        for place, name in enumerate(new.columns):
            column = old.columns.index(name)
            codes[:, column], confidence[:, column] = recoded[:, place], new.confidence[:, place]
    codes, confidence = np.r_[old.codes, codes][order], np.r_[old.confidence, confidence][order]
    return replace(old, values=values, codes=codes, confidence=confidence)
