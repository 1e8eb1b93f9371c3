"""Tables in JSON Lines: an object a line, and a column for each key."""

import json
import re
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ..input_file import InputFile
from .arrow import ArrowReader
from .exports import flatten_export, is_nested_export, table_of

BLOCK = 2**25  # bytes, which no line may exceed
STREAMED = 2**22  # characters in a part
KIND = "JSON Lines, with an object a line"


def read_jsonl(source: InputFile) -> ArrowReader:
    with source.parsing(KIND):
        return ArrowReader(source, _parsed(source, source.read_text(), 0))


def stream_jsonl(source: InputFile) -> Iterator[ArrowReader]:
    """Each part has the keys of all before it, since a line may leave out what is empty."""
    n_lines, n_rows, names = 0, 0, list[str]()
    with source.parsing(KIND), source.open_text() as file:
        while text := source.checked(file.read(STREAMED) + file.readline(BLOCK)):
            table = _parsed(source, text, n_lines)
            for name in (own for own in names if own not in table.column_names):
                table = table.append_column(name, pa.nulls(table.num_rows))
            if table.num_rows:
                yield ArrowReader(source, table, first=n_rows + 1)
            n_lines, n_rows, names = (
                n_lines + text.count("\n"),
                n_rows + len(table),
                table.column_names,
            )


def _parsed(source: InputFile, text: str, lines_before: int) -> pa.Table:
    import pyarrow.json  # slow to import

    if stray := re.search(r"\n[ \t]*+[^{\s]", "\n" + text):
        raise source.error(
            "each line must hold one JSON object. Save it so: in pandas, with "
            "orient='records', lines=True.",
            row=lines_before + text.count("\n", 0, stray.start()) + 1,
        )
    options = pyarrow.json.ReadOptions(block_size=BLOCK)
    try:
        table = pyarrow.json.read_json(pa.BufferReader(text.encode()), options)
        table.validate(full=True)
    except pa.ArrowInvalid:
        table = None
    # pyarrow has one type for a column, and it converts dates and very long integers.
    if table is None or any(map(_is_changed, table.columns)):
        table = _as_typed(source, text, lines_before)
    source.limit(rows=table.num_rows)
    return table


def _is_changed(column: pa.ChunkedArray) -> bool:
    if pa.types.is_floating(column.type):
        return (pc.max(pc.abs(column)).as_py() or 0) >= 2**53
    return pa.types.is_timestamp(column.type)


def _as_typed(source: InputFile, text: str, lines_before: int) -> pa.Table:
    rows = []
    for number, line in enumerate(text.split("\n"), lines_before + 1):
        try:
            rows += [json.loads(line)] if line.strip() else []
        except json.JSONDecodeError as error:
            raise source.error(f"it is not JSON ({error.msg}). Mend it.", row=number) from None
    return _from_records(source, rows)


def read_json(source: InputFile) -> ArrowReader:
    """A list of objects, as Label Studio and Argilla export it."""
    with source.parsing("JSON, with a list of objects"):
        text = source.read_text()
        if text.lstrip().startswith("{") and re.search(r"}\s*\n\s*{", text):
            return ArrowReader(source, _parsed(source, text, 0))  # JSON Lines by another name
        records = json.loads(text)
        if not (isinstance(records, list) and all(isinstance(row, dict) for row in records)):
            raise source.error(
                "it is a JSON document, but no list of objects. Save it so: in pandas, with "
                "orient='records'."
            )
        source.limit(rows=len(records))
        return ArrowReader(source, _from_records(source, records))


def _from_records(source: InputFile, records: list[dict[str, Any]]) -> pa.Table:
    is_export = is_nested_export({name for record in records for name in record})
    return flatten_export(source, records) if is_export else table_of(records)
