"""The capture loop: the one thread that owns the scanner, from a trigger to an attempt at the gate."""

import threading
import time
from collections.abc import Callable
from math import inf

from drivers.errors import DeviceError
from drivers.scanners.scanner import Scan, Scanner
from enrollment.errors import Refused
from kiosk.door.capture.hand_attempts import HandAttempts
from kiosk.door.capture.lease import ScannerLease
from kiosk.door.events import Timing
from kiosk.door.health import HealthMonitor, Part
from kiosk.door.loop import Loop
from kiosk.door.store.journal import Journal
from kiosk.recognition.placement import examine, scan_glass
from kiosk.settings.sections import ScannerSettings, Settings
from kiosk.vision.retry import Retry

REOPEN_SECONDS = (0.25, 5.0)  # at first, and at most: each try starts the scanner's driver afresh
SPARE_SECONDS = 60.0  # of a turn, beyond the scanner's deadlines


class Capture(Loop):
    def __init__(
        self,
        settings: Callable[[], Settings],
        make_scanner: Callable[[ScannerSettings], Scanner],
        journal: Journal,
        monitor: HealthMonitor,
        attempts: HandAttempts,
    ) -> None:
        super().__init__()
        self.scanning = False  # for somebody who asked; a look at the glass does not count
        self.trigger = ""  # once the scanner has said whether it has a button
        self._settings = settings
        self._make_scanner = make_scanner
        self._journal = journal
        self._monitor = monitor
        self._attempts = attempts
        self._config = settings().scanner
        self._scanner = make_scanner(self._config)
        self._asked = threading.Event()
        self._lease: ScannerLease | None = None
        self._lending = threading.Lock()
        self._look_at = -inf
        self._reopen_seconds = REOPEN_SECONDS[0]

    @property
    def lease(self) -> ScannerLease | None:
        lease = self._lease
        return lease if lease and lease.active else None

    def ask(self) -> None:
        """A touch on the screen, or the button on the relay board."""
        if not self.lease:
            self._asked.set()
            self.wake()

    def lend(self, holder: str) -> ScannerLease:
        with self._lending:
            self._lease = lease = self.lease or ScannerLease(holder)
        if lease.holder != holder:
            raise Refused("The scanner is in use for another enrolment. Try again in a minute.")
        lease.renew()
        return lease

    def turn(self) -> float:
        self._follow(self._settings().scanner)
        try:
            self._open()
            if lease := self.lease:
                self._serve_desk(lease)
            elif not self._attempts.pause_left:
                self._serve_door()
        except DeviceError as error:
            return self._rest_after(error)
        self._monitor.report(Part.SCANNER, None)
        self._reopen_seconds = REOPEN_SECONDS[0]
        return min(self._config.poll_seconds, self._config.presence_seconds)

    def stop(self) -> None:
        self._stopping = True
        self._scanner.close()  # ends a scan that is under way
        super().stop()

    def finish(self) -> None:
        self._scanner.close()

    def _open(self) -> None:
        info, trigger = self._scanner.open(), self._config.trigger
        if trigger == "auto" or self._drops_files:
            trigger = "button" if info.has_button else "presence"
        if trigger == "button" and not info.has_button:
            raise DeviceError(f"{info.name} has no button. Choose another scanner.trigger.")
        self.trigger = trigger
        self._monitor.update(scanner=info.name)

    def _pressed(self) -> bool:
        return self.trigger == "button" and self._scanner.pressed()

    def _serve_door(self) -> None:
        lease = self._lease
        asked = self._pressed() or self._asked.is_set()
        watching = self.trigger == "presence" and self._attempts.expects_hand
        if not asked and not (watching and time.monotonic() >= self._look_at):
            return
        claim, self.scanning = self._attempts.claim, asked
        try:
            scan = self._scan()
            if self.lease or self._lease is not lease:  # the desk took the scanner while the carriage ran
                self._attempts.look_away()
            else:
                self._attempts.consider(scan, claim, asked=asked, watching=watching)
        except Exception as error:  # whatever it is, the attempt is logged and answered
            if asked and not self._stopping:
                self._attempts.fail(error)
            raise
        finally:
            self.scanning = False

    def _serve_desk(self, lease: ScannerLease) -> None:
        self._attempts.look_away()
        self._asked.clear()
        # Every waiting file is the desk's, even if the lease ends meanwhile. A button is only drained.
        while (self._pressed() and self._drops_files) or (lease.wanted.is_set() and not self._drops_files):
            lease.scanning = True
            try:
                lease.deliver(examine(self._scan()))
            finally:
                lease.scanning = False

    def _scan(self) -> Scan | Retry:
        started = time.monotonic()
        scan = scan_glass(self._scanner)
        self._journal.publish(Timing("scan", time.monotonic() - started))
        # Pressing again while the carriage runs is impatience, not a second placement.
        self._asked.clear()
        if not self._drops_files:
            self._pressed()
        self._look_at = time.monotonic() + self._config.presence_seconds
        return scan

    def _rest_after(self, error: DeviceError) -> float:
        self._asked.clear()  # whoever asked will have left by the time that the scanner is back
        if (lease := self.lease) and lease.wanted.is_set():
            lease.deliver(error)
        if not self._stopping:
            self._monitor.report(Part.SCANNER, str(error))
        self._look_at = -inf
        rest, self._reopen_seconds = self._reopen_seconds, min(2 * self._reopen_seconds, REOPEN_SECONDS[1])
        return rest

    def _follow(self, config: ScannerSettings) -> None:
        self.patience = 4 * config.deadline_seconds + SPARE_SECONDS  # open, poll, scan and poll again
        if config != self._config:
            self._scanner.close()
            self._config, self._scanner = config, self._make_scanner(config)

    @property
    def _drops_files(self) -> bool:
        return self._config.driver == "folder"
