"""What the names of columns say."""

import re
from collections.abc import Collection, Sequence

from .._base.messages import Argument
from ..features.cells import GAP_WORDS
from ..features.tables.ids import name_words
from .input_file import InputFile
from .tables.cells import counts_rows, is_number

SOURCES, TARGETS = {"source", "src", "from"}, {"target", "dst", "tgt", "to", "destination", "dest"}
WEIGHTS = {"weight", "weights", "w", "value", "count", "similarity", "strength", "score"}
IDS = {"id", "ids", "node", "vertex", "name", "key", "index", "row", "item", "sample", "user"}
IDS |= {"person", "file", "filename", "image", "doc", "document", "gene", "protein", "paper"}
LABELS = {"label", "labels", "class", "category", "group", "community", "cluster", "type", "kind"}
LABELS |= {"species", "target", "value", "department", "team", "topic", "tag", "y"}
COLUMN_WORDS = SOURCES | TARGETS | WEIGHTS | IDS | LABELS
# What pandas, pyarrow and R call a column that has no name.
NAMELESS = re.compile(r"|Unnamed: \d+(\.\d+)?|__index_level_\d+__|\.\.\.1")
# What reset_index, polars and R call the index once it is a column.
INDEX_NAMES = {"index", "level_0", "row_nr", "rowname", "rownames", "row.names"}
# Neo4j's headers are name:type, with a group in brackets, and the name may be empty.
NEO4J = re.compile(
    r"(?P<name>[^:]*):(?:(?P<role>ID|LABEL|TYPE|START_ID|END_ID)|int|long|float|double|string)"
    r"(\((?P<group>.*)\))?(\{.*\})?"
)


def words(name: str) -> set[str]:
    return set(name_words(name))


def meaning(name: str) -> str:
    """In lower case, without a comment mark, and by its role if it is Neo4j's."""
    if typed := NEO4J.fullmatch(name):
        name = typed["role"] or typed["name"]
    return name.lstrip("#% ").casefold()


def kind_of_node(name: str) -> str:
    """What a column of ids calls its nodes: its own name, or Neo4j's group."""
    if typed := NEO4J.fullmatch(name):
        return typed["group"] or typed["name"]
    return name.lstrip("#% ")


def name_rows(cells: Sequence[str]) -> bool:
    """Whether they could be ids: all different, and none a fraction."""
    return len(set(cells)) == len(cells) and not any("." in c and is_number(c) for c in cells)


def is_index(name: str, cells: Sequence[str]) -> bool:
    """Whether a leading column holds the names that its writer gave the rows."""
    if name.casefold() in INDEX_NAMES:
        return name_rows(cells)
    if name == "X":  # R's name for row names that were read back
        return len(cells) > 2 and cells[0] == "1" and counts_rows(cells)
    return NAMELESS.fullmatch(name) is not None


def names_columns(
    row: Sequence[str], below: Sequence[Sequence[str]], wanted: Collection[str]
) -> bool:
    """Whether a row is plainly a header: by a word above numbers, or by a column's usual name."""
    if any(locate(row, name) for name in wanted):
        return True
    for k, cell in enumerate(row):
        column = [other[k] for other in below if k < len(other) and other[k]]
        if cell and not is_number(cell) and cell.casefold() not in GAP_WORDS and cell not in column:
            above_numbers = bool(column) and all(map(is_number, column))
            if above_numbers or (meaning(cell) in COLUMN_WORDS and not any(map(is_number, row))):
                return True
    return False


def locate(names: Sequence[str], name: str) -> list[int]:
    """The columns of that name, or else of that name in another case or without its marks."""
    name = name.strip()
    for same in (str.strip, str.casefold, lambda own: own.lstrip("#% ").split(":")[0].casefold()):
        key = name if same is str.strip else name.casefold()
        if places := [place for place, own in enumerate(names) if same(own) == key]:
            return places
    return []


def listing(names: Sequence[str]) -> str:
    return str(list(names) if len(names) <= 12 else [*names[:8], "...", *names[-3:]])


def some(names: Sequence[str]) -> str:
    return ", ".join(names[:12]) + f", and {len(names) - 12:,} more" * (len(names) > 12)


def find_column(source: InputFile, names: Sequence[str], name: str, argument: str) -> int:
    """By its name, or by its number from 1."""
    if len(places := locate(names, name)) > 1:
        raise source.error(f"{len(places)} columns are called {name!r}. Rename them.")
    if places:
        return places[0]
    if re.fullmatch("[0-9]{1,9}", name) and 1 <= int(name) <= len(names):
        return int(name) - 1
    raise source.error(
        Argument(argument),
        f" is {name!r}, but the columns are {listing(names)}. If those are wrong, see ",
        source.option("separator"),
        ", ",
        source.option("skip_rows"),
        " and ",
        source.option("header"),
        ".",
    )
