"""The papers' contours and 200x200 images of a hand, with each of their wrists (first paper, II.E).

The door scales every hand to one size. The papers do not, so here each hand gets its real size back.
"""

from enum import StrEnum
from itertools import pairwise

import cv2
import numpy as np
from scipy.optimize import newton

from kiosk.evaluation.scans import Specimen
from kiosk.vision import canvas
from kiosk.vision.geometry import Image, Points, resample

FULL_SIZE = (
    150  # px at 45 dpi; a hand of this size is not rescaled, which makes the canvas the papers' 20 dpi
)
CONTOUR_POINTS = 2048
SEGMENT_POINTS = 100  # between two landmarks
SPIRAL_START = 1.5  # little-finger lengths from the tips of the thumb and the little finger
SLOPE_POINTS = 15
TEXTURE_DEPTH = 0.25  # grey levels, where the silhouette is 1, to one unit of texture


class Wrist(StrEnum):
    SPIRAL = "spiral"
    GUILLOTINE = "guillotine"
    TAPER = "taper"  # an image fades out; a contour stays open, which discounts the wrist altogether


def contour(hand: Specimen, wrist: Wrist) -> Points:
    """Evenly spaced points on the canvas."""
    return _place(resample(_outline(hand, wrist), CONTOUR_POINTS), hand)


def landmarked_contour(hand: Specimen) -> Points:
    """Resampled between the tips and valleys, so that a point is the same place on every hand."""
    start, end = _above_wrist(hand)
    stops = [start, *hand.landmarks, end]
    pieces = [resample(hand.outline[first : last + 1], SEGMENT_POINTS) for first, last in pairwise(stops)]
    return _place(np.concatenate(pieces), hand)


def silhouette(hand: Specimen, wrist: Wrist = Wrist.TAPER) -> Image:
    image = canvas.draw(_outline(hand, wrist))
    return _real_size(image * canvas.taper() if wrist is Wrist.TAPER else image, hand)


def appearance(hand: Specimen) -> Image:
    """The silhouette with the skin's texture on it."""
    return silhouette(hand) + TEXTURE_DEPTH * _real_size(hand.texture.astype(np.float32), hand)


def euler_spiral(
    start: complex, leaving: complex, end: complex, arriving: complex, count: int = 200
) -> Points:
    """The curve between two points and directions whose curvature changes evenly along its length."""
    chord = end - start
    first, last = np.angle(leaving / chord), np.angle(arriving / chord)
    along = (np.arange(count - 1) + 0.5) / (count - 1)

    def steps(bend: float) -> Points:
        return np.exp(1j * (first + (last - first - bend) * along + bend * along**2))

    # The right bend brings the curve back to the chord. The first guess is exact for small angles.
    bend = newton(lambda bend: steps(bend).imag.sum(), 3 * (first + last), disp=False)
    path = np.concatenate([[0], steps(bend).cumsum()])
    return start + path * chord / path[-1]


def _outline(hand: Specimen, wrist: Wrist) -> Points:
    start, end = _spiral_ends(hand) if wrist is Wrist.SPIRAL else _above_wrist(hand)
    kept = hand.outline[start : end + 1]
    if wrist is Wrist.SPIRAL:
        leaving, arriving = kept[-1] - kept[-1 - SLOPE_POINTS], kept[SLOPE_POINTS] - kept[0]
        return np.concatenate([kept, euler_spiral(kept[-1], leaving, kept[0], arriving)])
    return np.append(kept, kept[0]) if wrist is Wrist.GUILLOTINE else kept


def _above_wrist(hand: Specimen) -> tuple[int, int]:
    below = hand.outline.imag > canvas.WRIST_LINE
    return _ends(hand, below, below)


def _spiral_ends(hand: Specimen) -> tuple[int, int]:
    thumb, valley, little = hand.outline[[hand.landmarks[0], *hand.landmarks[-2:]]]
    reach = SPIRAL_START * abs(little - valley)
    return _ends(hand, np.abs(hand.outline - thumb) > reach, np.abs(hand.outline - little) > reach)


def _ends(hand: Specimen, past_thumb: Image, past_little: Image) -> tuple[int, int]:
    """Follow the outline from each outer fingertip towards the wrist, to the first point that is past."""
    thumb, little = hand.landmarks[0], hand.landmarks[-1]
    start = np.flatnonzero(past_thumb[:thumb]).max(initial=0)
    end = (little + np.flatnonzero(past_little[little:])).min(initial=len(hand.outline) - 1)
    return int(start), int(end)


def _place(points: Points, hand: Specimen) -> Points:
    return canvas.to_canvas(points * hand.size / FULL_SIZE)


def _real_size(image: Image, hand: Specimen) -> Image:
    scale = hand.size / FULL_SIZE
    shift = canvas.to_canvas(np.zeros(1, complex))[0] * (1 - scale)
    return cv2.warpAffine(image, np.array([[scale, 0, shift.real], [0, scale, shift.imag]]), image.shape)
