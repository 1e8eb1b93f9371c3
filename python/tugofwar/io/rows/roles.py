"""What each column of a table of points or nodes is for."""

from dataclasses import dataclass

from ...features.tables.kinds import PROSE_WORDS
from ..input_file import InputFile
from ..labels.content import MAX_SHOWN
from ..names import LABELS, locate, meaning
from ..options import Columns, Context
from ..tables.headers import settle_points
from ..tables.table import Table, open_table
from .raw import kept_columns


@dataclass(frozen=True)
class Roles:
    id: int | None  # by its name; without one, the table's index may hold the ids
    label: int | None
    index: list[int]  # a writer's names for the rows, and a spare column called id
    features: list[int]
    used: Columns  # the names that were given and are this table's
    texts: list[int]
    image: int | None
    kept: list[int]  # to copy to the output

    @property
    def named(self) -> list[int]:
        """The texts and the image."""
        return self.texts + ([] if self.image is None else [self.image])


def open_points(source: InputFile, columns: Columns, context: Context) -> tuple[Table, Roles]:
    table = open_table(source, named(columns, context), context.raw.named)
    return table, assign(table, columns, context)


def named(columns: Columns, context: Context) -> list[str | None]:
    raw = context.raw
    return [
        columns.id_column,
        columns.label_column,
        *columns.ignore,
        *raw.named,
        *raw.kinds,
        *(raw.keep or ()),
    ]


def assign(table: Table, columns: Columns, context: Context) -> Roles:
    settle_points(table, wanted := named(columns, context))
    table.skip_margins()
    source, names = table.source, table.names
    id_name, label_name = (
        None if name and locate(list(context.columns), name) and not locate(names, name) else name
        for name in wanted[:2]
    )
    label_at = None if label_name is None else table.find(label_name, "label_column")
    ignored = {
        k for name in columns.ignore for k in locate(names, name) or [table.find(name, "ignore")]
    }
    ignored |= {*table.bookkeeping, *table.answers} - {label_at}
    # A margin, or a separator at the end of each line.
    ignored |= {
        k
        for k in range(table.width)
        if not (table.headed and names[k]) and table.sample(k) and not any(table.sample(k))
    }
    raw = context.raw
    texts = [table.find(name, "text_column") for name in raw.texts]
    image = None if raw.image is None else table.find(raw.image, "image_column")
    if label_at is not None and label_at in [*texts, image]:
        raise source.error(
            f"{table.title(label_at)} cannot hold both the labels and what to label."
        )
    free = [k for k in range(table.width) if k != label_at and k not in ignored]
    called_id = [k for k in free if meaning(names[k]) == "id"]
    if id_name is not None:
        id_at: int | None = table.find(id_name, "id_column")
    else:
        shared = {meaning(name) for name in context.id_columns} - LABELS - {""}
        # A labels file may start with the text itself, which is content and no id.
        short = (
            [k for k in free if k not in texts and not _is_prose(table.sample(k))] if shared else []
        )
        as_in_labels = (k for k in short if table.headed and meaning(names[k]) in shared)
        if (id_at := next(iter(called_id or as_in_labels), None)) is not None:
            source.note(f"took the ids from {table.title(id_at)}")
    index = [k for k in dict.fromkeys([*table.index, *called_id]) if k in free and k != id_at]
    features = [k for k in free if k not in (id_at, *index, *texts, image)]
    table.require(k for k in (id_at, *texts, image) if k is not None)
    table.require([] if label_at is None else [label_at], lists=True)
    hidden = ignored - {*texts, image} if raw.shown else ()
    kept = kept_columns(table, () if raw.shown else raw.keep, [id_at, label_at, *hidden])
    if raw.shown and len(kept) > MAX_SHOWN:
        numbers = {k for k in features if table.is_numeric(k)}
        others = [k for k in kept if k not in numbers]
        kept = sorted(sorted(others, key=lambda k: k not in (*texts, image))[:MAX_SHOWN])
    return Roles(id_at, label_at, index, features, Columns(id_name, label_name), texts, image, kept)


def _is_prose(cells: list[str]) -> bool:
    return sum(cell.count(" ") for cell in cells) >= (PROSE_WORDS - 1) * max(len(cells), 1)
