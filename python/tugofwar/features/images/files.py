"""Reads image files, so that they look as they would in a viewer."""

import io
import struct
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from ..._base.extras import requires_extra

SUFFIXES: tuple[str, ...] = (".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".gif", ".bmp", ".tif")
# Pillow cannot read the last two, but such a photo must be named and not passed over.
SUFFIXES += (".tiff", ".webp", ".avif", ".ppm", ".pgm", ".pbm", ".heic", ".heif")
# Pillow knows more formats, but for some, such as EPS, it would run another program.
FORMATS = ("JPEG", "PNG", "GIF", "BMP", "TIFF", "WEBP", "AVIF", "PPM")
MAX_PIXELS, MAX_BYTES = 10**8, 10**9  # Judgements, so that one file cannot exhaust the memory.
ORIENTATION = 0x0112  # the EXIF tag, and how to turn a picture upright for each of its values
TURNS = {2: "FLIP_LEFT_RIGHT", 3: "ROTATE_180", 4: "FLIP_TOP_BOTTOM", 5: "TRANSPOSE"}
TURNS |= {6: "ROTATE_270", 7: "TRANSVERSE", 8: "ROTATE_90"}
# A judgement: pairs of a brightest pixel and the white to assume. The first two are for floats.
WHITES = np.array([(1, 1), (4, 4), (128, 255), (255, 255), (4095, 4095), (32768, 65535)])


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
    with requires_extra("torch"):
        from PIL import Image, UnidentifiedImageError

    Image.init()
    too_large = UnreadableError(f"it is past the limit of {MAX_PIXELS:,} pixels")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of sizes below our limit, and of odd metadata
            image = Image.open(io.BytesIO(data), formats=[f for f in FORMATS if f in Image.OPEN])
            if image.width * image.height > MAX_PIXELS:
                raise too_large
            image.draft(None, (side, side))
            upright = _upright(image)
    except (UnreadableError, MemoryError):
        raise
    except Image.DecompressionBombError:
        raise too_large from None
    except UnidentifiedImageError:
        raise UnreadableError("it is damaged, or in no format that can be read") from None
    except Exception as error:  # each of Pillow's decoders has errors of its own
        raise UnreadableError(f"it is damaged ({error})") from None
    return upright.reduce(max(min(upright.size) // side, 1))


def _upright(image: Any) -> Any:
    """Pillow's own ``exif_transpose`` writes all tags anew, and fails if one has the wrong type."""
    from PIL import Image

    image.load()  # Loading turns a TIFF upright and removes its tag, so it must come first.
    try:
        turn = TURNS.get(int(image.getexif().get(ORIENTATION, 1)))
    except (ValueError, TypeError, SyntaxError, OSError, struct.error):
        turn = None
    colored = _as_rgb(image)
    return colored if turn is None else colored.transpose(Image.Transpose[turn])


def _white(peak: float, mode: str) -> float:
    """The value of white, in formats that do not say it.

    It is one of the usual values where the brightest pixel is near one. In between it follows that
    pixel without a jump, so that a picture a step brighter never turns dark.
    """
    if ";16" in mode:
        return 65535
    peaks, whites = (WHITES if mode == "F" else WHITES[2:]).T
    return max(float(np.interp(peak, peaks, whites)), peak)


def _as_rgb(image: Any) -> Any:
    from PIL import Image

    if image.mode.startswith(("I", "F")):  # Pillow would clip these at 255
        values = np.nan_to_num(np.asarray(image, np.float32))
        white = _white(float(values.max()), image.mode)
        image = Image.fromarray(np.clip(np.rint(values * (255 / white)), 0, 255).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")
