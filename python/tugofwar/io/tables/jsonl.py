"""Tables in JSON Lines, with an object a line, or in JSON, with a list of objects.

pyarrow reads JSON Lines about twice as fast as the json module, but it refuses a column of mixed
types, and it converts dates and very long integers. The json module reads such files instead.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from ..input_file import InputFile
from .arrow import EXACT_INTEGERS, ArrowReader
from .exports import table_of_records

MAX_LINE = 2**25  # bytes, a judgement. pyarrow parses blocks of this size, and a line must fit one.
STREAMED = 2**22  # a judgement: the characters in one part of a stream
KIND = "JSON Lines, with an object a line"


def read_jsonl(source: InputFile) -> ArrowReader:
    with source.parsing(KIND):
        return ArrowReader(source, _parse_lines(source, source.read_text()))


def stream_jsonl(source: InputFile) -> Iterator[ArrowReader]:
    """Each part has the keys of all before it, since a line may leave out what is empty."""
    n_lines, n_rows, names = 0, 0, list[str]()
    with source.parsing(KIND), source.open_text() as file:
        while text := file.read(STREAMED) + file.readline(MAX_LINE):
            table = _parse_lines(source, text, n_lines + 1)
            for name in [name for name in names if name not in table.column_names]:
                table = table.append_column(name, pa.nulls(table.num_rows))
            if table.num_rows:
                yield ArrowReader(source, table, first_row=n_rows + 1)
            n_lines += text.count("\n")
            n_rows, names = n_rows + len(table), table.column_names


def read_json(source: InputFile) -> ArrowReader:
    with source.parsing("JSON, with a list of objects"):
        text = source.read_text()
        if text.lstrip().startswith("{") and re.search(r"}\s*\n\s*{", text):
            return ArrowReader(source, _parse_lines(source, text))  # JSON Lines by another name
        records = json.loads(text)
        if not (isinstance(records, list) and all(isinstance(row, dict) for row in records)):
            raise source.error(
                "it is a JSON document, but no list of objects. Save it so: in pandas, with "
                "orient='records'."
            )
        return ArrowReader(source, table_of_records(source, records))


def _parse_lines(source: InputFile, text: str, first_line: int = 1) -> pa.Table:
    import pyarrow.json  # slow to import

    if stray := re.search(r"\n[ \t]*+[^{\s]", "\n" + text):
        raise source.error(
            "each line must hold one JSON object. Save it so: in pandas, with "
            "orient='records', lines=True.",
            row=first_line + text.count("\n", 0, stray.start()),
        )
    options = pyarrow.json.ReadOptions(block_size=MAX_LINE)
    with suppress(pa.ArrowInvalid):
        table = pyarrow.json.read_json(pa.BufferReader(text.encode()), options)
        table.validate(full=True)
        if not any(map(_is_converted, table.columns)):
            return table
    records = []
    for number, line in enumerate(text.split("\n"), first_line):
        try:
            records += [json.loads(line)] if line.strip() else []
        except json.JSONDecodeError as error:
            raise source.error(f"it is not JSON ({error.msg}). Mend it.", row=number) from None
    return table_of_records(source, records)


def _is_converted(column: pa.ChunkedArray) -> bool:
    """Whether pyarrow has made a time of a text, or may have rounded an integer, at any depth."""
    if pa.types.is_struct(column.type):
        return any(map(_is_converted, column.flatten()))
    if pa.types.is_list(column.type):
        return _is_converted(pc.list_flatten(column))
    if pa.types.is_floating(column.type):
        return any(abs(end or 0) >= EXACT_INTEGERS for end in pc.min_max(column).as_py().values())
    return pa.types.is_timestamp(column.type)
