"""Marks on the glass are the same in every scan, so agreement at the same spot of glass is no evidence.

It counts only if one hand lay there both times. The imprints tell: each is the palm as it lay, on a lattice
that is fixed to the glass and too coarse to show dust.
"""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from kiosk.matching import creases
from kiosk.matching.correlation import REACH
from kiosk.matching.elastic import Evidence
from kiosk.vision.geometry import Frame, blur
from kiosk.vision.hand import Hand
from kiosk.vision.skin import SHADE, TINT

STEP, SIDE = 5, 24  # px between the lattice's points; points to a side
IMPRINT = np.dtype(
    [("corner", "<i2", 2), ("planes", "u1", 3 * SIDE**2 // 8)]
)  # shade, tint, and what is skin
# The share of signs that differ. Strangers on one spot have 0.45, and at least 0.17 under thick dust.
UNMOVED = 0.15
MIN_SHARED = 150  # points
BLIND_SPOT = 1.5  # cells; further apart than this, two scans share nothing of one speck

_DOWN, _ACROSS = (np.mgrid[: creases.ROWS, : creases.COLUMNS] + 0.5) * creases.PATCH - 0.5
_CENTRES = np.stack([np.ones_like(_DOWN), _ACROSS, _DOWN], axis=-1)  # of the patches, for a frame's axes
_SHIFTS = np.arange(-REACH, REACH + 1)


def take_imprint(hand: Hand, sheet: Frame) -> tuple[tuple[int, int], NDArray[np.uint8]]:
    """Its first point on the lattice, and whether each point is brighter than those around it."""
    middle = (hand.corner + sheet.to_scan(creases.MIDDLE)) / STEP
    left, top = round(middle.real) - SIDE // 2, round(middle.imag) - SIDE // 2
    area = hand.skin.within(Frame(complex(left, top) * STEP - hand.corner, 1, 1j))
    pixels, inside = (
        cv2.resize(
            area.sample(picture, SIDE * STEP).astype(np.float32), (SIDE, SIDE), interpolation=cv2.INTER_AREA
        )
        for picture in (hand.skin.pixels, hand.skin.inside)
    )
    skin = (inside > 254).astype(np.float32)[..., None]
    logs = np.log(np.atleast_3d(pixels) + 4)
    logs = logs @ np.array([SHADE, TINT], np.float32).T if pixels.ndim == 3 else np.dstack([logs, logs])
    brighter = logs * blur(skin, 1.2)[..., None] > blur(logs * skin, 1.2)
    return (left, top), np.packbits(np.dstack([brighter, skin > 0]))


def ignore_marks(agreement: Evidence, sheet: Frame, imprint: NDArray[Any], records: NDArray[Any]) -> None:
    """Blank the shifts at which a patch of `sheet` meets the same spot of glass in each stacked template."""
    met = sheet.from_scan(np.moveaxis(_CENTRES @ records["place"].T, -1, 0))
    across, down = met.real - _ACROSS, met.imag - _DOWN
    in_reach = np.maximum(np.abs(across), np.abs(down)).min(axis=(1, 2)) < REACH + BLIND_SPOT
    for hand in np.flatnonzero(in_reach):
        if differing(imprint, records["imprint"][hand]) >= UNMOVED:
            x, y = (np.square(shift[hand, ..., None] - _SHIFTS) for shift in (across, down))
            agreement[hand] *= y[..., None] + x[..., None, :] >= BLIND_SPOT**2


def differing(one: NDArray[Any], other: NDArray[Any]) -> float:
    """The share of signs that differ where both show skin, in the plane that agrees better."""
    first, second = (np.unpackbits(it["planes"]).reshape(SIDE, SIDE, 3) for it in (one, other))
    first = Frame(complex(*other["corner"]) - complex(*one["corner"]), 1, 1j).sample(first, SIDE)
    unlike = (first != second)[(first & second)[..., 2] > 0, :2]
    return float(unlike.mean(axis=0).min()) if len(unlike) >= MIN_SHARED else 1
