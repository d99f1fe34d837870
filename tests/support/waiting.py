import time
from contextlib import suppress

from drivers.errors import DeviceError


def eventually(condition, seconds=20):
    """Wait until `condition` is true without raising a device's error."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(DeviceError):
            if condition():
                return
        time.sleep(0.01)
    assert condition()
