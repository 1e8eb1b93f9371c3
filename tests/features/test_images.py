import io
import struct

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps

import tugofwar as tow
from tugofwar.embeddings import pretrained
from tugofwar.features.images import files as image_files
from tugofwar.features.images.files import UnreadableError, decode


def saved(image, form="PNG", **options):
    image.save(file := io.BytesIO(), form, **options)
    return file.getvalue()


def test_every_mode_shows_the_same_picture(pictures):
    grey = (picture := pictures[7])[..., 0]
    image = Image.fromarray(picture)
    files = [saved(image.convert(mode)) for mode in ("RGB", "L", "LA", "RGBA")]
    files += [saved(image.quantize(), form) for form in ("PNG", "GIF", "BMP")]
    files += [
        saved(Image.fromarray(grey * np.uint16(257)), form) for form in ("PNG", "TIFF", "PPM")
    ]
    files += [saved(Image.fromarray(grey / np.float32(255)), "TIFF")]
    files += [saved(image.convert("CMYK"), "TIFF"), saved(image, "WEBP", lossless=True)]
    for data in files:
        assert_array_equal(decode(data, 100), picture)


def test_what_is_transparent_is_white():
    clear = Image.new("RGBA", (4, 4), (9, 9, 9, 0))
    for data in saved(clear), saved(Image.new("P", (4, 4)), transparency=0):
        assert (np.asarray(decode(data, 100)) == 255).all()


@pytest.mark.parametrize("form", ["JPEG", "PNG", "TIFF"])
def test_a_photo_is_turned_upright(pictures, form):
    exif = Image.Exif()
    exif[0x0112] = 6  # it is stored a quarter turn to the left
    data = (
        saved(Image.fromarray(np.rot90(pictures[7])), form, exif=exif, quality=100)
        if form == "JPEG"
        else saved(Image.fromarray(np.rot90(pictures[7])), form, exif=exif)
    )
    assert_allclose(np.asarray(decode(data, 100), float), pictures[7], atol=3)


def test_the_limit_on_pixels(monkeypatch):
    data = saved(Image.new("1", (1000, 1000)))
    assert decode(data, 100).size == (100, 100)
    monkeypatch.setattr(image_files, "MAX_PIXELS", 10**6 - 1)
    with pytest.raises(UnreadableError, match="limit of 999,999 pixels"):
        decode(data, 100)


@pytest.mark.parametrize("form", ["JPEG", "PNG", "TIFF", "GIF", "WEBP", "BMP"])
def test_damage_raises_nothing_else(pictures, form):
    data, random, refused = saved(Image.fromarray(pictures[7]), form), np.random.default_rng(0), 0
    for _ in range(40):
        broken = bytearray(data[: random.integers(1, len(data) * 2)])
        broken[random.integers(min(len(broken), 200))] ^= 1 << random.integers(8)
        try:
            assert decode(bytes(broken), 100).mode == "RGB"
        except UnreadableError:
            refused += 1
    assert refused


def test_paths_give_the_model_s_vectors_and_bad_files_are_named(pictures, tmp_path):
    paths = [tmp_path / f"{name}.png" for name in ("a", "b", "broken", "copy", "missing")]
    contents = [saved(Image.fromarray(picture)) for picture in pictures[5:7]] + [b"text"] * 2
    for path, data in zip(paths, contents, strict=False):
        path.write_bytes(data)
    for X in paths, list(map(str, paths)):
        with pytest.warns(UserWarning, match="is left blank") as caught:
            features = tow.Encoder().fit_transform(X)
        assert sorted(str(warning.message).split()[0] for warning in caught) == list(
            map(str, paths[2:])
        )
        assert_allclose(features[:2], pretrained(pictures[5:7]), atol=1e-5)
        assert not features[2:].any()


def decoded(image, kind, **options):
    image.save(file := io.BytesIO(), kind, **options)
    return np.asarray(decode(file.getvalue(), 448), float)


@pytest.mark.parametrize(
    ("kind", "dtype", "peaks"),
    [
        ("TIFF", "f4", (1.0, 1.01)),
        ("TIFF", "f4", (255, 256)),
        ("TIFF", "i4", (255, 256)),
        ("PPM", "u2", (255, 256)),
    ],
)
def test_a_picture_a_step_brighter_looks_the_same(pictures, kind, dtype, peaks):
    grey = pictures[7, :, :, 0] / pictures[7].max()
    darker, brighter = (
        decoded(Image.fromarray((grey * peak).astype(dtype)), kind) for peak in peaks
    )
    assert np.abs(darker - brighter).max() <= 2
    assert brighter.max() == 255


@pytest.mark.parametrize("orientation", range(2, 9))
def test_a_mistyped_exif_tag_does_no_harm(pictures, orientation):
    def exif(*entries):
        return (
            b"Exif\0\0II*\0\x08\0\0\0"
            + struct.pack("<H", len(entries))
            + b"".join(entries)
            + bytes(4)
        )

    turn = struct.pack("<HHII", 0x0112, 3, 1, orientation)
    resolution_as_text = struct.pack("<HHI4s", 0x011A, 2, 3, b"72\0\0")
    image = Image.fromarray(pictures[7])
    image.save(file := io.BytesIO(), "JPEG", exif=exif(turn))
    expected = ImageOps.exif_transpose(Image.open(file))
    assert np.array_equal(decoded(image, "JPEG", exif=exif(turn, resolution_as_text)), expected)
