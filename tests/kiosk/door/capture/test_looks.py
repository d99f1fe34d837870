"""How much of the glass an attempt scans, and how often it is matched."""

from functools import cache

import cv2
import numpy as np
import pytest

from drivers.errors import IncompleteScan
from drivers.scanners.scanner import NATIVE_DPI, Scan, Swath
from kiosk.demo.hands import empty_glass, generate
from kiosk.door.capture.band import MM_PER_PIXEL, Band, band_for
from kiosk.door.capture.looks import HandScan
from kiosk.matching.identification import Ambiguous, Match, NoMatch

MATCH, MISS = Match("a", 0.5), NoMatch(0.05)
ROWS_AT_ONCE = 18  # 10 mm, to keep the tests quick


@cache
def lying(wrist_at):
    """Along the glass, with the wrist at the carriage's "home" or at the "far" end."""
    pixels = generate(1, 0, rotation=180 if wrist_at == "home" else 0)
    roots = HandScan(Carriage(pixels, len(pixels)), None, lambda _: MATCH, bool).run().palm
    shift = (125 - roots.bottom if wrist_at == "home" else 170 - roots.top) / MM_PER_PIXEL
    return cv2.warpAffine(
        pixels, np.float32([[1, 0, 0], [0, 1, shift]]), pixels.shape[1::-1], borderValue=(20,) * 3
    )


class Carriage:
    """Hands a picture over as a scanner does, and notes how far each pass went."""

    def __init__(self, pixels, rows_at_once=ROWS_AT_ONCE, misplaces=False):
        self.pixels, self.passes = pixels, []
        self._rows_at_once, self._misplaces = rows_at_once, misplaces

    def sweep(self, top=0):
        first, length = round(top / MM_PER_PIXEL), len(self.pixels)
        start = 0 if self._misplaces else first
        self.passes.append(None)
        for rows in [*range(self._rows_at_once, length - first, self._rows_at_once), length - first]:
            scan = Scan(self.pixels[start : start + rows], NATIVE_DPI, top)
            self.passes[-1] = Band(top, scan.bottom)
            yield Swath(scan, length * MM_PER_PIXEL, rows == length - first)


def attempt(carriage, *answers, band=None, go_on=lambda: True):
    """Each look takes the next answer, and all must be taken."""
    left, progress = list(answers), []
    result = HandScan(
        carriage, band, lambda _: left.pop(0), lambda share: progress.append(share) or go_on()
    ).run()
    assert not left
    assert progress == sorted(progress) and 0 < progress[0] <= progress[-1] <= 1
    return result


@pytest.mark.parametrize("answer", [MATCH, Ambiguous(("a", "b"), 0.5)])
def test_a_palm_that_decides_ends_the_pass(answer):
    carriage = Carriage(lying("home"))
    assert attempt(carriage, answer).found == answer
    [only] = carriage.passes
    assert only.bottom < 150


def test_otherwise_the_same_pass_goes_on_to_the_end_of_the_hand_for_one_more_look():
    carriage = Carriage(lying("home"))
    assert attempt(carriage, MISS, MATCH).found == MATCH
    [only] = carriage.passes
    assert 190 < only.bottom < 260


def test_empty_glass_is_scanned_to_its_end_and_never_matched():
    carriage = Carriage(empty_glass())
    assert attempt(carriage).problem == "no_hand"
    assert [round(it.bottom) for it in carriage.passes] == [297]


def test_glass_that_no_palm_needs_is_skipped():
    carriage = Carriage(lying("far"))
    band = band_for([attempt(carriage, MATCH).palm])
    again = attempt(carriage, MATCH, band=band)
    assert carriage.passes[1].top > 140
    assert again.palm.top == pytest.approx(170, abs=5)


@pytest.mark.parametrize(("wrist_at", "misplaces"), [("home", False), ("far", True)])
def test_a_hand_that_the_band_missed_is_scanned_from_home_and_widens_the_band(wrist_at, misplaces):
    carriage = Carriage(lying(wrist_at), misplaces=misplaces)
    look = attempt(carriage, MATCH, band=Band(160, 270))
    assert [it.top for it in carriage.passes] == [160, 0]
    assert band_for([Band(170, 270)] * 20 + [look.palm]).top == 0


def test_the_last_look_is_always_of_the_whole_hand():
    carriage = Carriage(lying("far"))
    assert attempt(carriage, MISS, MISS, band=Band(140, 270)).found == MISS
    assert [it.top for it in carriage.passes] == [140, 0]


def test_a_miss_stands_if_the_scan_is_then_abandoned_or_cut_short():
    def cut_short():
        if carriage.passes[-1].bottom > 160:
            raise IncompleteScan
        return True

    carriage = Carriage(lying("home"))
    assert attempt(carriage, MISS, go_on=lambda: carriage.passes[-1].bottom < 160).found == MISS
    assert attempt(carriage, MISS, go_on=cut_short).found == MISS
    assert attempt(carriage, go_on=lambda: False) is None
