"""The two matchers' scores. Each keeps its meaning whatever the gallery, and after a refit."""

import cmath
import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from kiosk.matching import creases, elastic, glass, ica, shortlist
from kiosk.matching.correlation import Windows
from kiosk.matching.template import CLARITY_UNIT, Template
from kiosk.vision.geometry import Frame

Matcher = Literal["fused", "ica2"]
Scores = NDArray[np.float64]

STRETCH_COSTS = (4, 6)  # standard deviations; see `elastic.best_total`
# From the patches' total to a score. The first stretch holds every threshold; the last ends at perfection.
TOTALS, SCORES = (0, 172, 762), (0.0247, 0.3039, 1)
CHANCE = 0.078  # creases score this for few strangers; only what lies above it is evidence
# Fingers of the same size, as 1 stranger in 50 has, add this much. The built-in tail allows for it.
SIZE_BONUS = 0.013
SAME_SIZE, OTHER_SIZE, UNSEEN_SIZE = 0.03, 0.045, 0.1  # differences in the logarithms of their measures
SHAPE_GAIN = 0.5  # the most by which ICA2 can enlarge or shrink the creases' evidence
FULL_SHAPE_SCORE = 30  # standard deviations of chance that score 1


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
        """Against each of the stacked templates. The fingers' size helps only where the creases are alike."""
        sheets, clarity = creases.unpack(records["creases"]), records["clarity"] / np.float32(CLARITY_UNIT)
        agreement = self._windows.agreement(sheets, clarity)
        glass.ignore_marks(agreement, self.frame, self.template["imprint"], records)
        by_blend = elastic.best_total(agreement.reshape(-1, *agreement.shape[2:]), STRETCH_COSTS)
        total = by_blend.reshape(agreement.shape[:2]).max(axis=1)
        score = np.interp(total, TOTALS, SCORES)
        bonus = SIZE_BONUS * _size_likeness(self.template["fingers"], records["fingers"])
        return np.minimum(score + (score - CHANCE).clip(0, bonus), 1)


def _size_likeness(own: NDArray[np.float32], others: NDArray[np.float32]) -> Scores:
    gaps = np.where(np.minimum(own, others) > 0, np.abs(own - others), UNSEEN_SIZE)
    return np.interp(gaps.mean(axis=(1, 2)), (SAME_SIZE, OTHER_SIZE), (1, 0))


def shape_scores(probe: ica.Vectors, coefficients: ica.Vectors) -> Scores:
    """ICA2's cosine, measured against chance: with fewer components, strangers scatter more widely."""
    cosines = (coefficients @ probe).astype(np.float64).clip(-0.999999, 0.999999)
    deviations = np.arctanh(cosines) * np.sqrt(len(probe))
    return np.clip(deviations / FULL_SHAPE_SCORE, -1, 1)


def fuse(creases: Scores, shape: Scores) -> Scores:
    """Shape scales the creases' evidence and adds none of its own, so a cut-out of a hand gains nothing."""
    return np.minimum(creases + shape.clip(-SHAPE_GAIN, SHAPE_GAIN) * np.maximum(creases - CHANCE, 0), 1)
