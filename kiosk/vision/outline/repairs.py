"""Mend the outline: for rings, which sever or pinch a finger (first paper, II.C), and fingers that touch."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import compress

import cv2
import numpy as np

from kiosk.vision.geometry import Image, Points, as_xy, unit
from kiosk.vision.outline import segment
from kiosk.vision.outline.segment import Palm, Segmentation
from kiosk.vision.outline.skeleton import Skeleton

FINGER_WIDTHS = (0.2, 0.75)  # palm radii
MIN_SEVERED_LENGTH = 0.6  # palm radii
MIN_SEVERED_AREA = 300  # px
MAX_RING_WIDTH = 24  # px, or 13 mm
MAX_FINGERS = 5
PINCH_SHARE = 0.25  # of the usual distance from side to axis, as in the paper
SEAM_DEPTHS = (0.3, 0.18)  # shadows between touching fingers are looked for in this order
SEAM_WIDTH = 9  # px; the widest of them


def rejoin_fingers(mask: Image, contours: list[Image]) -> Image:
    """The mask with the sides of each severed finger prolonged to the hand. Else the mask itself."""
    loose = [
        contour for contour in contours[1 : 1 + MAX_FINGERS] if cv2.contourArea(contour) > MIN_SEVERED_AREA
    ]
    if loose and (palm := segment.find_palm(contours[0])).radius > 0:
        for contour in loose:
            if (bridge := _bridge(contour, contours[0], palm)) is not None:
                mask = cv2.fillConvexPoly(mask.copy(), np.rint(as_xy(bridge)).astype(np.int32), (255,))
    return mask


def part_fingers(segmentation: Segmentation, mask: Image, contour: Image) -> Iterator[Image]:
    """The mask cut ever more boldly along the shadows between fingers that touch."""
    outline, palm = segment.trace(contour), segment.find_palm(contour)
    for depth in SEAM_DEPTHS if palm.radius > 0 else ():
        yield cv2.subtract(mask, _find_seams(segmentation, outline, palm, depth))


def bridge_isthmuses(skeleton: Skeleton) -> Skeleton:
    """The skeleton with any bay in a finger's side bridged."""
    outline, window = skeleton.outline.copy(), np.ones((1, MAX_RING_WIDTH + 1), np.uint8)
    for finger in compress(skeleton.fingers[1:], skeleton.whole[1:]):
        (start, end), tip = finger.span, finger.end
        for side in (outline[start : (start + 2 * tip) // 3 + 1], outline[(end + 2 * tip) // 3 : end + 1]):
            offsets = ((side - finger.tip) / finger.direction).imag
            reach = np.abs(offsets, dtype=np.float32)[None]
            bays = cv2.morphologyEx(reach, cv2.MORPH_BLACKHAT, window)[0]
            if bays.max() > PINCH_SHARE * (finger.width or 0) / 2:
                side += np.sign(offsets.sum()) * 1j * finger.direction * bays
    return replace(skeleton, outline=outline)


def _bridge(piece: Image, hand: Image, palm: Palm) -> Points | None:
    """The corners of a strip from this piece to the hand, if it is a finger and points at it."""
    (x, y), (width, length), degrees = cv2.minAreaRect(piece)
    inwards = np.exp(1j * np.radians(degrees + (90 if length > width else 0)))
    width, length = sorted((width, length))
    if (
        length < MIN_SEVERED_LENGTH * palm.radius
        or not FINGER_WIDTHS[0] < width / palm.radius < FINGER_WIDTHS[1]
    ):
        return None
    if ((palm.centre - complex(x, y)) / inwards).real < 0:
        inwards = -inwards
    stump, side = complex(x, y) + inwards * length / 2, 0.4j * width * inwards
    for gap in range(0, MAX_RING_WIDTH, 2):
        if _within(hand, stump + inwards * gap):
            start, end = stump - inwards * width / 2, stump + inwards * (gap + 6)
            return np.array([start + side, start - side, end - side, end + side])
    return None


def _within(contour: Image, point: complex) -> bool:
    return cv2.pointPolygonTest(contour, (point.real, point.imag), False) >= 0


def _find_seams(segmentation: Segmentation, outline: Points, palm: Palm, depth: float) -> Image:
    """255 in every shadow of at least this relative `depth` that runs with the fingers."""
    tangents = outline[4:] - outline[:-4]
    along = unit(np.sqrt(np.sum(tangents**2)))  # most of an outline is the sides of fingers
    skin = cv2.subtract(segmentation.cue, (segmentation.background,))  # type: ignore[call-overload]
    beside = cv2.morphologyEx(skin, cv2.MORPH_CLOSE, _line(along * 1j, SEAM_WIDTH))
    seams = cv2.compare(skin, cv2.convertScaleAbs(beside, alpha=1 - depth), cv2.CMP_LE)
    seams = cv2.morphologyEx(cv2.dilate(seams, np.ones((2, 2), np.uint8)), cv2.MORPH_CLOSE, _line(along, 15))
    cv2.circle(seams, (round(palm.centre.real), round(palm.centre.imag)), round(palm.radius), (0,), -1)
    return seams


def _line(direction: complex, length: int) -> Image:
    kernel = np.zeros((length, length), np.uint8)
    points = np.arange(-(length // 2), length // 2 + 1) * direction + (length // 2) * (1 + 1j)
    kernel[np.rint(points.imag).astype(int), np.rint(points.real).astype(int)] = 1
    return kernel
