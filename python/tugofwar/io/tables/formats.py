"""Opens a table with the reader for its format, and refuses other formats by their names."""

import codecs
import re
from collections.abc import Collection, Generator, Iterable

from ..input_file import InputFile
from .excel import read_excel
from .jsonl import read_json, read_jsonl, stream_jsonl
from .parquet import read_parquet, stream_parquet
from .table import Table
from .text import TextReader

NOT_DELIMITED = (".xlsx", ".parquet", ".jsonl", ".ndjson", ".json")
UNREAD_SUFFIXES = {
    "an old or binary Excel workbook": ".xls .xlsb",
    "an Excel workbook with macros": ".xlsm",
    "an OpenDocument or Numbers spreadsheet": ".ods .numbers",
    "a JSON document": ".cyjs .cx .geojson",
    "a Python pickle": ".pkl .pickle .gpickle .joblib .picklez",
    "a tensor file": ".pt .pth .safetensors",
    "an HDF5 file": ".h5 .hdf5 .hdf .h5ad .loom",
    "a NumPy array": ".npy .npz",
    "an Arrow, Feather, ORC or Avro file": ".arrow .feather .ipc .orc .avro",
    "an R data file": ".rds .rda .rdata",
    "a MATLAB, Stata, SPSS or SAS file": ".mat .dta .sav .sas7bdat .xpt",
    "a database": ".sqlite .sqlite3 .db .duckdb",
    "an ARFF or LIBSVM file": ".arff .libsvm .svm",
    "an archive, or compressed other than by gzip": ".zip .tar .tgz .7z .bz2 .xz .zst .lz4",
    "a document": ".pdf .doc .docx .html .htm .xml .yaml .yml",
    "an adjacency list": ".adjlist .multiline_adjlist .lgl .metis",
    "a Graphviz file": ".dot .gv",
    "a GDF, DL, VNA or Tulip graph": ".gdf .dl .vna .tlp",
    "a DIMACS, LEDA or graph6 graph": ".dimacs .gr .gw .leda .g6 .s6 .graph6",
    "a Cytoscape, Gephi or Pajek project": ".xgmml .cys .gephi .paj",
    "a graph": ".gml .graphml .graphmlz .gexf .sif .mtx",
}
# How files of each format begin, to catch one whose name hides its format.
SIGNATURES = {
    "a Parquet file, whose name must end in .parquet": rb"PAR1\x15",
    "gzipped, so its name must end in .gz": rb"\x1f\x8b",
    "a zip archive, or a workbook whose name must end in .xlsx": rb"PK\x03\x04",
    "a NumPy array, whose name must end in .npy": rb"\x93NUMPY",
    "an old Excel workbook": rb"\xd0\xcf\x11\xe0",
    "an HDF5 file": rb"\x89HDF",
    "an SQLite database": rb"SQLite format 3\x00",
    "XML, which is read as .graphml or .gexf": rb"\s*<(\?xml|graphml|gexf|!DOCTYPE|html)",
    "JSON, whose name must end in .json or .jsonl": rb'\s*(\[\s*)?(\{\s*"|\[\s*\[)',
    "GML, whose name must end in .gml": rb"((Creator|Version) .*+\s*+)*graph\s*\[",
    "a Pajek graph, whose name must end in .net": rb"(?i)(%.*+\s*+)*\*(vertices|network)\s",
    "an adjacency list from networkx": rb"#.*+\n# GMT .*+\n#",
    "a Graphviz file": rb"(/\*.*\*/\s*)?(strict )?(di)?graph( \S+)? ?\{\s",
}
SIGNATURE_BYTES = 512  # a judgement, which leaves room for a few comments before a signature


def open_table(
    source: InputFile, names: Iterable[str | None] = (), text_columns: Collection[str] = ()
) -> Table:
    """``names`` are the columns that the user named. A row that holds one is the header.

    ``text_columns`` are those of them with free text, whose punctuation says nothing of the layout.
    """
    column_names = [name for name in names if name and not name.isdecimal()]
    match source.kind:
        case ".xlsx":
            return Table(read_excel(source, column_names))
        case ".parquet":
            return Table(read_parquet(source))
        case ".jsonl" | ".ndjson":
            return Table(read_jsonl(source))
        case ".json":
            return Table(read_json(source))
    refuse_other_formats(source)
    return Table(TextReader(source, column_names, text_columns))


def stream_tables(
    source: InputFile, names: Iterable[str | None], text_columns: Collection[str]
) -> Generator[Table, None, None]:
    """The file in parts of bounded size. Text is one table, which yields such pieces itself."""
    match source.kind:
        case ".parquet":
            yield from map(Table, stream_parquet(source))
        case ".jsonl" | ".ndjson":
            yield from map(Table, stream_jsonl(source))
        case _:
            yield open_table(source, names, text_columns)


def refuse_other_formats(source: InputFile) -> None:
    with source.parsing("a text table"), source.open_bytes() as file:
        start = file.read(SIGNATURE_BYTES).removeprefix(codecs.BOM_UTF8)
    names = [name for name, suffixes in UNREAD_SUFFIXES.items() if source.kind in suffixes.split()]
    names = [f"{name} ({source.kind})" for name in names]
    names += [name for name, signature in SIGNATURES.items() if re.match(signature, start)]
    if names:
        raise source.error(
            f"it is {names[0]}. A table is read here from CSV, TSV, .xlsx, .parquet, .jsonl or "
            ".json: save it as one of those."
        )
