"""The two matchers' scores. Each keeps its meaning whatever the roster, and after a refit."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from kiosk.matching import ica
from kiosk.matching.creases import same_glass
from kiosk.matching.elastic import Shifted
from kiosk.matching.template import TEXTURE_CELLS, Template

Matcher = Literal["fused", "ica2"]
Scores = NDArray[np.float64]

USUAL_REDUNDANCY = 1.4  # of a sharp colour scan, whose score is then its plain agreement
REDUNDANCY_POWER = 1.7  # chance alone would ask for 1, but bold creases also lie in like places
UNMOVED = 0.22  # share of the sketch that differs; strangers have 0.36 ± 0.025, an unmoved hand under 0.2
CHANCE = 0.08  # creases score this for few strangers; only what lies above it is evidence
SHAPE_GAIN = 0.5  # the most by which ICA2 can enlarge or shrink the creases' evidence
FULL_SHAPE_SCORE = 30  # standard deviations of chance that score 1


def crease_scores(template: Template, probe: Shifted, records: NDArray[Any]) -> Scores:
    """Agreement, discounted by how easily these two hands' bits agree by chance.

    Marks on the glass are the same in every scan, so agreement at the same spot of glass is no evidence. It
    counts only if the sketches, which are too coarse to show such marks, say that it is one hand, unmoved.
    """
    differing = np.bitwise_count(records["sketch"] ^ template["sketch"]).sum(axis=1)
    blind = same_glass(template["places"], records["places"])
    blind[differing < UNMOVED * TEXTURE_CELLS] = np.inf
    agreement = probe.compare(records["creases"], blind)
    pair = np.sqrt(float(template["redundancy"]) * records["redundancy"]) / USUAL_REDUNDANCY
    return np.minimum(agreement / pair**REDUNDANCY_POWER, 1)


def shape_scores(probe: ica.Vectors, coefficients: ica.Vectors) -> Scores:
    """ICA2's cosine, measured against chance: with fewer components, strangers scatter more widely."""
    cosines = (coefficients @ probe).astype(np.float64).clip(-0.999999, 0.999999)
    deviations = np.arctanh(cosines) * np.sqrt(len(probe))
    return np.clip(deviations / FULL_SHAPE_SCORE, -1, 1)


def fuse(creases: Scores, shape: Scores) -> Scores:
    """Shape scales the creases' evidence and adds none of its own, so a cut-out of a hand gains nothing."""
    return np.minimum(creases + shape.clip(-SHAPE_GAIN, SHAPE_GAIN) * np.maximum(creases - CHANCE, 0), 1)
