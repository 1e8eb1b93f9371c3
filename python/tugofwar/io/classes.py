"""From the labels in all of a job's files to one for each labelled node."""

from collections.abc import Collection, Sequence
from unicodedata import normalize

import numpy as np
import pandas as pd

from .._base.messages import Advice, Argument, Message
from .._base.runtime import warn
from . import spellings
from .cells import DECIMAL, Numbers
from .ids import NodeIds
from .input_file import InputFile
from .labels import Given
from .output import unescape
from .tables.table import TYPED

NO_NUMBER = Message(
    "Mend it, name it with ", Argument("blank"), ", or leave out ", Argument("regress"), "."
)


def gather(
    parts: Sequence[Given],
    ids: NodeIds,
    *,
    numeric: bool,
    blank: Collection[str],
    skip_unknown: bool,
    keep_spellings: bool,
    overrule: bool,
) -> pd.Series:
    """The label of each labelled node, indexed by its position."""
    frames = []
    for turn, part in enumerate(parts):
        labels = _filled(part, blank)
        names = part.ids[labels.index]
        places = ids.find(names, part.header, part.source)
        _check_counting(part, ids, skip_unknown)
        if len(unknown := names[places < 0]):
            _report_unknown(part.source, unknown, ids.texts, skip_unknown)
        if numeric:
            values = Numbers(part.source, NO_NUMBER).read_column(labels, "label")
            labels = pd.Series(values, labels.index)
        file = str(part.source.path)
        frame = pd.DataFrame({"label": labels, "place": places, "row": labels.index, "file": file})
        frames.append(frame[places >= 0].assign(turn=turn))
    if not any(map(len, frames)):
        return pd.Series()
    found = every = pd.concat(frames, ignore_index=True)
    if overrule:
        found = every[every.turn == every.groupby("place").turn.transform("max")].copy()
        last = every.place.map(found.groupby("place").label.last())
        changed = every.place[every.label != last].nunique()
        parts[0].source.notes.append(f"later labels overruled those of {changed:,} rows")
    if not numeric and not keep_spellings:
        found["label"] = _one_spelling(found.label, parts[0].source.notes)
    found = found.drop_duplicates(["place", "label"])
    if (again := found.place.duplicated()).any():
        place = found.place[again].iloc[0]
        pair = found[found.place == place].iloc[:2]
        later = Advice(", or pass ", Argument("overrule"), " to let the later one count")
        both = (f"{one.label!r} ({one.file}, row {one.row})" for one in pair.itertuples())
        raise ValueError(
            Message(
                f"the id {ids.texts[place]!r} has the labels {' and '.join(both)}. Keep one",
                later if pair.turn.nunique() > 1 else "",
                ".",
            )
        )
    return found.set_index("place").label


def split(cells: pd.Series, mark: str, keep_spellings: bool, notes: list[str]) -> pd.DataFrame:
    """A column of 1 and 0 for each label that the cells list. The mark alone lists none."""
    labels = cells.str.split(mark, regex=False).explode().str.strip()
    if (labels := labels[labels != ""]).empty:
        raise ValueError(f"the cells hold only {mark!r}, and no label. Fill in at least one.")
    labels = labels if keep_spellings else _one_spelling(labels, notes)
    if not cells.str.contains(mark, regex=False).any():
        warn(Message("no cell of labels holds ", Argument("multi_label", mark), ". Check it."))
    table = pd.get_dummies(labels, dtype=float).groupby(level=0).max()
    return table.reindex(cells.index, fill_value=0.0)


def _filled(part: Given, blank: Collection[str]) -> pd.Series:
    labels = part.labels[part.labels != ""]
    if part.source.kind not in TYPED and (escaped := labels.str.startswith("'")).any():
        labels = labels.mask(escaped, labels[escaped].map(unescape))
    if not blank:
        return labels
    texts = pd.Index(labels.unique(), dtype=str)
    keys = spellings.as_integers(pd.Index([text.strip() for text in blank], dtype=str))
    meant = labels.isin(texts[spellings.as_integers(texts).isin(keys)])
    part.source.note(f"took {meant.sum():,} labels as blank")
    return labels[~meant]


def _one_spelling(labels: pd.Series, notes: list[str]) -> pd.Series:
    """What writers spell differently is one class. What people do is refused."""
    classes = pd.Index(sorted(set(labels)), dtype=str)
    lower = classes.str.lower()
    keys = spellings.as_integers(classes).where(~lower.isin(["true", "false"]), lower)
    if merged := spellings.twins(classes, keys):
        notes.append(spellings.describe(merged, "class"))
        labels, classes = labels.replace(merged), classes.drop(list(merged))
    plain = spellings.folded(classes)
    if (again := plain.duplicated()).any():
        raise ValueError(
            Message(
                f"the classes {classes[plain == plain[again][0]].tolist()} differ only in case, or "
                "in Unicode characters that look alike. Spell them alike, or pass ",
                Argument("keep_spellings"),
                " if they are different classes.",
            )
        )
    return labels


def _check_counting(part: Given, ids: NodeIds, skip_unknown: bool) -> None:
    if not ids.are_shifted(part.ids):
        return
    first, last = ids.texts[[0, -1]]
    problem = (
        f"its ids seem to count from {1 - int(first)}, but the data's run from {first} to {last}, "
        "so each label would go to the wrong row. Number both alike."
    )
    if not skip_unknown:
        raise part.source.error(problem)
    part.source.warn(problem)


def _report_unknown(source: InputFile, unknown: pd.Series, ids: pd.Index, skip: bool) -> None:
    name = unknown.iloc[0]
    if skip:
        source.note(f"skipped {len(unknown):,} ids that the data lacks, such as {name!r}")
        return
    key = spellings.folded(pd.Index([name], dtype=str))[0].lstrip("0")
    alike = ids[spellings.folded(ids).str.lstrip("0") == key]
    hint = f"Its ids are like {ids[:3].tolist()}"
    if len(alike):
        hint = f"It has {alike[0]!r}"
        if normalize("NFKC", alike[0]) == normalize("NFKC", name):
            hint += f", which is spelled with other Unicode characters: {alike[0]!a}, not {name!a}"
    more = f", nor {len(unknown) - 1:,} more" * (len(unknown) > 1)
    raise source.error(
        f"the data has no id {name!r}{more}. {hint}. Mend the id, or see ",
        Argument("id_column"),
        ", ",
        Argument("labels_header"),
        " and ",
        Argument("skip_unknown"),
        ".",
        row=unknown.index[0],
    )


def warn_of_fractions(labels: pd.Series) -> None:
    """As text they pass for classes. The estimators look for the other slips."""
    classes = pd.Index(labels.unique(), dtype=str)
    if classes.str.fullmatch(DECIMAL).all() and np.any(classes.astype(float) % 1):
        warn(
            Message(
                "the labels are fractions, and each is taken as a class. For a quantity use ",
                Argument("regress"),
                ".",
            )
        )
