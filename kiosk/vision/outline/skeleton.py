"""One reading of an outline, measured against the proto-hand."""

from dataclasses import dataclass

import numpy as np

from kiosk.vision import anatomy
from kiosk.vision.geometry import Frame, Image, Points, at_edge, unit
from kiosk.vision.outline.fingers import Finger, Flags, find_fingers, find_thumb
from kiosk.vision.outline.landmarks import MISSING, Landmarks, lay_proto_hand
from kiosk.vision.outline.segment import STRIP

# How much each cue counts in the palm's frame, against the valleys.
LENGTH_WEIGHT = 0.72  # in its size: the whole fingers' lengths
EDGE_WEIGHT = 0.35  # in its direction: the outer edge

THUMB = anatomy.BASES[:1] + 0.25 - 0.2j  # with this point on the scan, a thumb should be seen
SHORT = 0.78  # of the proto-hand's length; a shorter finger is bent, or has lost its end
ODD = 1.7  # spreads; what a short finger or a wide one costs
MAX_EDGE_MISFIT = 4  # spreads; an edge further out than this is a sleeve's
NO_THUMB, THUMB_OFF_SCAN = 3.2, 1.2  # spreads
MAX_THUMB_WIDTH = 0.45  # hand sizes
MISPLACED = 3.5  # spreads, for each point that should be skin and is not, or the reverse


@dataclass(frozen=True)
class Skeleton:
    """A hand as it lay on the glass, in the scan's pixels."""

    outline: Points  # from the wrist over the thumb and back
    fingers: list[Finger]  # thumb first
    frame: Frame
    mirrored: bool
    misfit: float  # how unlike the proto-hand it is, in spreads

    @property
    def size(self) -> float:
        return abs(self.frame.x_axis)

    @property
    def tips(self) -> list[int]:
        return [finger.end for finger in self.fingers]

    @property
    def valleys(self) -> list[int]:
        """The first lies between thumb and index."""
        return [finger.span[1] for finger in self.fingers[:4]]

    @property
    def whole(self) -> list[bool]:
        """Which fingers were seen to their natural end."""
        return _whole(self.fingers, self.size)


def fit_skeleton(landmarks: Landmarks, mask: Image) -> Skeleton:
    """`mask` is not 0 inside the outline."""
    on_edge = at_edge(landmarks.outline, mask, STRIP - 3)
    four = find_fingers(landmarks, on_edge)
    fingers = [find_thumb(landmarks, on_edge, four[0]), *four]
    frame, edge_misfit = _palm_frame(landmarks, fingers, on_edge)
    deviations = [
        *np.abs(frame.from_scan(landmarks.roots) - anatomy.VALLEYS[1:]) / anatomy.VALLEY_SPREAD,
        MISSING * landmarks.missing,
        edge_misfit,
        _thumb_misfit(fingers[0], frame, mask),
        *_finger_misfits(fingers, frame),
        *_palm_misfits(frame, mask),
    ]
    # A mean of fourth powers, so that one wild measure counts as much as many odd ones.
    misfit = float(np.mean(np.array(deviations) ** 4) ** 0.25)
    return Skeleton(landmarks.outline, fingers, frame, landmarks.mirrored, misfit)


def _whole(fingers: list[Finger], size: float) -> list[bool]:
    return [
        not finger.cut and finger.width is not None and finger.length > SHORT * length * size
        for finger, length in zip(fingers, anatomy.LENGTHS.tolist(), strict=True)
    ]


def _palm_frame(landmarks: Landmarks, fingers: list[Finger], on_edge: Flags) -> tuple[Frame, float]:
    """Lay the proto-hand on what moves least: the three finger valleys and the palm's outer edge."""
    rough, size = landmarks.frame, abs(landmarks.frame.x_axis)
    lengths = np.array([finger.length for finger in fingers]) / anatomy.LENGTHS
    if len(whole := lengths[1:][_whole(fingers, size)[1:]]):
        size += LENGTH_WEIGHT * (float(np.median(whole)) - size)

    centre, start = landmarks.roots.mean(), fingers[-1].span[1]
    expected = (rough.to_scan(anatomy.OUTER_EDGE) - centre) * size / abs(rough.x_axis)
    edge = start + int((np.abs(landmarks.outline[start:] - centre) >= abs(expected)).argmax())
    turn = float(np.angle((landmarks.outline[edge] - centre) / expected))
    inwards = turn > 0 if landmarks.mirrored else turn < 0
    # The scan's border can hide the edge, but only by lying inside it.
    misfit = 0 if on_edge[edge] and inwards else abs(turn * expected) / size / anatomy.OUTER_EDGE_SPREAD
    trusted = not on_edge[edge] and misfit < MAX_EDGE_MISFIT
    up = -size * unit(rough.y_axis) * np.exp(1j * EDGE_WEIGHT * turn * trusted)
    frame = lay_proto_hand(landmarks.roots, complex(up), landmarks.mirrored)
    return frame, min(misfit * (1 - EDGE_WEIGHT), MAX_EDGE_MISFIT)


def _thumb_misfit(thumb: Finger, frame: Frame, mask: Image) -> float:
    if thumb.width is not None and thumb.width < min(MAX_THUMB_WIDTH * abs(frame.x_axis), thumb.length):
        return min(abs(frame.from_scan(thumb.base) - anatomy.BASES[0]) / anatomy.THUMB_SPREAD, NO_THUMB)
    return THUMB_OFF_SCAN if at_edge(frame.to_scan(THUMB), mask, STRIP).all() else NO_THUMB


def _finger_misfits(fingers: list[Finger], frame: Frame) -> list[float]:
    size, directions = abs(frame.x_axis), np.array([finger.direction for finger in fingers[1:]])
    splays = np.angle(frame.from_scan(frame.origin + directions) * 1j) - anatomy.SPLAYS[1:]
    lean = splays[1:3].mean()  # the fingers often lean to one side together
    misfits = [lean / anatomy.LEAN_SPREAD, *(splays - lean) / anatomy.SPLAY_SPREAD[1:]]
    for finger, length, width in zip(fingers[1:], anatomy.LENGTHS[1:], anatomy.WIDTHS[1:], strict=True):
        longer = (finger.length / size - length) / anatomy.LENGTH_SPREAD
        misfits.append(max(longer, 0 if finger.cut else -ODD))
        if finger.width is not None:  # two fingers that touch look like one wide one
            misfits.append(min((finger.width / size - width) / anatomy.WIDTH_SPREAD, ODD))
    return misfits


def _palm_misfits(frame: Frame, mask: Image) -> list[float]:
    points = frame.to_scan(np.append(anatomy.ON_PALM, anatomy.OFF_PALM))
    expected, seen = np.arange(len(points)) < len(anatomy.ON_PALM), ~at_edge(points, mask, STRIP)
    found = mask[points[seen].imag.astype(int), points[seen].real.astype(int)] > 0
    return (MISPLACED * (found != expected[seen])).tolist()
