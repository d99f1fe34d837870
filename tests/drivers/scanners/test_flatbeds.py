"""The SANE driver against the habits of real scanners, as the simulated flatbed plays them."""

import os
import time
from contextlib import ExitStack, closing

import numpy as np
import pytest

from drivers.errors import DeviceError
from drivers.scanners.sane.driver import SaneScanner
from drivers.simulators.flatbed import DPI, Flatbed
from tests.support.waiting import eventually

GLASS = np.random.default_rng(0).integers(0, 256, (877, 638, 3), np.uint8)


@pytest.fixture
def plug_in(tmp_path, monkeypatch):
    def plug_in(model, haste=1000, **habits):
        flatbed = Flatbed(tmp_path, model, haste, **habits)
        flatbed.show(GLASS, DPI)
        for name, value in flatbed.env.items():
            monkeypatch.setenv(name, value)
        scanner = stack.enter_context(closing(SaneScanner("", {}, 30)))
        scanner.open()
        return flatbed, scanner

    with ExitStack() as stack:
        yield plug_in


@pytest.mark.parametrize("model", ["lide300", "lide220"])
def test_every_button_counts_once_a_press_and_the_scanner_calibrates_once(plug_in, model):
    flatbed, scanner = plug_in(model)
    for button in flatbed.buttons * 2:
        assert not scanner.pressed()
        flatbed.press(button)
        assert scanner.pressed()
        assert len(list(scanner.sweep(0, 5))[-1].scan.pixels) == 15
        assert not scanner.pressed()
    assert flatbed.calibrations == 1


def test_a_press_from_before_the_start_asks_for_nothing_and_jams_no_button(plug_in):
    flatbed, scanner = plug_in("lide300")
    scanner.close()
    flatbed.press()
    assert not scanner.pressed()
    flatbed.press()
    assert scanner.pressed()


def test_an_old_saved_calibration_does_not_make_every_scan_wait(plug_in, tmp_path, monkeypatch):
    saved = tmp_path / ".sane" / "flatbed.cal"
    saved.parent.mkdir()
    saved.touch()
    os.utime(saved, (0, 0))
    monkeypatch.setenv("HOME", str(tmp_path))
    flatbed, scanner = plug_in("lide220")
    for _ in range(3):
        scanner.scan()
    assert flatbed.calibrations == 1


def test_rows_come_while_the_carriage_runs_and_a_pass_can_be_ended(plug_in):
    flatbed, scanner = plug_in("plain", haste=2)
    with closing(scanner.sweep(top=25.4)) as sweep:
        swath = next(swath for swath in sweep if swath.scan.bottom > 30)
    assert (swath.finished, swath.scan.corner, round(swath.end)) == (False, DPI * 1j, 297)
    assert np.array_equal(swath.scan.pixels, GLASS[DPI : DPI + len(swath.scan.pixels)])
    assert not scanner.pressed()
    [(top, reached)] = flatbed.passes
    assert top == 25 and reached < 297


def test_a_pass_ends_at_once_even_if_its_rows_are_backed_up(plug_in):
    flatbed, scanner = plug_in("plain", haste=50)
    with closing(scanner.sweep()) as sweep:
        next(sweep)
        time.sleep(0.3)  # for them to fill the socket
    eventually(lambda: flatbed.passes)
    assert np.array_equal(scanner.scan().pixels, GLASS)


@pytest.mark.parametrize("window", ["absent", "ignored"])
def test_without_a_true_window_a_pass_is_of_the_whole_glass_and_says_so(plug_in, window):
    _, scanner = plug_in("plain", window=window)
    scan = list(scanner.sweep(100, 200))[-1].scan
    assert scan.top == 0
    assert np.array_equal(scan.pixels, GLASS)
    assert not scanner.open().has_window


def test_a_window_is_not_left_behind(plug_in):
    _, scanner = plug_in("lide300")
    assert round(list(scanner.sweep(200, 210))[-1].scan.bottom) == 210
    assert np.array_equal(scanner.scan().pixels, GLASS)


def test_a_jam_says_what_to_check(plug_in):
    flatbed, scanner = plug_in("plain")
    flatbed.jam()
    with pytest.raises(DeviceError, match="transport lock"):
        scanner.scan()
    flatbed.mend()
    assert np.array_equal(scanner.scan().pixels, GLASS)
