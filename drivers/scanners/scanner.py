"""What the door needs from a scanner."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

NATIVE_DPI = 45.0  # the resolution that hands are compared at


@dataclass(frozen=True, eq=False)
class Scan:
    pixels: NDArray[np.uint8]  # HxW grey or HxWx3 RGB
    dpi: float


@dataclass(frozen=True)
class ScannerInfo:
    name: str
    has_button: bool


class Scanner(Protocol):
    """Use from one thread. Every call ends within a deadline, opens the device if need be, and may raise
    `DeviceError`; after one, call again to recover."""

    def open(self) -> ScannerInfo:
        """Make the device ready, without scanning."""

    def pressed(self) -> bool:
        """Whether a scan has been asked for at the device: true once for each press of its button."""

    def scan(self) -> Scan:
        """May also raise `IncompleteScan` or `BadImage`, which call for another try and are no fault."""

    def close(self) -> None:
        """Let go of the device. Another thread may call this, to end a scan that is under way."""
