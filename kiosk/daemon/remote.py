"""What a daemon does for the commands that reach it through its control socket."""

import base64
import secrets
from collections.abc import Callable
from dataclasses import asdict

from drivers.errors import DeviceError
from enrollment.errors import StoreError
from kiosk.daemon.control import Message
from kiosk.door.capture.lease import ScannerLease
from kiosk.door.door import Door
from kiosk.vision.retry import Retry


class ControlSession:
    """One connection. A scanner that it borrowed goes back when it ends."""

    def __init__(self, door: Door, web_address: Callable[[], object]) -> None:
        self._door = door
        self._web_address = web_address
        self._lease: ScannerLease | None = None

    def __enter__(self) -> Callable[[Message], Message]:
        return self._respond

    def __exit__(self, *_: object) -> None:
        if self._lease:
            self._lease.give_back()

    def _respond(self, request: Message) -> Message:
        try:
            return self._obey(request)
        except (StoreError, DeviceError) as error:
            return {"error": str(error)}

    def _obey(self, request: Message) -> Message:
        match request:
            case {"command": "health"}:
                address = self._web_address()
                return asdict(self._door.health()) | {"web": str(address) if address else None}
            case {"command": "lock"}:
                return asdict(self._door.lock())
            case {"command": "open", "actor": str(actor), "reason": str(reason)}:
                decision = self._door.open_once(actor, reason)
                return {"delivery": decision.delivery, "reason": decision.reason}
            case {"command": "borrow"} if not self._lease:
                self._lease = self._door.lend_scanner(secrets.token_hex(8))
                return {}
            case {"command": "scan"} if self._lease:
                reading = self._lease.scan().reading
                if isinstance(reading, Retry):
                    return asdict(reading)
                pixels = reading.hand.pixels
                return {"pixels": base64.b64encode(pixels.tobytes()).decode(), "shape": pixels.shape}
        return {"error": "The running hand-kiosk does not know this request. After an upgrade, restart it."}
