"""The scan as every stage expects it: 45 dpi, 8 bits, grey or RGB."""

import cv2
import numpy as np

from kiosk.vision.geometry import Image
from kiosk.vision.retry import Problem, Unusable

DPI = 45.0
SOMETHING = 50  # grey levels
GLASS_INCHES = (2, 24)  # no palm fits on less, and no flatbed is longer


def shrink(pixels: Image, dpi: float, rows: int) -> Image:
    """The top `rows` of the picture, at 45 dpi."""
    height, width = (side / dpi for side in pixels.shape[:2])
    if min(width, height) < GLASS_INCHES[0] or max(width, height) > GLASS_INCHES[1]:
        raise wrong_size(f"the scan would be {width * 2.54:.0f} by {height * 2.54:.0f} cm", dpi)
    picture = np.ascontiguousarray(pixels[:rows] if rows > dpi else pixels)
    size = tuple(round(side * DPI / dpi) for side in picture.shape[1::-1])
    if size == picture.shape[1::-1]:
        return picture
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA if dpi > DPI else cv2.INTER_CUBIC)


def scanned_rows(pixels: Image) -> int:
    """How many rows hold a picture. A scan that stopped early is padded below with one flat colour."""
    rows = pixels.reshape(len(pixels), -1)
    if (pixels[-1] != pixels[-1, 0]).any():
        return len(rows)
    return int(np.flatnonzero((rows != rows[-1]).any(axis=1)).max(initial=-1)) + 1


def ends_in_something(pixels: Image) -> bool:
    """Whether the last row is more than even glass."""
    return bool(np.ptp(pixels[-1], axis=0).max() > SOMETHING)


def wrong_size(consequence: str, dpi: float) -> Unusable:
    advice = "Check the scanner's resolution or the file's dpi tag, or give --dpi."
    return Unusable(Problem.WRONG_SIZE, f"At {dpi:.0f} dpi {consequence}. {advice}")
