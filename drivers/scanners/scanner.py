"""What the door needs from a scanner. Places on the glass are in mm from the carriage's home."""

from collections import deque
from collections.abc import Generator
from dataclasses import dataclass
from math import inf
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:  # SANE's process starts afresh after every fault, and has no other use for numpy
    import numpy as np
    from numpy.typing import NDArray

NATIVE_DPI = 45.0  # the resolution that hands are compared at
MM_PER_INCH = 25.4


@dataclass(frozen=True, eq=False)
class Scan:
    pixels: "NDArray[np.uint8]"  # HxW grey or HxWx3 RGB
    dpi: float
    top: float = 0.0  # where on the glass its first row lay

    @property
    def bottom(self) -> float:
        return self.top + len(self.pixels) * MM_PER_INCH / self.dpi

    @property
    def corner(self) -> complex:
        """The same place as `top`, as x + iy in the scan's own pixels."""
        return 1j * self.top * self.dpi / MM_PER_INCH


@dataclass(frozen=True)
class Swath:
    """What the carriage has scanned so far."""

    scan: Scan
    end: float = inf  # where the pass will stop by itself, if that is known
    finished: bool = True


@dataclass(frozen=True)
class ScannerInfo:
    """What a scanner can do. The door asks this, and never which driver it has."""

    name: str
    has_button: bool
    on_demand: bool = True  # if not, scans arrive by themselves, each as a press of the button
    has_window: bool = False  # it can skip part of the glass


class Scanner(Protocol):
    """Use from one thread. Every call ends within a deadline, opens the device if need be, and may raise
    `DeviceError`; after one, call again to recover."""

    def open(self) -> ScannerInfo:
        """Make the device ready, without scanning."""

    def pressed(self) -> bool:
        """Whether a scan has been asked for at the device: true once for each press of its button."""

    def sweep(self, top: float = 0, bottom: float = inf) -> Generator[Swath, None, None]:
        """One pass, as it grows. Closing the generator sends the carriage home, and does not wait for it.

        Without a window, the pass covers the whole glass. It may also raise `IncompleteScan` or `BadImage`,
        which call for another try and are no fault.
        """

    def scan(self) -> Scan:
        """The whole glass."""
        return deque(self.sweep(), maxlen=1)[0].scan

    def close(self) -> None:
        """Let go of the device. Another thread may call this, to end a scan that is under way."""
