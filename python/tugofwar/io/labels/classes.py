"""Merges the labels in all of a job's files into one for each labelled node."""

import ast
import json
from collections.abc import Collection, Sequence
from contextlib import suppress
from unicodedata import normalize

import pandas as pd
import pyarrow as pa

from ..._base.arguments import Integers
from ..._base.messages import Advice, Argument, Message, warn
from ...features.cells import GAP_WORDS, as_text
from ...features.tables.numerals import look_like_numbers
from ...tasks.targets.slips import refuse_respellings, refuse_slips
from ..ids import NodeIds, as_integers, respellings, respellings_note
from ..input_file import InputFile
from ..rows.raw import unescaped
from ..tables.table import numbers_in
from .content import Content, match_rows
from .labels_file import GivenLabels

NUMBER_CURE = Message(
    "Mend it, name it with ", Argument("blank"), ", or leave out ", Argument("regress")
)


def gather(
    parts: Sequence[GivenLabels],
    ids: NodeIds,
    content: Content | None,
    *,
    n_rows: int,
    numeric: bool,
    mark: str | None,
    blank: Collection[str],
    skip_unknown: bool,
    keep_spellings: bool,
    overrule: bool,
) -> pd.Series:
    """The label of each labelled node, indexed by its position.

    ``mark`` stands between the labels of a row, where a row may have several.
    """
    frames = []
    for turn, part in enumerate(parts):
        labels = _filled(part, blank, mark)
        if numeric:
            labels = labels[~labels.str.lower().isin(GAP_WORDS)]
        places = _places(part, labels.index, ids, content, skip_unknown)
        if numeric:
            values = numbers_in(part.source, labels, "label", NUMBER_CURE)
            labels = pd.Series(values, labels.index)
        file = str(part.source.path)
        frame = pd.DataFrame({"label": labels, "place": places, "row": labels.index, "file": file})
        frames.append(frame[places >= 0].assign(turn=turn))
    if not any(map(len, frames)):
        return pd.Series()
    given = pd.concat(frames, ignore_index=True)
    notes = parts[0].source.notes
    if overrule:
        latest = given[given.turn == given.groupby("place").turn.transform("max")].copy()
        is_overruled = given.label != given.place.map(latest.groupby("place").label.last())
        notes.append(
            f"later labels overruled those of {given.place[is_overruled].nunique():,} rows"
        )
        given = latest
    if not numeric and not keep_spellings:
        given["label"] = _one_spelling(given.label, notes)
    given = given.drop_duplicates(["place", "label"])
    if (is_second := given.place.duplicated()).any():
        place = given.place[is_second].iloc[0]
        pair = given[given.place == place].iloc[:2]
        both = (f"{one.label!r} ({one.file}, row {one.row})" for one in pair.itertuples())
        problem = f"the id {ids.texts[place]!r} has the labels {' and '.join(both)}. Keep one"
        later = Advice(", or pass ", Argument("overrule"), " to let the later one count")
        raise ValueError(Message(problem, later if pair.turn.nunique() > 1 else "", "."))
    labels = given.set_index("place").label
    if not (numeric or mark or keep_spellings):
        refuse_slips(labels.value_counts(sort=False).to_dict(), n_rows)
        _refuse_fractions(labels)
    return labels


def _places(
    part: GivenLabels, rows: pd.Index, ids: NodeIds, content: Content | None, skip_unknown: bool
) -> Integers:
    """The node of each of these rows of the file, or -1 for one to skip."""
    names, by_content = part.ids[rows], None
    places = ids.find(names, part.header, part.source)
    if content is not None and part.others is not None:
        may_move, repeated = part.goes_by_content or ids.are_row_numbers, part.others.loc[rows]
        by_content = match_rows(
            part.source, repeated, places, content, may_move=may_move, skip_unknown=skip_unknown
        )
    if by_content is not None:
        places = by_content
    elif part.goes_by_content and len(rows) and (ids.are_row_numbers or (places < 0).any()):
        raise part.source.error(
            "it has no ids of the data, and none of its columns repeats one of the data's. Check "
            "that it belongs to this data, or give both files a column of ids."
        )
    elif ids.are_shifted(part.ids):
        first, last = ids.texts[[0, -1]]
        raise part.source.error(
            f"its ids seem to count from {1 - int(first)}, but the data's run from {first} to "
            f"{last}, so each label would go to the wrong row. Number both alike."
        )
    if len(unknown := names[places < 0]):
        _report_unknown(part.source, unknown, ids.texts, skip_unknown)
    return places


def _unlisted(part: GivenLabels, labels: pd.Series, mark: str | None) -> pd.Series:
    """Cells such as ``["a", "b"]`` become the labels with ``mark`` between them."""
    lists = {cell: _as_list(cell) for cell in labels[labels.str.match(r"[\[{]")].unique()}
    # doccano leaves a row unlabelled with an empty list. But in a file that also has empty cells,
    # an empty list says that no label applies.
    none = mark if mark and len(labels) < len(part.labels) else ""
    cells = {}
    for cell, items in lists.items():
        if items is not None and len(items) > 1 and not mark:
            problem = f"it has several labels, {items}. Keep one, or pass "
            raise part.source.error(problem, Argument("multi_label"), row=(labels == cell).idxmax())
        cells[cell] = cell if items is None else (mark or "").join(items) or none
    labels = labels.replace(cells) if cells else labels
    return labels[labels != ""]


def _as_list(cell: str) -> list[str] | None:
    """The items of a list as JSON, Python or Label Studio write it, or None for any other cell."""
    for parse in json.loads, ast.literal_eval:
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            value = parse(cell)
            items = value.get("choices") if isinstance(value, dict) else value
            return list(filter(None, map(as_text, items))) if isinstance(items, list) else None
    return None


def split(cells: pd.Series, mark: str, keep_spellings: bool, notes: list[str]) -> pd.DataFrame:
    """A column of 1 and 0 for each label that the cells list. The mark alone lists none."""
    labels = cells.str.split(mark, regex=False).explode().str.strip()
    if (labels := labels[labels != ""]).empty:
        raise ValueError(f"the cells hold only {mark!r}, and no label. Fill in at least one.")
    if not keep_spellings:
        refuse_respellings((labels := _one_spelling(labels, notes)).unique())
    if not cells.str.contains(mark, regex=False).any():
        problem = Message("no cell of labels holds ", Argument("multi_label", mark))
        if len(lists := cells[cells.str.contains("[;|,#]")]) and not keep_spellings:
            example = f", but some are like {lists.iloc[0]!r}. "
            cure = "Give the mark between the labels, or if there is none, pass "
            raise ValueError(Message(problem, example, cure, Argument("keep_spellings"), "."))
        warn(Message(problem, ". Check it."))
    table = pd.get_dummies(labels, dtype=float).groupby(level=0).max()
    return table.reindex(cells.index, fill_value=0.0)


def _filled(part: GivenLabels, blank: Collection[str], mark: str | None) -> pd.Series:
    labels = unescaped(part.source, _unlisted(part, part.labels[part.labels != ""], mark))
    if not blank:
        return labels
    texts = pd.Index(labels.unique(), dtype=str)
    keys = as_integers(pd.Index([text.strip() for text in blank], dtype=str))
    is_blank = labels.isin(texts[as_integers(texts).isin(keys)])
    part.source.note(f"took {is_blank.sum():,} labels as blank")
    return labels[~is_blank]


def _one_spelling(labels: pd.Series, notes: list[str]) -> pd.Series:
    """What programs spell differently is one class: 1 and 1.0, True and TRUE, or two forms of é."""
    classes = pd.Index(sorted(set(labels)), dtype=str)
    lower = classes.str.lower()
    keys = as_integers(classes.str.normalize("NFC")).where(~lower.isin(["true", "false"]), lower)
    if merged := respellings(classes, keys):
        notes.append(respellings_note(merged, "class"))
    return labels.replace(merged) if merged else labels


def _report_unknown(source: InputFile, unknown: pd.Series, ids: pd.Index, skip: bool) -> None:
    name = unknown.iloc[0]
    if skip:
        source.note(f"skipped {len(unknown):,} ids that the data lacks, such as {name!r}")
        return
    alike = ids[_folded(ids) == _folded(pd.Index([name], dtype=str))[0]]
    hint = f"Its ids are like {ids[:3].tolist()}"
    if len(alike):
        hint = f"It has {alike[0]!r}"
        if normalize("NFKC", alike[0]) == normalize("NFKC", name):
            hint += f", which is spelled with other Unicode characters: {alike[0]!a}, not {name!a}"
    more = f", nor {len(unknown) - 1:,} more" if len(unknown) > 1 else ""
    raise source.error(
        f"the data has no id {name!r}{more}. {hint}. Mend the id, or see ",
        Message(
            Argument("id_column"),
            Advice(", ", Argument("labels_header"), " and ", Argument("skip_unknown")),
        ),
        row=unknown.index[0],
    )


def _folded(ids: pd.Index) -> pd.Index:
    """The ids without the differences that are usually slips, such as case and leading zeros."""
    return as_integers(ids.str.normalize("NFKC").str.casefold()).str.lstrip("0")


def _refuse_fractions(labels: pd.Series) -> None:
    """Refuses quantities given as classes. Fractions that repeat, such as half stars, may stay."""
    classes = pd.Index(labels.unique(), dtype=str)
    cells = pa.array(classes, pa.large_string())
    has_fractions = classes.str.contains(r"[.,]\d*[1-9]").any()
    if len(classes) > max(len(labels) / 2, 2) and has_fractions and look_like_numbers(cells).all():
        problem = f"the labels are fractions, such as {classes[0]!r}, and hardly repeat. "
        cure = Message("For a quantity pass ", Argument("regress", True), ", and for classes ")
        raise ValueError(Message(problem, cure, Argument("keep_spellings"), "."))
