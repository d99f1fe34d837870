"""The scanner test: the button, the empty glass, and a few placements. It stores nothing."""

import secrets
import time
from dataclasses import dataclass, field
from enum import StrEnum, auto

from drivers.errors import DeviceError
from drivers.scanners.scanner import Scan
from enrollment.people.actor import Actor, Role
from kiosk.recognition.placement import Sample, examine
from kiosk.vision.picture import draw_placement, png
from kiosk.vision.retry import Retry
from kiosk.workflows.scanner.bench import Bench

PRESSES = 3  # one would not find a button that works only once
EMPTY_PASSES = 2  # noise is what differs between them
PLACEMENTS = 3
PRESS_SECONDS = 20.0  # to wait for each
LOOK_SECONDS = 0.05


class Step(StrEnum):
    BUTTON = auto()
    EMPTY = auto()
    HAND = auto()
    DONE = auto()


@dataclass(frozen=True)
class Look:
    """One pass, and what could be read from it."""

    scan: Scan | None
    reading: Sample | Retry
    seconds: float
    name: str = field(default_factory=lambda: secrets.token_hex(8))

    @property
    def sample(self) -> Sample | None:
        return self.reading if isinstance(self.reading, Sample) else None

    @property
    def picture(self) -> bytes | None:
        hand = self.sample.hand if self.sample else None
        return png(draw_placement(self.scan.pixels, self.scan.dpi, hand)) if self.scan else None


class ScannerTest:
    def __init__(self, bench: Bench, actor: Actor) -> None:
        actor.require(Role.STAFF)
        self.bench = bench
        self.status = bench.status()
        self.presses = 0
        self.empty: list[Look] = []
        self.hands: list[Look] = []
        self.faults: list[str] = []
        self.has_button = self.status.presses is not None
        self._awaits_presses = self.has_button
        self._counted = self.status.presses or 0

    @property
    def step(self) -> Step:
        if self._awaits_presses:
            return Step.BUTTON
        if len(self.empty) < EMPTY_PASSES:
            return Step.EMPTY
        return Step.HAND if len(self.hands) < PLACEMENTS else Step.DONE

    @property
    def instruction(self) -> str:
        match self.step:
            case Step.BUTTON:
                return f"Press {self.presses + 1} of {PRESSES}: press the button, and let it go."
            case Step.EMPTY:
                return (
                    f"Empty glass {len(self.empty) + 1} of {EMPTY_PASSES}: leave it as it is between people."
                )
            case Step.HAND:
                return f"Placement {len(self.hands) + 1} of {PLACEMENTS}: lay the same hand down afresh."
        return "The test is over."

    def advance(self) -> None:
        """Wait for one press, or make one pass. After a `DeviceError`, which is noted, it may be repeated."""
        try:
            if self.step is Step.BUTTON:
                pressed = self._next_press()
                self.presses += pressed
                self._awaits_presses = pressed and self.presses < PRESSES
            elif self.step is not Step.DONE:
                looks = self.empty if self.step is Step.EMPTY else self.hands
                scan, seconds = self.bench.scan()
                placement = examine(scan)
                looks.append(Look(placement.scan, placement.reading, seconds))
        except DeviceError as error:
            self.faults.append(str(error))
            raise

    def _next_press(self) -> bool:
        give_up = time.monotonic() + PRESS_SECONDS
        while (presses := self.bench.status().presses or 0) <= self._counted:
            self._counted = presses  # it starts again from 0 if the door has had the scanner back
            if time.monotonic() > give_up:
                return False
            time.sleep(LOOK_SECONDS)
        self._counted += 1
        return True
