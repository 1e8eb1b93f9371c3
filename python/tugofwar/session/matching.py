"""Finds which of some rows a session has already: by their ids, or else by their content."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from .._base.arguments import Flags, Floats, Integers
from ..features.cells import are_gaps, matches
from ..graph.ids import Ids, Index, pack
from ..io.ids import as_integers

INTEGER = r"0|-?[1-9][0-9]{0,17}"  # It is written back with the same digits, and fits in 64 bits.
NUMBER = r"^[-+]?(0|[1-9]\d{0,14})(\.\d*)?([eE][-+]?\d{1,2})?$"  # A code such as 007 is none.
SIGNIFICANT = 12  # digits, to which a number survives a trip through a file or a spreadsheet


class Side(NamedTuple):
    """The rows of the session, or the incoming ones."""

    ids: Ids
    columns: dict[str, pa.Array | pa.ChunkedArray]  # texts, among them any checksums and digests
    values: dict[str, Floats]  # what the encoder reads in the columns of numbers and dates, or NaN

    def of_rows(self, rows: Integers, name: str) -> "Side":
        values = {name: self.values[name][rows]} if name in self.values else {}
        return Side(self.ids[rows], {name: self.columns[name].take(rows)}, values)


class Matches(NamedTuple):
    """Each array has an entry for each incoming row."""

    rows: Integers  # its row in the session, or -1 if it is new
    ids: Ids  # the id that it has in the session, or will have
    differs: dict[str, Flags]  # by column, whether the session has something else under that id

    @property
    def is_edited(self) -> Flags:
        return np.logical_or.reduce([np.zeros(self.rows.size, bool), *self.differs.values()])


def are_row_numbers(ids: Ids) -> bool:
    """Whether the ids go up in steps of one, from 0 or 1."""
    return ids.dtype == np.int64 and ids[0] in (0, 1) and bool((np.diff(ids) == 1).all())


def by_ids(old: Side, new: Side) -> Matches:
    if not (are_texts := all(isinstance(name, str) for name in old.ids[:100].tolist())):
        new = new._replace(ids=_as_integers(new.ids))
    Index(new.ids).check_distinct()
    if old.ids.dtype == new.ids.dtype == np.int64:
        rows = Index(old.ids).find(new.ids)
    else:  # A file cannot tell 7 from "7".
        rows = Index(pack(map(str, old.ids.tolist()))).find(pack(map(str, new.ids.tolist())))
    known, differs = np.flatnonzero(rows >= 0), {}
    for name in filter(new.columns.__contains__, old.columns):
        codes = _codes(name, old.of_rows(rows[known], name), new.of_rows(known, name))
        differs[name] = np.zeros(rows.size, bool)
        differs[name][known] = codes[: known.size] != codes[known.size :]
    return Matches(rows, pack(map(str, new.ids.tolist())) if are_texts else new.ids, differs)


def by_content(old: Side, new: Side) -> Matches:
    """The n-th incoming copy of a row is the session's n-th, so any further copies are new."""
    n_old, groups = old.ids.size, np.zeros(old.ids.size + new.ids.size, np.int64)
    for name in filter(new.columns.__contains__, old.columns):
        codes = _codes(name, old, new)
        groups = pd.factorize(groups * (codes.max() + 1) + codes)[0]
    old_keys, new_keys = (
        side * groups.size + pd.Series(side).groupby(side).cumcount().to_numpy()
        for side in np.split(groups, [n_old])
    )
    rows = Index(old_keys).find(new_keys)
    last = max((name for name in old.ids.tolist() if type(name) is int), default=n_old - 1)
    return Matches(rows, last + np.cumsum(rows < 0), {})


def _as_integers(ids: Ids) -> Ids:
    """pandas writes 7 as 7.0, once a column has had a gap."""
    if ids.dtype != object:
        return ids
    texts = as_integers(pd.Index(list(map(str, ids.tolist())), dtype=str))
    pairs = zip(ids.tolist(), texts, texts.str.fullmatch(INTEGER), strict=True)
    return pack(int(text) if is_whole else name for name, text, is_whole in pairs)


def _codes(name: str, old: Side, new: Side) -> Integers:
    """Numbers a column's cells on both sides, alike where only their spelling differs."""
    if name not in old.values or name not in new.values:
        return _text_codes(old.columns[name], new.columns[name])
    values = np.r_[old.values[name], new.values[name]]
    codes, rows = pd.factorize(_rounded(values))[0], np.flatnonzero(np.isnan(values))
    in_old, in_new = np.split(rows, [np.searchsorted(rows, old.ids.size)])
    unread = old.columns[name].take(in_old), new.columns[name].take(in_new - old.ids.size)
    codes[rows] = values.size + _text_codes(*unread)
    return codes


def _text_codes(one: pa.Array, other: pa.Array) -> Integers:
    chunks = [chunk for side in (one, other) for chunk in getattr(side, "chunks", [side])]
    cells = pa.chunked_array(chunks, pa.large_string()).combine_chunks().dictionary_encode()
    texts = cells.dictionary
    if not pc.all(pc.string_is_ascii(texts)).as_py():
        texts = pc.utf8_normalize(texts, "NFC")
    texts = pc.replace_substring(texts, "\r\n", "\n")
    keys = texts.to_numpy(zero_copy_only=False)
    short = np.flatnonzero(pc.binary_length(texts).to_numpy() <= 32)
    texts = pc.replace_substring_regex(texts.take(short), "[ T]00:00:00$", "")
    keys[short] = texts.to_numpy(zero_copy_only=False)
    is_number, is_truth = matches(texts, NUMBER), matches(texts, "(?i)^(true|false)$")
    numbers = pc.cast(pc.utf8_ltrim(texts.filter(is_number), "+"), pa.float64()).to_numpy()
    keys[short[is_number]] = _rounded(numbers)
    keys[short[is_truth]] = [text.lower() for text in keys[short[is_truth]]]
    keys[short[are_gaps(texts)]] = ""
    return pd.factorize(keys)[0][cells.indices.to_numpy()]


def _rounded(numbers: Floats) -> Floats:
    """Whole numbers stay as they are, since they may be codes."""
    fractions, exponents = np.frexp(numbers)
    return np.where(numbers % 1, np.ldexp(fractions.round(SIGNIFICANT), exponents), numbers)
