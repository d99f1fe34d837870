"""How well two hands' crease bits agree.

Skin stretches, so each patch may shift, and pays for shifting differently from its neighbour. The patches of
a column form a chain, and so do the palm's columns. Dynamic programming finds the best shifts exactly.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kiosk.matching.creases import COLUMNS, PALM_COLUMNS, PATCH, ROWS, Bits, Places

Agreement = NDArray[np.int16]

REACH = 6  # cells that a patch may shift each way
SHIFTS = 2 * REACH + 1
STRETCH_COST = 18  # bits of agreement, of a patch's 512, for each cell that it shifts from its neighbour
# Chance seldom gives a patch more than STRIKING bits, so the next ones count several times over. A hand that
# lay well only in part still passes, while no one patch can decide.
STRIKING, STRIKING_BITS, STRIKING_BONUS = 55, 48, 3
FINGER_WEIGHT = 0.5  # of a finger's patch against the palm's; fingers roll, and their creases are alike
BLIND_SPOT = 1.5  # cells; bits further apart than this share nothing of one speck

# A glance compares only the upper middle of the palm, which deforms least, and at fewer shifts.
GLANCE_PATCHES = np.s_[:, 1:4, 0:2]
GLANCE_SHIFTS = np.s_[..., 2:-2, 2:-2]

# What a patch meets when it shifts off the sheet: coin flips, in rows wide enough for every shift.
_BEYOND = np.random.default_rng(0).integers(2**32, size=(2, COLUMNS, ROWS * PATCH + 2 * REACH), dtype="<u4")
_OFFSETS = np.add.outer(*np.arange(-REACH, REACH + 1) * np.array([[1], [1j]])).astype(np.complex64)


@dataclass(frozen=True)
class Shifted:
    """One hand's bits at every shift, ready to be laid on many others."""

    bits: Bits  # sheet, column, row, word, shift across, shift down

    @classmethod
    def of(cls, bits: Bits) -> "Shifted":
        own = np.ascontiguousarray(bits).view("<u2").reshape(2, COLUMNS, -1).astype("<u4")
        wide = _BEYOND.copy()
        sheet = wide[..., REACH:-REACH]
        left, right = sheet & 0xFFFF, sheet >> PATCH
        left[:, 1:PALM_COLUMNS], right[:, : PALM_COLUMNS - 1] = (
            own[:, : PALM_COLUMNS - 1],
            own[:, 1:PALM_COLUMNS],
        )
        sheet[:] = left >> (PATCH - REACH) | own << REACH | right << (PATCH + REACH)
        lines = (wide[:, :, None] >> np.arange(SHIFTS, dtype="<u4")[:, None]).astype("<u2")
        # A word is four lines in a row, so a shift down is only a later start in the same memory.
        per_sheet, per_column, across, down = lines.strides
        strides = (per_sheet, per_column, PATCH * down, 4 * down, across, down)
        return cls(np.ndarray((*bits.shape, SHIFTS, SHIFTS), "<u8", lines, strides=strides).copy())

    def compare(self, others: Bits, blind: Places) -> NDArray[np.float64]:
        """Mean agreement with each of the stacked `others`, with the patches at their best shifts.

        `blind` gives each patch of each hand one shift, near which agreement counts for nothing.
        """
        agreement = _agreement(self.bits, others)
        agreement *= np.abs(blind.T[:, None, None] - _OFFSETS[..., None, None]) > BLIND_SPOT
        columns = _align(agreement)
        fingers = columns[:, :, PALM_COLUMNS:].max(axis=(0, 1)).sum(axis=0)
        patches = ROWS * (PALM_COLUMNS + FINGER_WEIGHT * (COLUMNS - PALM_COLUMNS))
        return (_palm(columns[:, :, :PALM_COLUMNS]) + FINGER_WEIGHT * fingers) / (patches * PATCH**2)

    def glance(self, others: Bits) -> Agreement:
        """A rough `compare` at a fifteenth of the cost, good only for ranking. Takes the GLANCE_PATCHES."""
        return _palm(_align(_agreement(self.bits[GLANCE_PATCHES][GLANCE_SHIFTS], others)))

    def redundancy(self) -> float:
        """How many times more widely chance agreement varies with these bits than with coin flips.

        Blur, streaks, one bold crease and a grey scan's twin sheets all raise it. It is the root of each
        patch's summed squared autocorrelation, within and between the sheets, less what noise adds to that.
        """
        near = self.bits[GLANCE_SHIFTS].reshape(2, 1, COLUMNS * ROWS, 4, -1)
        unshifted = self.bits[..., REACH, REACH].reshape(1, 2, -1, 4, 1)
        differing = np.bitwise_count(near ^ unshifted).sum(axis=3, dtype=np.int16)
        correlation = 1 - differing.ravel() * np.float32(2 / PATCH**2)
        excess = correlation @ correlation - correlation.size / PATCH**2
        return float(np.sqrt(max(1, excess / (2 * COLUMNS * ROWS))))


def _agreement(shifted: Bits, others: Bits) -> Agreement:
    """Bits that agree beyond chance's half: by row, shift across, shift down, column and hand."""
    _, columns, rows, words, shifts, _ = shifted.shape
    flat = shifted.reshape(*shifted.shape[:4], -1)
    agreeing = np.full((len(others), columns, rows, shifts**2), PATCH**2, np.int16)
    for sheet in range(2):
        for word in range(0, words, 2):  # two words' counts still fit a byte
            first, second = (flat[sheet, :, :, w] ^ others[:, sheet, :, :, w, None] for w in (word, word + 1))
            agreeing -= np.bitwise_count(first) + np.bitwise_count(second)
    agreeing += STRIKING_BONUS * (agreeing.clip(STRIKING, STRIKING + STRIKING_BITS) - STRIKING)
    return np.ascontiguousarray(agreeing.transpose(2, 3, 1, 0)).reshape(
        rows, shifts, shifts, columns, len(others)
    )


def _palm(columns: Agreement) -> Agreement:
    return _align(np.ascontiguousarray(columns.transpose(2, 0, 1, 3))).max(axis=(0, 1))


def _align(chain: Agreement) -> Agreement:
    """For each shift of the middle link of a chain, the best that the whole chain can score."""
    middle = len(chain) // 2
    total = chain[middle].copy()
    for arm in (chain[:middle], chain[:middle:-1]):
        carried: Any = 0
        for link in arm:
            carried = _stretch(link + carried)
        total += carried
    return total


def _stretch(scores: Agreement) -> Agreement:
    """Each shift's score, or the best of the eight around it less the cost of stretching."""
    best = scores - STRETCH_COST
    for along in (best, best.swapaxes(0, 1)):
        pairs = np.maximum(along[1:], along[:-1])
        along[1:] = pairs
        np.maximum(along[:-1], pairs, out=along[:-1])
    return np.maximum(best, scores, out=best)
