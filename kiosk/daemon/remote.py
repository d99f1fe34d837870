"""What a daemon does for the commands that reach it through its control socket."""

from collections.abc import Callable
from dataclasses import asdict

from drivers.errors import DeviceError
from drivers.scanners.scanner import Scan
from enrollment.errors import Refused, StoreError
from kiosk.daemon.control import Responder
from kiosk.daemon.messages import (
    AnyRequest,
    BorrowScanner,
    Failure,
    GetScanner,
    GetStatus,
    GiveOrder,
    Lock,
    LockDown,
    Picture,
    Say,
    ScanGlass,
    Scanned,
    ScannerFacts,
    Status,
)
from kiosk.door.door import Door
from kiosk.vision.retry import Retry
from kiosk.workflows.scanner.bench import BorrowedBench


class ControlSession:
    """One connection. A scanner that it borrowed goes back when it ends."""

    def __init__(self, door: Door, web_address: Callable[[], object]) -> None:
        self._door = door
        self._web_address = web_address
        self._bench: BorrowedBench | None = None

    def __enter__(self) -> Responder:
        return self._respond

    def __exit__(self, *_: object) -> None:
        if self._bench:
            self._bench.close()

    def _respond(self, request: AnyRequest) -> object:
        try:
            return self._obey(request)
        except (Refused, StoreError, DeviceError) as error:
            return Failure(error=str(error))

    def _obey(self, request: AnyRequest) -> object:
        match request:
            case GetStatus():
                address = self._web_address()
                return Status(health=self._door.health(), web=str(address) if address else None)
            case Lock():
                return self._door.lock()
            case LockDown():
                self._door.lock_down(request.actor)
                return True
            case GiveOrder():
                return self._door.obey(request.order)
            case BorrowScanner():
                self._bench = self._bench or BorrowedBench(self._door)
                return None
            case GetScanner():
                status = self._borrowed().status()
                band = (status.band.top, status.band.bottom) if status.band else None
                return ScannerFacts(
                    info=asdict(status.info), trigger=status.trigger, band=band, presses=status.presses
                )
            case Say():
                self._borrowed().say(request.guidance)
                return None
            case ScanGlass():
                scan, seconds = self._borrowed().scan()
                return Scanned(scan=scan if isinstance(scan, Retry) else _picture(scan), seconds=seconds)

    def _borrowed(self) -> BorrowedBench:
        if not self._bench:
            raise Refused("Borrow the scanner first.")
        return self._bench


def _picture(scan: Scan) -> Picture:
    return Picture(pixels=scan.pixels.tobytes(), shape=scan.pixels.shape, dpi=scan.dpi)
