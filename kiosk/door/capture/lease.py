"""The scanner as its borrower holds it, for an enrolment or a test. Meanwhile no scan reaches the gate."""

import queue
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from drivers.errors import DeviceError, ScannerBusy
from kiosk.door.capture.guidance import Guidance
from kiosk.door.capture.signals import Borrowed, GivenBack, LeaseInput, Renewed
from kiosk.door.capture.state import Borrower, CaptureState, Lease
from kiosk.door.capture.trigger import Trigger
from kiosk.recognition.placement import Placement
from kiosk.vision.retry import Problem, Retry

WAIT_SECONDS = 20.0  # for a file to be dropped
STEP_SECONDS = 0.1


@dataclass(frozen=True)
class ScannerLease:
    """Once it has ended, all but `active` and `give_back` raise `ScannerBusy`."""

    _send: Callable[[LeaseInput], CaptureState]
    _state: Callable[[], CaptureState]
    _borrower: Borrower

    @classmethod
    def take(
        cls, send: Callable[[LeaseInput], CaptureState], state: Callable[[], CaptureState], holder: str
    ) -> "ScannerLease":
        lease = send(Borrowed(Borrower(holder))).lease
        if not lease or lease.borrower.name != holder:
            raise ScannerBusy("The scanner is in use for another enrolment. Try again in a minute.")
        return cls(send, state, lease.borrower)

    @property
    def active(self) -> bool:
        lease = self._state().lease
        return lease is not None and lease.borrower is self._borrower

    @property
    def presses(self) -> int:
        """Of the scanner's button, since the lease began."""
        return self._renewed().presses

    @property
    def pass_seconds(self) -> float:
        """That the latest scan took."""
        return self._renewed().pass_seconds

    def scan(self) -> Placement:
        """Scan the whole glass now, or take the next dropped file. Raises `DeviceError`."""
        self._renewed(wanted=True)
        give_up = time.monotonic() + WAIT_SECONDS
        try:
            while self._state().trigger is not Trigger.FILE or time.monotonic() < give_up:
                with suppress(queue.Empty):
                    result = self._borrower.results.get(timeout=STEP_SECONDS)
                    if isinstance(result, DeviceError):
                        raise result
                    return result
                self.renew()
        finally:
            self._send(Renewed(self._borrower, wanted=False))
        return Placement(None, Retry.because(Problem.NO_HAND))

    def say(self, guidance: Guidance) -> None:
        self._renewed(guidance)

    def renew(self) -> None:
        self._renewed()

    def give_back(self) -> None:
        self._send(GivenBack(self._borrower))

    def _renewed(self, guidance: Guidance | None = None, *, wanted: bool | None = None) -> Lease:
        lease = self._send(Renewed(self._borrower, guidance, wanted)).lease
        if not lease or lease.borrower is not self._borrower:
            raise ScannerBusy("The scanner has gone back to the door. Start again.")
        return lease
