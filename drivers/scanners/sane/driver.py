"""A SANE scanner, kept at arm's length.

A stuck backend ignores cancellation and signals, and a scan can reset signal handlers. So SANE runs in a
child process that is killed at a deadline. The child lives on between scans, as many scanners recalibrate
whenever their driver starts.
"""

import fcntl
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any

import numpy as np

from drivers.errors import DeviceError, IncompleteScan
from drivers.scanners.sane.config import write_local_config
from drivers.scanners.sane.device import Attached
from drivers.scanners.scanner import Scan, ScannerInfo

START_SECONDS = 10  # allowed on top of the deadline for Python to start on a small, busy machine
PARK_SECONDS = 3  # for an idle driver to park the carriage and switch off the lamp


class _Child:
    def __init__(self) -> None:
        self._busy = False
        with ExitStack() as resources:
            environment = dict(os.environ, OMP_NUM_THREADS="1")
            if "SANE_CONFIG_DIR" not in environment:
                folder = resources.enter_context(tempfile.TemporaryDirectory(prefix="hand-kiosk-sane-"))
                write_local_config(Path(folder))
                environment["SANE_CONFIG_DIR"] = folder
            self._socket, far_end = map(resources.enter_context, socket.socketpair())
            self._replies = resources.enter_context(self._socket.makefile("rb"))
            lifeline, held_end = os.pipe()
            resources.callback(os.close, held_end)
            with far_end, os.fdopen(lifeline):
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-m", "drivers.scanners.sane.child", str(far_end.fileno())],
                    stdin=lifeline,
                    stdout=subprocess.DEVNULL,
                    pass_fds=[far_end.fileno()],
                    env=environment,
                    process_group=0,
                )
                # The kernel kills the child's group once `held_end` closes, even if we die of SIGKILL.
                fcntl.fcntl(lifeline, fcntl.F_SETOWN, -self._process.pid)
                fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
                fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
            self._resources = resources.pop_all()

    def ask(self, seconds: float, **request: object) -> tuple[dict[str, Any], bytes]:
        self._busy = True
        try:
            self._socket.settimeout(seconds)
            self._socket.sendall(json.dumps(request).encode() + b"\n")
            reply = json.loads(self._replies.readline())
            if len(pixels := self._replies.read(reply["bytes"])) < reply["bytes"]:
                raise EOFError
        except TimeoutError:
            raise DeviceError(
                f"The scanner did not answer within {seconds:g} s. If this goes on, unplug it for a moment."
            ) from None
        except (OSError, ValueError, EOFError):
            raise DeviceError(
                "The scanner's driver stopped. If this goes on, run `hand-kiosk doctor`."
            ) from None
        if "fault" in reply:
            raise DeviceError(reply["fault"])
        self._busy = False
        if "incomplete" in reply:
            raise IncompleteScan(reply["incomplete"])
        return reply, pixels

    def close(self) -> None:
        self._socket.shutdown(socket.SHUT_RDWR)
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(0 if self._busy else PARK_SECONDS)
        self._process.kill()
        with suppress(subprocess.TimeoutExpired):  # stuck in the kernel; subprocess reaps it later
            self._process.wait(PARK_SECONDS)
        self._resources.close()


class SaneScanner:
    """A `Scanner`. After a fault it starts afresh, and so finds a re-plugged scanner under its new name."""

    def __init__(
        self, device: str, options: Mapping[str, Any], deadline_seconds: float, dpi: float | None = None
    ) -> None:
        self._device = device
        self._options = dict(options)
        self._deadline_seconds = deadline_seconds
        self._dpi = dpi
        self._child: _Child | None = None
        self._closing = threading.Lock()

    def open(self) -> ScannerInfo:
        self._opened()
        return self._info

    def pressed(self) -> bool:
        reply, _ = self._ask(self._opened(), self._deadline_seconds, call="pressed")
        return bool(reply["pressed"])

    def scan(self) -> Scan:
        reply, pixels = self._ask(self._opened(), self._deadline_seconds, call="scan")
        image = np.frombuffer(pixels, np.uint8).reshape(reply["shape"])
        return Scan(image.copy(), self._dpi or reply["dpi"])

    def close(self) -> None:
        with self._closing:
            child, self._child = self._child, None
            if child:
                child.close()

    def _opened(self) -> _Child:
        if child := self._child:
            return child
        child = self._child = _start_child()
        seconds = self._deadline_seconds + START_SECONDS
        reply, _ = self._ask(child, seconds, call="open", device=self._device, options=self._options)
        self._info = ScannerInfo(reply["name"], reply["has_button"])
        return child

    def _ask(self, child: _Child, seconds: float, **request: object) -> tuple[dict[str, Any], bytes]:
        try:
            return child.ask(seconds, **request)
        except IncompleteScan:
            raise
        except DeviceError:
            self.close()
            raise


def attached_scanners(deadline_seconds: float) -> list[Attached]:
    with closing(_start_child()) as child:
        reply, _ = child.ask(deadline_seconds + START_SECONDS, call="list")
    return [Attached(*device) for device in reply["attached"]]


def _start_child() -> _Child:
    try:
        return _Child()
    except OSError as error:
        raise DeviceError(f"The scanner's driver could not start: {error}.") from error
