"""Serial ports, with their many errors turned into one."""

import errno
import termios
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import serial

from drivers.errors import DeviceError

REPLY_SECONDS = 0.5  # a board answers within 50 ms; the rest is for a busy host
CHECK_CABLE = "Check the cable and power."
ADVICE = {
    errno.ENOENT: f"does not exist. {CHECK_CABLE}",
    errno.EACCES: "may not be opened by this user. Add the user to the group dialout.",
    errno.EWOULDBLOCK: "is in use by another program, perhaps a running hand-kiosk.",
}


def open_port(path: Path, baud: int, timeout: float = REPLY_SECONDS) -> serial.Serial:
    with port_errors(path):
        return serial.Serial(str(path), baud, timeout=timeout, write_timeout=REPLY_SECONDS, exclusive=True)


@contextmanager
def port_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, termios.error) as error:  # an unplugged port raises termios.error, which is no OSError
        advice = ADVICE.get(getattr(error, "errno", 0), f"was lost or is no serial port. {CHECK_CABLE}")
        raise DeviceError(f"The port {path} {advice}") from error
