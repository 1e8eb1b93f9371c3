"""Encodes a column of paths to images with a pretrained model."""

import os
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..._base.arguments import Integers, Singles
from ..cache import Embedded, digest
from ..part import EncodingReport, Resources, SingleColumn
from ..pretrained import Pretrained
from .files import UnreadableError, decode, read_bytes

DEFAULT = "facebook/dinov2-small"
BATCH_SIZE = 16  # A judgement.
MIN_SIDE = 448  # Twice the 224 pixels that most models take, so our shrinking costs no detail.


@dataclass(frozen=True)
class Pictures(SingleColumn):
    column: Hashable
    model: Pretrained

    @property
    def width(self) -> int:
        return self.model.width

    @property
    def title(self) -> str:
        return f"images, by {self.model.name}"

    def encode(
        self, frame: pd.DataFrame, resources: Resources, findings: EncodingReport
    ) -> Singles:
        paths = ["" if pd.isna(cell) else str(cell) for cell in frame[self.column]]
        findings.n_no_path += paths.count("")
        keys: list[bytes | None] = [None] * len(paths)
        for row, path in enumerate(paths):
            if path:
                with _recording_faults(findings, path):
                    keys[row] = digest(read_bytes(path))

        def embed(rows: Integers) -> Iterator[Embedded]:
            for start in range(0, rows.size, BATCH_SIZE):
                ready = {}
                for place in range(start, min(start + BATCH_SIZE, rows.size)):
                    with _recording_faults(findings, path := paths[rows[place]]):
                        ready[place] = decode(data := read_bytes(path), MIN_SIDE)
                        if digest(data) != keys[rows[place]]:
                            del ready[place]
                            raise UnreadableError("it changed while it was read")
                if ready:
                    network, places = self.model.network(resources), np.array(list(ready))
                    vectors = network.pictures(list(ready.values()), resources.runtime)
                    yield Embedded(places, vectors, np.zeros_like(places))

        vectors = self.model.cache(resources).fill(keys, self.width, embed, findings)
        for row in np.flatnonzero(~vectors.any(axis=1)).tolist():
            if paths[row]:
                reason = "it is the same as another that cannot be read"
                findings.unreadable.setdefault(printable(paths[row]), reason)
        return vectors


def printable(path: str) -> str:
    """The path as text that can be printed, even if the file's name is not in UTF-8."""
    return os.fsencode(path).decode(errors="backslashreplace")


@contextmanager
def _recording_faults(findings: EncodingReport, path: str) -> Iterator[None]:
    try:
        yield
    except UnreadableError as error:
        findings.unreadable[printable(path)] = str(error)
