"""AnnData's .h5ad files, in which single-cell data is kept."""

import warnings
from dataclasses import dataclass
from typing import Self

import pandas as pd

from ..._base.extras import requires_extra
from ..._base.messages import Argument
from ...features.cells import as_text
from ...graph import Graph
from ...graph.convert import matrices
from ...graph.convert.containers import unpack
from ...graph.convert.matrices import Features
from ..ids import require_distinct
from ..input_file import InputFile
from ..names import listing, locate

SUFFIX = ".h5ad"


@dataclass(frozen=True)
class AnnotatedRows:
    """Only ``X`` holds features. The columns of ``obs`` serve as ids and labels, or to be shown."""

    source: InputFile
    features: Features | None
    links: Graph | None  # the graph of neighbours, if the file has one
    obs: pd.DataFrame

    @classmethod
    def read(cls, source: InputFile) -> Self:
        with requires_extra("anndata"), warnings.catch_warnings():
            warnings.simplefilter("ignore")  # They are about old layouts, and names that repeat.
            import anndata

            with source.parsing("an AnnData file"):
                data = anndata.read_h5ad(source.path)
        if not data.n_obs or (data.X is None and "connectivities" not in data.obsp):
            raise source.holds_no("rows in X")
        source.limit(rows=data.n_obs)
        table, links, _ = unpack(data)
        return cls(source, None if table is None else matrices.features(table), links, data.obs)

    @property
    def names(self) -> list[str]:
        return [str(name) for name in self.obs]

    def column(self, name: str, argument: str) -> pd.Series:
        """The texts of a column of ``obs``, by their rows from 1."""
        if not (places := locate(self.names, name)):
            problem = f" is {name!r}, but obs has {listing(self.names) or 'no column'}."
            raise self.source.error(Argument(argument), problem)
        return _texts(self.obs.iloc[:, places[0]].tolist())

    def ids(self, id_column: str | None) -> pd.Series:
        ids = self.column(id_column, "id_column") if id_column else _texts(self.obs.index.tolist())
        require_distinct(self.source, ids)
        return ids

    def kept(self, keep: tuple[str, ...] | None, *besides: str | None) -> pd.DataFrame | None:
        """The columns to copy to the output. An empty ``keep`` means all but ``besides``."""
        if keep is None:
            return None
        groups = ([entry] if locate(self.names, entry) else entry.split(",") for entry in keep)
        names = [name for group in groups for name in group]
        names = names or [name for name in self.names if name not in besides]
        columns = {name: self.column(name, "keep_columns") for name in names}
        return pd.DataFrame(columns, range(1, len(self.obs) + 1)).reset_index(drop=True)


def _texts(values: list[object]) -> pd.Series:
    return pd.Series(list(map(as_text, values)), range(1, len(values) + 1), str)
