"""Image files, however they were saved, as 8-bit pixels with a resolution."""

import io
import warnings
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from drivers.errors import BadImage
from drivers.scanners.scanner import NATIVE_DPI, Scan

FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "PPM")
SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".pnm", ".ppm", ".pgm", ".pbm"})
MAX_PIXELS = 50_000_000  # a legal-size page at 600 dpi has 43 million
MAX_BYTES = 6 * MAX_PIXELS  # uncompressed 16-bit colour
TOO_MANY_PIXELS = f"The image has over {MAX_PIXELS:,} pixels. Scan at 600 dpi or less."

# Pillow warns of odd tags and huge sizes; here those are either harmless or refused with a message.
warnings.filterwarnings("ignore", module=r"PIL\.")


def read_image(path: Path, dpi: float | None = None) -> Scan:
    """`dpi` overrides the file's own tag. Raises `BadImage`, whose message does not repeat the path."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise BadImage(f"The file is over {MAX_BYTES // 10**6} MB. Scan at 600 dpi or less.")
        if not path.is_file():
            raise BadImage("This is a folder or a device, not an image file.")
        return decode_image(path.read_bytes(), dpi)
    except OSError as error:
        raise BadImage(f"The file cannot be read: {error.strerror}.") from None


def decode_image(data: bytes, dpi: float | None = None) -> Scan:
    if not data:
        raise BadImage("The file is empty.")
    try:
        with Image.open(io.BytesIO(data), formats=FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise BadImage(TOO_MANY_PIXELS)
            dpi = dpi or _tagged_dpi(image) or NATIVE_DPI
            _read_deep_ppm_natively(image)
            ImageOps.exif_transpose(image, in_place=True)
            return Scan(_eight_bit_pixels(image), dpi)
    except BadImage:
        raise
    except UnidentifiedImageError:
        raise BadImage("The file is not a readable PNG, JPEG, TIFF, BMP or PNM image.") from None
    except Image.DecompressionBombError:
        raise BadImage(TOO_MANY_PIXELS) from None
    except Exception as error:  # Pillow's decoders raise a dozen types on a damaged file
        raise BadImage("The image is truncated or damaged. Save or copy it again.") from error


def _tagged_dpi(image: Image.Image) -> float | None:
    # Where there is no tag, Pillow makes one up: 72 for a JPEG with EXIF data, 1 for a TIFF.
    in_header = image.format in ("PNG", "BMP") or image.info.get("jfif_unit")
    if not in_header and ExifTags.Base.XResolution not in image.getexif():
        return None
    across, down = map(float, image.info.get("dpi", (0, 0)))
    if not (across > 1 and down > 1):
        return None
    if abs(across / down - 1) > 0.01:
        raise BadImage(f"The image is {across:.0f} by {down:.0f} dpi. Scan with the same dpi both ways.")
    return round(across, 1)  # PNG and BMP count whole pixels per metre, which makes 45 dpi 45.009


def _read_deep_ppm_natively(image: Image.Image) -> None:
    """Pillow decodes 16-bit colour PPM, as scanimage writes it, in Python: minutes for one page."""
    match getattr(image, "tile", None):
        case [("ppm", _, _, ("RGB", 65535)) as tile]:
            image.tile = [tile._replace(codec_name="raw", args="RGB;16B")]  # type: ignore[attr-defined]


def _eight_bit_pixels(image: Image.Image) -> NDArray[np.uint8]:
    if image.mode.startswith("I;16") or (image.mode == "I" and image.format != "TIFF"):
        return np.array(np.asarray(image) >> 8, np.uint8)
    if image.mode in ("I", "F"):
        raise BadImage("The image has 32-bit or signed samples. Save it with 8 or 16 bits.")
    grey, palette = image.mode in ("1", "L", "LA"), image.mode in ("P", "PA")
    if image.has_transparency_data:  # what is transparent is open glass, which scans black
        image = Image.alpha_composite(Image.new("RGBA", image.size, "black"), image.convert("RGBA"))
    pixels = np.array(image.convert("L" if grey else "RGB"))
    if palette and (pixels == pixels[..., :1]).all():  # a palette of greys is a grey scan
        return pixels[..., 0].copy()
    return pixels
