"""What a daemon does for the commands that reach it through its control socket."""

import secrets
from collections.abc import Callable

from drivers.errors import DeviceError
from enrollment.errors import Refused, StoreError
from kiosk.daemon.control import Responder
from kiosk.daemon.messages import (
    AnyRequest,
    BorrowScanner,
    Failure,
    GetStatus,
    GiveOrder,
    Lock,
    LockDown,
    Picture,
    ScanHand,
    Status,
)
from kiosk.door.capture.lease import ScannerLease
from kiosk.door.door import Door
from kiosk.vision.retry import Retry


class ControlSession:
    """One connection. A scanner that it borrowed goes back when it ends."""

    def __init__(self, door: Door, web_address: Callable[[], object]) -> None:
        self._door = door
        self._web_address = web_address
        self._lease: ScannerLease | None = None

    def __enter__(self) -> Responder:
        return self._respond

    def __exit__(self, *_: object) -> None:
        if self._lease:
            self._lease.give_back()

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
                self._lease = self._lease or self._door.lend_scanner(secrets.token_hex(8))
                return None
            case ScanHand():
                return self._scan()

    def _scan(self) -> Picture | Retry:
        if not self._lease:
            raise Refused("Borrow the scanner first.")
        reading = self._lease.scan().reading
        if isinstance(reading, Retry):
            return reading
        return Picture(pixels=reading.hand.pixels.tobytes(), shape=reading.hand.pixels.shape)
