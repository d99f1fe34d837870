"""Each finger's axis (first paper, II.D.1), from as much of the finger as there is."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kiosk.vision import anatomy
from kiosk.vision.geometry import Points, unit
from kiosk.vision.outline.landmarks import Landmarks

RUNGS = 14  # pairs of points across each finger
# Where they lie, as shares of the way from base to tip: above the web and below the round tip.
SHAFT, THUMB_SHAFT = np.linspace(0.15, 0.8, RUNGS), np.linspace(0.35, 0.85, RUNGS)
MIN_SHAFT = 16  # px; less of a finger shows no direction
PAST_THE_TIP = 0.15  # hand sizes that the outline must fall again
THUMB_SIDE = 0.72  # hand sizes from the middle of the palm; even a tucked thumb lies further out
THUMB_ROOT = 0.5 + 0.95j  # the tip of the thumb is its farthest point from here
THUMB_REACH = (0.6, 1.6)  # hand sizes

Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Finger:
    base: complex  # on its axis, level with its valleys
    direction: complex  # a unit vector, from base to tip
    length: float  # px, as far as it was seen
    width: float | None  # px; None if too little was seen to measure it
    span: tuple[int, int]  # its part of the outline
    end: int  # its farthest point in the outline
    cut: bool  # it runs off the scan

    @property
    def tip(self) -> complex:
        return self.base + self.direction * self.length


def find_fingers(landmarks: Landmarks, on_edge: Flags) -> list[Finger]:
    """Index to little finger. One with a valley on one side only ends level with it on the other."""
    outline, (first, second, third) = landmarks.outline, landmarks.valleys
    beside = [[0, 0], [0, 1], [1, 2], [2, 2]]
    feet, guesses = landmarks.roots[beside].mean(axis=1), landmarks.openings[beside].sum(axis=1)
    size = abs(landmarks.frame.x_axis)
    start = first - _round_the_tip(outline[first::-1], guesses[0], size)
    end = third + _round_the_tip(outline[third:], guesses[3], size)
    spans = [(start, first), (first, second), (second, third), (third, end)]
    bases = landmarks.frame.to_scan(anatomy.BASES[1:])
    return [
        _measure(outline, on_edge, span, foot, base, unit(guess), SHAFT)
        for span, foot, base, guess in zip(
            spans, feet.tolist(), bases.tolist(), guesses.tolist(), strict=True
        )
    ]


def find_thumb(landmarks: Landmarks, on_edge: Flags, index: Finger) -> Finger:
    """Its span ends in its valley. Where no thumb is seen, it has no length."""
    outline, frame = landmarks.outline[: index.span[0] + 1], landmarks.frame
    local = frame.from_scan(outline)
    reach = np.abs(local - THUMB_ROOT) * (
        (local.real > THUMB_SIDE) & (local.imag < 1.5) & (local.imag > -0.2)
    )
    tip = int(np.where(reach < THUMB_REACH[1], reach, 0).argmax())
    valley = tip + int(np.abs(local[tip:] - anatomy.WRIST).argmin())
    if reach[tip] < THUMB_REACH[0]:
        tip = valley
    start = tip - _first(np.abs(outline[tip::-1] - outline[tip]) >= abs(outline[valley] - outline[tip]))
    base = (outline[start] + outline[valley]) / 2
    guess = unit(outline[tip] - base or frame.x_axis - frame.y_axis)
    return _measure(outline, on_edge, (start, valley), outline[valley], base, guess, THUMB_SHAFT)


def _round_the_tip(path: Points, up: complex, size: float) -> int:
    """The paper's pendulum: how many steps from a valley until the tip is as far away again."""
    heights = (path / unit(up)).real
    tip = int(heights[: 1 + _first(np.maximum.accumulate(heights) - heights > PAST_THE_TIP * size)].argmax())
    return tip + _first(np.abs(path[tip:] - path[tip]) >= abs(path[0] - path[tip]))


def _first(flags: Flags) -> int:
    return int(flags.argmax()) if flags.any() else len(flags) - 1


def _measure(
    outline: Points,
    on_edge: Flags,
    span: tuple[int, int],
    foot: complex,
    base: complex,
    direction: complex,
    shaft: NDArray[np.float64],
) -> Finger:
    """`foot` is level with the finger's base. `base` and `direction` are first guesses."""
    path, edge = outline[span[0] : span[1] + 1], on_edge[span[0] : span[1] + 1]
    heights = ((path - foot) / direction).real
    top = int(heights.argmax())
    levels, width = shaft * heights[top], None
    rising = np.maximum.accumulate(heights[: top + 1]).searchsorted(levels).clip(max=top)
    falling = (
        len(path)
        - 1
        - np.maximum.accumulate(heights[top:][::-1]).searchsorted(levels).clip(max=len(path) - 1)
    )
    seen = ~(edge[rising] | edge[falling])
    if seen.sum() > 2 and np.ptp(levels[seen]) > MIN_SHAFT:
        base, direction, width = _axis(path[rising[seen]], path[falling[seen]], levels[seen])
    base += direction * ((foot - base) / direction).real
    heights = ((path - base) / direction).real
    top = int(heights.argmax())
    return Finger(base, direction, max(float(heights[top]), 0), width, span, span[0] + top, bool(edge.any()))


def _axis(left: Points, right: Points, levels: NDArray[np.float64]) -> tuple[complex, complex, float]:
    """The least-squares line through the rungs' midpoints. A rung that a ring narrows counts little."""
    rungs, midpoints = left - right, (left + right) / 2
    lengths = np.abs(rungs)
    middling = lengths.argsort()[len(rungs) // 2]
    weights = np.minimum(lengths / (lengths[middling] + 1e-6), 1) ** 8 + 1e-6
    weights /= weights.sum()
    direction = unit(complex((weights * (levels - weights @ levels)) @ midpoints) or 1)
    return complex(weights @ midpoints), direction, abs((rungs[middling] / direction).imag)
