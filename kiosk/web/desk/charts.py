"""The geometry of the tuning page's charts. `charts.html` draws it as SVG."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from numpy.typing import ArrayLike

from kiosk.matching.curves import Curves, error_rates

WIDTH, HEIGHT = 1000, 1000  # of the drawing's own grid, which the page stretches to fit
BINS = 60
MARGIN = 0.03  # of score, at each end
TICK_STEPS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1)
MAX_TICKS = 8


@dataclass(frozen=True)
class Axis:
    low: float
    high: float

    @property
    def ticks(self) -> list[float]:
        step = next(step for step in TICK_STEPS if (self.high - self.low) / step <= MAX_TICKS)
        return [n * step for n in range(math.ceil(self.low / step), math.floor(self.high / step) + 1)]

    def percent(self, score: float) -> float:
        return round(100 * (score - self.low) / (self.high - self.low), 2)


@dataclass(frozen=True)
class Charts:
    axis: Axis
    histograms: dict[str, str]  # SVG points, by series
    errors: dict[str, str]


def draw(curves: Curves, marks: Collection[float]) -> Charts:
    """`marks` are scores that the axis must also reach."""
    series = {"genuine": curves.genuine, "stranger": curves.impostor}
    shown = [*marks, *curves.genuine.tolist(), *curves.impostor.tolist()]
    axis = Axis(min(shown) - MARGIN, max(shown) + MARGIN)
    edges = np.linspace(axis.low, axis.high, BINS + 1)
    histograms = {}
    for name, scores in series.items():
        if len(scores):
            counts = np.histogram(scores, edges)[0]
            heights = [0, *np.repeat(counts / counts.max(), 2), 0]
            histograms[name] = _points(axis, np.repeat(edges, 2), heights)
    if len(histograms) < len(series):
        return Charts(axis, histograms, {})
    rates = error_rates(curves.genuine, curves.impostor)
    # A rate holds from just past the score before, up to its own.
    steps = [axis.low, *np.repeat(rates.thresholds, 2), axis.high]
    errors = {
        "genuine": _points(axis, steps, np.repeat([*rates.false_reject, 1], 2)),
        "stranger": _points(axis, steps, np.repeat([*rates.false_accept, 0], 2)),
    }
    return Charts(axis, histograms, errors)


def _points(axis: Axis, scores: ArrayLike, heights: ArrayLike) -> str:
    x = WIDTH * (np.asarray(scores) - axis.low) / (axis.high - axis.low)
    points = np.rint([x, HEIGHT * (1 - np.asarray(heights))]).astype(int).T.tolist()
    return " ".join(f"{x},{y}" for (x, y), _ in groupby(points))
