"""What two thin strips can tell of the glass."""

import numpy as np
import pytest

from drivers.scanners.scanner import NATIVE_DPI, Scan
from kiosk.door.capture import presence
from kiosk.door.capture.presence import Lookout
from kiosk.vision.retry import Problem, Retry
from tests.kiosk.door.capture.test_looks import Carriage

NOISE = np.random.default_rng(0)


class Glass(Carriage):
    """Lit and noisy, as in a room."""

    def __init__(self):
        super().__init__(None)
        self.lay()

    def lay(self, rows=slice(0)):
        pixels = NOISE.normal(np.linspace(90, 160, 383)[:, None], 6, (526, 383, 3))
        pixels[rows, 100:250] = (210, 150, 130)
        self.pixels = pixels.astype(np.uint8)

    def sweep(self, top, bottom):
        return super().sweep(top)


@pytest.fixture
def watched():
    glass, lookout = Glass(), Lookout()
    assert lookout.sees_change(glass)
    lookout.explain(Retry.because(Problem.NO_HAND), Scan(glass.pixels, NATIVE_DPI))
    return glass, lookout


def looks(glass, lookout, count):
    return [lookout.sees_change(glass) or lookout.problem for _ in range(count)]


def test_light_and_noise_are_no_change_but_a_hand_anywhere_is(watched):
    glass, lookout = watched
    glass.lay()
    assert looks(glass, lookout, 4) == [Problem.NO_HAND] * 4
    for top in range(0, 330, 30):
        glass.lay(slice(top, top + 200))  # 113 mm, the width of a hand
        assert True in looks(glass, lookout, 2)


@pytest.mark.parametrize("rows", [slice(0, 200), slice(300, 500)])
def test_a_hand_left_from_an_enrolment_is_never_taken_for_empty_glass(watched, rows):
    glass, lookout = watched
    looks(glass, lookout, 2)
    glass.lay(rows)
    lookout.lose_track()
    assert Problem.NO_HAND not in looks(glass, lookout, 4)
    glass.lay()
    assert looks(glass, lookout, 2)[-1] is Problem.NO_HAND


def test_passes_go_on_after_advice_but_not_all_day(watched, monkeypatch):
    glass, lookout = watched
    glass.lay(slice(0, 200))
    for seconds, passes in [(30, 1), (30, 1), (0, 0)]:
        monkeypatch.setattr(presence, "CORRECTION_SECONDS", seconds)
        assert looks(glass, lookout, 2).count(True) == passes
        lookout.explain(Retry.because(Problem.FINGERS_TOGETHER), None)
