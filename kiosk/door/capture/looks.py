"""One attempt's scanning: a look at the palm as soon as it is in, and one at the whole hand if that fails.

The picture is searched for a hand over and over while it grows, but matched only twice. The stranger bound is
charged for those two looks, and a score has no say in when either is taken.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from math import inf

from drivers.errors import BadImage, IncompleteScan
from drivers.scanners.scanner import Scan, Scanner, Swath
from enrollment.errors import StoreError
from kiosk.door.capture.band import MM_PER_PIXEL, Band, needed
from kiosk.matching.identification import NoMatch
from kiosk.matching.template import Template, make_template
from kiosk.recognition.placement import find_hand, unusable
from kiosk.recognition.recognizer import Recognition
from kiosk.vision.hand import Hand
from kiosk.vision.retry import Retry

LEAST_MM = 60  # no palm fits in less
STEP_MM, STRIDE_MM = 2, 10  # between two searches: where a palm may soon be complete, and elsewhere
SOON_MM = 35  # before the bottom of the band
SURE_MISFIT = 1.1  # half a palm can pass for a hand, but only for an odd one, and only until more is in
DOUBT_MM = 50  # more, for a hand that odd, so that the first look is not spent on a guess
CLEAR_MM = 15  # of empty glass past a hand; more than the gap that a ring leaves in a finger
EDGE_MM = 3  # an outline this near the start of a pass may have been cut by it
A4_MM = 297  # for showing progress, where a scanner does not say how long its glass is
BAND_SHARE, FIRST_PASS_SHARE = 0.8, 0.9  # of the progress bar, at the end of each


@dataclass(frozen=True)
class Look:
    template: Template
    found: Recognition | StoreError
    palm: Band  # what this placement needed
    at: float  # when its last row came, in monotonic seconds


@dataclass(frozen=True)
class _View:
    """The picture so far, and what was found in it."""

    scan: Scan
    finished: bool
    hand: Hand | Retry
    at: float

    @property
    def shows_palm(self) -> bool:
        if isinstance(self.hand, Retry):
            return False
        sure = self.hand.skeleton.misfit < SURE_MISFIT
        spare = self.scan.bottom - needed(self.hand, self.scan.top).bottom
        return self.finished or spare >= (0 if sure else DOUBT_MM)

    @property
    def began_too_late(self) -> bool:
        return self.scan.top > 0 and self._outline.top < self.scan.top + EDGE_MM

    @property
    def shows_all(self) -> bool:
        return not self.began_too_late and (
            self.finished or self._outline.bottom + CLEAR_MM <= self.scan.bottom
        )

    @property
    def _outline(self) -> Band:
        if isinstance(self.hand, Retry):
            return Band(-inf, inf)
        places = self.scan.top + self.hand.skeleton.outline.imag * MM_PER_PIXEL
        return Band(places.min(), places.max())


class _Abandoned(Exception):
    pass


@dataclass
class HandScan:
    scanner: Scanner
    band: Band | None
    recognize: Callable[[Template], Recognition]
    go_on: Callable[[float], bool]  # is told the progress, from 0 to 1
    picture: Scan | None = None  # the last that was searched
    _look: Look | None = None

    def run(self) -> Look | Retry | None:
        """The last look that was matched stands, however the scan ends: lifting a hand unsays no miss.

        None if it was abandoned before any. Raises `DeviceError` only if the scanner itself is at fault.
        """
        try:
            return self._from_band() or self._from_home()
        except (IncompleteScan, BadImage) as error:
            return self._look or unusable(error)
        except _Abandoned:
            return self._look

    def _from_band(self) -> Look | Retry | None:
        """None if the hand may reach into the part that was skipped."""
        with closing(self.scanner.sweep(self.band.top if self.band else 0)) as sweep:
            for view in self._views(sweep, self._first_progress):
                if view.shows_all:
                    return self._match(view)
                if view.shows_palm and not self._look and _decides(look := self._match(view)):
                    return look
                if self._look and view.began_too_late:
                    break
        return None

    def _from_home(self) -> Look | Retry:
        with closing(self.scanner.sweep()) as sweep:
            views = self._views(sweep, lambda swath: _between(FIRST_PASS_SHARE, 1, swath, 0, _end(swath)))
            return self._match(next(view for view in views if view.shows_all), missed=True)

    def _views(self, sweep: Iterator[Swath], progress: Callable[[Swath], float]) -> Iterator[_View]:
        searched = 0.0
        for swath in sweep:
            scan, now = swath.scan, time.monotonic()
            if not self.go_on(progress(swath)):
                raise _Abandoned
            if swath.finished or scan.bottom >= max(searched + self._step(scan), scan.top + LEAST_MM):
                searched, self.picture = scan.bottom, scan
                yield _View(scan, swath.finished, find_hand(scan), now)

    def _step(self, scan: Scan) -> float:
        early = self.band and scan.bottom < self.band.bottom - SOON_MM
        return STRIDE_MM if early or self._look else STEP_MM

    def _match(self, view: _View, *, missed: bool = False) -> Look | Retry:
        """A placement that the band `missed` counts as needing the glass from home. That also disarms a
        backend which scans another window than it was given."""
        if isinstance(view.hand, Retry):
            return self._look or view.hand
        template, palm = make_template(view.hand), needed(view.hand, view.scan.top)
        found: Recognition | StoreError
        try:
            found = self.recognize(template)
        except StoreError as error:
            found = error
        self._look = Look(template, found, Band(0, palm.bottom) if missed else palm, view.at)
        return self._look

    def _first_progress(self, swath: Swath) -> float:
        expected = min(self.band.bottom if self.band else inf, _end(swath))
        if swath.scan.bottom <= expected:
            return _between(0, BAND_SHARE, swath, swath.scan.top, expected)
        return _between(BAND_SHARE, FIRST_PASS_SHARE, swath, expected, _end(swath))


def progress_of(swath: Swath) -> float:
    """Of a pass that runs to its end."""
    return _between(0, 1, swath, swath.scan.top, _end(swath))


def _decides(look: Look | Retry) -> bool:
    return isinstance(look, Look) and not isinstance(look.found, NoMatch)


def _end(swath: Swath) -> float:
    return swath.end if swath.end < inf else A4_MM


def _between(least: float, most: float, swath: Swath, start: float, end: float) -> float:
    return least + (most - least) * min(1.0, (swath.scan.bottom - start) / max(1.0, end - start))
