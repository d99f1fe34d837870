"""A dark ring cuts a finger off, or pinches it to an isthmus. Mend both (first paper, II.C)."""

from dataclasses import replace

import cv2
import numpy as np

from kiosk.vision.anatomy import Skeleton
from kiosk.vision.geometry import Image, as_xy
from kiosk.vision.landmarks import FINGER_WIDTHS
from kiosk.vision.segment import Palm

MIN_SEVERED_LENGTH = 0.6  # palm radii
MAX_RING_WIDTH = 24  # px, or 13 mm
MAX_FINGERS = 5
PINCH_SHARE = 0.25  # of the usual distance from side to axis, as in the paper


def rejoin_fingers(mask: Image, contours: list[Image], palm: Palm) -> Image:
    """The mask with the sides of each severed finger prolonged to the hand. Else the mask itself."""
    for contour in contours[1 : 1 + MAX_FINGERS]:
        (x, y), (width, length), degrees = cv2.minAreaRect(contour)
        inwards = np.exp(1j * np.radians(degrees + (90 if length > width else 0)))
        width, length = sorted((width, length))
        if length < MIN_SEVERED_LENGTH * palm.radius:
            continue
        if not FINGER_WIDTHS[0] < width / palm.radius < FINGER_WIDTHS[1]:
            continue
        if ((palm.centre - complex(x, y)) / inwards).real < 0:
            inwards = -inwards
        stump = complex(x, y) + inwards * length / 2
        gaps = range(0, MAX_RING_WIDTH, 2)
        ends = [end for gap in gaps if _within(contours[0], end := stump + inwards * gap)]
        if ends:
            start, side = stump - inwards * width / 2, 0.4j * width * inwards
            end = ends[0] + inwards * 6
            bridge = as_xy(np.array([start + side, start - side, end - side, end + side]))
            mask = cv2.fillConvexPoly(mask.copy(), np.rint(bridge).astype(np.int32), (255,))
    return mask


def bridge_isthmuses(skeleton: Skeleton) -> Skeleton:
    """The skeleton with any bay in a finger's side bridged."""
    outline, window = skeleton.outline.copy(), np.ones((1, MAX_RING_WIDTH + 1), np.uint8)
    for finger, tip in zip(skeleton.fingers[1:], skeleton.tips[1:], strict=True):
        start, end = finger.span
        for side in (outline[start : (start + 2 * tip) // 3 + 1], outline[(end + 2 * tip) // 3 : end + 1]):
            offsets = ((side - finger.tip) / finger.direction).imag
            reach = np.abs(offsets, dtype=np.float32)[None]
            bays = cv2.morphologyEx(reach, cv2.MORPH_BLACKHAT, window)[0]
            if bays.max() > PINCH_SHARE * finger.width / 2:
                side += np.sign(offsets.sum()) * 1j * finger.direction * bays
    return replace(skeleton, outline=outline)


def _within(contour: Image, point: complex) -> bool:
    return cv2.pointPolygonTest(contour, (point.real, point.imag), False) >= 0
