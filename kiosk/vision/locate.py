"""From the segmented scan to the one skeleton that makes anatomical sense."""

from collections.abc import Iterator
from itertools import chain

import cv2
import numpy as np

from kiosk.vision import segment
from kiosk.vision.anatomy import Skeleton, fit_skeleton
from kiosk.vision.geometry import Image, Points, at_edge
from kiosk.vision.landmarks import count_fingers, find_tips, readings
from kiosk.vision.retry import Problem, Unusable
from kiosk.vision.rings import rejoin_fingers
from kiosk.vision.segment import Palm, Segmentation

GOOD_MISFIT = 1.3  # spreads; a reading this good ends the search, as for nine real scans in ten
MAX_MISFIT = 2.2  # the oddest real hand seen, with its thumb tucked in, had 1.95
SEAM_DEPTHS = (0.3, 0.18)  # shadows between touching fingers are looked for in this order
MIN_PALM_RADIUS, MAX_PALM_RADIUS = 22, 140  # px; less is a smudge, and more is a sheet of paper
TWO_HANDS, CLUTTER = 8, 14  # fingers counted; a sleeve or a bracelet can add two
WRIST_WIDTH = 2.0  # palm radii of the glass's edge, near the palm, that a wrist may take up
MIN_REACH = 1.8  # palm radii from the centre to the farthest point of anything with fingers


def locate(segmentation: Segmentation) -> Skeleton:
    contours = segment.pieces(segmentation.mask)
    palm = segment.find_palm(contours[0])
    if palm.radius < MIN_PALM_RADIUS:
        raise Unusable(Problem.NO_HAND)
    plain = segment.trace(contours[0])
    others = [
        segment.trace(piece) for piece in contours[1:2] if cv2.contourArea(piece) > np.pi * palm.radius**2
    ]
    fingers = sum(count_fingers(outline, palm) for outline in [plain, *others])
    if fingers >= TWO_HANDS:
        raise Unusable(Problem.TWO_HANDS if fingers < CLUTTER else Problem.NO_HAND)

    best = None
    for outline in chain([plain], _repairs(segmentation, contours, plain, palm)):
        for landmarks in readings(outline, find_tips(outline, palm), palm):
            skeleton = fit_skeleton(landmarks, palm)
            if skeleton.misfit < GOOD_MISFIT:
                return skeleton
            if skeleton.misfit < (best.misfit if best else MAX_MISFIT):
                best = skeleton
    if best is None:
        raise Unusable(_diagnose(plain, palm, fingers, segmentation.mask))
    return best


def _repairs(
    segmentation: Segmentation, contours: list[Image], plain: Points, palm: Palm
) -> Iterator[Points]:
    """Ever bolder repairs of the outline: for rings, then for fingers that touch."""
    mask = rejoin_fingers(segmentation.mask, contours, palm)
    if mask is not segmentation.mask:
        yield segment.trace(segment.pieces(mask)[0])
    for depth in SEAM_DEPTHS:
        parted = cv2.subtract(mask, segment.find_seams(segmentation, plain, palm, depth))
        yield segment.trace(segment.pieces(parted)[0])


def _diagnose(outline: Points, palm: Palm, fingers: int, mask: Image) -> Problem:
    """The likeliest reason why no hand could be read in this outline."""
    if palm.radius > MAX_PALM_RADIUS:
        return Problem.WRONG_SIZE if fingers >= 3 else Problem.BRIGHT_BACKGROUND
    on_edge = at_edge(outline, mask)
    crossings = np.count_nonzero(on_edge & ~np.roll(on_edge, 1))
    reach = np.abs(outline - palm.centre) / palm.radius
    if crossings > 1 or np.count_nonzero(on_edge & (reach < MIN_REACH)) > WRIST_WIDTH * palm.radius:
        return Problem.OFF_GLASS
    if reach[~on_edge].max(initial=0) < MIN_REACH:
        return Problem.NO_HAND
    return Problem.NOT_FLAT if fingers >= 5 else Problem.FINGERS_TOGETHER
