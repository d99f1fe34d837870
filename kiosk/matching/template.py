"""What is compared of a hand, as one fixed-size record that is also its stored form."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from kiosk.matching import creases
from kiosk.matching.elastic import Shifted
from kiosk.vision import anatomy, canvas
from kiosk.vision.hand import Hand, Side
from kiosk.vision.pose import DIRECTIONS, PROTO_PIVOTS

# Raise this with any change to vision or to this record. Sites then rebuild templates from their kept scans.
PIPELINE_VERSION = 2

TEXTURE_SIDE, TEXTURE_CELLS = 80, 2048  # of the canvas, only the cells deepest inside the proto-hand
SILHOUETTE_SIDE = 40
TEXTURE_UNIT = 40  # steps of an int8 to one unit of texture

RECORD = np.dtype(
    [
        ("version", "<u2"),
        ("left", "<u2"),
        ("redundancy", "<f4"),
        ("geometry", "<f4", 10),  # logarithms of lengths in px
        ("places", "<c8", (creases.COLUMNS, 3)),
        ("sketch", "<u8", TEXTURE_CELLS // 64),  # the texture's signs
        ("creases", "<u8", creases.SHAPE),
        ("texture", "i1", TEXTURE_CELLS),
        ("silhouette", "u1", SILHOUETTE_SIDE**2),
    ]
)


class TemplateError(ValueError):
    """Stored bytes are not a template or model of this pipeline."""


@dataclass(frozen=True, slots=True, repr=False)
class Template:
    data: bytes

    def __getitem__(self, field: str) -> NDArray[Any]:
        return np.frombuffer(self.data, RECORD)[field][0]

    @property
    def side(self) -> Side:
        return "left" if self["left"] else "right"

    def to_bytes(self) -> bytes:
        return self.data

    @classmethod
    def from_bytes(cls, data: bytes) -> "Template":
        if len(data) != RECORD.itemsize:
            raise TemplateError(f"a template has {RECORD.itemsize} bytes, not {len(data)}")
        version, left, redundancy, geometry, places, *_ = np.frombuffer(data, RECORD)[0].item()
        if version != PIPELINE_VERSION:
            raise TemplateError(f"the template is from pipeline {version}, not {PIPELINE_VERSION}")
        sized = all(0 <= length < 10 for length in geometry.tolist())
        placed = all(1e-9 < abs(vector) < 2000 for vector in places.ravel().tolist())
        if left > 1 or not 1 <= redundancy < 20 or not sized or not placed:
            raise TemplateError("the template is damaged")
        return cls(bytes(data))


def make_template(hand: Hand) -> Template:
    columns = creases.lay_columns(hand.skeleton)
    bits = creases.encode(hand.skin, columns)
    texture = hand.texture(TEXTURE_SIDE).ravel()[_texture_cells()]
    silhouette = cv2.resize(
        hand.silhouette(TEXTURE_SIDE), (SILHOUETTE_SIDE,) * 2, interpolation=cv2.INTER_AREA
    )
    record = (
        PIPELINE_VERSION,
        hand.side == "left",
        Shifted.of(bits).redundancy(),
        _geometry(hand),
        [(frame.origin, frame.x_axis, frame.y_axis) for frame in columns],
        np.packbits(texture > 0).view("<u8"),
        bits,
        np.rint(texture * TEXTURE_UNIT).clip(-127, 127),
        np.rint(silhouette.ravel() * 255),
    )
    return Template(np.array([record], RECORD).tobytes())


def stack(templates: list[Template]) -> NDArray[Any]:
    """Many templates as one array, to be read by field."""
    return np.frombuffer(b"".join(template.data for template in templates), RECORD)


def _geometry(hand: Hand) -> NDArray[np.float64]:
    skeleton = hand.skeleton
    fingers, valleys = skeleton.fingers[1:], skeleton.outline[skeleton.valleys]
    lengths = [finger.length for finger in fingers] + [finger.width for finger in fingers]
    return np.log(np.maximum([*lengths, abs(valleys[1] - valleys[3]), skeleton.size], 1))


@cache
def _texture_cells() -> NDArray[np.intp]:
    points = canvas.grid(TEXTURE_SIDE).reshape(-1, 1)
    local = (points - PROTO_PIVOTS[1:]) / DIRECTIONS[1:]
    off_axis = np.abs(local - local.real.clip(0, anatomy.LENGTHS[1:] * 1.1)).min(axis=1)
    outside = np.minimum(off_axis - 0.08, np.abs(points[:, 0] - (0.1 + 0.5j)) - 0.62)
    return np.sort(np.argsort(outside.round(6), kind="stable")[:TEXTURE_CELLS])
