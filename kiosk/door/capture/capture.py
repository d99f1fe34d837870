"""The one thread that uses the scanner. It tells the inbox what happens, and does as it is told."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from drivers.errors import BadImage, DeviceError, IncompleteScan
from drivers.scanners.scanner import Scan, ScannerInfo
from kiosk.door.capture import signals as s
from kiosk.door.capture.band import Band, learned
from kiosk.door.capture.inbox import Inbox
from kiosk.door.capture.lease import ScannerLease
from kiosk.door.capture.looks import HandScan, Look, progress_of
from kiosk.door.capture.presence import Lookout, scan_strip
from kiosk.door.capture.snapshot import Snapshot, snapshot
from kiosk.door.capture.state import Borrower, CaptureState
from kiosk.door.capture.trigger import Trigger, choose_trigger
from kiosk.door.events import Timing
from kiosk.door.gate import Gate
from kiosk.door.hand_attempts import HandAttempts
from kiosk.door.health import Health, HealthMonitor, Part
from kiosk.door.loop import Loop
from kiosk.door.store.journal import Journal
from kiosk.recognition.placement import examine, unusable
from kiosk.settings.sections import Settings
from kiosk.vision.retry import Retry

REOPEN_SECONDS = (0.25, 5.0)  # at first, and at most: each try starts the scanner's driver afresh
DEADLINES_A_TURN = 6  # open, poll, a strip, two passes and another poll
SPARE_SECONDS = 60.0  # of a turn, beyond those
SCANS = (s.Peek, s.Check, s.ScanForDoor, s.ScanForLease)


@dataclass(frozen=True)
class ScannerStatus:
    info: ScannerInfo | None  # None until it has been opened
    trigger: Trigger | None
    band: Band | None  # None until it has been learned


class Capture(Loop):
    def __init__(
        self,
        settings: Callable[[], Settings],
        journal: Journal,
        monitor: HealthMonitor,
        gate: Gate,
        hands: HandAttempts,
    ) -> None:
        super().__init__()
        self._settings = settings
        self._journal = journal
        self._monitor = monitor
        self._gate = gate
        self._hands = hands
        self._inbox = Inbox(settings)
        self._config = settings().scanner
        self._scanner = self._config.make()
        self._lookout = Lookout()
        self._reopen_seconds = REOPEN_SECONDS[0]
        self._in_scan = False

    # For any thread

    def send(self, input: s.PersonInput | s.LeaseInput) -> CaptureState:
        state, _ = self._inbox.send(input)
        if state.asked or (state.lease and state.lease.wanted):
            self.wake()
        return state

    def state(self) -> CaptureState:
        return self._inbox.state

    def snapshot(self, health: Health) -> Snapshot:
        return snapshot(self.state(), health, self._inbox.moment())

    def status(self) -> ScannerStatus:
        state = self.state()
        return ScannerStatus(state.scanner, state.trigger, learned(state.palms))

    def lend(self, holder: str) -> ScannerLease:
        return ScannerLease.take(self.send, self.state, holder)

    def stop(self) -> None:
        self._stopping = True
        self.send(s.Cancelled())
        if lease := self.state().lease:
            self.send(s.GivenBack(lease.borrower))
        self._scanner.close()  # ends a scan that is under way
        super().stop()

    # On its own thread

    def turn(self) -> float:
        self._follow()
        try:
            self._open()
            if self.has_turned.is_set():  # the door is ready before its first scan, which may hang
                self._report(s.Idle())
        except Exception as error:  # whatever it is, whoever waits is answered
            in_scan, self._in_scan = self._in_scan, False
            if not self._stopping:
                self._report(s.Failed(error, in_scan))
            if not isinstance(error, DeviceError):
                raise
            rest, self._reopen_seconds = (
                self._reopen_seconds,
                min(2 * self._reopen_seconds, REOPEN_SECONDS[1]),
            )
            return rest
        self._reopen_seconds = REOPEN_SECONDS[0]
        return min(self._config.poll_seconds, self._config.presence_seconds)

    def finish(self) -> None:
        self._scanner.close()

    def _follow(self) -> None:
        config = self._settings().scanner
        self.patience = DEADLINES_A_TURN * config.deadline_seconds + SPARE_SECONDS
        if config != self._config:
            self._scanner.close()
            self._config, self._scanner, self._lookout = config, config.make(), Lookout()

    def _open(self) -> None:
        info = self._scanner.open()
        self._report(s.Opened(info, choose_trigger(self._settings(), info)))
        self._monitor.update(scanner=info.name)

    def _report(self, news: s.ScannerInput) -> None:
        """And do all that follows from it."""
        actions = deque(self._inbox.send(news)[1])
        while actions and not self._stopping:
            action = actions.popleft()
            self._in_scan = isinstance(action, SCANS)
            if sequel := self._do(action):
                actions += self._inbox.send(sequel)[1]
            self._in_scan = False

    def _do(self, action: s.Action) -> s.ScannerInput | None:
        match action:
            case s.Poll():
                return s.Polled(self._pressed())
            case s.Peek():
                return self._peek()
            case s.Check(whole):
                self._check(whole)
            case s.ScanForDoor(typed, band):
                self._scan_for_door(typed, band)
            case s.ScanForLease(borrower):
                self._scan_for_lease(borrower)
            case s.Judge(found, typed, since):
                self._hands.judge(found, typed, since)
            case s.Conclude(decision):
                self._gate.attempt(lambda: decision)
            case s.Deliver(borrower, result):
                borrower.results.put(result)
            case s.Report(fault):
                self._monitor.report(Part.SCANNER, fault)
        return None

    def _pressed(self) -> bool:
        return self._scanner.open().has_button and self._scanner.pressed()

    def _peek(self) -> s.Peeked:
        started = time.monotonic()
        changed = self._lookout.sees_change(self._scanner)
        self._journal.publish(Timing("scan", time.monotonic() - started))
        return s.Peeked(changed, self._lookout.problem)

    def _check(self, whole: bool) -> None:
        """After a fault the carriage must cross the whole glass, as a jam may lie anywhere."""
        try:
            self._scanner.scan() if whole else scan_strip(self._scanner, 0)
        except IncompleteScan:
            if whole:
                raise
        self._report(s.Checked())

    def _scan_for_door(self, typed: str | None, band: Band | None) -> None:
        started = time.monotonic()
        scan = HandScan(self._scanner, band, partial(self._hands.recognize, typed=typed), self._go_on)
        result = scan.run()
        ended = result.at if isinstance(result, Look) else time.monotonic()
        self._journal.publish(Timing("scan", ended - started))
        if isinstance(result, Look):
            self._journal.publish(Timing("match", time.monotonic() - ended))
        self._report(s.Scanned(result))
        if result:
            self._lookout.explain(result, scan.picture)
        if self._scanner.open().on_demand:
            self._pressed()  # a press while the carriage ran was impatience, not a second placement

    def _go_on(self, progress: float) -> bool:
        attempt = self._inbox.send(s.Progressed(progress))[0].attempt
        return attempt is not None and not attempt.abandoned

    def _scan_for_lease(self, borrower: Borrower) -> None:
        """Every file that waits is the borrower's, even if the lease ends meanwhile."""
        self._lookout.lose_track()
        while True:
            started = time.monotonic()
            scan = self._whole_glass()
            seconds = time.monotonic() - started
            self._journal.publish(Timing("scan", seconds))
            self._report(s.ScannedForLease(borrower, examine(scan, whole=True), seconds))
            if not self._pressed() or self._scanner.open().on_demand:
                return

    def _whole_glass(self) -> Scan | Retry:
        try:
            for swath in self._scanner.sweep():
                self._inbox.send(s.Progressed(progress_of(swath)))
        except (IncompleteScan, BadImage) as error:
            return unusable(error)
        return swath.scan
