"""Five tips and four valleys, from the radial distance along the outline (first paper, II.B)."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from kiosk.vision.geometry import Points, unit
from kiosk.vision.segment import Palm

# In palm radii.
TIP_REACH = 1.35  # the least distance from the palm's centre to a tip
TIP_SPAN = 0.6  # along the outline on either side, in which a tip is the farthest point
TIP_WIDTH = 0.85  # the most that the outline's two sides lie apart there; a cuff's corner is wider
FINGER_WIDTHS = (0.2, 0.75)
MAX_FAN = np.radians(200)  # from thumb to little finger, seen from the palm's centre
MAX_CANDIDATES = 12  # more tips than this are no hand, and not worth trying in turn


@dataclass(frozen=True)
class Landmarks:
    """Indices into an outline that runs from the wrist over the thumb to the little finger."""

    outline: Points
    tips: list[int]  # thumb, index, middle, ring, little
    valleys: list[int]  # the first lies between thumb and index
    mirrored: bool  # a left hand


def find_tips(outline: Points, palm: Palm) -> NDArray[np.intp]:
    """Every narrow peak of the radial distance. A sleeve can add some to the five fingers."""
    span = max(1, round(TIP_SPAN * palm.radius))
    radial = np.abs(outline - palm.centre).astype(np.float32)
    wrapped = radial.take(np.arange(-span, len(radial) + span), mode="wrap")
    highest = cv2.dilate(wrapped[None], np.ones((1, 2 * span + 1), np.uint8))[0, span:-span]
    peaks = np.flatnonzero((radial == highest) & (radial > TIP_REACH * palm.radius))
    peaks = peaks[np.diff(peaks, prepend=-span - 1) > span]
    width = np.abs(outline.take(peaks - span, mode="wrap") - outline.take(peaks + span, mode="wrap"))
    return peaks[width < TIP_WIDTH * palm.radius]


def count_fingers(outline: Points, palm: Palm) -> int:
    """How many hairpin bends point outwards, whichever palm they belong to."""
    span = round(palm.radius)
    back, forth = np.roll(outline, span) - outline, np.roll(outline, -span) - outline
    width = np.abs(forth - back) / palm.radius
    hairpin = ((forth * back.conj()).imag > 0) & (width > FINGER_WIDTHS[0]) & (width < FINGER_WIDTHS[1])
    hairpin &= np.minimum(np.abs(back), np.abs(forth)) > 0.8 * span  # straight sides, not a frill
    return int(np.count_nonzero(np.diff(np.flatnonzero(hairpin), prepend=-span) >= span))


def readings(outline: Points, tips: NDArray[np.intp], palm: Palm) -> Iterator[Landmarks]:
    """Each way to read five tips in a row as a left or a right hand, the likelier ways first."""
    if not 5 <= len(tips) <= MAX_CANDIDATES:
        return
    rows = tips[(np.arange(len(tips))[:, None] + np.arange(5)) % len(tips)]
    rays = outline[rows] - palm.centre
    turns = np.angle(rays[:, :-1] / rays[:, 1:]) % (2 * np.pi)
    fans = turns.sum(axis=1)
    for row in np.argsort(fans)[: np.count_nonzero(fans < MAX_FAN)]:
        right = _read(outline, rows[row], palm)
        thumb_first = turns[row, 0] > turns[row, -1]  # the thumb stands apart
        yield from (right, _mirror(right))[:: 1 if thumb_first else -1]


def _read(outline: Points, tips: NDArray[np.intp], palm: Palm) -> Landmarks:
    wrist = palm.centre - unit(outline[tips[1:4]].mean() - palm.centre) * palm.radius
    start = (tips[4] + (tips[0] - tips[4]) % len(outline) // 2) % len(outline)
    outline, tips = np.roll(outline, -start), (tips - start) % len(outline)
    radial = np.abs(outline - wrist)
    valleys = [int(tip + radial[tip:following].argmin()) for tip, following in pairwise(tips)]
    return Landmarks(outline, tips.tolist(), valleys, mirrored=False)


def _mirror(right: Landmarks) -> Landmarks:
    last = len(right.outline) - 1
    tips, valleys = ([last - index for index in marks[::-1]] for marks in (right.tips, right.valleys))
    return Landmarks(right.outline[::-1], tips, valleys, mirrored=True)
