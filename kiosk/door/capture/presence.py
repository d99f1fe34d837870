"""Noticing a hand without a button, from a thin strip of the glass. Only a change there costs a pass."""

import time
from contextlib import closing
from itertools import cycle

import cv2
import numpy as np
from numpy.typing import NDArray

from drivers.errors import IncompleteScan
from drivers.scanners.scanner import MM_PER_INCH, Scan, Scanner
from kiosk.door.capture.looks import Look
from kiosk.vision.retry import Problem, Retry

PLACES_MM = (75, 185)  # no hand fits on A4 without covering one
STRIP_MM = 3
CELLS = 100  # across the glass, each averaged: too coarse for noise to show, or for any crease
CHANGE_LEVELS, CHANGE_CELLS = 15, 3
CORRECTION_SECONDS = 30.0  # spreading the fingers changes no strip, so after advice the passes go on

Profile = NDArray[np.float32]


class Lookout:
    """Looks at each strip in turn, and remembers what the last pass made of the glass."""

    def __init__(self) -> None:
        self.problem: Problem | None = None  # with what lies there; None for a usable hand
        self._places = cycle(PLACES_MM)
        self._empty: dict[int, Profile] = {}
        self._covered: dict[int, Profile | None] = {}  # strips not seen empty since, as they looked before it
        self._changed: dict[int, Profile] = {}  # the strip that calls for the next
        self._changed_at = 0.0

    def sees_change(self, scanner: Scanner) -> bool:
        """If not, the glass holds what `problem` says."""
        if changed := self._has_changed(scanner, next(self._places)):
            self.lose_track()
        return changed

    def lose_track(self) -> None:
        """Anything may lie there now. The glass counts as empty again only once every strip is seen so."""
        self.problem, self._covered = None, dict.fromkeys(PLACES_MM) | self._covered

    def explain(self, result: Look | Retry, picture: Scan | None) -> None:
        """With what a pass has found."""
        self.lose_track()
        self._covered, self._changed = self._covered | self._changed, {}
        if isinstance(result, Retry):
            self.problem = result.problem
        if self.problem is Problem.NO_HAND and picture:
            self._empty = {place: _profile(picture, place) for place in PLACES_MM}

    def _has_changed(self, scanner: Scanner, place: int) -> bool:
        try:
            strip = _profile(scan_strip(scanner, place), place)
        except IncompleteScan:
            return True
        if _alike(strip, self._empty.get(place)):
            self._covered.pop(place, None)
            self.problem = self.problem if self._covered else Problem.NO_HAND
            return False
        if not _alike(strip, self._covered.get(place)):
            self._changed, self._changed_at = {place: strip}, time.monotonic()
            return True
        advised = self.problem not in (None, Problem.NO_HAND)
        return advised and time.monotonic() - self._changed_at < CORRECTION_SECONDS


def scan_strip(scanner: Scanner, place: float) -> Scan:
    """A scanner without a window runs from home, and is stopped at the strip."""
    with closing(scanner.sweep(place, place + STRIP_MM)) as sweep:
        return next(
            swath for swath in sweep if swath.finished or swath.scan.bottom > place + 2 * STRIP_MM
        ).scan


def _profile(scan: Scan, place: float) -> Profile:
    first, count = (round(mm * scan.dpi / MM_PER_INCH) for mm in (place - scan.top, STRIP_MM))
    rows = scan.pixels[: max(first, 0) + count][-count:]
    cells = cv2.resize(rows, (CELLS, 1), interpolation=cv2.INTER_AREA)
    return cells.reshape(CELLS, -1).astype(np.float32)


def _alike(one: Profile, other: Profile | None) -> bool:
    if other is None or other.shape != one.shape:
        return False
    return bool(np.count_nonzero(np.abs(one - other).max(axis=1) > CHANGE_LEVELS) < CHANGE_CELLS)
