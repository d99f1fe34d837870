"""How long a member waits at the door: the real daemon and libsane, on a simulated flatbed.

The carriage is a model, and the hands are generated. `python -m benchmark.wait` prints this table alone.
"""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from unittest.mock import patch

import cv2
import numpy as np

from benchmark.results import HEADER, Row, compared
from drivers.scanners.scanner import NATIVE_DPI
from drivers.simulators.flatbed import PASS_SECONDS, Flatbed
from drivers.simulators.twins import ModbusTwin
from kiosk.daemon.daemon import Daemon
from kiosk.demo.hands import generate
from kiosk.demo.premises import DemoSite
from kiosk.demo.show import enrol, wait_for
from kiosk.door.capture.band import ENOUGH, MM_PER_PIXEL
from kiosk.door.door import Door
from kiosk.vision.anatomy import PALM_CENTRE
from kiosk.vision.geometry import Image
from kiosk.vision.hand import Hand
from kiosk.vision.normalize import normalize
from kiosk.workflows.enrolment.enrolling import PLACEMENTS

MEMBERS, TIMED = 10, 20
HASTE = 4  # the computer's own part counts this many times over, as it would on a slower one
AIM_MM, AIM_DEGREES = 6, 6  # by which people miss a mark
CONFIG = """\
[relay]
driver = "modbus"
port = "relay"
[door]
unlock_seconds = 0.1
[web]
listen = "127.0.0.1:0"
"""

Habit = Callable[[np.random.Generator], tuple[complex, float]]  # the palm's centre in mm, and the hand's turn
HABITS: dict[str, tuple[Habit, float]] = {  # each with its target
    "wrist at the carriage's home": (lambda _: (108 + 62j, 180), 0.5),
    "from the long side, near home": (lambda _: (62 + 72j, 90), 0.5),
    "wrist at the far end": (lambda _: (108 + 235j, 0), 1),
    "anywhere, either way round": (lambda chance: _anywhere(chance), 1.05),
}


def wait_rows() -> Iterator[Row]:
    """Someone who is turned away is charged two passes."""
    for name, (habit, target) in HABITS.items():
        chance = np.random.default_rng(0)
        with _door() as attempt:
            waits = [attempt(_laid(number, habit, chance)) for number in range(ENOUGH + TIMED)][ENOUGH:]
        admitted = f"{sum(map(bool, waits))} of {TIMED} admitted"
        seconds = mean(wait or 2 * PASS_SECONDS for wait in waits)
        yield compared(f"Mean wait, {name} ({admitted})", seconds, "a whole pass", PASS_SECONDS, target)


@contextmanager
def _door() -> Iterator[Callable[[Image], float | None]]:
    def attempt(pixels: Image) -> float | None:
        """From the press to the relay, in the carriage's seconds."""
        flatbed.show(pixels)
        time.sleep(PASS_SECONDS / 3 / HASTE)  # for the carriage to come home
        pulses, before, pressed = len(relay.pulses), door.screen().attempt, time.monotonic()
        flatbed.press()
        wait_for(lambda: door.screen().attempt not in (None, before), "No decision came.")
        return next(((pulse.start - pressed) * HASTE for pulse in relay.pulses[pulses:]), None)

    with TemporaryDirectory() as folder:
        site, flatbed = DemoSite(Path(folder)), Flatbed(Path(folder), "lide300", HASTE)
        settings, store = site.create()
        with store:
            enrol(settings, store, {str(person): "" for person in range(MEMBERS)})
        site.config.write_text(CONFIG)
        with (
            patch.dict(os.environ, flatbed.env),
            ModbusTwin(site.relay) as relay,
            Daemon(site.config) as daemon,
        ):
            door: Door = daemon.door
            wait_for(lambda: flatbed.passes, "The scanner was not tried.")
            yield attempt


def _anywhere(chance: np.random.Generator) -> tuple[complex, float]:
    along = chance.uniform(60, 155)
    return (108 + along * 1j, 180) if chance.random() < 0.5 else (108 + (297 - along) * 1j, 0)


def _laid(number: int, habit: Habit, chance: np.random.Generator) -> Image:
    mark, turn = habit(chance)
    upright = generate(number % MEMBERS, PLACEMENTS + number, rotation=0)
    hand = normalize(upright, NATIVE_DPI)
    assert isinstance(hand, Hand)
    centre = complex(hand.skeleton.frame.to_scan(np.array([PALM_CENTRE]))[0])
    shift = (mark + complex(*chance.normal(0, AIM_MM, 2))) / MM_PER_PIXEL - centre
    move = cv2.getRotationMatrix2D((centre.real, centre.imag), -chance.normal(turn, AIM_DEGREES), 1)
    move[:, 2] += np.array([shift.real, shift.imag])
    glass = np.median(upright[:, :8], axis=(0, 1)).tolist()
    return cv2.warpAffine(upright, move, upright.shape[1::-1], flags=cv2.INTER_CUBIC, borderValue=glass)


if __name__ == "__main__":
    print(HEADER, *wait_rows(), sep="\n")
