"""A simulated A4 flatbed behind the real SANE library, for tests and the benchmark.

It needs a C compiler and SANE's headers. The backend, flatbed.c, is driven through files in one folder:
`glass` (raw RGB), one named for a button to press it, and `hung` or `jammed`. It writes what it did to `log`.
"""

import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from drivers.scanners.scanner import NATIVE_DPI

DPI, GLASS_PIXELS = 75, (638, 877)
PASS_SECONDS = 0.5 + 297 / 30  # over the whole glass, without haste
BUTTONS = {  # by model
    "lide300": ("button-1", "button-2"),
    "lide220": ("scan", "copy", "email", "file", "extra", "pdf1", "pdf2", "pdf3", "pdf4"),
    "plain": (),
}

Window = Literal[
    "true", "absent", "ignored", "misplaced"
]  # the last has the right length, but starts at home


class Flatbed:
    """A process that is started with `env` finds it as its only scanner. `haste` divides every time."""

    def __init__(self, folder: Path, model: str, haste: float = 20, window: Window = "true") -> None:
        self.buttons = BUTTONS[model]
        self._folder = folder / "flatbed"
        self._folder.mkdir()
        (self._folder / "dll.conf").write_text("flatbed\n")
        (self._folder / "log").touch()
        self.env = {
            "SANE_CONFIG_DIR": str(self._folder),
            "LD_LIBRARY_PATH": _built().name,
            "FLATBED_DIR": str(self._folder),
            "FLATBED_MODEL": model,
            "FLATBED_HASTE": str(haste),
            "FLATBED_WINDOW": window,
        }
        self.clear()

    def show(self, pixels: NDArray[np.uint8], dpi: float = NATIVE_DPI) -> None:
        """Lay a picture of that resolution on the glass, against the corner where the carriage rests."""
        picture, glass = Image.fromarray(pixels), Image.new("RGB", GLASS_PIXELS)
        size = round(picture.width * DPI / dpi), round(picture.height * DPI / dpi)
        glass.paste(picture.resize(size, Image.Resampling.BICUBIC))
        (self._folder / "next").write_bytes(glass.tobytes())
        (self._folder / "next").replace(self._folder / "glass")

    def clear(self) -> None:
        self.show(np.zeros((1, 1, 3), np.uint8))

    def press(self, button: str | None = None) -> None:
        (self._folder / (button or self.buttons[0])).touch()

    def hang(self) -> None:
        (self._folder / "hung").touch()

    def jam(self) -> None:
        (self._folder / "jammed").touch()

    def mend(self) -> None:
        for fault in ("hung", "jammed"):
            (self._folder / fault).unlink(missing_ok=True)

    @property
    def passes(self) -> list[tuple[int, int]]:
        """From where to where each one scanned, in mm."""
        return [(int(entry[1]), int(entry[2])) for entry in self._log() if entry[0] == "pass"]

    @property
    def calibrations(self) -> int:
        return self._log().count(["calibrated"])

    def _log(self) -> list[list[str]]:
        return [line.split() for line in (self._folder / "log").read_text().splitlines()]


@cache
def _built() -> TemporaryDirectory[str]:
    folder = TemporaryDirectory(prefix="hand-kiosk-flatbed-")
    library = Path(folder.name, "libsane-flatbed.so.1")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, Path(__file__).with_suffix(".c")], check=True)
    return folder
