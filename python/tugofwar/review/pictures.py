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
from ..session.open_session import OpenSession

# These are judgements.
SIDES = {"small": 96, "large": 1024}  # The most pixels along a picture's longer side.
MAX_PNG_PIXELS, JPEG_QUALITY = 256**2, 90  # A larger picture is sent as a JPEG.
MIN_SIDE, SAMPLE_ROWS = 8, 300  # The smallest image to look for, and in how many rows.
MIN_CORRELATION, MIN_LEAD = 0.3, 0.05  # See _smoothness.

Shaping = Callable[[NDArray[Any]], NDArray[Any]]


class Pictures:
    """A request names a row and never a path, and gets pixels and never a file's own bytes."""

    def __init__(self, session: OpenSession) -> None:
        self._session, self._data = session, session.data

    def kind(self, row: int) -> str | None:
        if images := self._session.sources.images:
            return "file" if images[row] else None
        return "pixels" if self._pixels and self._data.distinct.nodes[row] >= 0 else None

    def encoded(self, row: int, size: str) -> tuple[bytes, str]:
        """The picture's bytes, and their media type."""
        session, side, file = self._session, SIDES[size], io.BytesIO()
        if self.kind(row) == "file":
            path = session.sources.locate(session.sources.images[row], session.file.path)
            image = decode(read_bytes(path), side)
            image.thumbnail((side, side))
        elif self.kind(row) and self._pixels:
            shaped, low, high = self._pixels
            values = shaped(self._unscaled(self._data.distinct.nodes[[row]]))[0]
            levels = np.rint(np.clip((values - low) / (high - low), 0, 1) * 255).astype(np.uint8)
            image = Image.fromarray(levels.squeeze())
        else:
            raise UnreadableError("this row has no image")
        kind = "jpeg" if image.width * image.height > MAX_PNG_PIXELS else "png"
        image.save(file, kind, quality=JPEG_QUALITY)
        return file.getvalue(), f"image/{kind}"

    def _unscaled(self, nodes: NDArray[Any]) -> NDArray[Any]:
        """The nodes' features as they were in the data, before any standardising."""
        table: Any = self._data.features
        rows = table[nodes] if isinstance(table, np.ndarray) else table[nodes].toarray()
        scaling = self._data.intake.recipe.vectors
        if scaling is None or scaling.units is None:
            return rows
        return rows * scaling.units + (0 if scaling.centers is None else scaling.centers)

    @cached_property
    def _pixels(self) -> tuple[Shaping, float, float] | None:
        """If the features are pixels: how to shape them, and the values of black and white."""
        if self._data.features is None or self._data.intake.recipe.vectors is None:
            return None
        n, width = self._data.features.shape
        if not (shapings := _shapings(width)):
            return None
        sample = self._unscaled(np.arange(0, n, 1 + n // SAMPLE_ROWS)).astype(np.float64)
        best = max(shapings, key=lambda shaped: _smoothness(shaped(sample)))
        is_image = _smoothness(best(sample)) > MIN_CORRELATION
        return (best, sample.min(), sample.max()) if is_image else None


def _shapings(width: int) -> list[Shaping]:
    """The ways to turn rows of this width into images of shape (n, side, side, channels)."""
    if (side := math.isqrt(width)) ** 2 == width and side >= MIN_SIDE:
        return [lambda rows: rows.reshape(-1, side, side, 1)]
    if 3 * (side := math.isqrt(width // 3)) ** 2 == width and side >= MIN_SIDE:
        return [
            lambda rows: rows.reshape(-1, side, side, 3),
            lambda rows: rows.reshape(-1, 3, side, side).transpose(0, 2, 3, 1),
        ]
    return []


def _smoothness(images: NDArray[Any]) -> float:
    """The correlation of pixels with their neighbours, which is high in a real image.

    It is also high in a spectrum or a time series that was folded into a square. But there the
    pixel below is no more alike than one half a row away, and then the result is 0.
    """
    images = (images - images.mean(axis=0)) / (images.std(axis=0).mean() + 1e-300)
    half, square = images.shape[2] // 2, np.mean(images**2) + 1e-300
    below = np.mean(images[:, 1:] * images[:, :-1]) / square
    beside = np.mean(images[:, :, 1:] * images[:, :, :-1]) / square
    far = np.mean(images[:, :, half:] * images[:, :, :-half]) / square
    return float(min(below, beside)) if below > far + MIN_LEAD else 0.0
