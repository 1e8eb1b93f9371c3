"""The state of a pickled estimator: plain data and public names, so that private modules can move.

An estimator's public attributes go in as they are. Of its fit, only what the task was given goes
in, and what ``predict`` needs. Those records become tuples with the names that saved models use.
"""

from dataclasses import dataclass, fields
from typing import Any

import scipy.sparse as sp

from .._base.arguments import Integers
from .._base.runtime import Runtime
from ..auto.views import NodeFeatures, Projection
from ..features.part import Resources
from ..graph.build.domain import Domain
from ..graph.principal import DenseAxes, WordAxes
from ..tasks.data import GraphData
from ..tasks.new_rows.induction import Induction
from ..tasks.new_rows.outputs import Output
from ..tasks.result import Result
from .models import MODEL

VERSION = 3
RECORD = "tugofwar record"  # the first entry of the tuple that stands for a record


@dataclass(frozen=True)
class StoredFit:
    """What is kept of a ``Result``. The fields have the meanings that they have there."""

    data: GraphData
    targets: Any
    codes: Integers | None
    induction: Induction
    output: Output

    def restore(self, result: Result) -> Result:
        """The result of running the task again, made to keep the answers that were stored."""
        result.induction, result.codes = self.induction, self.codes
        return result


@dataclass(frozen=True)
class ProjectedFeatures(NodeFeatures):
    """Pickles of format 2 kept only the principal components of node features, as ``table``."""

    axes: WordAxes | DenseAxes
    words: sp.csr_array | None

    def project(self, runtime: Runtime) -> Projection:
        return Projection(self.axes, self.table, self.words, self.has_content)  # type: ignore[arg-type]


RECORDS: dict[str, type] = {
    **MODEL.records,
    "fit": StoredFit,
    "graph data": GraphData,
    "domain": Domain,
    "node features": NodeFeatures,
    "projected features": ProjectedFeatures,
    "runtime": Runtime,
    "resources": Resources,
}
NAMES = {kind: name for name, kind in RECORDS.items()}


def pack(state: dict[str, Any]) -> dict[str, Any]:
    private = {name: _packed(value) for name, value in state.items() if name.startswith("_")}
    return state | private | {"_format": VERSION}


def unpack(state: dict[str, Any], class_name: str) -> dict[str, Any]:
    state = dict(state)
    if (version := state.pop("_format", 1)) > VERSION:
        raise ValueError(
            f"this estimator was pickled in format {version}, but this release reads up to "
            f"{VERSION}. Upgrade tugofwar."
        )
    if version < VERSION:
        from .old_pickles import upgraded  # which builds the records of this module

        return upgraded(state, version, class_name)
    return state | {name: _unpacked(value) for name, value in state.items() if name.startswith("_")}


def _packed(value: Any) -> Any:
    if isinstance(value, Result):
        value = StoredFit(*(getattr(value, field.name) for field in fields(StoredFit)))
    if (name := NAMES.get(type(value))) is not None:
        values = {field.name: getattr(value, field.name) for field in fields(value) if field.init}
        return RECORD, name, {key: _packed(entry) for key, entry in values.items()}
    return type(value)(map(_packed, value)) if type(value) in (list, tuple) else value


def _unpacked(value: Any) -> Any:
    if (
        type(value) is tuple
        and len(value) == 3
        and isinstance(value[0], str)
        and value[0] == RECORD
    ):
        return RECORDS[value[1]](**{key: _unpacked(entry) for key, entry in value[2].items()})
    return type(value)(map(_unpacked, value)) if type(value) in (list, tuple) else value
