"""The process that SANE lives in.

It answers each line of JSON on the socket that it is given with one line of JSON; a scan's pixels follow raw.
"""

import json
import socket
import sys
from typing import Any

from drivers.errors import DeviceError, IncompleteScan
from drivers.scanners.sane.device import Attached, SaneDevice, choose_device, needs_search

ADVICE = {
    "Device busy": "Stop whatever else uses it, such as scanbd, ipp-usb or a running hand-kiosk.",
    "Access to resource has been denied": "Add this user to the group scanner.",
}


class Session:
    device: SaneDevice

    def __init__(self) -> None:
        try:
            import sane
        except ImportError as error:
            raise DeviceError(
                "python-sane is not installed. Install libsane-dev, then hand-kiosk with its extra `sane`."
            ) from error
        self.sane = sane
        sane.init()

    def answer(self, request: dict[str, Any]) -> tuple[dict[str, Any], bytes]:
        match request:
            case {"call": "list"}:
                return {"attached": self._attached()}, b""
            case {"call": "open", "device": wanted, "options": options}:
                name = choose_device(wanted, self._attached()) if needs_search(wanted) else wanted
                self.device = SaneDevice(self.sane.open(name), options)
                return {"name": name, "has_button": bool(self.device.buttons)}, b""
            case {"call": "pressed"}:
                return {"pressed": self.device.pressed()}, b""
            case _:
                scan = self.device.scan()
                return {"shape": scan.pixels.shape, "dpi": scan.dpi}, scan.pixels.tobytes()

    def _attached(self) -> list[Attached]:
        return [Attached(*device) for device in self.sane.get_devices(localOnly=True)]


def serve(connection: socket.socket) -> None:
    session = None
    for line in connection.makefile("rb"):
        pixels = b""
        try:
            session = session or Session()
            reply, pixels = session.answer(json.loads(line))
        except DeviceError as error:
            reply = {"incomplete" if isinstance(error, IncompleteScan) else "fault": str(error)}
        except Exception as error:  # python-sane raises several types, with nothing but text in them
            advice = ADVICE.get(str(error), "Check its cable and [scanner], then run `hand-kiosk doctor`.")
            reply = {"fault": f"The scanner failed: {error}. {advice}"}
        connection.sendall(json.dumps(reply | {"bytes": len(pixels)}).encode() + b"\n" + pixels)


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])))
