"""The site's scanner, for a command."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from drivers.errors import DeviceError
from drivers.scanners.scanner import Scan, ScannerInfo
from kiosk.cli import site
from kiosk.daemon import control
from kiosk.daemon.messages import BorrowScanner, GetScanner, Request, Say, ScanGlass, T
from kiosk.door.capture.band import Band
from kiosk.door.capture.guidance import Guidance
from kiosk.door.capture.lease import WAIT_SECONDS
from kiosk.door.capture.trigger import Trigger
from kiosk.settings.sections import Settings
from kiosk.vision.retry import Retry
from kiosk.workflows.scanner.bench import Bench, BenchStatus, OwnBench, Pass


@dataclass(frozen=True)
class DaemonsBench:
    daemon: control.Connection

    def status(self) -> BenchStatus:
        facts = self._ask(GetScanner())
        band = Band(*facts.band) if facts.band else None
        return BenchStatus(ScannerInfo(**facts.info), Trigger(facts.trigger), band, facts.presses)

    def scan(self) -> Pass:
        reply = self._ask(ScanGlass())
        if isinstance(reply.scan, Retry):
            return Pass(reply.scan, reply.seconds)
        pixels = np.frombuffer(reply.scan.pixels, np.uint8).reshape(reply.scan.shape)
        return Pass(Scan(pixels, reply.scan.dpi), reply.seconds)

    def say(self, guidance: Guidance) -> None:
        self._ask(Say(guidance=guidance))

    def _ask(self, request: Request[T]) -> T:
        try:
            return self.daemon.ask(request)
        except control.ControlError as error:
            raise DeviceError(str(error)) from None


@contextmanager
def scanner(config: Path, settings: Settings) -> Iterator[Bench]:
    """Borrowed from the running daemon, or else opened here."""
    try:
        with control.connection(config, WAIT_SECONDS + 4 * settings.scanner.deadline_seconds) as daemon:
            if daemon:
                daemon.ask(BorrowScanner())
                yield DaemonsBench(daemon)
            else:
                with closing(settings.scanner.make()) as own:
                    yield OwnBench(own, settings)
    except DeviceError as error:
        site.fail(str(error))
