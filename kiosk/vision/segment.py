"""Hand from background: two classes of brightness, less the debris (first paper, II.A)."""

from dataclasses import dataclass

import cv2
import numpy as np

from kiosk.vision import scan
from kiosk.vision.geometry import Image, Points, as_points, unit
from kiosk.vision.retry import Problem, Unusable

MIN_CONTRAST = 18  # grey levels between the classes; smudges on empty glass stay under it
MAX_BRIGHT_SHARE = 0.7  # of the scan; a large hand with its forearm covers 0.45
BRIGHT_GLASS = 120  # grey level of a "dark" class that can only be a lid, paper or daylight
EDGE_HEIGHT = 0.42  # of the way from the background to the brightest skin nearby
SHADE_FLOOR = 0.24  # of the way from the background to typical skin; anything darker is never hand
NEARBY = np.ones((11, 11), np.uint8)  # px; a third of a finger's width
DEBRIS = np.ones((5, 5), np.uint8)  # px; hair and dust
STRIP, STRIP_SHARE = 12, 0.75  # px from an edge where a line this full is the scanner's lit frame
SEAM_WIDTH = 9  # px; the widest shadow between two fingers that touch


@dataclass(frozen=True)
class Segmentation:
    mask: Image  # 255 on skin
    brightness: Image
    background: float  # typical brightness of the dark class


@dataclass(frozen=True)
class Palm:
    """The largest circle inside the outline."""

    centre: complex
    radius: float


def two_classes(brightness: Image) -> tuple[float, float, float]:
    """Typical dark level, typical bright level, and the bright share. Otsu's split is k-means for k = 2."""
    sparse = np.ascontiguousarray(brightness[::4, ::4])
    split = int(cv2.threshold(sparse, 0, 255, cv2.THRESH_OTSU)[0])
    up_to = np.bincount(sparse.ravel(), minlength=256).cumsum()
    dark, bright = np.searchsorted(up_to, [max(up_to[split] / 2, 1), (up_to[split] + up_to[-1]) / 2])
    return float(dark), float(bright), 1 - up_to[split] / up_to[-1]


def segment(pixels: Image) -> Segmentation:
    """Each edge is cut at a share of the skin's brightness beside it, so a shaded finger keeps its width."""
    brightness = cv2.GaussianBlur(scan.red(pixels), (3, 3), 0)
    dark, bright, share = two_classes(brightness)
    if dark > BRIGHT_GLASS or (share > MAX_BRIGHT_SHARE and bright > BRIGHT_GLASS):
        raise Unusable(Problem.BRIGHT_BACKGROUND)
    if bright - dark < MIN_CONTRAST:
        raise Unusable(Problem.NO_HAND)
    cuts = dark + np.maximum(EDGE_HEIGHT * (np.arange(256) - dark), SHADE_FLOOR * (bright - dark))
    cut = cv2.LUT(cv2.dilate(brightness, NEARBY), cuts.astype(np.uint8))
    mask = cv2.compare(brightness, cut, cv2.CMP_GT)
    for edge in (mask[:STRIP], mask[-STRIP:], mask.T[:STRIP], mask.T[-STRIP:]):
        edge[np.count_nonzero(edge[:, ::4], axis=1) > STRIP_SHARE * edge.shape[1] / 4] = 0
    mask = cv2.morphologyEx(mask, cv2.MORPH_OPEN, DEBRIS, borderType=cv2.BORDER_CONSTANT, borderValue=(0,))
    return Segmentation(mask, brightness, dark)


def pieces(mask: Image) -> list[Image]:
    """The outer contour of every piece, largest first. Holes do not count."""
    contours = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    if not contours:
        raise Unusable(Problem.NO_HAND)
    return sorted(contours, key=cv2.contourArea, reverse=True)


def find_palm(contour: Image) -> Palm:
    step = 3  # px; finer would only cost time
    left, top, width, height = cv2.boundingRect(contour)
    inside = np.zeros((height // step + 3, width // step + 3), np.uint8)
    cv2.fillPoly(inside, [(contour[::2] - (left, top)) // step + 1], (1,))
    _, radius, _, (x, y) = cv2.minMaxLoc(cv2.distanceTransform(inside, cv2.DIST_L2, 5))
    return Palm(complex(left + (x - 0.5) * step, top + (y - 0.5) * step), (radius - 1) * step)


def find_seams(segmentation: Segmentation, outline: Points, palm: Palm, depth: float) -> Image:
    """255 in every shadow of at least this relative `depth` that runs with the fingers."""
    tangents = outline[4:] - outline[:-4]
    along = unit(np.sqrt(np.sum(tangents**2)))  # most of an outline is the sides of fingers
    skin = cv2.subtract(segmentation.brightness, (segmentation.background,))  # type: ignore[call-overload]
    beside = cv2.morphologyEx(skin, cv2.MORPH_CLOSE, _line(along * 1j, SEAM_WIDTH))
    seams = cv2.compare(skin, cv2.convertScaleAbs(beside, alpha=1 - depth), cv2.CMP_LE)
    seams = cv2.morphologyEx(cv2.dilate(seams, np.ones((2, 2), np.uint8)), cv2.MORPH_CLOSE, _line(along, 15))
    cv2.circle(seams, (round(palm.centre.real), round(palm.centre.imag)), round(palm.radius), (0,), -1)
    return seams


def trace(contour: Image) -> Points:
    """The contour without its pixel steps: about one point a pixel, anticlockwise as seen, not closed."""
    points = as_points(contour)
    kernel = cv2.getGaussianKernel(11, 2).ravel()
    return np.convolve(points.take(np.arange(-5, len(points) + 5), mode="wrap"), kernel, "valid")


def _line(direction: complex, length: int) -> Image:
    kernel = np.zeros((length, length), np.uint8)
    points = np.arange(-(length // 2), length // 2 + 1) * direction + (length // 2) * (1 + 1j)
    kernel[np.rint(points.imag).astype(int), np.rint(points.real).astype(int)] = 1
    return kernel
