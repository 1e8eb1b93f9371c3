"""Trees of records and arrays in one file, with no pickle in it.

The file is an uncompressed zip archive. ``contents.json`` holds the tree, and refers to the arrays,
which are ``.npy`` members. Reading builds only the classes that the format lists.
"""

import io
import json
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import IO, Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from .errors import check_version

CONTENTS = "contents.json"
STREAM_BYTES = 2**22  # A judgement: a member this large is streamed, to avoid a second copy.


@dataclass(frozen=True)
class ArchiveFormat:
    """A file format. ``records`` maps stored names to dataclasses, whose fields get stored.

    ``upgrades`` maps each older version to the records that have changed since, and each of those
    to a function that builds the current object from the stored fields.
    """

    name: str
    version: int
    records: Mapping[str, type]
    upgrades: Mapping[int, Mapping[str, Callable[..., Any]]] = field(default_factory=dict)

    def write(self, root: object, file: IO[bytes]) -> None:
        with zipfile.ZipFile(file, "w") as archive:
            tree = _Writer(archive, self.records).node(root)
            contents = {"format": self.name, "version": self.version, "root": tree}
            archive.writestr(zipfile.ZipInfo(CONTENTS), json.dumps(contents))

    def read(self, file: IO[bytes]) -> Any:
        """Call this, and check its result, inside ``errors.reading``, which reports any damage."""
        with zipfile.ZipFile(file) as archive:
            reader = _Reader(archive, dict(self.records))
            contents = json.load(reader.member(CONTENTS))
            if contents["format"] != self.name:
                raise ValueError(f"it is a {contents['format']}")
            check_version(self.name, version := contents["version"], self.version)
            reader.records.update(self.upgrades.get(version, {}))
            return reader.value(contents["root"])

    def dumps(self, root: object) -> bytes:
        self.write(root, file := io.BytesIO())
        return file.getvalue()

    def loads(self, data: bytes) -> Any:
        return self.read(io.BytesIO(data))


class _Writer:
    def __init__(self, archive: zipfile.ZipFile, records: Mapping[str, type]) -> None:
        self._archive, self._names = archive, {kind: name for name, kind in records.items()}
        self._count = 0

    def node(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if value is None or isinstance(value, str | int | float):
            return value
        if isinstance(value, list):
            return [self.node(item) for item in value]
        kind, content = self._parts(value)
        return {kind: content if kind == "array" else self.node(content)}

    def _parts(self, value: Any) -> tuple[str, Any]:
        match value:
            case np.ndarray() if value.dtype.kind == "O":
                return "objects", value.tolist()
            case np.ndarray():
                return "array", self._stored(value)
            case sp.csr_array():
                return "sparse", [value.data, value.indices, value.indptr, *value.shape]
            case pd.Series():
                return "series", [value.to_numpy(), value.index]
            case pd.Index():
                return "index", value.tolist()
            case bytes():
                return "bytes", value.hex()
            case tuple():
                return "tuple", list(value)
            case dict():
                return "pairs", [list(pair) for pair in value.items()]
        if type(value) not in self._names:
            raise ValueError(
                f"{value!r} cannot be saved. Use numbers or text in its place, or use pickle."
            )
        pairs = [[f.name, getattr(value, f.name)] for f in fields(value) if f.init]
        return "record", [self._names[type(value)], *pairs]

    def _stored(self, array: Any) -> str:
        self._count += 1
        with self._archive.open(name := f"{self._count}.npy", "w", force_zip64=True) as member:
            np.lib.format.write_array(member, array, allow_pickle=False)
        return name


class _Reader:
    def __init__(self, archive: zipfile.ZipFile, records: dict[str, Callable[..., Any]]) -> None:
        self._archive, self.records = archive, records

    def member(self, name: str) -> IO[bytes]:
        """Opens a member. A small one is read whole, so that its checksum is verified first."""
        if (info := self._archive.getinfo(name)).compress_type != zipfile.ZIP_STORED:
            raise ValueError(f"{name} is compressed")  # It could unpack to any size.
        is_small = info.file_size < STREAM_BYTES
        return io.BytesIO(self._archive.read(name)) if is_small else self._archive.open(name)

    def array(self, name: str) -> Any:
        with self.member(name) as file:
            array = np.lib.format.read_array(file, allow_pickle=False)
            if file.read(1):  # the checksum is checked only at the end
                raise ValueError(f"{name} is longer than its array")
            return array

    def value(self, node: Any) -> Any:
        if isinstance(node, list):
            return [self.value(item) for item in node]
        if not isinstance(node, dict):
            return node
        ((kind, content),) = node.items()
        content = self.value(content)
        match kind:
            case "array":
                return self.array(content)
            case "objects":
                return np.fromiter(content, object)
            case "sparse":
                matrix = sp.csr_array(tuple(content[:3]), shape=tuple(content[3:]))
                matrix.check_format()  # scipy's kernels trust the indices
                return matrix
            case "series":
                return pd.Series(*content)
            case "index":
                return pd.Index(content)
            case "bytes":
                return bytes.fromhex(content)
            case "tuple":
                return tuple(content)
            case "pairs":
                return dict(content)
            case "record":
                return self.records[content[0]](**dict(content[1:]))
        raise ValueError(f"{kind!r} is no kind of value")
