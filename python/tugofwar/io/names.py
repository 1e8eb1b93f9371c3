"""What the name of a column, and the look of its cells, say about its role."""

import re
from collections.abc import Callable, Iterable, Sequence

from ..features.tables.ids import name_words

# The usual words in the names of columns. Each list is a judgement.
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
NUMBER = re.compile(r"[-+−]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?")  # with either decimal mark
SPREADSHEET_ERROR = r"#(N/A|REF!|VALUE!|DIV/0!|NAME\?|NUM!|NULL!|SPILL!)"  # as Excel shows them
MAX_LISTED = 12  # a judgement of how many names a message can list and stay readable


def is_number(cell: str) -> bool:
    return NUMBER.fullmatch(cell) is not None


def counts_rows(cells: Sequence[str]) -> bool:
    """Whether the cells are 0, 1, 2... or 1, 2, 3..."""
    return any(all(cell == str(k) for k, cell in enumerate(cells, first)) for first in (0, 1))


def counts_columns(cells: Sequence[str]) -> bool:
    """Whether the cells are 0, 1, 2..., as pandas calls columns that have no names."""
    return len(cells) > 1 and cells[0] == "0" and counts_rows(cells)


def could_be_ids(cells: Sequence[str]) -> bool:
    """Whether the cells all differ, and none is a fraction."""
    return len(set(cells)) == len(cells) and not any("." in c and is_number(c) for c in cells)


def is_index(name: str, cells: Sequence[str]) -> bool:
    """Whether a leading column holds the names that the file's writer gave to the rows."""
    if name.casefold() in INDEX_NAMES:
        return could_be_ids(cells)
    if name == "X":  # R's name for row names that were read back
        return len(cells) > 2 and cells[0] == "1" and counts_rows(cells)
    return NAMELESS.fullmatch(name) is not None


def words(name: str) -> set[str]:
    return set(name_words(name))


def bare_name(name: str) -> str:
    """The name in lower case and without a comment mark. Neo4j's ``key:ID`` gives its role."""
    if typed := NEO4J.fullmatch(name):
        name = typed["role"] or typed["name"]
    return name.lstrip("#% ").casefold()


def kind_of_node(name: str) -> str:
    """What a column of ids calls its nodes: the column's name, or Neo4j's group."""
    if typed := NEO4J.fullmatch(name):
        return typed["group"] or typed["name"]
    return name.lstrip("#% ")


def locate(names: Sequence[str], name: str) -> list[int]:
    """The columns of that name. Failing that, case is ignored, and then comment marks and types."""
    name = name.strip()
    spellings: list[tuple[Callable[[str], str], str]] = [
        (str.strip, name),
        (str.casefold, name.casefold()),
        (lambda other: other.lstrip("#% ").split(":")[0].casefold(), name.casefold()),
    ]
    for spell, key in spellings:
        if places := [place for place, other in enumerate(names) if spell(other) == key]:
            return places
    return []


def holds_name(row: Sequence[str], names: Iterable[str | None]) -> bool:
    """Whether a row holds one of the names that a user gave. A column's number is no name."""
    return any(name and not name.isdecimal() and locate(row, name) for name in names)


def listing(names: Sequence[str]) -> str:
    """The names as a list in a message. Of too many, the middle ones are left out."""
    return str(list(names) if len(names) <= MAX_LISTED else [*names[:8], "...", *names[-3:]])


def some(names: Sequence[str]) -> str:
    """The first names as a phrase, with a count of the rest."""
    n_more = len(names) - MAX_LISTED
    return ", ".join(names[:MAX_LISTED]) + (f", and {n_more:,} more" if n_more > 0 else "")
