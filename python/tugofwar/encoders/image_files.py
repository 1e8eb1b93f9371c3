"""Image files as a viewer shows them."""

import io
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from .._base.extras import needing

SUFFIXES: tuple[str, ...] = (
    ".jpg",
    ".jpeg",
    ".jpe",
    ".jfif",
    ".png",
    ".gif",
    ".bmp",
    ".tif",
    ".tiff",
    ".webp",
)
# Pillow cannot read the last two, but such a photo must be named and not passed over.
SUFFIXES += (".avif", ".ppm", ".pgm", ".pbm", ".heic", ".heif")
# Not all that Pillow knows: for EPS it would run Ghostscript.
FORMATS = ("JPEG", "PNG", "GIF", "BMP", "TIFF", "WEBP", "AVIF", "PPM")
MAX_PIXELS, MAX_BYTES = 10**8, 10**9


class UnreadableError(ValueError):
    """Its message is the reason."""


def read_bytes(path: str) -> bytes:
    try:
        if not (file := Path(path)).is_file():
            raise UnreadableError("there is no such file")
        if file.stat().st_size > MAX_BYTES:
            raise UnreadableError(f"it is past the limit of {MAX_BYTES / 1e9:g} GB")
        return file.read_bytes()
    except OSError as error:
        raise UnreadableError(f"it cannot be opened ({error.strerror})") from None


def decode(data: bytes, side: int) -> Any:
    """An upright RGB image on white, shrunk while its shorter side stays at least ``side``."""
    with needing("torch"):
        from PIL import Image, ImageOps, UnidentifiedImageError

    Image.init()
    too_large = UnreadableError(f"it is past the limit of {MAX_PIXELS:,} pixels")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of sizes below our limit, and of odd metadata
            image = Image.open(io.BytesIO(data), formats=[f for f in FORMATS if f in Image.OPEN])
            if image.width * image.height > MAX_PIXELS:
                raise too_large
            image.draft(None, (side, side))
            upright = _colors(ImageOps.exif_transpose(image))
    except (UnreadableError, MemoryError):
        raise
    except Image.DecompressionBombError:
        raise too_large from None
    except UnidentifiedImageError:
        raise UnreadableError("it is damaged, or in no format that can be read") from None
    except Exception as error:  # each of Pillow's decoders has errors of its own
        raise UnreadableError(f"it is damaged ({error})") from None
    return upright.reduce(max(min(upright.size) // side, 1))


def _colors(image: Any) -> Any:
    from PIL import Image

    if image.mode.startswith(("I", "F")):  # Pillow would clip these at 255
        values = np.nan_to_num(np.asarray(image, np.float32))
        usual = [65535] if ";16" in image.mode else [1] * (image.mode == "F") + [255, 65535]
        white = next((top for top in usual if values.max() <= top), values.max())
        image = Image.fromarray(np.clip(np.rint(values * (255 / white)), 0, 255).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")
