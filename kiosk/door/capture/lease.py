"""The scanner on loan for an enrolment. While a lease lasts, no scan reaches the gate."""

import queue
import threading
import time

from drivers.errors import DeviceError
from enrollment.errors import Refused
from kiosk.recognition.placement import Placement
from kiosk.vision.retry import Problem, Retry

IDLE_SECONDS = 60.0
WAIT_SECONDS = 20.0  # for a scan to begin, or for a file to be dropped
STEP_SECONDS = 0.1


class ScannerLease:
    def __init__(self, holder: str) -> None:
        self.holder = holder
        self.guidance = "Enrolment in progress."  # for the door screen
        self.advice = ""  # what to correct, after a scan that could not be used
        self.wanted = threading.Event()
        self.scanning = False
        self._delivered: queue.SimpleQueue[Placement | DeviceError] = queue.SimpleQueue()
        self._ends = time.monotonic() + IDLE_SECONDS

    @property
    def active(self) -> bool:
        return time.monotonic() < self._ends

    def scan(self) -> Placement:
        """Scan now, or take the next dropped file. Raises `DeviceError`, or `Refused` after the lease."""
        self.wanted.set()
        give_up = time.monotonic() + WAIT_SECONDS
        try:
            while self.scanning or time.monotonic() < give_up or not self._delivered.empty():
                self.renew()
                try:
                    result = self._delivered.get(timeout=STEP_SECONDS)
                except queue.Empty:
                    continue
                if isinstance(result, DeviceError):
                    raise result
                return result
        finally:
            self.wanted.clear()
        return Placement(None, Retry.because(Problem.NO_HAND))

    def say(self, guidance: str) -> None:
        self.renew()
        self.guidance = guidance

    def renew(self) -> None:
        if not self.active:
            raise Refused("The scanner has gone back to the door. Start the enrolment again.")
        self._ends = time.monotonic() + IDLE_SECONDS

    def give_back(self) -> None:
        self._ends = 0.0

    def deliver(self, result: Placement | DeviceError) -> None:
        """For the capture loop."""
        self.wanted.clear()
        reading = result.reading if isinstance(result, Placement) else None
        self.advice = reading.message if isinstance(reading, Retry) else ""
        self._delivered.put(result)
