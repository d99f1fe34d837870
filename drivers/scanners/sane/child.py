"""The process that SANE lives in.

Each packet on its socket is one JSON object, or `PIXELS` and then bytes of a pass. A request gets one reply,
but `sweep` gets its layout, its pixels as they come, and `ended`. `stop` ends a sweep, and has no reply.
"""

import json
import select
import socket
import sys
from contextlib import suppress
from typing import Any

from drivers.errors import DeviceError
from drivers.scanners.sane import libsane
from drivers.scanners.sane.device import SaneDevice
from drivers.scanners.sane.finding import choose_device, needs_search

PIXELS = b"#"
PACKET_BYTES = 2 * libsane.READ_BYTES
ADVICE = {
    "Device busy": "Stop whatever else uses it, such as scanbd, ipp-usb or a running hand-kiosk.",
    "Access to resource has been denied": "Add this user to the group scanner.",
    "Document feeder jammed": "Check that the carriage can move, and that its transport lock is open.",
}


class Session:
    device: SaneDevice

    def __init__(self, parent: socket.socket) -> None:
        self._parent = parent

    def serve(self) -> None:
        """Until the parent hangs up, or the first fault: after one, no backend's state can be trusted."""
        try:
            while request := self._parent.recv(PACKET_BYTES):
                self._answer(json.loads(request))
        except DeviceError as error:
            self._reply(fault=str(error))
        except libsane.SaneError as error:
            advice = ADVICE.get(str(error), "Check its cable and [scanner].")
            self._reply(fault=f"The scanner failed: {error}. {advice}")
        else:
            if hasattr(self, "device"):
                self.device.handle.close()  # switches the lamp off

    def _answer(self, request: dict[str, Any]) -> None:
        match request:
            case {"call": "list"}:
                self._reply(attached=libsane.attached())
            case {"call": "open", "device": wanted, "options": options}:
                name = choose_device(wanted, libsane.attached()) if needs_search(wanted) else wanted
                self.device = device = SaneDevice(name, options)
                self._reply(name=name, has_button=bool(device.buttons), has_window=device.has_window)
            case {"call": "pressed"}:
                self._reply(pressed=self.device.pressed())
            case {"call": "sweep", "top": top, "bottom": bottom}:
                self._sweep(top, bottom)

    def _sweep(self, top: float, bottom: float) -> None:
        self._reply(layout=self.device.start(top, bottom), has_window=self.device.has_window)
        handle = self.device.handle
        while self._parent_listens():
            if (pixels := handle.read()) is None:
                self._reply(ended=True)  # first, because cancelling may wait for the carriage
                handle.cancel()
                return
            self._parent.send(PIXELS + pixels)
        handle.cancel()  # first, because the parent may read nothing more for a long time
        self._reply(ended=True)

    def _parent_listens(self) -> bool:
        """Waits until there is room for a packet, or the parent has said to stop."""
        return not select.select([self._parent], [self._parent], [])[0]

    def _reply(self, **fields: object) -> None:
        self._parent.send(json.dumps(fields).encode())


if __name__ == "__main__":
    with socket.socket(fileno=int(sys.argv[1])) as parent, suppress(ConnectionError):
        Session(parent).serve()
