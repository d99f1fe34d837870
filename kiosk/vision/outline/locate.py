"""From the scan to the one skeleton that makes anatomical sense."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from kiosk.vision import anatomy
from kiosk.vision.geometry import Image, Points, at_edge
from kiosk.vision.outline import repairs, segment
from kiosk.vision.outline.landmarks import readings
from kiosk.vision.outline.segment import Palm, Segmentation
from kiosk.vision.outline.skeleton import Skeleton, fit_skeleton
from kiosk.vision.retry import Problem, Unusable

# In spreads.
GOOD_MISFIT = 0.9  # a reading this good ends the search, as for nine clean scans in ten
MAX_MISFIT = 1.75
DOUBT = 0.8  # the other side stays possible if it fits within this much

REPAIRED_CUES = 2
MIN_PALM_RADIUS, MAX_PALM_RADIUS = 22, 140  # px; less is a smudge, and more is a sheet of paper
MIN_AREA = np.pi * MIN_PALM_RADIUS**2
BRIGHT_GLASS = 200  # grey level that only a lid, paper or daylight has
TWO_HANDS, CLUTTER = 8, 14  # fingers counted; a sleeve or a bracelet can add two
TWO_HANDS_AREA = 4  # square hand sizes; one hand without its arm covers about 3
WRIST_WIDTH = 2.0  # palm radii of the glass's edge, near the palm, that a wrist may take up
MIN_REACH = 1.8  # palm radii from the centre to the farthest point of anything with fingers


@dataclass(frozen=True)
class Location:
    segmentation: Segmentation
    skeleton: Skeleton
    other_side: Skeleton | None  # without its thumb and fingertips, a right hand can look like a left


def locate(pixels: Image) -> Location:
    found: list[tuple[Segmentation, Skeleton]] = []
    for segmentation, contour in _outlines(pixels):
        for skeleton in _skeletons(contour, segmentation.mask):
            found.append((segmentation, skeleton))
            if skeleton.misfit < GOOD_MISFIT and all(skeleton.whole):
                break
        if any(skeleton.misfit < GOOD_MISFIT for _, skeleton in found):
            break
    if not found:
        raise Unusable(_diagnose(pixels))
    found.sort(key=lambda pair: pair[1].misfit)
    segmentation, best = found[0]
    if _has_a_second_hand(segmentation, best):
        raise Unusable(Problem.TWO_HANDS)
    rivals = (other for _, other in found if other.mirrored != best.mirrored)
    return Location(segmentation, best, next((it for it in rivals if it.misfit < best.misfit + DOUBT), None))


def _outlines(pixels: Image) -> Iterator[tuple[Segmentation, Image]]:
    """The largest piece by each cue in turn, and then with touching fingers parted."""
    tried = []
    for segmentation in segment.segmentations(pixels):
        contours = segment.pieces(segmentation.mask)
        if cv2.contourArea(contours[0]) > MIN_AREA:
            mask = repairs.rejoin_fingers(segmentation.mask, contours)
            contour = contours[0] if mask is segmentation.mask else segment.pieces(mask)[0]
            tried.append((segmentation, mask, contour))
            yield segmentation, contour
    for segmentation, mask, contour in tried[:REPAIRED_CUES]:
        for parted in repairs.part_fingers(segmentation, mask, contour):
            yield from ((segmentation, piece) for piece in segment.pieces(parted)[:1])


def _skeletons(contour: Image, mask: Image) -> Iterator[Skeleton]:
    inside = cv2.drawContours(np.zeros_like(mask), [contour], 0, (1,), cv2.FILLED)
    for landmarks in readings(segment.trace(contour)):
        skeleton = fit_skeleton(landmarks, inside)
        # The notches between the tips of a closed hand also look like valleys, but have no finger above them.
        has_a_finger = any(skeleton.whole[1:]) or any(finger.cut for finger in skeleton.fingers[1:])
        if has_a_finger and skeleton.misfit < MAX_MISFIT:
            yield skeleton


def _has_a_second_hand(segmentation: Segmentation, first: Skeleton) -> bool:
    if cv2.countNonZero(segmentation.mask) < TWO_HANDS_AREA * first.size**2:
        return False
    return _count_fingers(segment.pieces(segmentation.mask), anatomy.PALM_RADIUS * first.size) >= TWO_HANDS


def _count_fingers(contours: list[Image], palm_radius: float) -> int:
    """In the two largest pieces."""
    large = [contour for contour in contours[:2] if cv2.contourArea(contour) > np.pi * palm_radius**2]
    return sum(_count_hairpins(segment.trace(contour), palm_radius) for contour in large)


def _count_hairpins(outline: Points, palm_radius: float) -> int:
    """How many bends as narrow as a finger point outwards, whichever palm they belong to."""
    span, (narrowest, widest) = round(palm_radius), repairs.FINGER_WIDTHS
    back, forth = np.roll(outline, span) - outline, np.roll(outline, -span) - outline
    width = np.abs(forth - back) / palm_radius
    hairpin = ((forth * back.conj()).imag > 0) & (width > narrowest) & (width < widest)
    hairpin &= np.minimum(np.abs(back), np.abs(forth)) > 0.8 * span  # straight sides, not a frill
    return int(np.count_nonzero(np.diff(np.flatnonzero(hairpin), prepend=-span) >= span))


def _diagnose(pixels: Image) -> Problem:
    """The likeliest reason why no hand could be read."""
    if np.median(pixels[::8, ::8]) > BRIGHT_GLASS:
        return Problem.BRIGHT_BACKGROUND
    segmentation = next(segment.segmentations(pixels), None)
    if segmentation is None:
        return Problem.NO_HAND
    contours = segment.pieces(segmentation.mask)
    palm = segment.find_palm(contours[0])
    if palm.radius < MIN_PALM_RADIUS:
        return Problem.NO_HAND
    fingers = _count_fingers(contours, palm.radius)
    if fingers >= TWO_HANDS:
        return Problem.TWO_HANDS if fingers < CLUTTER else Problem.NO_HAND
    if palm.radius > MAX_PALM_RADIUS:
        return Problem.WRONG_SIZE if fingers >= 3 else Problem.BRIGHT_BACKGROUND
    return _diagnose_posture(segment.trace(contours[0]), palm, fingers, pixels)


def _diagnose_posture(outline: Points, palm: Palm, fingers: int, pixels: Image) -> Problem:
    on_edge = at_edge(outline, pixels)
    crossings = np.count_nonzero(on_edge & ~np.roll(on_edge, 1))
    reach = np.abs(outline - palm.centre) / palm.radius
    if crossings > 1 or np.count_nonzero(on_edge & (reach < MIN_REACH)) > WRIST_WIDTH * palm.radius:
        return Problem.OFF_GLASS
    if reach[~on_edge].max(initial=0) < MIN_REACH:
        return Problem.NO_HAND
    return Problem.NOT_FLAT if fingers >= 5 else Problem.FINGERS_TOGETHER
