"""The child process, as its parent sees it.

A stuck backend ignores cancellation and signals, and a scan can reset signal handlers. So SANE runs in a
process that is killed at a deadline.
"""

import fcntl
import json
import os
import select
import signal
import site
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from drivers.errors import DeviceError
from drivers.scanners.sane import child
from drivers.scanners.sane.config import write_local_config

PARK_SECONDS = 3  # for an idle driver to park the carriage and switch off the lamp

Reply = dict[str, Any]


class SaneProcess:
    """Every method but `close` raises `DeviceError`, after which the process is of no more use."""

    def __init__(self) -> None:
        self.busy = False  # it owes a reply
        self._seconds = self._deadline = 0.0
        try:
            self._start()
        except OSError as error:
            raise DeviceError(f"The scanner's driver could not start: {error}.") from error

    def ask(self, seconds: float, call: str, **details: object) -> Reply:
        """The reply, and all that follows it, must come within `seconds`."""
        self._seconds, self._deadline = seconds, time.monotonic() + seconds
        while self.busy:  # with a sweep that was stopped
            self.receive()
        self.busy = True
        self.tell(call, **details)
        reply = self.receive()
        assert isinstance(reply, dict)
        return reply

    def tell(self, call: str, **details: object) -> None:
        with self._translating():
            self._socket.send(json.dumps({"call": call, **details}).encode())

    def receive(self) -> Reply | bytes:
        with self._translating():
            if (left := self._deadline - time.monotonic()) <= 0:
                raise TimeoutError
            self._socket.settimeout(left)
            packet = self._socket.recv(child.PACKET_BYTES)
            if packet.startswith(child.PIXELS):
                return packet[1:]
            reply: Reply = json.loads(packet)
        if "fault" in reply:
            raise DeviceError(reply["fault"])
        self.busy = "layout" in reply
        return reply

    def has_more(self) -> bool:
        with self._translating():
            return bool(select.select([self._socket], [], [], 0)[0])

    def close(self) -> None:
        self._socket.shutdown(socket.SHUT_RDWR)
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(0 if self.busy else PARK_SECONDS)
        self._process.kill()
        with suppress(subprocess.TimeoutExpired):  # stuck in the kernel; subprocess reaps it later
            self._process.wait(PARK_SECONDS)
        self._resources.close()

    @contextmanager
    def _translating(self) -> Iterator[None]:
        try:
            yield
        except TimeoutError:
            advice = "If this goes on, unplug it for a moment."
            raise DeviceError(f"The scanner did not answer within {self._seconds:g} s. {advice}") from None
        except (OSError, ValueError):
            raise DeviceError(
                "The scanner's driver stopped. If this goes on, run `hand-kiosk doctor`."
            ) from None

    def _start(self) -> None:
        with ExitStack() as resources:
            # genesys reads its saved calibration from HOME before each scan, and saves one only on closing.
            # Once that file was an hour old it would calibrate every time, so it is never left one to find.
            home = resources.enter_context(tempfile.TemporaryDirectory(prefix="hand-kiosk-sane-"))
            environment = dict(os.environ, HOME=home, PYTHONUSERBASE=site.getuserbase(), OMP_NUM_THREADS="1")
            if "SANE_CONFIG_DIR" not in environment:
                write_local_config(Path(home))
                environment["SANE_CONFIG_DIR"] = home
            pair = socket.socketpair(type=socket.SOCK_SEQPACKET)
            self._socket, far_end = map(resources.enter_context, pair)
            lifeline, held_end = os.pipe()
            resources.callback(os.close, held_end)
            with far_end, os.fdopen(lifeline):
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-m", child.__name__, str(far_end.fileno())],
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
