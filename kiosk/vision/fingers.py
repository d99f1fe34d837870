"""Each finger's axis (first paper, II.D.1)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kiosk.vision.geometry import Points
from kiosk.vision.landmarks import Landmarks

RUNGS = 14  # pairs of points across each finger
# Where they lie, as shares of the way from tip to base: below the round tip and above the web. Then the base.
SHAFTS = np.array([[*np.linspace(*ends, RUNGS), 1] for ends in [(0.15, 0.65), *[(0.2, 0.85)] * 4]])


@dataclass(frozen=True)
class Finger:
    tip: complex
    direction: complex  # a unit vector, from base to tip
    length: float  # px, from the tip to the level of its valleys
    width: float  # px
    span: tuple[int, int]  # its part of the outline

    @property
    def base(self) -> complex:
        return self.tip - self.direction * self.length


def find_fingers(landmarks: Landmarks) -> list[Finger]:
    """Thumb to little finger. One with a valley on one side only ends as far from its tip on the other."""
    outline, tips = landmarks.outline, np.array(landmarks.tips)
    beside = np.array(landmarks.valleys)[[[0, 0], [1, 1], [1, 2], [2, 3], [3, 3]]]
    distances = np.abs(outline - outline[tips, None])
    radii = SHAFTS * np.take_along_axis(distances, beside, axis=1).min(axis=1, keepdims=True)
    before, after = (
        np.array([_swing(*finger, step) for finger in zip(distances, tips, radii, strict=True)])
        for step in (-1, 1)
    )
    centres, directions, widths = _axes(outline[before[:, :-1]], outline[after[:, :-1]])

    starts, ends = [*before[:2, -1], *landmarks.valleys[1:]], [*landmarks.valleys, after[-1, -1]]
    fingers = []
    for start, end, centre, direction, width, valleys in zip(
        starts, ends, centres.tolist(), directions.tolist(), widths.tolist(), outline[beside], strict=True
    ):
        tip = centre + direction * float(((outline[start : end + 1] - centre) / direction).real.max())
        length = ((tip - complex(valleys[0] + valleys[1]) / 2) / direction).real
        fingers.append(Finger(tip, direction, length, width, (int(start), int(end))))
    return fingers


def _swing(
    distances: NDArray[np.float64], tip: int, radii: NDArray[np.float64], step: int
) -> NDArray[np.intp]:
    """The paper's pendulum: where the outline, followed one way from the tip, first reaches each radius."""
    farthest = np.maximum.accumulate(distances[tip::step])
    return tip + step * np.minimum(farthest.searchsorted(radii), len(farthest) - 1)


def _axes(left: Points, right: Points) -> tuple[Points, Points, NDArray[np.float64]]:
    """Least-squares lines through the rungs' midpoints. A rung that a ring narrows counts little."""
    rungs, midpoints = np.abs(left - right), (left + right) / 2
    widths = np.sort(rungs)[:, RUNGS // 2]
    weights = np.minimum(rungs / (widths[:, None] + 1e-6), 1) ** 8 + 1e-6
    weights /= weights.sum(axis=1, keepdims=True)
    along = SHAFTS[:, :-1] - (weights * SHAFTS[:, :-1]).sum(axis=1, keepdims=True)
    directions = np.exp(1j * np.angle(-(weights * along * midpoints).sum(axis=1)))
    return (weights * midpoints).sum(axis=1), directions, widths
