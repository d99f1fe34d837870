"""Checks that a hand, once found, is whole, sharp and made of skin."""

from itertools import pairwise

import cv2
import numpy as np

from kiosk.vision import scan
from kiosk.vision.anatomy import PALM_CENTRE, Skeleton
from kiosk.vision.geometry import Frame, Image, at_edge, blur
from kiosk.vision.hand import Hand
from kiosk.vision.retry import Problem, Unusable
from kiosk.vision.skin import Skin

HAND_SIZES = (82, 185)  # px: 4.6 to 10.4 cm across the knuckles
MAX_TIP_CUT = 1.3  # finger widths of the fingers' outline that may lie on the edge of the glass
HEEL = np.array([PALM_CENTRE + 0.2j, -0.3 + 0.6j])  # points of the palm that must be on the glass

PATCH_CORNER, PATCH_SIZE, PATCH_SIDE = -0.4 + 0.05j, 0.95, 64  # the middle of the palm is what is judged
MAX_CLIPPED = 0.3  # share of it at full white
MIN_CREASES = 0.0025  # relative contrast at the width of a crease; real hands have 0.006 or more
# Finer detail, as shares of that. A sensor's noise can stand in for the finest, but not for the wrinkles.
MIN_FINE = 0.25  # real hands have 0.32 or more, a 4 px blur 0.22 at most
MIN_WRINKLES = 0.51  # real hands have 0.57 or more, a 4 px blur under noise about 0.48
MIN_COLOUR = 0.008  # variation in colour apart from brightness; real hands 0.02 or more, grey copies 0.003
GREY_AS_COLOUR = "No skin seen: a colour scan with no colour. Use a bare hand, or save a grey scan as grey."


def check_size(skeleton: Skeleton, dpi: float) -> None:
    if not HAND_SIZES[0] <= skeleton.size <= HAND_SIZES[1]:
        raise scan.wrong_size(f"the palm would be {skeleton.size / scan.DPI * 2.54:.0f} cm wide", dpi)


def check_whole(skeleton: Skeleton, pixels: Image) -> None:
    """The thumb may overhang, and one fingertip may graze the edge: the rest is enough to go by."""
    on_edge = at_edge(skeleton.outline, pixels)
    cuts = sum(on_edge[slice(*finger.span)].sum() / finger.width for finger in skeleton.fingers[1:])
    if cuts > MAX_TIP_CUT or at_edge(skeleton.frame.to_scan(HEEL), pixels).any():
        raise Unusable(Problem.OFF_GLASS)


def check_skin(hand: Hand) -> None:
    """Featureless hands resemble each other, so none is compared. No test depends on skin tone."""
    patch = hand.skeleton.frame.zoomed(PATCH_CORNER, PATCH_SIZE / PATCH_SIDE)
    palm = patch.sample(hand.pixels, PATCH_SIDE)
    green = palm[:, :, 1] if palm.ndim == 3 else palm
    if np.count_nonzero(green >= 252) > MAX_CLIPPED * green.size:
        raise Unusable(Problem.OVEREXPOSED)
    fine, wrinkles, creases = _detail(hand.skin, hand.skin.within(patch))
    if creases < MIN_CREASES or fine < MIN_FINE * creases or wrinkles < MIN_WRINKLES * creases:
        raise Unusable(Problem.BLURRED)
    if palm.ndim == 3 and _colour_variation(palm) < MIN_COLOUR:
        raise Unusable(Problem.NOT_SKIN, None if np.ptp(palm, axis=2).any() else GREY_AS_COLOUR)


def _detail(skin: Skin, patch: Frame) -> list[float]:
    """Mean contrast in three octaves, from the finest detail to that as wide as the main creases."""
    shade = patch.sample(skin.shade, PATCH_SIDE)
    inside = cv2.erode(patch.sample(skin.inside, PATCH_SIDE), np.ones((7, 7), np.uint8))
    blurs = [shade, *(blur(shade, sigma) for sigma in (0.7, 1.35, 2.7))]
    return [cv2.mean(cv2.absdiff(*pair), inside)[0] for pair in pairwise(blurs)]


def _colour_variation(palm: Image) -> float:
    """The second principal deviation of the colours. Ink on paper varies along one line only."""
    colours = cv2.resize(palm.astype(np.float32), (16, 16), interpolation=cv2.INTER_AREA).reshape(-1, 3)
    centred = colours - colours.mean(axis=0)
    variances = np.linalg.eigvalsh(centred.T @ centred / len(colours))
    return float(np.sqrt(abs(variances[1])) / (colours.mean() + 1))
