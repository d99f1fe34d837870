import io
import os
from contextlib import suppress

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image

from drivers.errors import BadImage
from drivers.scanners.images import MAX_BYTES, decode_image, read_image

pytestmark = pytest.mark.filterwarnings("ignore:::PIL.Image", "ignore:::PIL.TiffImagePlugin")

Y, X = np.mgrid[:48, :32]
COLOUR = np.dstack([Y * 5, X * 8, X + Y]).astype(np.uint8)
GREY = COLOUR[..., 0]
FORMATS = ["PNG", "JPEG", "TIFF", "BMP", "PPM"]


def saved(pixels, format, mode=None, **options):
    image, file = Image.fromarray(pixels), io.BytesIO()
    (image.convert(mode, palette=Image.Palette.ADAPTIVE) if mode else image).save(file, format, **options)
    return file.getvalue()


def assert_shows(data, expected, tolerance=0):
    pixels = decode_image(data).pixels
    assert (pixels.dtype, pixels.shape) == (np.uint8, expected.shape)
    assert np.abs(pixels.astype(int) - expected).mean() <= tolerance


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("pixels", [COLOUR, GREY], ids=["colour", "grey"])
def test_every_format(format, pixels):
    assert_shows(saved(pixels, format), pixels, tolerance=3 * (format == "JPEG"))


@pytest.mark.parametrize("suffix", [".png", ".tiff", ".pnm"])
@pytest.mark.parametrize("pixels", [COLOUR, GREY], ids=["colour", "grey"])
def test_sixteen_bits(suffix, pixels):
    deep = (pixels[..., ::-1] if pixels.ndim == 3 else pixels).astype(np.uint16) * 256 + 128
    assert_shows(cv2.imencode(suffix, deep)[1].tobytes(), pixels)


@pytest.mark.parametrize(
    ("pixels", "format", "mode"),
    [
        (COLOUR, "PNG", "P"),
        (COLOUR, "PNG", "RGBA"),
        (COLOUR, "TIFF", "CMYK"),
        (COLOUR, "JPEG", "CMYK"),
        (GREY, "PNG", "LA"),
        (GREY, "PNG", "P"),
    ],
)
def test_every_mode(pixels, format, mode):
    assert_shows(saved(pixels, format, mode), pixels, tolerance=4)


def test_a_transparent_background_is_black():
    cut_out = np.dstack([COLOUR, np.where(X < 16, 255, 0).astype(np.uint8)])
    assert_shows(saved(cut_out, "PNG"), COLOUR * (X < 16)[..., None])


@pytest.mark.parametrize("format", ["PNG", "JPEG", "TIFF"])
def test_exif_rotation_and_no_invented_dpi(format):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    data = saved(np.rot90(COLOUR), format, exif=exif)
    assert_shows(data, COLOUR, tolerance=3)
    assert decode_image(data).dpi == 45


@pytest.mark.parametrize("format", ["PNG", "JPEG", "TIFF", "BMP"])
def test_dpi(format):
    for dpi in (45, 600):
        assert decode_image(saved(GREY, format, dpi=(dpi, dpi))).dpi == dpi
    stretched = saved(GREY, format, dpi=(300, 600))
    assert decode_image(stretched, dpi=75).dpi == 75
    with pytest.raises(BadImage, match="300 by 600 dpi"):
        decode_image(stretched)


@pytest.mark.parametrize("format", ["PNG", "JPEG", "TIFF", "PPM"])
def test_no_tag_means_45_dpi(format):
    assert decode_image(saved(GREY, format)).dpi == 45


@pytest.mark.parametrize("format", FORMATS)
def test_truncated(format):
    data = saved(COLOUR, format)
    with pytest.raises(BadImage, match="truncated"):
        decode_image(data[: len(data) * 3 // 4])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"%PDF-1.7", "not a readable PNG"),
        (b"P5 10000 10000 255 ", "600 dpi or less"),
        (b"P6 900000 900000 255 ", "600 dpi or less"),
        (saved(GREY.astype(np.float32), "TIFF"), "8 or 16 bits"),
    ],
    ids=["empty", "other", "large", "enormous", "float"],
)
def test_refusals_name_the_cause(data, cause):
    with pytest.raises(BadImage, match=cause):
        decode_image(data)


def test_paths_that_hold_no_image(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    for name, cause in {"absent": "No such file", "pipe": "device", ".": "folder", "huge": "MB"}.items():
        with pytest.raises(BadImage, match=cause):
            read_image(tmp_path / name)


@settings(derandomize=True, deadline=None, database=None, max_examples=150)
@given(st.sampled_from(FORMATS), st.dictionaries(st.integers(0, 140), st.integers(0, 255), max_size=4))
def test_a_damaged_file_gives_pixels_or_a_cause(format, damage):
    data = bytearray(saved(COLOUR, format, dpi=(45, 45)))
    for place, byte in damage.items():
        data[place % len(data)] = byte
    with suppress(BadImage):
        scan = decode_image(bytes(data))
        assert scan.pixels.dtype == np.uint8
        assert scan.pixels.shape[2:] in ((), (3,))
        assert 1 <= scan.dpi < float("inf")
