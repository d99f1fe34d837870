"""A SANE scanner. Its process lives on between scans, as many scanners calibrate whenever theirs starts."""

import threading
from collections.abc import Generator, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from drivers.errors import DeviceError, IncompleteScan
from drivers.scanners.sane.device import Layout
from drivers.scanners.sane.libsane import Attached
from drivers.scanners.sane.process import SaneProcess
from drivers.scanners.scanner import MM_PER_INCH, Scan, Scanner, ScannerInfo, Swath

START_SECONDS = 10  # allowed on top of the deadline for Python to start on a small, busy machine


class SaneScanner(Scanner):
    """After a fault it starts afresh, and so finds a re-plugged scanner under its new name."""

    def __init__(
        self, device: str, options: Mapping[str, Any], deadline_seconds: float, dpi: float | None = None
    ) -> None:
        self._device = device
        self._options = dict(options)
        self._deadline_seconds = deadline_seconds
        self._dpi = dpi
        self._process: SaneProcess | None = None
        self._info: ScannerInfo
        self._closing = threading.Lock()

    def open(self) -> ScannerInfo:
        with self._opened():
            return self._info

    def pressed(self) -> bool:
        with self._opened() as process:
            return bool(process.ask(self._deadline_seconds, "pressed")["pressed"])

    def sweep(self, top: float = 0, bottom: float = inf) -> Generator[Swath, None, None]:
        with self._opened() as process:
            reply = process.ask(self._deadline_seconds, "sweep", top=top, bottom=bottom)
            self._info = replace(self._info, has_window=reply["has_window"])
            picture = _Picture(Layout(*reply["layout"]), self._dpi)
            try:
                while isinstance(pixels := process.receive(), bytes):
                    picture.add(pixels)
                    if picture.lines and not process.has_more():
                        yield picture.swath(finished=False)
            except GeneratorExit:
                with suppress(DeviceError):  # the next call will meet it again
                    process.tell("stop")
                raise
        if picture.lines < max(1, picture.layout.lines):
            raise IncompleteScan(f"The scan stopped after {picture.lines} lines. Try again.")
        yield picture.swath(finished=True)

    def close(self) -> None:
        with self._closing:
            process, self._process = self._process, None
            if process:
                process.close()

    @contextmanager
    def _opened(self) -> Iterator[SaneProcess]:
        try:
            if not (process := self._process):
                process = self._process = SaneProcess()
                seconds = self._deadline_seconds + START_SECONDS
                self._info = ScannerInfo(
                    **process.ask(seconds, "open", device=self._device, options=self._options)
                )
            yield process
        except DeviceError:
            self.close()
            raise


class _Picture:
    """The bytes of a pass. What has been handed out never changes, and is not copied."""

    def __init__(self, layout: Layout, true_dpi: float | None) -> None:
        self.layout = layout
        self._dpi = true_dpi or layout.dpi
        self._bytes: NDArray[np.uint8] = np.empty(0, np.uint8)
        self._filled = 0

    @property
    def lines(self) -> int:
        return self._filled // self.layout.line_bytes

    def add(self, pixels: bytes) -> None:
        start, self._filled = self._filled, self._filled + len(pixels)
        if self._filled > len(self._bytes):
            self._bytes = np.concatenate([self._bytes[:start], np.empty(self._filled, np.uint8)])
        self._bytes[start : self._filled] = np.frombuffer(pixels, np.uint8)

    def swath(self, *, finished: bool) -> Swath:
        top, _, lines, line_bytes, width, channels = self.layout
        rows = self._bytes[: self.lines * line_bytes].reshape(-1, line_bytes)[:, : width * channels]
        pixels = rows.reshape(-1, width, 3) if channels == 3 else rows
        end = top + lines * MM_PER_INCH / self._dpi if lines > 0 else inf
        return Swath(Scan(pixels, self._dpi, top), end, finished)


def attached_scanners(deadline_seconds: float) -> list[Attached]:
    with closing(SaneProcess()) as process:
        return [
            Attached(*device) for device in process.ask(deadline_seconds + START_SECONDS, "list")["attached"]
        ]
