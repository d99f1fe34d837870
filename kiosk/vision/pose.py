"""Turn each finger about its pivot to the standard angle (first paper, II.D)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kiosk.vision import anatomy
from kiosk.vision.geometry import Frame, Points, unit
from kiosk.vision.outline.skeleton import Skeleton

# Table II, from the pivot line, thumb first. The pivot line lies at 80 degrees to the hand's long axis.
FINGER_ANGLES = np.array([150, 120, 100, 80, 60])
PIVOT_LINE_ANGLE = 80
DIRECTIONS = -1j * np.exp(1j * np.radians(FINGER_ANGLES + PIVOT_LINE_ANGLE - 180))

PIVOT_DEPTH = 1.2  # finger lengths from the tip; the second paper's proto-hand pivots measure no better
PROTO_PIVOTS = anatomy.BASES + (PIVOT_DEPTH - 1) * anatomy.LENGTHS * 1j * np.exp(1j * anatomy.SPLAYS)
TRAPEZIUM = 0.25 + 1.2j  # the joint at the wrist, about which the thumb's own pivot swings
JOINT = 0.2  # hand sizes over which a finger's turn fades into the palm, so that no seam shows
# Along the outline, the fade also takes in the skin that follows the thumb and the outer fingers.
FADES = np.array(
    [[-before, JOINT, -JOINT, after] for before, after in [(0.6, 0.25), (0.15, 0), (0, 0), (0, 0), (0, 0.15)]]
)


@dataclass(frozen=True)
class Pose:
    """The hand in the standard posture, in the palm's frame."""

    outline: Points  # point for point the skeleton's, so its tips and valleys index this too
    pivots: Points  # thumb first
    frames: list[Frame]  # from this posture back to the scan: the five fingers, then the palm


def standard_pose(skeleton: Skeleton) -> Pose:
    palm = skeleton.frame
    as_laid = palm.from_scan(skeleton.outline)
    bases, axes, lengths = _completed_fingers(skeleton)
    # The thumb's web hides its root, so its pivot goes by the little finger's length.
    pivots = bases + axes * (lengths - lengths[[4, 1, 2, 3, 4]] * PIVOT_DEPTH)
    placed = np.array(
        [TRAPEZIUM + abs(pivots[0] - TRAPEZIUM) * unit(PROTO_PIVOTS[0] - TRAPEZIUM), *pivots[1:]]
    )

    outline, frames, steps = as_laid.copy(), [], np.arange(len(as_laid))
    spans = np.array([finger.span for finger in skeleton.fingers])
    fades = spans[:, [0, 0, 1, 1]] + FADES * skeleton.size
    for fade, pivot, place, turn in zip(fades, pivots, placed, DIRECTIONS / axes, strict=True):
        part = slice(max(0, int(fade[0])), int(fade[-1]))
        share = np.interp(steps[part], np.sort(fade), [0, 1, 1, 0])
        outline[part] += share * (place + (as_laid[part] - pivot) * turn - as_laid[part])
        origin, right, down = palm.to_scan(pivot + (np.array([0, 1, 1j]) - place) / turn)
        frames.append(Frame(origin, right - origin, down - origin))
    return Pose(outline, placed, [*frames, palm])


def _completed_fingers(skeleton: Skeleton) -> tuple[Points, Points, NDArray[np.float64]]:
    """Bases, directions and lengths in the palm's frame. The proto-hand supplies whatever was not seen."""
    palm, fingers = skeleton.frame, skeleton.fingers
    measured = [finger.width is not None for finger in fingers]
    bases = palm.from_scan(np.array([finger.base for finger in fingers]))
    axes = palm.from_scan(palm.origin + skeleton.size * np.array([finger.direction for finger in fingers]))
    return (
        np.where(measured, bases, anatomy.BASES),
        np.where(measured, axes, -1j * np.exp(1j * anatomy.SPLAYS)),
        np.where(skeleton.whole, [finger.length / skeleton.size for finger in fingers], anatomy.LENGTHS),
    )
