"""Hand from background: two classes, less the debris (first paper, II.A).

The paper's classes are of brightness. That fails in a lit room, so there are several cues, each a picture in
which skin is brighter than what lies around it.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from kiosk.vision.geometry import Image, Points, as_points

MIN_CONTRAST = 18  # grey levels between the classes; smudges on empty glass stay under it
LIT, LIT_SHARE = 70, 0.25  # where this much of the border is above this grey level, colour comes first
SKIN_COLOUR = np.array([1, 0.74, 0.68])  # roughly, of a palm of any tone
WHITE_LIGHT = 20  # grey levels of it that any background may hold, as smudges do
COLOUR_NOISE = 8  # grey levels; differences in colour under this are not relied on
COLOUR_GAIN = 3  # colours differ less than brightness does
SHADOW = 40  # grey levels below the background that count as fully hand
EDGE_HEIGHT = 0.42  # of the way from the background to the brightest skin nearby
SHADE_FLOOR = 0.24  # of the way from the background to typical skin; anything darker is never hand
NEARBY = np.ones((11, 11), np.uint8)  # px; a third of a finger's width
DEBRIS = np.ones((5, 5), np.uint8)  # px; hair and dust
STRIP, STRIP_SHARE = 12, 0.75  # px from an edge where a line this full is the scanner's lit frame


@dataclass(frozen=True)
class Segmentation:
    mask: Image  # 255 on skin
    cue: Image
    background: float  # the cue's typical level in the dark class


@dataclass(frozen=True)
class Palm:
    """The largest circle inside the outline."""

    centre: complex
    radius: float


def segmentations(pixels: Image) -> Iterator[Segmentation]:
    """One for each cue that shows anything, the likeliest first."""
    return filter(None, map(_segment, _cues(pixels)))


def _cues(pixels: Image) -> Iterator[Image]:
    inner = pixels[STRIP:-STRIP, STRIP:-STRIP]  # clear of the scanner's frame
    around = np.concatenate([inner[0], inner[-1], inner[:, 0], inner[:, -1]]).reshape(-1, inner[0, 0].size)
    colour, lit = pixels.ndim == 3, np.mean(around[:, -1] > LIT) > LIT_SHARE
    # Skin of every tone stands out best from a dark background in red.
    red = cv2.GaussianBlur(cv2.extractChannel(pixels, 0), (3, 3), 0)
    if not (colour and lit):
        yield red
        yield _shadows_lifted(red, float(np.median(around[:, 0])))
    if colour:
        yield (by_colour := _unlike_the_light(pixels, around))
        yield _unlike_the_background(cv2.extractChannel(pixels, 2), by_colour)
    if colour and lit:
        yield red


def _unlike_the_light(pixels: Image, around: Image) -> Image:
    """The part of skin's colour that no amount of the background's light can make. Lamps and lids vanish.

    The scan's border gives a first idea of the background, and that split gives both classes' real colours.
    """
    colours = pixels[STRIP:-STRIP:6, STRIP:-STRIP:6].reshape(-1, 3).astype(np.float64)
    light = np.median(around, axis=0) + 30  # a dark background says little, and its light is taken as white
    rough = colours @ (SKIN_COLOUR - light * (SKIN_COLOUR @ light) / (light @ light))
    low, high = np.quantile(rough, [0.25, 0.96])
    background, skin = colours[rough <= low + 0.3 * (high - low)], colours[rough >= high - (high - low) / 2]
    moments = background.T @ background / len(background) + WHITE_LIGHT**2 + COLOUR_NOISE**2 * np.eye(3)
    weights = np.linalg.solve(moments, skin.mean(axis=0) + SKIN_COLOUR)
    weights *= COLOUR_GAIN / np.linalg.norm(weights)
    offset = 20 - np.median(background @ weights)
    return cv2.GaussianBlur(cv2.transform(pixels, np.append(weights, offset)[None]), (5, 5), 0)


def _unlike_the_background(blue: Image, by_colour: Image) -> Image:
    """Shaded skin has little colour, but it hides the light. Lamps flicker, so each row has its level."""
    dark, bright = _two_classes(by_colour)
    near_skin = cv2.dilate((by_colour > (dark + bright) / 2).astype(np.uint8), np.ones((25, 25), np.uint8))
    clear, row = (near_skin == 0).astype(np.float32), (blue.shape[1] // 2, 1)
    background = cv2.blur(blue * clear, row) / (cv2.blur(clear, row) + 1e-6)
    hidden = np.clip(cv2.GaussianBlur(background - blue, (3, 3), 0) / SHADOW, 0, 1)
    return cv2.max(by_colour, (dark + (bright - dark) * hidden).astype(np.uint8))


def _shadows_lifted(red: Image, background: float) -> Image:
    """A contact sensor leaves the roots of the fingers, which are off the glass, nearly black."""
    lifted = 16 * np.sqrt(np.maximum(np.arange(256) - background, 0) + 4) - 32
    return cv2.LUT(red, lifted.astype(np.uint8))


def _segment(cue: Image) -> Segmentation | None:
    """Each edge is cut at a share of the skin's level beside it, so a shaded finger keeps its width."""
    dark, bright = _two_classes(cue)
    if bright - dark < MIN_CONTRAST:
        return None
    cuts = dark + np.maximum(EDGE_HEIGHT * (np.arange(256) - dark), SHADE_FLOOR * (bright - dark))
    mask = cv2.compare(cue, cv2.LUT(cv2.dilate(cue, NEARBY), cuts.astype(np.uint8)), cv2.CMP_GT)
    for edge in (mask[:STRIP], mask[-STRIP:], mask.T[:STRIP], mask.T[-STRIP:]):
        edge[np.count_nonzero(edge[:, ::4], axis=1) > STRIP_SHARE * edge.shape[1] / 4] = 0
    mask = cv2.morphologyEx(mask, cv2.MORPH_OPEN, DEBRIS, borderType=cv2.BORDER_CONSTANT, borderValue=(0,))
    return Segmentation(mask, cue, dark) if cv2.hasNonZero(mask) else None


def _two_classes(cue: Image) -> tuple[float, float]:
    """The typical dark level and the typical bright one. Otsu's split is k-means for k = 2."""
    sparse = np.ascontiguousarray(cue[::4, ::4])
    split = int(cv2.threshold(sparse, 0, 255, cv2.THRESH_OTSU)[0])
    up_to = np.bincount(sparse.ravel(), minlength=256).cumsum()
    dark, bright = np.searchsorted(up_to, [max(up_to[split] / 2, 1), (up_to[split] + up_to[-1]) / 2])
    return float(dark), float(bright)


def pieces(mask: Image) -> list[Image]:
    """The outer contour of every piece, largest first. Holes do not count."""
    contours = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    return sorted(contours, key=cv2.contourArea, reverse=True)


def find_palm(contour: Image) -> Palm:
    step = 3  # px; finer would only cost time
    left, top, width, height = cv2.boundingRect(contour)
    inside = np.zeros((height // step + 3, width // step + 3), np.uint8)
    cv2.fillPoly(inside, [(contour[::2] - (left, top)) // step + 1], (1,))
    _, radius, _, (x, y) = cv2.minMaxLoc(cv2.distanceTransform(inside, cv2.DIST_L2, 5))
    return Palm(complex(left + (x - 0.5) * step, top + (y - 0.5) * step), (radius - 1) * step)


def trace(contour: Image) -> Points:
    """The contour without its pixel steps: about one point a pixel, anticlockwise as seen, not closed."""
    points = as_points(contour)
    kernel = cv2.getGaussianKernel(11, 2).ravel()
    return np.convolve(points.take(np.arange(-5, len(points) + 5), mode="wrap"), kernel, "valid")
