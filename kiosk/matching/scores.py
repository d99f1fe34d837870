"""The two matchers' scores. Each keeps its meaning whatever the roster, and after a refit."""

import cmath
import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from kiosk.matching import creases, elastic, ica, shortlist
from kiosk.matching.correlation import REACH, Windows
from kiosk.matching.template import CLARITY_UNIT, UNSEEN, Template
from kiosk.vision.geometry import Frame

Matcher = Literal["fused", "ica2"]
Scores = NDArray[np.float64]

STRETCH_COSTS = (4, 6)  # standard deviations; see `elastic.best_total`
# From the patches' total to a score. The first stretch holds every threshold; the last ends at perfection.
TOTALS, SCORES = (0, 172, 762), (0.0215, 0.3007, 1)
BLIND_SPOT = 1.5  # cells; further apart than this, two scans share nothing of one speck
UNMOVED = 0.22  # share of the texture's signs that differ; strangers have 0.36 ± 0.025
CHANCE = 0.075  # creases score this for few strangers; only what lies above it is evidence
SHAPE_GAIN = 0.5  # the most by which ICA2 can enlarge or shrink the creases' evidence
FULL_SHAPE_SCORE = 30  # standard deviations of chance that score 1

_DOWN, _ACROSS = (np.mgrid[: creases.ROWS, : creases.COLUMNS] + 0.5) * creases.PATCH - 0.5
_CENTRES = np.stack([np.ones_like(_DOWN), _ACROSS, _DOWN], axis=-1)  # of the patches, for a frame's axes
_SHIFTS = np.arange(-REACH, REACH + 1, dtype=np.float32)


@dataclass(frozen=True)
class Probe:
    """A template, made ready for comparison with many others."""

    template: Template
    turn: float = 0  # degrees by which its sheet is turned

    @cached_property
    def frame(self) -> Frame:
        """Where on the glass the turned sheet lies."""
        return Frame(*self.template["place"].tolist()).holding(self._turned)

    @cached_property
    def sheet(self) -> creases.Sheet:
        sheet = creases.unpack(self.template["creases"])
        return self._turned.sample(sheet, creases.WIDTH, creases.HEIGHT, sharp=True) if self.turn else sheet

    def sketches(self, nudges: int) -> shortlist.Words:
        if nudges == 1 and not self.turn:
            return self.template["sketch"][None]
        return shortlist.sketches(self.sheet)[:nudges]

    @cached_property
    def glance(self) -> shortlist.Glance:
        return shortlist.Glance.of(self.sheet)

    @property
    def _turned(self) -> Frame:
        across = cmath.rect(1, math.radians(self.turn))
        return Frame(creases.MIDDLE * (1 - across), across, 1j * across)

    @cached_property
    def _windows(self) -> Windows:
        return Windows.of(self.sheet, self.template["clarity"] / np.float32(CLARITY_UNIT))

    def crease_scores(self, records: NDArray[Any]) -> Scores:
        """Against each of the stacked templates."""
        sheets, clarity = creases.unpack(records["creases"]), records["clarity"] / np.float32(CLARITY_UNIT)
        agreement = self._windows.agreement(sheets, clarity)
        self._ignore_the_glass(agreement, records)
        by_blend = elastic.best_total(agreement.reshape(-1, *agreement.shape[2:]), STRETCH_COSTS)
        total = by_blend.reshape(agreement.shape[:2]).max(axis=1)
        return np.interp(total, TOTALS, SCORES)

    def _ignore_the_glass(self, agreement: elastic.Evidence, records: NDArray[Any]) -> None:
        """Blank the shifts at which a patch meets the same spot of glass.

        Marks on the glass are the same in every scan, so agreement there is no evidence. It counts only if
        the textures, which are too coarse to show such marks, say that it is one hand, unmoved.
        """
        met = self.frame.from_scan(np.moveaxis(_CENTRES @ records["place"].T, -1, 0))
        across, down = met.real - _ACROSS, met.imag - _DOWN
        in_reach = np.maximum(np.abs(across), np.abs(down)).min(axis=(1, 2)) < REACH + BLIND_SPOT
        for hand in np.flatnonzero(in_reach):
            if _differing(self.template["texture"], records["texture"][hand]) >= UNMOVED:
                x, y = (np.square(shift[hand, ..., None] - _SHIFTS) for shift in (across, down))
                agreement[hand] *= y[..., None] + x[..., None, :] >= BLIND_SPOT**2


def _differing(one: NDArray[np.int8], other: NDArray[np.int8]) -> float:
    seen = (one != UNSEEN) & (other != UNSEEN)
    return float(np.mean((one[seen] > 0) != (other[seen] > 0))) if seen.any() else 1


def shape_scores(probe: ica.Vectors, coefficients: ica.Vectors) -> Scores:
    """ICA2's cosine, measured against chance: with fewer components, strangers scatter more widely."""
    cosines = (coefficients @ probe).astype(np.float64).clip(-0.999999, 0.999999)
    deviations = np.arctanh(cosines) * np.sqrt(len(probe))
    return np.clip(deviations / FULL_SHAPE_SCORE, -1, 1)


def fuse(creases: Scores, shape: Scores) -> Scores:
    """Shape scales the creases' evidence and adds none of its own, so a cut-out of a hand gains nothing."""
    return np.minimum(creases + shape.clip(-SHAPE_GAIN, SHAPE_GAIN) * np.maximum(creases - CHANCE, 0), 1)
