"""How well each patch of two sheets agrees at every shift, in standard deviations of chance.

Everyone's bold lines run in much the same places, and would outweigh the rest. So each patch's spectrum is
flattened first, which gives every scale and direction a like say, and then weighted by how much of each scale
is skin. Chance is measured from the same two patches, so less or poorer skin agrees no more easily.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft

from kiosk.matching.creases import COLUMNS, PATCH, ROWS, Clarity, Sheet
from kiosk.matching.elastic import Evidence

Spectra = NDArray[np.complex64]

REACH = 8  # cells that a patch may shift each way
SHIFTS, WINDOW = 2 * REACH + 1, PATCH + 2 * REACH
# Of shade and tint. Noise and cold spoil the tint; dirt and a lamp on the other side spoil the shade.
BLENDS = np.array([[1, 0.5], [0.3, 1]], np.float32)
FAINT, BOLD = (
    0.3,
    3,
)  # of a patch's mean power: less is not raised further, and more is pressed below the rest
# In cycles to a cell.
BROADEST, FINEST = 0.13, 0.45  # beyond these, detail counts less and less
COARSE, FINE = 0.12, 0.32  # from one to the other, a patch's clarity comes to weigh it

_FREQUENCIES = np.hypot(fft.fftfreq(WINDOW)[:, None], fft.rfftfreq(WINDOW)).ravel()
_PASSBAND = np.exp(-((_FREQUENCIES / FINEST) ** 2) / 2) * _FREQUENCIES / np.hypot(_FREQUENCIES, BROADEST)
_FINENESS = np.interp(_FREQUENCIES, (COARSE, FINE), (0, 1))
_COARSE_BAND, _FINE_BAND = (_PASSBAND * [1 - _FINENESS, _FINENESS]).astype(np.float32)


@dataclass(frozen=True)
class Windows:
    """The surroundings of each patch of one sheet, ready to be laid on many others."""

    spectra: Spectra  # plane, row, column, and two of frequency

    @classmethod
    def of(cls, sheet: Sheet, clarity: Clarity) -> "Windows":
        padded = np.pad(sheet, ((REACH, REACH), (REACH, REACH), (0, 0)))
        windows = sliding_window_view(padded, (WINDOW, WINDOW), axis=(0, 1))[::PATCH, ::PATCH]
        return cls(_flattened(fft.rfft2(np.moveaxis(windows, 2, 0)), clarity))

    def agreement(self, sheets: Sheet, clarity: Clarity) -> Evidence:
        """With each of the stacked `sheets`: by hand, blend, row, column, shift down and shift across."""
        patches = sheets.reshape(-1, ROWS, PATCH, COLUMNS, PATCH, 2).transpose(0, 5, 1, 3, 2, 4)
        spectra = _flattened(fft.fft(fft.rfft(patches, WINDOW), WINDOW, axis=-2), clarity[:, None])
        products = np.multiply(np.conjugate(spectra, out=spectra), self.spectra, out=spectra)
        planes = fft.irfft2(products, overwrite_x=True)
        correlation = (BLENDS @ planes.reshape(len(planes), 2, -1)).reshape(planes.shape)
        # Nearly every shift is a wrong one, so together they show what chance does with these two patches.
        variance = np.einsum("...ij,...ij", correlation, correlation) / WINDOW**2
        # A patch with less skin than the usual one is measured against that one's chance, and so earns less.
        usual = np.square(variance).sum(axis=(2, 3)) / (variance.sum(axis=(2, 3)) + 1e-9)
        chance = np.sqrt(np.maximum(variance, usual[..., None, None]) + 1e-9)
        return correlation[..., :SHIFTS, :SHIFTS] / chance[..., None, None]


def _flattened(spectra: Spectra, clarity: Clarity) -> Spectra:
    """Each keeps the strength that it had, so that a patch or a plane with nothing in it stays silent."""
    power = np.square(np.abs(spectra)).reshape(*spectra.shape[:-2], -1)
    power /= power.mean(axis=-1, keepdims=True) + 1e-6
    gains = (_COARSE_BAND + clarity[..., None] * _FINE_BAND) / ((power + FAINT) * (power + BOLD))
    spectra *= np.sqrt(gains, out=gains).reshape(spectra.shape)
    return spectra
