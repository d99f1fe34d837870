"""Each finger's axis, and the outline with its ring marks mended (first paper, II.D.1)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kiosk.vision.geometry import Points, unit
from kiosk.vision.landmarks import Landmarks
from kiosk.vision.rings import bridge_isthmus

SHAFT = np.linspace(0.2, 0.85, 14)  # of the way from tip to base: below the round tip, above the web
THUMB_SHAFT = np.linspace(0.15, 0.65, 14)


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


def find_fingers(landmarks: Landmarks) -> tuple[list[Finger], Points]:
    """Thumb to little finger, and the mended outline."""
    outline = landmarks.outline.copy()
    first, second, third, fourth = landmarks.valleys
    bounds = [(None, first), (None, second), (second, third), (third, fourth), (fourth, None)]
    fingers = [
        _finger(outline, tip, *valleys, SHAFT if number else THUMB_SHAFT)
        for number, (tip, valleys) in enumerate(zip(landmarks.tips, bounds, strict=True))
    ]
    for finger, tip in zip(fingers[1:], landmarks.tips[1:], strict=True):
        start, end = finger.span
        for side in (slice(start, (start + 2 * tip) // 3), slice((end + 2 * tip) // 3, end)):
            outline[side] = bridge_isthmus(outline[side], finger.tip, finger.direction)
    return fingers, outline


def _finger(
    outline: Points, tip: int, before: int | None, after: int | None, shaft: NDArray[np.float64]
) -> Finger:
    """A finger with a valley on one side only ends as far from its tip on the other: the paper's pendulum."""
    valleys = outline[[valley for valley in (before, after) if valley is not None]]
    distance = np.abs(outline - outline[tip])
    reach = np.abs(valleys - outline[tip]).min()
    sides = [np.maximum.accumulate(distance[tip::step]) for step in (-1, 1)]
    back, forth = (
        np.searchsorted(side, np.append(shaft, 1) * reach).clip(1, len(side) - 1) for side in sides
    )
    left, right = outline[tip - back[:-1]], outline[tip + forth[:-1]]

    # A least-squares line through the midpoints, which forgives the rungs that a ring or a notch narrows.
    widths = np.abs(left - right)
    width = float(np.sort(widths)[len(widths) // 2])
    weights = np.minimum(widths / (width or 1), 1) ** 8 + 1e-6
    weights /= weights.sum()
    midpoints = (left + right) / 2
    centre = weights @ midpoints
    direction = -unit((weights * (shaft - weights @ shaft)) @ midpoints) or 1
    span = (tip - back[-1] if before is None else before, tip + forth[-1] if after is None else after)
    end = centre + direction * ((outline[span[0] : span[1] + 1] - centre) / direction).real.max()
    return Finger(end, direction, float(((end - valleys) / direction).real.mean()), width, span)
