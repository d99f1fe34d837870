"""What is compared of a hand, as one fixed-size record that is also its stored form."""

from dataclasses import dataclass, field
from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from kiosk.matching import creases, glass, shortlist
from kiosk.vision import anatomy, canvas
from kiosk.vision.hand import Hand, Side
from kiosk.vision.outline.fingers import Finger
from kiosk.vision.pose import DIRECTIONS, PROTO_PIVOTS

# Raise this with any change to vision or to this record. Sites then rebuild templates from their kept scans.
PIPELINE_VERSION = 3

TEXTURE_SIDE, TEXTURE_CELLS = 80, 2048  # of the canvas, only the cells deepest inside the proto-hand
SILHOUETTE_SIDE = 40
TEXTURE_UNIT, SILHOUETTE_UNIT = 40, 127  # steps of an int8 to one unit of each
UNSEEN = -128  # in either, where the hand was off the scan
CLARITY_UNIT = 255

RECORD = np.dtype(
    [
        ("version", "<u2"),
        ("left", "<u2"),
        ("place", "<c8", 3),  # where on the glass the sheet lay: the origin and the axes of its frame
        ("fingers", "<f4", (4, 2)),  # logarithms of length and width in px; 0 where not seen
        ("imprint", glass.IMPRINT),
        ("clarity", "u1", (creases.ROWS, creases.COLUMNS)),
        ("sketch", "<u8", shortlist.SKETCH_WORDS),
        ("glance", "u1", shortlist.GLANCE_BYTES),
        ("creases", "u1", (creases.HEIGHT, creases.WIDTH)),
        ("texture", "i1", TEXTURE_CELLS),
        ("silhouette", "i1", SILHOUETTE_SIDE**2),
    ]
)
MAX_PLACE = 2000  # px; no glass is larger


class TemplateError(ValueError):
    """Stored bytes are not a template or model of this pipeline."""


@dataclass(frozen=True, slots=True, repr=False)
class Template:
    data: bytes
    other_side: "Template | None" = field(default=None, compare=False)  # see `Hand.other_side`; never stored

    def __getitem__(self, field: str) -> NDArray[Any]:
        return np.frombuffer(self.data, RECORD)[field][0]

    @property
    def side(self) -> Side:
        return "left" if self["left"] else "right"

    @property
    def readings(self) -> tuple["Template", ...]:
        return (self, self.other_side) if self.other_side else (self,)

    def to_bytes(self) -> bytes:
        return self.data

    @classmethod
    def from_bytes(cls, data: bytes) -> "Template":
        if len(data) != RECORD.itemsize:
            raise TemplateError(f"a template has {RECORD.itemsize} bytes, not {len(data)}")
        version, left, place, fingers, *_ = np.frombuffer(data, RECORD)[0].item()
        if version != PIPELINE_VERSION:
            raise TemplateError(f"the template is from pipeline {version}, not {PIPELINE_VERSION}")
        origin, *axes = map(abs, place.tolist())
        placed = origin < MAX_PLACE and all(abs(axis - creases.CELL) < 0.01 for axis in axes)
        if left > 1 or not placed or not all(0 <= size < 10 for size in fingers.ravel().tolist()):
            raise TemplateError("the template is damaged")
        return cls(bytes(data))


def make_template(hand: Hand) -> Template:
    frame = creases.lay_sheet(hand)
    sheet, clarity = creases.read_sheet(hand, frame)
    seen = hand.seen(TEXTURE_SIDE)
    texture = np.rint(hand.texture(TEXTURE_SIDE) * TEXTURE_UNIT).clip(-127, 127)
    silhouette = cv2.resize(
        hand.silhouette(TEXTURE_SIDE), (SILHOUETTE_SIDE,) * 2, interpolation=cv2.INTER_AREA
    )
    record = (
        PIPELINE_VERSION,
        hand.side == "left",
        (hand.corner + frame.origin, frame.x_axis, frame.y_axis),
        [_finger_size(finger) for finger in hand.skeleton.fingers[1:]],
        glass.take_imprint(hand, frame),
        np.rint(clarity * CLARITY_UNIT),
        shortlist.sketches(sheet)[0],
        shortlist.glance_bits(sheet),
        creases.pack(sheet),
        np.where(seen, texture, UNSEEN).ravel()[_texture_cells()],
        np.where(seen[::2, ::2], np.rint(silhouette * SILHOUETTE_UNIT), UNSEEN).ravel(),
    )
    other_side = make_template(hand.other_side) if hand.other_side else None
    return Template(np.array([record], RECORD).tobytes(), other_side)


def stack(templates: list[Template]) -> NDArray[Any]:
    """Many templates as one array, to be read by field."""
    return np.frombuffer(b"".join(template.data for template in templates), RECORD)


def _finger_size(finger: Finger) -> NDArray[np.float64]:
    return np.zeros(2) if finger.cut or finger.width is None else np.log1p([finger.length, finger.width])


@cache
def _texture_cells() -> NDArray[np.intp]:
    points = canvas.grid(TEXTURE_SIDE).reshape(-1, 1)
    local = (points - PROTO_PIVOTS[1:]) / DIRECTIONS[1:]
    off_axis = np.abs(local - local.real.clip(0, anatomy.LENGTHS[1:] * 1.1)).min(axis=1)
    outside = np.minimum(off_axis - 0.08, np.abs(points[:, 0] - (0.1 + 0.5j)) - 0.62)
    return np.sort(np.argsort(outside.round(6), kind="stable")[:TEXTURE_CELLS])
