"""What each column of a table of points or nodes is for."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ...features.tables.kinds import PROSE_WORDS
from ..input_file import InputFile
from ..labels.content import MAX_SHOWN
from ..names import LABELS, bare_name, locate
from ..options import Columns, Context
from ..tables.formats import open_table
from ..tables.headers import find_header_of_features
from ..tables.table import Table

DISTINCT_SHARE = 0.75  # a judgement: with more repeats a column is no id, even one with faults


@dataclass(frozen=True)
class Roles:
    id: int | None  # if no name marks a column as the ids, the table's index may still hold them
    label: int | None
    index: list[int]  # a writer's names for the rows, and any second column called id
    features: list[int]
    used: Columns  # those of the user's names that mean columns of this table
    texts: list[int]
    image: int | None
    kept: list[int]  # to copy to the output
    aside: list[str]  # what the columns of ``RawOptions.aside`` are called among the kept ones

    @property
    def named(self) -> list[int]:
        """The columns of texts and of images."""
        return self.texts + ([] if self.image is None else [self.image])


def open_points(source: InputFile, columns: Columns, context: Context) -> tuple[Table, Roles]:
    table = open_table(source, given_names(columns, context), context.raw.named)
    return table, assign(table, columns, context)


def given_names(columns: Columns, context: Context) -> list[str | None]:
    """The names of all the columns that the user has mentioned."""
    raw_names = [*context.raw.named, *context.raw.kinds, *(context.raw.keep or ())]
    raw_names += context.raw.aside
    return [columns.id_column, columns.label_column, *columns.ignore, *raw_names]


def columns_meant_here(names: Sequence[str], columns: Columns, context: Context) -> Columns:
    """The names for the ids and the labels, without any that only a labels file has."""
    id_name, label_name = (
        None if name and locate(list(context.columns), name) and not locate(names, name) else name
        for name in (columns.id_column, columns.label_column)
    )
    return Columns(id_name, label_name)


def assign(table: Table, columns: Columns, context: Context) -> Roles:
    find_header_of_features(table, given_names(columns, context))
    table.skip_margins()
    names, raw = table.names, context.raw
    used = columns_meant_here(names, columns, context)
    label_at = None if used.label_column is None else table.find(used.label_column, "label_column")
    ignored = _ignored_columns(table, columns.ignore, label_at)
    aside = [table.find(name, "guess_column") for name in raw.aside]
    if label_at in aside:
        raise table.source.error(
            table.title(label_at or 0), " cannot hold both labels and guesses."
        )
    ignored.update(aside)
    texts = [table.find(name, "text_column") for name in raw.texts]
    image = None if raw.image is None else table.find(raw.image, "image_column")
    if label_at is not None and label_at in [*texts, image]:
        problem = " cannot hold both the labels and what to label."
        raise table.source.error(table.title(label_at), problem)
    free = [k for k in range(table.width) if k != label_at and k not in ignored]
    if label_at is not None and names[label_at] == "label":
        for k in (k for k in free if names[k] == "status" and "confidence" in names):
            if "predicted" in table.sample(k):
                raise table.source.error(
                    "it is an earlier result, so its guesses would count as given labels. Blank "
                    "the "
                    "labels that you have not checked, and delete 'status' and 'confidence'."
                )
    called_id = [k for k in free if bare_name(names[k]) == "id"]
    if used.id_column is not None:
        id_at: int | None = table.find(used.id_column, "id_column")
    else:
        shared = {bare_name(name) for name in context.id_columns} - LABELS - {""}
        as_in_labels = [k for k in free if table.has_header and bare_name(names[k]) in shared]
        likely = (k for k in as_in_labels if k not in texts and _could_be_ids(table.sample(k)))
        if (id_at := next(iter(called_id or likely), None)) is not None:
            table.source.note(f"took the ids from {table.title(id_at)}")
    index = [k for k in dict.fromkeys([*table.index, *called_id]) if k in free and k != id_at]
    features = [k for k in free if k not in (id_at, *index, *texts, image)]
    table.require([id_at, *texts, image, *aside])
    table.require([label_at], lists=True)
    hidden = ignored - {*texts, image} if raw.shown else ()
    kept = kept_columns(table, () if raw.shown else raw.keep, [id_at, label_at, *hidden])
    if raw.shown and len(kept) > MAX_SHOWN:  # texts and images go first, and numbers are dropped
        numbers = set(filter(table.is_numeric, features))
        others = [k for k in kept if k not in numbers]
        kept = sorted(sorted(others, key=lambda k: k not in (*texts, image))[:MAX_SHOWN])
    kept += [k for k in dict.fromkeys(aside) if k not in kept]
    return Roles(
        id_at, label_at, index, features, used, texts, image, kept, table.unique_names(aside)
    )


def _ignored_columns(table: Table, ignore: Collection[str], label_at: int | None) -> set[int]:
    ignored = {*table.bookkeeping, *table.reader.answers} - {label_at}
    for name in ignore:
        ignored.update(locate(table.names, name) or [table.find(name, "ignore")])
    # An empty column with no name is a sheet's margin, or a separator at the end of each line.
    nameless = (k for k in range(table.width) if not (table.has_header and table.names[k]))
    return ignored | {k for k in nameless if table.sample(k) and not any(table.sample(k))}


def kept_columns(
    table: Table, keep: Collection[str] | None, besides: Collection[int | None]
) -> list[int]:
    """Names may be joined by commas. An empty ``keep`` means every column that has plain cells."""
    if keep is None:
        return []
    if not keep:
        named = (k for k in range(table.width) if table.names[k] and table.is_plain(k))
        return [k for k in named if k not in besides]
    groups = ([entry] if locate(table.names, entry) else entry.split(",") for entry in keep)
    places = [table.find(name, "keep_columns") for group in groups for name in group]
    table.require(places)
    return list(dict.fromkeys(places))


def _could_be_ids(cells: list[str]) -> bool:
    """A labels file without ids starts with content: a text, or cells that repeat."""
    is_prose = sum(cell.count(" ") for cell in cells) >= (PROSE_WORDS - 1) * max(len(cells), 1)
    return not is_prose and len(set(cells)) >= DISTINCT_SHARE * len(cells)
