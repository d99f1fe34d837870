"""Two cheap likenesses of a sheet, only for ranking: a sketch for everyone, and a glance for the nearest."""

import hashlib
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from kiosk.matching import elastic
from kiosk.matching.creases import HEIGHT, MIDDLE, WIDTH, Sheet
from kiosk.vision.geometry import Image, blur

Words = NDArray[np.uint64]

# The sketch has four bits at every third cell: is it dark, in either plane, and which way do its lines run?
SKETCH_POINTS, SKETCH_WORDS, SKETCH_STEP = 512, 32, 3
NUDGES = (
    0,
    2,
    -2,
    2 * WIDTH,
    -2 * WIDTH,
)  # in the flattened sheet: not at all, then two cells across, then down
CHUNK = 4096  # scans whose sketches fit the processor's cache

# The glance is the full comparison at half the resolution, on 3 by 3 larger patches, with a bit to a cell.
GLANCE_PATCHES, GLANCE_PATCH, GLANCE_REACH = 3, 12, 4
GLANCE_TOP, GLANCE_LEFT = 6, 2
GLANCE_BITS = (GLANCE_PATCHES**2, 2 * GLANCE_PATCH**2)
GLANCE_BYTES = GLANCE_BITS[0] * GLANCE_BITS[1] // 8
GLANCE_COSTS = (1.5,)

_LATTICE = np.add.outer(
    *(np.arange(3, side - 3, SKETCH_STEP) * unit for side, unit in ((HEIGHT, 1j), (WIDTH, 1)))
)
_NEAREST = _LATTICE.ravel()[np.abs(_LATTICE - MIDDLE).argsort(axis=None, kind="stable")[:SKETCH_POINTS]]
_POINTS = (_NEAREST.imag * WIDTH + _NEAREST.real).astype(np.intp)
_BOTH_PLANES = np.array([[1, 1, 0, 0], [0, 0, 1, 1]], np.float32)
_SIGNS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1) * np.float32(2) - 1  # of a byte


def sketches(sheet: Sheet) -> Words:
    """One for each of the NUDGES."""
    soft = blur(sheet, 0.7)
    across, down = (cv2.Sobel(soft, -1, *order) for order in ((1, 0), (0, 1)))
    runs = cv2.transform(cv2.merge([across * across - down * down, across * down]), _BOTH_PLANES)
    broad = blur(cv2.merge([sheet, runs]), 1.5)
    planes = (broad - blur(broad, 2.5)).reshape(-1, 4)[np.add.outer(NUDGES, _POINTS)]
    return _signs(planes).reshape(len(NUDGES), -1).view("<u8")


def distances(own: Words, others: Words) -> NDArray[np.uint16]:
    """The fewest bits by which any of `own` sketches differs from each of `others`, which are its columns."""
    least = np.full(others.shape[1], 64 * SKETCH_WORDS, np.uint16)
    for start in range(0, len(least), CHUNK):
        chunk, nearest = others[:, start : start + CHUNK], least[start : start + CHUNK]
        for sketch in own:
            np.minimum(
                nearest, np.bitwise_count(chunk ^ sketch[:, None]).sum(axis=0, dtype=np.uint16), out=nearest
            )
    return least


def glance_bits(sheet: Sheet) -> NDArray[np.uint8]:
    patches = _shifted_patches(sheet, reach=0)
    return _signs(patches).ravel()


@dataclass(frozen=True)
class Glance:
    """One sheet's patches at every shift, ready to be laid on many others."""

    patches: Image  # patch, shift, cell

    @classmethod
    def of(cls, sheet: Sheet) -> "Glance":
        return cls(_shifted_patches(sheet, GLANCE_REACH))

    def at(self, others: NDArray[np.uint8]) -> elastic.Evidence:
        """`others` are stacked `glance_bits`."""
        signs = _SIGNS.take(others, axis=0).reshape(-1, *GLANCE_BITS)
        shifts = 2 * GLANCE_REACH + 1
        agreement = (self.patches @ signs.transpose(1, 2, 0)).reshape(
            GLANCE_PATCHES, GLANCE_PATCHES, shifts, shifts, len(others)
        )
        return elastic.best_total(np.moveaxis(agreement, -1, 0), GLANCE_COSTS)


def _shifted_patches(sheet: Sheet, reach: int) -> Image:
    """Scaled so that chance gives a patch's product with coin flips a standard deviation of about 1."""
    half: Image = cv2.resize(blur(sheet, 0.9), (WIDTH // 2, HEIGHT // 2), interpolation=cv2.INTER_AREA)
    half -= blur(half, 0.9)
    half /= np.sqrt(np.square(half).mean() * GLANCE_BITS[1]) + 1e-9
    side, shifts = GLANCE_PATCHES * GLANCE_PATCH + 2 * reach, 2 * reach + 1
    padded = cv2.copyMakeBorder(half, reach, reach, reach, reach, cv2.BORDER_CONSTANT)
    area = padded[GLANCE_TOP : GLANCE_TOP + side, GLANCE_LEFT : GLANCE_LEFT + side]
    # A shift is only a later start in the same memory: by patch down and across, by shift, and then by cell.
    down, across, plane = area.strides
    shape = (GLANCE_PATCHES, GLANCE_PATCHES, shifts, shifts, GLANCE_PATCH, 2 * GLANCE_PATCH)
    strides = (GLANCE_PATCH * down, GLANCE_PATCH * across, down, across, down, plane)
    return as_strided(area, shape, strides, writeable=False).reshape(GLANCE_BITS[0], -1, GLANCE_BITS[1])


def _signs(values: Image) -> NDArray[np.uint8]:
    """Where there is nothing to see, coin flips stand in: they agree with any other hand by chance alone."""
    signs = np.packbits(values > 0)
    flips = np.frombuffer(hashlib.shake_128(signs.tobytes()).digest(len(signs)), np.uint8)
    return signs | np.packbits(values == 0) & flips
