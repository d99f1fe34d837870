"""A scanner that is a folder: each image file dropped into it is one placement of a hand."""

import os
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from drivers.errors import BadImage, DeviceError
from drivers.scanners.images import SUFFIXES, read_image
from drivers.scanners.scanner import NATIVE_DPI, Scan, ScannerInfo

SETTLE_SECONDS = 0.05  # a file unchanged for this long is worth reading
PATIENCE_SECONDS = 3.0  # one still unreadable after this long is damaged, not half-written
STALE_SECONDS = 60.0  # whoever made a scan this old has left, and the door must not open behind them
A4_PIXELS = (526, 383)


@dataclass(frozen=True, order=True)
class _File:
    changed: float
    path: Path
    size: int


class FolderScanner:
    """Deletes each file as it takes it. Files that were there beforehand are neither read nor deleted,
    so a start never opens the door, and naming the wrong folder destroys no pictures."""

    def __init__(self, folder: Path, dpi: float | None = None) -> None:
        self._folder = folder
        self._dpi = dpi
        self._started = time.time()
        self._first_seen: dict[_File, float] = {}
        self._taken: tuple[_File, Scan | BadImage] | None = None
        self._earlier: set[_File] | None = None
        with suppress(DeviceError):
            self.open()

    def open(self) -> ScannerInfo:
        if not (self._folder.is_dir() and os.access(self._folder, os.R_OK | os.W_OK)):
            raise DeviceError(f"The scan folder {self._folder} is missing or not writable. Create it.")
        if self._earlier is None:
            self._earlier = self._files()
        return ScannerInfo(f"folder {self._folder}", has_button=True)

    def pressed(self) -> bool:
        """Dropping a file is pressing the button."""
        self.open()
        try:
            self._taken = self._take()
        except OSError as error:
            raise DeviceError(f"Cannot delete scans in {self._folder}: {error.strerror}.") from None
        return self._taken is not None

    def scan(self) -> Scan:
        if not self._taken:
            self.pressed()
        taken, self._taken = self._taken, None
        if not taken or _stale(taken[0]):
            return Scan(np.zeros(A4_PIXELS, np.uint8), NATIVE_DPI)  # nothing lies on the glass
        if isinstance(taken[1], BadImage):
            raise taken[1]
        return taken[1]

    def close(self) -> None:
        self._taken = None

    def _files(self) -> set[_File]:
        files = set()
        for path in self._folder.glob("[!.]*"):
            with suppress(FileNotFoundError):  # renamed or removed meanwhile
                if path.suffix.lower() in SUFFIXES and path.is_file():
                    status = path.stat()
                    files.add(_File(status.st_ctime, path, status.st_size))
        return files

    def _take(self) -> tuple[_File, Scan | BadImage] | None:
        now = time.monotonic()
        new = sorted(self._files() - (self._earlier or set()))
        self._first_seen = {file: self._first_seen.get(file, now) for file in new}
        for file, since in self._first_seen.items():
            if _stale(file):
                if file.changed >= self._started:  # an older one came with a folder that was mounted late
                    file.path.unlink(missing_ok=True)
            elif now - since >= SETTLE_SECONDS:
                result: Scan | BadImage
                try:
                    result = read_image(file.path, self._dpi)
                except BadImage as error:
                    if now - since < PATIENCE_SECONDS:
                        continue
                    result = error
                file.path.unlink(missing_ok=True)
                return file, result
        return None


def _stale(file: _File) -> bool:
    return time.time() - file.changed > STALE_SECONDS
