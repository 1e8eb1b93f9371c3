"""What a session keeps of each row for a person to read, and to know the row again."""

import io
from typing import IO, Any

import pandas as pd
import pyarrow as pa

from ..features.cells import as_text
from ..features.images.pictures import Pictures
from ..features.recipe import Recipe
from ..features.tables.conventions import Conventions
from ..features.texts.sentences import Sentences
from ..features.texts.words import Words
from .notation import respelt


def as_fields(frame: pd.DataFrame, recipe: Recipe, conventions: Conventions) -> pa.Table:
    """Every cell as text, with the encoded texts first. A plain list's one column has no name."""
    frame = frame.rename(columns={str(name): name for name in recipe.columns})

    def cell(value: Any) -> str:
        return as_text(value).encode(errors="replace").decode()

    texts = recipe.columns_of(Sentences, Words)
    pairs = sorted(
        respelt(frame, recipe, conventions).items(), key=lambda pair: pair[0] not in texts
    )
    columns = [pa.array(list(map(cell, cells)), pa.large_string()) for _, cells in pairs]
    return pa.table(columns, ["" if k == 0 and len(pairs) == 1 else cell(k) for k, _ in pairs])


def image_paths(frame: pd.DataFrame | None, recipe: Recipe) -> list[str]:
    if frame is None or not (columns := recipe.columns_of(Pictures)):
        return []
    return ["" if pd.isna(path) else str(path) for path in frame[columns[0]]]


def to_parquet(fields: pa.Table) -> bytes:
    import pyarrow.parquet  # It is slow to import.

    pyarrow.parquet.write_table(fields, file := io.BytesIO())
    return file.getvalue()


def from_parquet(file: IO[bytes]) -> pa.Table:
    import pyarrow.parquet

    return pyarrow.parquet.ParquetFile(io.BytesIO(file.read())).read()
