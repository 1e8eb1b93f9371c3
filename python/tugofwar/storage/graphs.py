"""The stored form of a graph: named arrays, as docs/reference/stored-formats.md describes them."""

import json
import os
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._base.atomic import ANYONE, replacing
from .._base.runtime import Runtime
from ..graph.arcs import Arcs, from_flags, to_flags
from ..graph.ids import Ids, Index, pack
from .errors import check_version

# Only a directed graph needs format 2. Any other stays in format 1, which older releases open too.
VERSION, UNDIRECTED_VERSION = 2, 1
MARK = "tugofwar_graph"  # The name of the array that holds the version.


def to_arrays(core: _core.Graph, ids: Ids | None, arcs: Arcs | None) -> dict[str, NDArray[Any]]:
    offsets, columns, weights = core.rows()
    text = json.dumps(None if ids is None else ids.tolist(), default=_json_number)
    arrays = {
        MARK: np.array(UNDIRECTED_VERSION if arcs is None else VERSION),
        "offsets": offsets.astype(np.uint64, copy=False),
        "columns": columns,
        "weights": weights,
        "ids": np.frombuffer(text.encode(), dtype=np.uint8),
    }
    return arrays if arcs is None else arrays | {"arcs": to_flags(arcs, offsets, columns)}


def from_arrays(arrays: Mapping[str, NDArray[Any]]) -> tuple[_core.Graph, Ids | None, Arcs | None]:
    """Checks everything again, since the arrays may come from anywhere."""
    check_version("graph", version := int(arrays[MARK]), VERSION)
    core = _core.Graph.from_rows(
        arrays["offsets"].astype(np.uintp, casting="same_kind", copy=False),
        arrays["columns"].astype(np.uint32, casting="equiv", copy=False),
        arrays["weights"].astype(np.float64, casting="equiv", copy=False),
        "require",
        Runtime().quiet(),
    )
    arcs = from_flags(arrays["arcs"], *core.rows()[:2]) if version > UNDIRECTED_VERSION else None
    if (names := json.loads(arrays["ids"].tobytes())) is None:
        return core, None, arcs
    ids = pack(map(_hashable, names))
    if ids.size != core.n_nodes:
        raise ValueError(f"there are {ids.size} ids for {core.n_nodes} nodes")
    Index(ids).check_distinct()
    return core, ids, arcs


def _json_number(value: object) -> object:
    if isinstance(value, np.integer | np.floating):
        return value.item()
    raise ValueError(
        f"the id {value!r} cannot be saved. Use numbers, text or tuples of them, or use pickle."
    )


def _hashable(value: Any) -> Hashable:
    return tuple(map(_hashable, value)) if isinstance(value, list) else value


def save(
    core: _core.Graph,
    ids: Ids | None,
    arcs: Arcs | None,
    path: str | os.PathLike[str],
    permissions: int = ANYONE,
) -> None:
    arrays: dict[str, Any] = to_arrays(core, ids, arcs)
    with replacing(path, permissions, is_table=False) as file:
        np.savez(file, **arrays)
