"""One reading of an outline, measured against the proto-hand."""

from dataclasses import dataclass
from statistics import fmean, median, median_low

import numpy as np

from kiosk.vision import anatomy
from kiosk.vision.geometry import Frame, Image, Points, at_edge, unit
from kiosk.vision.outline.fingers import Finger, Flags, find_fingers, find_thumb
from kiosk.vision.outline.landmarks import MISSING, Landmarks, lay_proto_hand
from kiosk.vision.outline.segment import STRIP

LENGTH_WEIGHT = 0.72  # in the hand's size: of the whole fingers' lengths, against the valleys' distance
VALLEYS_WEIGHT = 0.35  # in its direction: of the line of the valleys, among the other cues
MAX_DISSENT = np.radians(14)  # a cue further than this from the others is a sleeve, or a finger that touches
SIDE_REACHES = (0.7, 1.15)  # hand sizes from the valleys; the palm's side is straight between these

THUMB = anatomy.BASES[:1] + 0.25 - 0.2j  # with this point on the scan, a thumb should be seen
SHORT = 0.78  # of the proto-hand's length; a shorter finger is bent, or has lost its end
ODD = 1.5  # spreads; what a short finger or a wide one costs
MAX_EDGE_MISFIT = 4  # spreads; an edge further out than this is a sleeve's
NO_THUMB, THUMB_OFF_SCAN = 3.2, 1.2  # spreads
MAX_THUMB_WIDTH = 0.45  # hand sizes
THUMB_STUB = 0.4  # hand sizes; this much, ending at the border, is a thumb though it shows no width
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
    frame = _palm_frame(landmarks, fingers, on_edge)
    deviations = [
        *np.abs(frame.from_scan(landmarks.roots) - anatomy.VALLEYS[1:]) / anatomy.VALLEY_SPREAD,
        MISSING * landmarks.missing,
        _edge_misfit(landmarks, fingers, on_edge, frame),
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


def _palm_frame(landmarks: Landmarks, fingers: list[Finger], on_edge: Flags) -> Frame:
    """The valleys place the proto-hand, and whatever else was seen corrects its size and direction."""
    rough, size = landmarks.frame, abs(landmarks.frame.x_axis)
    lengths = np.array([finger.length for finger in fingers]) / anatomy.LENGTHS
    if whole := lengths[1:][_whole(fingers, size)[1:]].tolist():
        size += LENGTH_WEIGHT * (median(whole) - size)

    outline, centre, thumb = landmarks.outline, landmarks.roots.mean(), fingers[0]
    upper, lower = (_down_the_side(landmarks, fingers, reach * size) for reach in SIDE_REACHES)
    # Each cue: whether it was seen, where it points, where it does on the proto-hand, and its weight.
    cues = [
        (not on_edge[[upper, lower]].any(), outline[lower] - outline[upper], anatomy.SIDE_RUNS, 0.25),
        (_is_thumb(thumb, size), outline[thumb.span[1]] - centre, anatomy.THUMB_VALLEY_LIES, 0.25),
        (fingers[3].width is not None, fingers[3].direction, -1j * np.exp(1j * anatomy.SPLAYS[3]), 0.1),
    ]
    turns = [(0.0, VALLEYS_WEIGHT)] + [
        (float(np.angle(found / (rough.to_scan(usual) - rough.origin))), weight)
        for seen, found, usual, weight in cues
        if seen
    ]
    usual_turn = median_low(turn for turn, _ in turns) if len(turns) > 2 else 0
    agreed, weights = zip(*(pair for pair in turns if abs(pair[0] - usual_turn) < MAX_DISSENT), strict=True)
    up = -size * unit(rough.y_axis) * np.exp(1j * fmean(agreed, weights))
    return lay_proto_hand(landmarks.roots, complex(up), landmarks.mirrored)


def _down_the_side(landmarks: Landmarks, fingers: list[Finger], reach: float) -> int:
    """The first point of the outline past the little finger that is this far from the valleys."""
    start = fingers[-1].span[1]
    return start + int((np.abs(landmarks.outline[start:] - landmarks.roots.mean()) >= reach).argmax())


def _edge_misfit(landmarks: Landmarks, fingers: list[Finger], on_edge: Flags, frame: Frame) -> float:
    reach = abs(frame.to_scan(anatomy.OUTER_EDGE) - landmarks.roots.mean())
    edge = _down_the_side(landmarks, fingers, reach)
    offset = frame.from_scan(landmarks.outline[edge]) - anatomy.OUTER_EDGE
    if on_edge[edge] and offset.real > 0:  # the scan's border can hide the edge, but only by lying inside it
        return 0
    return min(abs(offset) / anatomy.OUTER_EDGE_SPREAD, MAX_EDGE_MISFIT)


def _is_thumb(thumb: Finger, size: float) -> bool:
    return thumb.width is not None and thumb.width < min(MAX_THUMB_WIDTH * size, thumb.length)


def _thumb_misfit(thumb: Finger, frame: Frame, mask: Image) -> float:
    if _is_thumb(thumb, abs(frame.x_axis)):
        return min(abs(frame.from_scan(thumb.base) - anatomy.BASES[0]) / anatomy.THUMB_SPREAD, NO_THUMB)
    runs_off = thumb.cut and thumb.length > THUMB_STUB * abs(frame.x_axis)
    return THUMB_OFF_SCAN if runs_off or at_edge(frame.to_scan(THUMB), mask, STRIP).all() else NO_THUMB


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
