"""The picture of a row: its image file, or its features if they are pixels."""

import io
import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ..features.images.files import UnreadableError, decode, read_bytes
from ..session.work import Work

SIDES = {"small": 96, "large": 1024}  # the longer side at most, in pixels
SAMPLE, ALIKE = 300, 0.3  # rows, and the least correlation of pixels with those below them

Shaping = Callable[[NDArray[Any]], NDArray[Any]]


class Pictures:
    """A row is only ever named by its number, and a file is sent only as the pixels it holds."""

    def __init__(self, work: Work) -> None:
        self._work = work

    def kind(self, row: int) -> str | None:
        if images := self._work.sources.images:
            return "file" if images[row] else None
        return "pixels" if self._pixels and self._work.material.distinct.nodes[row] >= 0 else None

    def encoded(self, row: int, size: str) -> tuple[bytes, str]:
        """The bytes, and their media type."""
        work, side, file = self._work, SIDES[size], io.BytesIO()
        if self.kind(row) == "file":
            path = work.sources.locate(work.sources.images[row], work.project.path)
            image = decode(read_bytes(path), side)
            image.thumbnail((side, side))
        elif self.kind(row) and self._pixels:
            shaped, low, high = self._pixels
            values = shaped(self._rows(work.material.distinct.nodes[[row]]))[0]
            levels = np.rint(np.clip((values - low) / (high - low), 0, 1) * 255).astype(np.uint8)
            image = Image.fromarray(levels.squeeze())
        else:
            raise UnreadableError("this row has no image")
        kind = "jpeg" if image.width * image.height > 256**2 else "png"
        image.save(file, kind, quality=90)
        return file.getvalue(), f"image/{kind}"

    def _rows(self, nodes: NDArray[Any]) -> NDArray[Any]:
        table: Any = self._work.material.features
        rows = table[nodes] if isinstance(table, np.ndarray) else table[nodes].toarray()
        scaling = self._work.material.intake.recipe.vectors
        if scaling is None or scaling.units is None:
            return rows
        return rows * scaling.units + (0 if scaling.centers is None else scaling.centers)

    @cached_property
    def _pixels(self) -> tuple[Shaping, float, float] | None:
        """How features make square images, and their black and white, if they are pixels."""
        material = self._work.material
        if material.features is None or material.intake.recipe.vectors is None:
            return None
        n, width = material.features.shape
        if not (shapings := _shapings(width)):
            return None
        sample = self._rows(np.arange(0, n, 1 + n // SAMPLE)).astype(np.float64)
        best = max(shapings, key=lambda shaped: _smoothness(shaped(sample)))
        return (best, sample.min(), sample.max()) if _smoothness(best(sample)) > ALIKE else None


def _shapings(width: int) -> list[Shaping]:
    """The ways to make arrays of shape (n, side, side, channels) of rows so wide."""
    if (side := math.isqrt(width)) ** 2 == width and side >= 8:
        return [lambda rows: rows.reshape(-1, side, side, 1)]
    if 3 * (side := math.isqrt(width // 3)) ** 2 == width and side >= 8:
        return [
            lambda rows: rows.reshape(-1, side, side, 3),
            lambda rows: rows.reshape(-1, 3, side, side).transpose(0, 2, 3, 1),
        ]
    return []


def _smoothness(images: NDArray[Any]) -> float:
    """In a spectrum or a time series, half a row on is more alike than a whole row on."""
    images = (images - images.mean(axis=0)) / (images.std(axis=0).mean() + 1e-300)
    half, square = images.shape[2] // 2, np.mean(images**2) + 1e-300
    below = np.mean(images[:, 1:] * images[:, :-1]) / square
    beside = np.mean(images[:, :, 1:] * images[:, :, :-1]) / square
    far = np.mean(images[:, :, half:] * images[:, :, :-half]) / square
    return float(min(below, beside)) if below > far + 0.05 else 0.0
