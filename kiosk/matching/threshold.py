"""The threshold: the equal-error point of the door's own decision, never looser than the stranger bound."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from kiosk.matching.curves import equal_error
from kiosk.matching.gallery import Gallery
from kiosk.matching.matchers import MATCHERS
from kiosk.matching.model import MIN_PEOPLE, Model, Task
from kiosk.matching.scores import Matcher

PICTURES = 2  # that one attempt may be matched on: a band, and then the whole glass
SITE_QUANTILE = 0.9  # a site's scores are trusted this far out; beyond, fitted tails are too hopeful
SAME_HAND_RATE = 1e-6  # two people who agree past this stranger rate are one hand, and no part of the curve


@dataclass(frozen=True)
class Tail:
    """One pair of strangers in a hundred passes `anchor`, and each `slope` more is e times rarer."""

    anchor: float
    slope: float

    def threshold(self, scans: float, rate: float) -> float:
        return self.anchor + self.slope * math.log(0.01 * max(scans, 1) / rate)

    def rate(self, scans: float, threshold: float) -> float:
        return math.exp(min(0, math.log(0.01 * max(scans, 1)) + (self.anchor - threshold) / self.slope))


# Each lies above the tails of every set of real hands that we have: see docs/recognition.md.
TAILS: dict[Matcher, Tail] = {"fused": Tail(0.0805, 0.0043), "ica2": Tail(0.1, 0.024)}


def _search_tries(matcher: Matcher) -> float:
    """What one search is worth to a stranger, in plain tries at each scan: turned, and as either side."""
    share = math.exp(-MATCHERS[matcher].handicap / TAILS[matcher].slope)
    return (1 + share * MATCHERS[matcher].turns) * (1 + share)


# The bound is for a whole attempt, so it is charged for every try.
SEARCH_TRIES = {matcher: _search_tries(matcher) for matcher in TAILS}
TRIES = {matcher: PICTURES * tries for matcher, tries in SEARCH_TRIES.items()}


@dataclass(frozen=True)
class Threshold:
    value: float
    decided_by: str
    bound: float
    eer_point: float | None  # None where a curve is missing
    stranger_rate: float  # an estimate, for one attempt at `value`
    miss_rate: float | None  # of enrolment scans, which are kinder than a later day
    refusal: str | None = None  # why the configured number is not in force


def choose_threshold(
    gallery: Gallery, model: Model, task: Task, setting: Literal["eer"] | float, max_stranger_rate: float
) -> Threshold:
    curves = model.curves(gallery.matcher, task)
    scans = TRIES[gallery.matcher] * max(1, len(gallery) if task == "identify" else gallery.most_scans)
    tail = site_tail(model, gallery.matcher)
    bound = tail.threshold(scans, max_stranger_rate)
    strangers = curves.impostor[curves.impostor < tail.threshold(model.scans, SAME_HAND_RATE)]
    eer_point = (
        equal_error(curves.genuine, strangers).threshold if len(curves.genuine) * len(strangers) else None
    )

    source = "the built-in estimate" if tail == TAILS[gallery.matcher] else "this site's own scores"
    value, decided_by, refusal = bound, f"the stranger bound, from {source}", None
    if setting == "eer":
        if eer_point is not None and eer_point >= bound:
            value, decided_by = eer_point, "the equal-error point"
    elif setting >= bound:
        value, decided_by = setting, "the number in the config file"
    else:
        refusal = (
            f"A threshold of {setting:g} would let in about {_odds(tail.rate(scans, setting))}, "
            f"where max_stranger_rate allows {_odds(max_stranger_rate)}. "
            f'Higher is stricter: use {math.ceil(bound * 1000) / 1000} or more, or "eer".'
        )
    miss_rate = float(np.mean(curves.genuine < value)) if len(curves.genuine) else None
    return Threshold(value, decided_by, bound, eer_point, tail.rate(scans, value), miss_rate, refusal)


def site_tail(model: Model, matcher: Matcher) -> Tail:
    """The built-in tail, moved up if this site's strangers score higher than it allows. Never down."""
    tail, strangers = TAILS[matcher], model.curves(matcher, "identify").impostor
    if len(model.fitted_on) < MIN_PEOPLE or not len(strangers):
        return tail
    allowed = tail.threshold(SEARCH_TRIES[matcher] * model.scans, 1 - SITE_QUANTILE)
    excess = float(np.quantile(strangers, SITE_QUANTILE)) - allowed
    return replace(tail, anchor=tail.anchor + max(0, excess))


def _odds(rate: float) -> str:
    return "every stranger" if rate > 0.67 else f"1 stranger in {1 / rate:,.0f}"
