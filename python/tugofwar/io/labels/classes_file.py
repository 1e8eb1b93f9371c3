"""A file that names the classes, each with a description if it has one."""

import json
import re

from ..input_file import InputFile
from ..names import LABELS, bare_name
from ..rows.raw import unescaped
from ..tables.formats import open_table

HEADER_WORDS = LABELS | {"name", "names", "classes", "intent"}


def read_classes_file(source: InputFile) -> list[tuple[str, str]]:
    """Pairs of a name and its description, which may be empty."""
    match source.kind:
        case ".txt":
            with source.parsing("a list of classes"):
                lines = source.read_text().splitlines()
            rows = [re.split(r"\t|: ", line, maxsplit=1) for line in lines if line.strip()]
        case ".json" if rows := _from_json(source):
            pass
        case _:
            rows = _from_table(source)
    if not rows:
        raise source.holds_no("classes")
    return [(row[0].strip(), "".join(row[1:]).strip()) for row in rows]


def _from_json(source: InputFile) -> list[list[str]]:
    """A list of names, or a mapping from names to descriptions. A list of records is a table."""
    with source.parsing("JSON"):
        value = json.loads(source.read_text())
    if isinstance(value, dict) and all(isinstance(text, str | None) for text in value.values()):
        return [[name, text or ""] for name, text in value.items()]
    is_list = isinstance(value, list) and all(isinstance(name, str | int) for name in value)
    return [[str(name)] for name in value] if is_list else []


def _is_header(row: list[str]) -> bool:
    names = [bare_name(cell) for cell in row if cell]
    return names[0] in HEADER_WORDS or "description" in names


def _from_table(source: InputFile) -> list[list[str]]:
    table = open_table(source, ["name", "class", "label", "description"], ["description"])
    if table.has_header is None:
        table.set_header(_is_header(table.head[0]))
    cells = table.cells().drop(columns=table.index)
    if cells.shape[1] > 2:
        raise source.error(
            f"it has the columns {table.listing}, but must have one of names, and may have one of "
            "descriptions. Put quotes around a description that holds the separator."
        )
    columns = sorted(cells, key=lambda k: bare_name(table.names[k]) == "description")
    return [list(row) for row in zip(*(unescaped(source, cells[k]) for k in columns), strict=True)]
