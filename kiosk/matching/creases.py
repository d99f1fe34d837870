"""Creases and mottling of the palm and fingers, as bits, and how well two hands' bits agree.

The skin is sampled in each part's own frame onto a sheet of 9 by 5 patches: five columns of palm, then one
for each finger. A bit says whether a cell is darker than those around it. Skin stretches, so each patch may
shift, and pays for shifting differently from its neighbour. Nothing is trained.
"""

import zlib
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from kiosk.vision.geometry import Frame, Image, blur
from kiosk.vision.hand import Hand

PATCH = 16  # cells a side: a row of a patch is one uint16, and a whole patch four uint64
PALM_COLUMNS, COLUMNS, ROWS = 5, 9, 5
SHAPE = (2, 4, COLUMNS, ROWS)  # of the bits: tint and shade, words of a patch, columns, rows
Bits = NDArray[np.uint64]

# In hand sizes.
PALM_CORNER, PALM_CELL = -0.55 - 0.05j, 1 / 66
FINGER_START, FINGER_CELL = 0.05, 1 / 76

RELIEF = 1.6  # px; the shade's broader forms belong to the lamp and the pressure
FLAT = 1e-5  # curvature of the logarithm; less is a picture with nothing in it
REACH = 6  # cells that a patch may shift each way
STRETCH_COST = 16  # bits of agreement, of a patch's 512, for each cell that it shifts from its neighbour
FINGER_WEIGHT = 0.6  # of a finger's patch against the palm's; fingers roll, and their creases are alike

# A glance compares only the upper middle of the palm, which deforms least.
GLANCE_PATCHES = np.s_[:, :, 1:4, 0:2]
GLANCE_SHIFTS = np.s_[..., 2:-2, 2:-2]

_PADDING = np.random.default_rng(0).integers(2, size=(2, ROWS * PATCH + 2 * REACH, 256), dtype=np.uint8)


def encode(hand: Hand) -> Bits:
    parts = [(hand.skeleton.frame, PALM_CORNER, PALM_CELL, (ROWS * PATCH, PALM_COLUMNS * PATCH))]
    for finger in hand.skeleton.fingers[1:]:
        frame = Frame.pointing(finger.tip, finger.direction * hand.skeleton.size, hand.skeleton.mirrored)
        corner = complex(-FINGER_CELL * (PATCH - 1) / 2, FINGER_START)
        parts.append((frame, corner, FINGER_CELL, (ROWS * PATCH, PATCH)))

    skin = hand.skin
    tint, shade = cv2.Laplacian(skin.tint, -1), cv2.Laplacian(skin.shade, -1)
    planes = [_without_streaks(plane, skin.inside) for plane in (tint, shade - blur(shade, RELIEF))]
    inside, *sheets = (
        np.hstack([skin.within(frame).sample(picture, *place) for frame, *place in parts])  # type: ignore[arg-type]
        for picture in (skin.inside, *planes)
    )
    cells = np.array(sheets)
    # Where there is nothing to see, coin flips stand in: they agree with any other hand by chance alone.
    flips = np.random.default_rng(zlib.crc32(cells[0, ::8].tobytes())).integers(
        2, size=cells.shape, dtype=bool
    )
    return _pack(np.where((inside > 128) & (np.abs(cells) > FLAT), cells > 0, flips))


def sheets(bits: Bits) -> Image:
    """The two sheets of cells, each 0 or 1."""
    rows = np.ascontiguousarray(bits.transpose(0, 2, 3, 1)).view("<u2").reshape(2, COLUMNS, ROWS * PATCH)
    return np.unpackbits(np.ascontiguousarray(rows.swapaxes(1, 2)).view(np.uint8), axis=2, bitorder="little")


@dataclass(frozen=True)
class Shifted:
    """One hand's bits at every shift, ready to be laid on many others."""

    bits: Bits  # SHAPE, then the shifts down and across

    @classmethod
    def of(cls, bits: Bits) -> "Shifted":
        cells, padded = sheets(bits), _PADDING.copy()
        numbers = np.arange(COLUMNS)
        lefts = numbers * PATCH + np.maximum(numbers - PALM_COLUMNS + 1, 0) * REACH  # fingers stand apart
        for number, left in enumerate(lefts + REACH):
            padded[:, REACH:-REACH, left : left + PATCH] = cells[:, :, number * PATCH : (number + 1) * PATCH]
        strips = sliding_window_view(padded, 2 * PATCH, axis=2)[:, :, lefts]
        wide = np.packbits(strips, axis=3, bitorder="little").view("<u4")[..., 0].swapaxes(1, 2)
        shifts = np.arange(2 * REACH + 1, dtype=np.uint32)
        rows = (wide[:, :, None] >> shifts[:, None]).astype("<u2", order="C")  # plane, column, across, y
        # Four rows in a row are one word: view every such run, then pick those that start a patch's word.
        words = np.ndarray((*rows.shape[:3], rows.shape[3] - 3), "<u8", rows, strides=rows.strides)
        starts = 4 * np.arange(4)[:, None, None] + PATCH * np.arange(ROWS)[:, None] + shifts
        return cls(np.ascontiguousarray(words[..., starts].transpose(0, 3, 1, 4, 5, 2)))

    def compare(self, others: Bits) -> NDArray[np.float64]:
        """Correlation with each of `others` (stacked on a last axis), the patches at their best shifts."""
        columns = _align(_agreement(self.bits, others).swapaxes(0, 1))
        palm = _align(columns[:PALM_COLUMNS]).max(axis=(0, 1))
        fingers = columns[PALM_COLUMNS:].max(axis=(1, 2)).sum(axis=0)
        patches = ROWS * (PALM_COLUMNS + FINGER_WEIGHT * (COLUMNS - PALM_COLUMNS))
        return (palm + FINGER_WEIGHT * fingers) / (patches * PATCH**2)

    def glance(self, others: Bits) -> NDArray[np.int16]:
        """A rough `compare` at a fifteenth of the cost, good only for ranking. Takes the GLANCE_PATCHES."""
        agreement = _agreement(self.bits[GLANCE_PATCHES][GLANCE_SHIFTS], others)
        return _align(_align(agreement.swapaxes(0, 1))).max(axis=(0, 1))

    def redundancy(self, bits: Bits) -> float:
        """How many times more widely chance agreement varies with these, its own bits, than with coin flips.

        Blur, streaks, coarse creases and a grey scan's twin planes all raise it. It is the root of the summed
        squares of the autocorrelation, within each plane and between the two.
        """
        near = self.bits[GLANCE_SHIFTS].reshape(2, 1, bits[0].size, -1)
        differing = np.bitwise_count(near ^ bits.reshape(1, 2, -1, 1)).sum(axis=2, dtype=np.int32)
        correlation = 1 - differing / (bits[0].size * 32)
        return float(np.sqrt(np.sum(correlation**2) / 2))


def _without_streaks(plane: Image, inside: Image) -> Image:
    """A dirty sensor draws the same streaks down every hand, and strangers would share them."""
    totals = cv2.reduce(cv2.copyTo(plane, inside), 0, cv2.REDUCE_SUM)
    counts = cv2.reduce(inside, 0, cv2.REDUCE_SUM, dtype=cv2.CV_32F) / 255
    return plane - totals / (counts + PATCH)


def _pack(cells: Image) -> Bits:
    rows = np.packbits(cells, axis=2, bitorder="little").view("<u2").swapaxes(1, 2)
    words = np.ascontiguousarray(rows).view("<u8").reshape(2, COLUMNS, ROWS, 4)
    return np.ascontiguousarray(words.transpose(0, 3, 1, 2))


def _agreement(shifted: Bits, others: Bits) -> NDArray[np.int16]:
    """Bits that agree beyond chance's half: by column, row, shift down, shift across and hand."""
    differing = np.zeros((*shifted.shape[2:], others.shape[-1]), np.int16)
    for plane, word in np.ndindex(2, 4):
        differing += np.bitwise_count(shifted[plane, word, ..., None] ^ others[plane, word, :, :, None, None])
    return PATCH**2 - differing


def _align(chain: NDArray[np.int16]) -> NDArray[np.int16]:
    """For each shift of the middle link of a chain of patches, the best that the whole chain can score."""
    middle = len(chain) // 2
    total = chain[middle].copy()
    for arm in (chain[:middle], chain[:middle:-1]):
        carried: Any = 0
        for link in arm:
            carried = _stretch(link + carried)
        total += carried
    return total


def _stretch(scores: NDArray[np.int16]) -> NDArray[np.int16]:
    """Each shift's score, or the best of the eight around it less the cost of stretching."""
    best = scores - STRETCH_COST
    for axis in (-3, -2):
        along, before = best.swapaxes(0, axis), best.swapaxes(0, axis).copy("K")
        np.maximum(along[1:], before[:-1], out=along[1:])
        np.maximum(along[:-1], before[1:], out=along[:-1])
    return np.maximum(best, scores, out=best)
