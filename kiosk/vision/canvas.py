"""Draw the posed hand on the papers' square canvas, at any resolution (first paper, II.E)."""

from functools import cache

import numpy as np

from kiosk.vision import anatomy
from kiosk.vision.geometry import Frame, Image, Points, fill, smoothstep
from kiosk.vision.pose import DIRECTIONS, JOINT, PROTO_PIVOTS

SIDE = 200  # px, as in the papers
CORNER, EXTENT = -1.35 - 1.55j, 3.0  # hand sizes
PIVOT_LINE = PROTO_PIVOTS[1:].mean().imag
BALL = np.array([0.4, 0, 0, 0, 0])  # hand sizes of palm that follow each finger: only the thumb's ball does
WRIST_LINE = PIVOT_LINE + 1.0  # one pivot line's length below it


def to_canvas(points: Points, side: int = SIDE) -> Points:
    return (points - CORNER) * side / EXTENT - (0.5 + 0.5j)


@cache
def grid(side: int = SIDE) -> Points:
    """Where the centre of each pixel lies in the palm's frame."""
    steps = (np.arange(side) + 0.5) * EXTENT / side
    return CORNER + steps + 1j * steps[:, None]


@cache
def taper(side: int = SIDE) -> Image:
    """1 above the middle of the palm, falling as a cosine to 0 at the wrist line."""
    return smoothstep((WRIST_LINE - grid(side).imag) / ((WRIST_LINE - PIVOT_LINE) / 2)).astype(np.float32)


def draw(outline: Points, side: int = SIDE) -> Image:
    """1 inside a posed outline, 0 outside, and the covered share on its edge."""
    return fill(to_canvas(outline[:: SIDE // side + 1], side), (side, side)).astype(np.float32) / 255


def source(frames: list[Frame], side: int = SIDE) -> Image:
    """For each pixel, the (x, y) that it comes from, given the frames of a pose."""
    axes = np.array([frame.axes for frame in frames], np.float32).reshape(-1, 2)
    return (_skinning(side) @ axes).reshape(side, side, 2)


@cache
def _skinning(side: int) -> Image:
    """For each pixel, its share in each part's frame times (1, x, y). A product with the frames places it."""
    points = grid(side).reshape(-1, 1)
    local = (points - PROTO_PIVOTS) / DIRECTIONS
    nearness = np.exp(-((local.imag / 0.12) ** 2).clip(max=200))
    beyond_root = local.real - np.abs(anatomy.BASES - PROTO_PIVOTS)
    fingers = (
        smoothstep((beyond_root + BALL) / (JOINT + BALL)) * nearness / nearness.sum(axis=1, keepdims=True)
    )
    shares = np.column_stack([fingers, 1 - fingers.sum(axis=1)])
    place = np.column_stack([np.ones(len(points)), points.real, points.imag])
    return (shares[:, :, None] * place[:, None, :]).reshape(len(points), -1).astype(np.float32)
