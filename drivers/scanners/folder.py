"""A scanner that is a folder: each image file dropped into it is one placement of a hand."""

import os
import time
import zlib
from collections.abc import Generator
from contextlib import suppress
from dataclasses import dataclass
from math import inf
from pathlib import Path

import numpy as np

from drivers.errors import BadImage, DeviceError
from drivers.scanners.images import SUFFIXES, read_image
from drivers.scanners.scanner import NATIVE_DPI, Scan, Scanner, ScannerInfo, Swath

SETTLE_SECONDS = 0.05  # a file unchanged for this long is worth reading
PATIENCE_SECONDS = 3.0  # one still unreadable after this long is damaged, not half-written
STALE_SECONDS = 60.0  # whoever made a scan this old has left, and the door must not open behind them
TICK_SECONDS = 0.05  # by which a file's time may lag behind the clock
SAMPLE_BYTES = 1 << 18  # from the middle of a file; enough to tell one scan from another
A4_PIXELS = (526, 383)


@dataclass(frozen=True, order=True)
class _File:
    changed: float  # in any way, its name and permissions included
    path: Path
    size: int
    inode: int


class FolderScanner(Scanner):
    """Deletes each file as it takes it. Files that were there beforehand are neither taken nor deleted,
    so a start never opens the door, and naming the wrong folder destroys no pictures. Renaming or touching
    such a file does not make it new: only another picture in it does."""

    def __init__(self, folder: Path, dpi: float | None = None) -> None:
        self._folder = folder
        self._dpi = dpi
        self._started = time.time() - TICK_SECONDS
        self._first_seen: dict[_File, float] = {}
        self._taken: tuple[_File, Scan | BadImage] | None = None
        self._earlier: dict[_File, int | None] | None = None  # each with its checksum
        with suppress(DeviceError):
            self.open()

    def open(self) -> ScannerInfo:
        if not (self._folder.is_dir() and os.access(self._folder, os.R_OK | os.W_OK)):
            raise DeviceError(f"The scan folder {self._folder} is missing or not writable. Create it.")
        if self._earlier is None:
            self._earlier = {file: _checksum(file) for file in self._files()}
        return ScannerInfo(f"folder {self._folder}", has_button=True, on_demand=False)

    def pressed(self) -> bool:
        """Dropping a file is pressing the button."""
        self.open()
        try:
            self._taken = self._take()
        except OSError as error:
            raise DeviceError(f"Cannot delete scans in {self._folder}: {error.strerror}.") from None
        return self._taken is not None

    def sweep(self, top: float = 0, bottom: float = inf) -> Generator[Swath, None, None]:
        if not self._taken:
            self.pressed()
        taken, self._taken = self._taken, None
        if not taken or _stale(taken[0]):
            yield Swath(Scan(np.zeros(A4_PIXELS, np.uint8), NATIVE_DPI))  # nothing lies on the glass
        elif isinstance(taken[1], BadImage):
            raise taken[1]
        else:
            yield Swath(taken[1])

    def close(self) -> None:
        self._taken = None

    def _files(self) -> set[_File]:
        files = set()
        for path in self._folder.glob("*"):
            with suppress(FileNotFoundError):  # renamed or removed meanwhile
                if path.is_file():
                    status = path.stat()
                    files.add(_File(status.st_ctime, path, status.st_size, status.st_ino))
        return files

    def _dropped(self) -> list[_File]:
        """The pictures that have come since the start, oldest first."""
        files, before = self._files(), self._earlier or {}
        self._earlier = {file: before[file] for file in files & before.keys()}
        for file in files - before.keys():
            known = {
                checksum
                for old, checksum in before.items()
                if (old.inode, old.size) == (file.inode, file.size)
            }
            mounted_late = file.changed < self._started
            if mounted_late or (known and known & {None, _checksum(file)}):
                self._earlier[file] = _checksum(file)
        return sorted(file for file in files - self._earlier.keys() if _is_picture(file.path))

    def _take(self) -> tuple[_File, Scan | BadImage] | None:
        now = time.monotonic()
        self._first_seen = {file: self._first_seen.get(file, now) for file in self._dropped()}
        for file, since in self._first_seen.items():
            if _stale(file):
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


def _is_picture(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and not path.name.startswith(".")


def _checksum(file: _File) -> int | None:
    """None if it cannot be read, as before a `chmod`."""
    with suppress(OSError), file.path.open("rb") as content:
        content.seek(max(0, file.size - SAMPLE_BYTES) // 2)
        return zlib.crc32(content.read(SAMPLE_BYTES))
    return None


def _stale(file: _File) -> bool:
    return time.time() - file.changed > STALE_SECONDS
