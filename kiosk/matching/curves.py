"""Error curves: how many members a threshold turns away, and how many strangers it lets in."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from kiosk.matching.scores import Scores


@dataclass(frozen=True, eq=False)
class Curves:
    genuine: Scores = field(default_factory=lambda: np.empty(0))
    impostor: Scores = field(default_factory=lambda: np.empty(0))


@dataclass(frozen=True, eq=False)
class ErrorRates:
    """Both rates at each threshold, loosest first. A score passes if it is at least the threshold."""

    thresholds: Scores
    false_accept: Scores
    false_reject: Scores


@dataclass(frozen=True)
class EqualError:
    threshold: float
    rate: float


def error_rates(genuine: ArrayLike, impostor: ArrayLike) -> ErrorRates:
    """At every threshold where a rate changes. Neither list may be empty."""
    genuine, impostor = np.sort(np.asarray(genuine, float)), np.sort(np.asarray(impostor, float))
    thresholds = np.unique(np.concatenate([genuine, impostor, np.nextafter(impostor[-1:], np.inf)]))
    accepted = 1 - np.searchsorted(impostor, thresholds) / len(impostor)
    return ErrorRates(thresholds, accepted, np.searchsorted(genuine, thresholds) / len(genuine))


def equal_error(genuine: ArrayLike, impostor: ArrayLike) -> EqualError:
    """Where the curves cross. If a gap parts the two kinds of score, its loosest point."""
    rates = error_rates(genuine, impostor)
    crossing = int(np.abs(rates.false_accept - rates.false_reject).argmin())
    rate = (rates.false_accept[crossing] + rates.false_reject[crossing]) / 2
    return EqualError(float(rates.thresholds[crossing]), float(rate))
