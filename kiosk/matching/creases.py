"""Creases and mottling of the palm and fingers, as bits.

The skin is sampled in each part's own frame onto a sheet of 9 by 5 patches: five columns of palm, then one
for each finger. A bit says whether a cell is darker than those around it. There are two such sheets, one of
the skin's tint and one of its shade. Nothing is trained.
"""

import zlib

import cv2
import numpy as np
from numpy.typing import NDArray

from kiosk.vision.anatomy import Skeleton
from kiosk.vision.geometry import Frame, Image, blur, warp
from kiosk.vision.skin import Skin

PATCH = 16  # cells a side: a row of a patch is one uint16, and a whole patch four uint64
PALM_COLUMNS, COLUMNS, ROWS = 5, 9, 5
SHAPE = (2, COLUMNS, ROWS, 4)  # of the bits: sheet, column, row, word
Bits = NDArray[np.uint64]
Places = NDArray[np.complex64]  # where on the glass each column lay: the three vectors of its frame

# In hand sizes.
PALM_CORNER, PALM_CELL = -0.5 - 0.03j, 1 / 72
FINGER_START, FINGER_CELL = 0.05, 1 / 88

RELIEF = 1.0  # px; the shade's broader forms belong to the lamp and the pressure
FLAT = 1e-5  # curvature of the logarithm; less is a picture with nothing in it

_DOWN, _ACROSS = np.mgrid[: ROWS * PATCH, :PATCH].reshape(2, -1)
_CELLS = np.column_stack([np.ones_like(_DOWN), _ACROSS, _DOWN]).astype(np.float32)
_CENTRES = _CELLS.reshape(ROWS, -1, 3).mean(axis=1).T  # of a column's patches


def encode(skin: Skin, columns: list[Frame]) -> Bits:
    axes = np.array([skin.within(frame).axes for frame in columns], np.float32)
    source = (_CELLS @ axes).reshape(COLUMNS * ROWS, PATCH**2, 2)
    tint, shade = cv2.Laplacian(skin.tint, -1), cv2.Laplacian(skin.shade, -1)
    planes = (tint, cv2.subtract(shade, blur(shade, RELIEF)))
    cells = np.array([warp(_without_streaks(plane, skin.inside), source) for plane in planes])
    darker, seen = _pack(cells > 0), _pack((warp(skin.inside, source) > 128) & (np.abs(cells) > FLAT))
    # Where there is nothing to see, coin flips stand in: they agree with any other hand by chance alone.
    flips = np.random.PCG64(zlib.crc32(darker.tobytes() + axes.tobytes())).random_raw(SHAPE)
    return darker & seen | flips & ~seen


def lay_columns(skeleton: Skeleton) -> list[Frame]:
    """For each column of patches, the frame in which its first cell is at 0 and a cell is one unit."""
    corners = PALM_CORNER + np.arange(PALM_COLUMNS) * PATCH * PALM_CELL
    columns = [skeleton.frame.zoomed(corner, PALM_CELL) for corner in corners.tolist()]
    for finger in skeleton.fingers[1:]:
        frame = Frame.pointing(finger.tip, finger.direction * skeleton.size, skeleton.mirrored)
        columns.append(frame.zoomed(complex(-FINGER_CELL * (PATCH - 1) / 2, FINGER_START), FINGER_CELL))
    return columns


def same_glass(own: Places, others: Places) -> Places:
    """The shift of `own` at which it meets the same spot of glass: by other hand, column and row."""
    origin, across, down = np.moveaxis(own, -1, 0)[..., None]
    offset = others @ _CENTRES - origin
    return (offset / across).real + 1j * (offset / down).real - (_CENTRES[1] + 1j * _CENTRES[2])


def _without_streaks(plane: Image, inside: Image) -> Image:
    """A dirty sensor draws the same streaks down every hand, and strangers would share them."""
    totals = cv2.reduce(cv2.copyTo(plane, inside), 0, cv2.REDUCE_SUM)
    counts = cv2.reduce(inside, 0, cv2.REDUCE_SUM, dtype=cv2.CV_32F) / 255
    return plane - totals / (counts + PATCH)


def _pack(cells: NDArray[np.bool_]) -> Bits:
    return np.packbits(cells, bitorder="little").view("<u8").reshape(SHAPE)
