"""The palm's creases and mottling, as a sheet of cells with two planes: shade and tint. Nothing is trained.

A flatbed shows true sizes, so a cell is the same size on every hand, and only the valleys place the sheet.
Contrast is evened out, so that a faint wrinkle counts as much as a bold line, and a dark hand as a pale one.
A cell that is not skin is 0, and so agrees with nothing.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from kiosk.vision import anatomy
from kiosk.vision.geometry import Frame, Image, blur
from kiosk.vision.hand import Hand
from kiosk.vision.skin import SHADE, TINT, Skin

PATCH, ROWS, COLUMNS = 16, 6, 5  # cells to the side of a patch; patches
HEIGHT, WIDTH = ROWS * PATCH, COLUMNS * PATCH
CELL = 1.6  # px, or 0.9 mm
VALLEYS_AT = 35.5 + 13j  # the cell at the centre of the three valleys
MIDDLE = 38 + 48j  # and at the middle of the palm

# Skin hardly varies in this mixture of the colours, so what does vary there is the sensor's noise.
NOISE = (-0.4, -0.3, 0.7)
MIXTURES = (SHADE, TINT, NOISE)
# How much of the noise in that plane is also in each of the others. It is not pure noise, hence the 0.7.
NOISE_GAINS = (0.7 * np.square(MIXTURES).sum(axis=1) / np.square(NOISE).sum())[:2].astype(np.float32)
MIN_CLARITY = 0.3  # fine detail keeps this weight, however noisy it looks

GRAIN, LIGHTING = 0.85, 1.0  # px; detail is what lies between these two blurs
CONTRAST = 1.2  # cells over which it is evened out
FAINT, BOLD = 0.03, 16  # of the palm's usual energy: less is not amplified, and more is ink or an edge
FOREIGN = 0.3  # distance in the logarithms of the colours, from the palm's usual colour to what is not skin
UNIT, MOST = 3.5, 7  # a cell is stored in four bits

Sheet = NDArray[np.float32]  # row, column, plane
Clarity = NDArray[np.float32]  # for each patch, the share of its finest detail that is skin and not noise


def lay_sheet(hand: Hand) -> Frame:
    """The frame on the scan in which the first cell is at 0, and a cell is one unit."""
    palm, cell = hand.skeleton.frame, CELL / hand.skeleton.size
    return palm.zoomed(anatomy.VALLEYS[1:].mean() - VALLEYS_AT * cell, cell)


def read_sheet(hand: Hand, frame: Frame) -> tuple[Sheet, Clarity]:
    """The cells are whole numbers up to MOST."""
    skin = hand.skin.around(frame.to_scan(np.array([0, WIDTH, HEIGHT * 1j, WIDTH + HEIGHT * 1j])))
    logs, sample = skin.mixed(*MIXTURES), skin.within(frame).sample
    smooth = blur(logs, LIGHTING)
    detail = sample(blur(_without_streaks(logs - smooth, skin), GRAIN), WIDTH, HEIGHT)
    inside = sample(skin.inside, WIDTH, HEIGHT) > 128
    energy = blur(np.square(detail), CONTRAST)
    usual = _median(energy, inside) + 1e-9
    inside &= ~_covered(sample(smooth, WIDTH, HEIGHT), energy / usual, inside)
    cells = detail * (UNIT / np.sqrt(energy + FAINT * usual)) * inside[..., None]
    return np.rint(cells[..., :2]).clip(-MOST, MOST), _clarity(detail * inside[..., None])


def pack(sheet: Sheet) -> NDArray[np.uint8]:
    """A byte to a cell: shade in the low four bits, and tint in the high."""
    return (sheet[..., 0] + MOST + 16 * (sheet[..., 1] + MOST)).astype(np.uint8)


_UNPACKED = np.stack([np.arange(256) & 15, np.arange(256) >> 4], axis=1).astype(np.float32) - MOST


def unpack(cells: NDArray[np.uint8]) -> Sheet:
    return _UNPACKED.take(cells, axis=0)


def _without_streaks(detail: Image, skin: Skin) -> Image:
    """A dirty sensor streaks every hand, and a flickering lamp stripes it. Strangers would share both."""
    for axis in (0, 1):
        totals = cv2.reduce(cv2.copyTo(detail, skin.inside), axis, cv2.REDUCE_SUM)
        counts = cv2.reduce(skin.inside, axis, cv2.REDUCE_SUM, dtype=cv2.CV_32F) / 255
        detail -= totals / (counts[..., None] + 4)
    return detail


def _covered(colour: Image, energy: Image, inside: Image) -> Image:
    """Ink, cloth and the edge of a plaster, which two strangers may well have in common."""
    foreign = np.square(colour - _median(colour, inside))[..., 1:].sum(axis=2) > FOREIGN**2
    bold = np.maximum(energy[..., 0], energy[..., 1]) > BOLD
    return cv2.dilate((foreign | bold).astype(np.uint8), np.ones((3, 3), np.uint8)) > 0


def _clarity(detail: Image) -> Clarity:
    """Noise drowns the finest detail first, and where the skin is out of focus there is nothing else."""
    energy = cv2.resize(np.square(detail - blur(detail, 1)), (COLUMNS, ROWS), interpolation=cv2.INTER_AREA)
    shares = 1 - NOISE_GAINS * energy[..., 2:] / (energy[..., :2] + 1e-12)
    return shares.clip(MIN_CLARITY, 1).mean(axis=2)


def _median(planes: Image, inside: Image) -> Image:
    """Of each plane, from a sample of the cells."""
    sample = planes[::3, ::3][inside[::3, ::3]]
    return np.sort(sample, axis=0)[len(sample) // 2] if len(sample) else planes[0, 0]
