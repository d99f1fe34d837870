"""The proto-hand: what a hand looks like, where its palm and pivots are, and how far one may differ.

Lengths are in hand sizes. One size is about the width of the palm at the knuckles, 70 mm. The palm's frame
has its origin between the roots of the fingers, the fingers upwards and the thumb on the right.
"""

from dataclasses import dataclass

import numpy as np

from kiosk.vision.fingers import Finger, find_fingers
from kiosk.vision.geometry import Frame, Points, unit
from kiosk.vision.landmarks import Landmarks
from kiosk.vision.segment import Palm

# Rounded medians of measured hands, thumb first, each with the spread that counts as one unit of misfit.
VALLEYS = np.array([0.74 + 0.49j, 0.30 - 0.11j, -0.03 - 0.08j, -0.33 + 0.12j])
VALLEY_SPREAD = np.array([0.25, 0.04, 0.04, 0.04])
BASES = np.array([0.86 + 0.58j, 0.51 - 0.09j, 0.14 - 0.10j, -0.17 + 0.01j, -0.48 + 0.17j])
LENGTHS = np.array([0.74, 0.99, 1.13, 1.06, 0.79])
LENGTH_SPREAD = np.array([0.2, 0.055, 0.05, 0.05, 0.055])
WIDTHS = np.array([0.27, 0.245, 0.25, 0.23, 0.21])
WIDTH_SPREAD = 0.035
THUMB_WIDER_SPREAD = 0.028  # than the little finger: the surest sign of which is which
SPLAYS = np.radians([45, 5, -3, -10, -22])  # from straight up, towards the thumb
SPLAY_SPREAD = np.radians([20, 10, 8, 8, 14])
PALM_CENTRE, PALM_CENTRE_SPREAD = 0.16 + 0.77j, 0.13
PALM_RADIUS, PALM_RADIUS_SPREAD = 0.63, 0.05
OUTER_EDGE = -0.51 + 0.72j  # on the palm's side below the little finger

# How much each cue counts in the palm's frame.
LENGTH_WEIGHT = 0.72  # in its size: the fingers' lengths, against the distance between the valleys
EDGE_WEIGHT = 0.35  # in its direction: the outer edge, against the line of the valleys


@dataclass(frozen=True)
class Skeleton:
    """A hand as it lay on the glass, in the scan's pixels."""

    outline: Points  # from the wrist over the thumb and back
    tips: list[int]  # indices into the outline, thumb first
    valleys: list[int]
    fingers: list[Finger]
    frame: Frame
    mirrored: bool
    misfit: float  # how unlike the proto-hand it is, in spreads

    @property
    def size(self) -> float:
        return abs(self.frame.x_axis)


def fit_skeleton(landmarks: Landmarks, palm: Palm) -> Skeleton:
    fingers, outline = find_fingers(landmarks), landmarks.outline
    valleys = outline[landmarks.valleys]
    frame = _palm_frame(fingers, outline, valleys, landmarks.mirrored)
    misfit = _misfit(fingers, valleys, palm, frame)
    return Skeleton(outline, landmarks.tips, landmarks.valleys, fingers, frame, landmarks.mirrored, misfit)


def _misfit(fingers: list[Finger], valleys: Points, palm: Palm, frame: Frame) -> float:
    """A mean of fourth powers, so that one wild measure counts as much as many odd ones."""
    size = abs(frame.x_axis)
    lengths, widths = np.array([(finger.length, finger.width) for finger in fingers]).T / size
    directions = frame.from_scan(frame.origin + np.array([finger.direction for finger in fingers]))
    deviations = [
        np.abs(frame.from_scan(valleys) - VALLEYS) / VALLEY_SPREAD,
        (lengths - LENGTHS) / LENGTH_SPREAD,
        (widths - WIDTHS) / WIDTH_SPREAD,
        (np.angle(directions * 1j) - SPLAYS) / SPLAY_SPREAD,
        [abs(frame.from_scan(palm.centre) - PALM_CENTRE) / PALM_CENTRE_SPREAD],
        [(palm.radius / size - PALM_RADIUS) / PALM_RADIUS_SPREAD],
        [(widths[0] - widths[4] - WIDTHS[0] + WIDTHS[4]) / THUMB_WIDER_SPREAD],
    ]
    return float(np.mean(np.concatenate(deviations) ** 4) ** 0.25)


def _palm_frame(fingers: list[Finger], outline: Points, valleys: Points, mirrored: bool) -> Frame:
    """Lay the proto-hand on what moves least: the three finger valleys and the palm's outer edge."""
    proto, edge = VALLEYS[1:], OUTER_EDGE
    if mirrored:
        proto, edge = -proto.conj(), -edge.conjugate()
    by_valleys = (valleys[1] - valleys[3]) / (proto[0] - proto[2])
    by_lengths = sum(finger.length for finger in fingers[2:]) / LENGTHS[2:].sum()
    size = max(1, LENGTH_WEIGHT * by_lengths + (1 - LENGTH_WEIGHT) * abs(by_valleys))

    roots, down_to_edge = valleys[1:].mean(), edge - proto.mean()
    side = outline[fingers[-1].span[1] :] - roots
    beyond = np.abs(side) >= size * abs(down_to_edge)
    by_edge = side[beyond.argmax()] / down_to_edge
    turn = size * unit(EDGE_WEIGHT * unit(by_edge) + (1 - EDGE_WEIGHT) * unit(by_valleys) or 1)
    return Frame.pointing(roots - turn * proto.mean(), -1j * turn, mirrored)
