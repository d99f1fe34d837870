"""A scanner in the hands of staff: borrowed from a running door, or opened where no door runs."""

import secrets
import time
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from drivers.errors import DeviceError
from drivers.scanners.scanner import Scan, Scanner, ScannerInfo
from kiosk.door.capture.band import Band
from kiosk.door.capture.guidance import Guidance
from kiosk.door.capture.lease import WAIT_SECONDS
from kiosk.door.capture.trigger import Trigger, choose_trigger
from kiosk.door.door import Door
from kiosk.door.health import Part
from kiosk.recognition.placement import scan_glass
from kiosk.settings.sections import Settings
from kiosk.vision.retry import Problem, Retry


@dataclass(frozen=True)
class BenchStatus:
    info: ScannerInfo
    trigger: Trigger
    band: Band | None  # that the door has learned
    presses: int | None  # since the scanner was taken; None if there is no button to watch


class Pass(NamedTuple):
    scan: Scan | Retry  # of the whole glass
    seconds: float


class Bench(Protocol):
    """Each method may raise `DeviceError`."""

    def status(self) -> BenchStatus: ...

    def scan(self) -> Pass: ...

    def say(self, guidance: Guidance) -> None:
        """On the door screen, until something else is said."""


class BorrowedBench:
    """Each use borrows the scanner again, in case the door has had it back meanwhile."""

    def __init__(self, door: Door) -> None:
        self._door = door
        self._holder = secrets.token_hex(8)
        self._guidance = Guidance()
        self._borrow()

    def status(self) -> BenchStatus:
        self._borrow()
        scanner = self._door.scanner_status()
        if not (scanner.info and scanner.trigger):
            self.close()
            raise DeviceError(self._door.health().faults.get(Part.SCANNER, "The scanner is still starting."))
        watched = _has_button(scanner.info) or scanner.trigger is Trigger.INPUT
        return BenchStatus(
            scanner.info, scanner.trigger, scanner.band, self._lease.presses if watched else None
        )

    def scan(self) -> Pass:
        self._borrow()
        placement = self._lease.scan()
        failure = placement.reading if isinstance(placement.reading, Retry) else None
        return Pass(placement.scan or failure or Retry.because(Problem.NO_HAND), self._lease.pass_seconds)

    def say(self, guidance: Guidance) -> None:
        self._guidance = guidance
        self._borrow()

    def close(self) -> None:
        self._lease.give_back()

    def _borrow(self) -> None:
        self._lease = self._door.lend_scanner(self._holder)
        self._lease.say(self._guidance)


class OwnBench:
    def __init__(self, scanner: Scanner, settings: Settings) -> None:
        self._scanner = scanner
        self._settings = settings
        self._presses = 0

    def status(self) -> BenchStatus:
        info = self._scanner.open()
        self._presses += _has_button(info) and self._scanner.pressed()
        presses = self._presses if _has_button(info) else None
        return BenchStatus(info, choose_trigger(self._settings, info), None, presses)

    def scan(self) -> Pass:
        scanner, give_up = self._scanner, time.monotonic() + WAIT_SECONDS
        while not scanner.open().on_demand and not scanner.pressed() and time.monotonic() < give_up:
            time.sleep(self._settings.scanner.poll_seconds)
        started = time.monotonic()
        return Pass(scan_glass(scanner), time.monotonic() - started)

    def say(self, guidance: Guidance) -> None:
        """No door runs, so there is no screen."""


def _has_button(info: ScannerInfo) -> bool:
    """A file that arrives counts as a press too, but nobody can try that as a button."""
    return info.has_button and info.on_demand
