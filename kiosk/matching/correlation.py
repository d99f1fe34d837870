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
FLOOR = 0.15  # of a patch's mean power; weaker frequencies are not raised further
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

    spectra: Spectra  # row, column, plane, and two of frequency

    @classmethod
    def of(cls, sheet: Sheet, clarity: Clarity) -> "Windows":
        padded = np.pad(sheet, ((REACH, REACH), (REACH, REACH), (0, 0)))
        windows = sliding_window_view(padded, (WINDOW, WINDOW), axis=(0, 1))[::PATCH, ::PATCH]
        return cls(_flattened(fft.rfft2(windows), clarity))

    def agreement(self, sheets: Sheet, clarity: Clarity) -> Evidence:
        """With each of the stacked `sheets`: by hand, row, column, shift down and shift across."""
        patches = sheets.reshape(-1, ROWS, PATCH, COLUMNS, PATCH, 2).transpose(0, 1, 3, 5, 2, 4)
        spectra = _flattened(fft.fft(fft.rfft(patches, WINDOW), WINDOW, axis=-2), clarity)
        products = np.multiply(np.conjugate(spectra, out=spectra), self.spectra, out=spectra)
        correlation = fft.irfft2(products[:, :, :, 0] + products[:, :, :, 1])
        # Nearly every shift is a wrong one, so together they show what chance does with these two patches.
        variance = np.einsum("...ij,...ij", correlation, correlation) / WINDOW**2
        # A patch with less skin than the usual one is measured against that one's chance, and so earns less.
        usual = np.square(variance).sum(axis=(1, 2)) / (variance.sum(axis=(1, 2)) + 1e-9)
        chance = np.sqrt(np.maximum(variance, usual[:, None, None]) + 1e-9)
        return correlation[..., :SHIFTS, :SHIFTS] / chance[..., None, None]


def _flattened(spectra: Spectra, clarity: Clarity) -> Spectra:
    """Each keeps the strength that it had, so that a patch or a plane with nothing in it stays silent."""
    power = np.square(np.abs(spectra)).reshape(-1, 2, len(_FREQUENCIES))
    mean = power.mean(axis=2, keepdims=True)
    power += FLOOR * mean + 1e-6
    gains = mean * (_COARSE_BAND + clarity.reshape(-1, 1, 1) * _FINE_BAND)
    spectra *= np.sqrt(np.divide(gains, power, out=gains), out=gains).reshape(spectra.shape)
    return spectra
