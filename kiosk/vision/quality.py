"""Checks that a hand, once found, is on the glass, sharp and made of skin. None depends on skin tone."""

from itertools import pairwise

import cv2
import numpy as np

from kiosk.vision import anatomy, scan
from kiosk.vision.geometry import Image, at_edge, blur
from kiosk.vision.hand import Hand
from kiosk.vision.outline.skeleton import Skeleton
from kiosk.vision.retry import Problem, Unusable
from kiosk.vision.skin import LOG

HAND_SIZES = (82, 185)  # px: 4.6 to 10.4 cm across the knuckles
PLAIN_HAND = 1.3  # misfit; a worse one of the wrong size is a misreading, and no fault of the dpi
MAX_TIP_CUT = 1.3  # finger widths of the fingers' outline that may lie on the edge of the glass
HEEL = np.array([anatomy.PALM_CENTRE + 0.2j, -0.3 + 0.6j])  # of a whole hand, these are on the glass
UPPER_PALM = np.array([0.1 + 0.5j])  # and this of any hand

PATCH_CORNER, PATCH_SIZE, PATCH_SIDE = -0.4 + 0.05j, 0.95, 64  # the middle of the palm is what is judged
MIN_PATCH_SEEN = 0.3
MAX_CLIPPED = 0.3  # share of it at full white
NOISE_IN_CREASES = 0.25  # a sensor's noise has this much contrast at a crease's width, for 1 at the finest
MIN_CREASES = 0.0025  # relative contrast at that width, less the noise's; real hands have 0.006
# Contrast at half that width, as a share of it. Real hands have over 0.6, or 0.49 on a contact sensor.
MIN_WRINKLES = 0.478
MIN_COLOUR = 0.006  # variation in colour apart from brightness; real hands have 0.014, grey copies 0.002
PAPER_WHITE = 215  # grey level
GREY_AS_COLOUR = "No skin seen: a colour scan with no colour. Use a bare hand, or save a grey scan as grey."


def check_size(skeleton: Skeleton, dpi: float) -> None:
    if not HAND_SIZES[0] <= skeleton.size <= HAND_SIZES[1]:
        if skeleton.misfit > PLAIN_HAND:
            raise Unusable(Problem.FINGERS_TOGETHER)
        raise scan.wrong_size(f"the palm would be {skeleton.size / scan.DPI * 2.54:.0f} cm wide", dpi)


def check_on_glass(skeleton: Skeleton, pixels: Image, whole: bool) -> None:
    """Even of a `whole` hand the thumb may overhang, a fingertip graze the edge, and any finger be short."""
    if at_edge(skeleton.frame.to_scan(HEEL if whole else UPPER_PALM), pixels).any():
        raise Unusable(Problem.OFF_GLASS)
    fingers = skeleton.outline[skeleton.fingers[1].span[0] : skeleton.fingers[-1].span[1]]
    if whole and at_edge(fingers, pixels).sum() > MAX_TIP_CUT * anatomy.WIDTHS[2] * skeleton.size:
        raise Unusable(Problem.OFF_GLASS)


def check_skin(hand: Hand) -> None:
    if _lies_on_paper(hand):
        raise Unusable(Problem.BRIGHT_BACKGROUND)
    patch = hand.skin.within(hand.skeleton.frame.zoomed(PATCH_CORNER, PATCH_SIZE / PATCH_SIDE))
    palm = patch.sample(hand.skin.pixels, PATCH_SIDE)
    inside = cv2.erode(patch.sample(hand.skin.inside, PATCH_SIDE), np.ones((9, 9), np.uint8)) // 255
    green = palm[:, :, 1] if palm.ndim == 3 else palm
    if inside.mean() < MIN_PATCH_SEEN:
        raise Unusable(Problem.NOT_FLAT)
    if np.count_nonzero(green >= 252) > MAX_CLIPPED * green.size:
        raise Unusable(Problem.OVEREXPOSED)
    fine, wrinkles, creases = _detail(LOG[green], inside)
    if creases**2 - (NOISE_IN_CREASES * fine) ** 2 < MIN_CREASES**2 or wrinkles < MIN_WRINKLES * creases:
        raise Unusable(Problem.BLURRED)
    if palm.ndim == 3 and _colour_variation(palm, inside) < MIN_COLOUR:
        raise Unusable(Problem.NOT_SKIN, None if np.ptp(palm, axis=2).any() else GREY_AS_COLOUR)


def _lies_on_paper(hand: Hand) -> bool:
    """A real hand shades a lid that rests on it. Only a printed one has white right up to its edge."""
    fingers = hand.skeleton.fingers
    outline = hand.skeleton.outline[fingers[1].span[0] : fingers[-1].span[1] : 4]
    outwards = np.exp(1j * np.angle(np.diff(outline))) * (-1j if hand.skeleton.mirrored else 1j)
    beside = outline[1:] + 4 * outwards
    beside = beside[~at_edge(beside, hand.pixels)]
    levels = hand.pixels[beside.imag.astype(int), beside.real.astype(int)].reshape(-1, hand.pixels[0, 0].size)
    return int(np.count_nonzero(levels.mean(axis=1) > PAPER_WHITE)) > 0.6 * len(beside)


def _detail(shade: Image, inside: Image) -> list[float]:
    """Mean contrast in three octaves, from the finest detail to that as wide as the main creases."""
    blurs = [shade, *(blur(shade, sigma) for sigma in (0.7, 1.35, 2.7))]
    return [cv2.mean(cv2.absdiff(*pair), inside)[0] for pair in pairwise(blurs)]


def _colour_variation(palm: Image, inside: Image) -> float:
    """The second principal deviation of the colours. Ink on paper varies along one line only."""
    blocks = cv2.resize(palm.astype(np.float32), (8, 8), interpolation=cv2.INTER_AREA)  # too large for noise
    colours = blocks[inside[4::8, 4::8] > 0]
    centred = colours - colours.mean(axis=0)
    variances = np.linalg.eigvalsh(centred.T @ centred / len(colours))
    return float(np.sqrt(abs(variances[1])) / (colours.mean() + 1))
