"""What goes into a step, from any thread, and what comes out of it, for the scanner's thread to do."""

from dataclasses import dataclass

from drivers.errors import DeviceError
from drivers.scanners.scanner import ScannerInfo
from kiosk.door.capture.band import Band
from kiosk.door.capture.guidance import Guidance
from kiosk.door.capture.looks import Look
from kiosk.door.capture.state import Borrower
from kiosk.door.capture.trigger import Trigger
from kiosk.door.decision import Decision
from kiosk.recognition.placement import Placement
from kiosk.recognition.recognizer import Recognition
from kiosk.vision.retry import Problem, Retry

# From whoever stands at the door, and from the gate


class Touched:
    """The screen, or the button on the relay board."""


@dataclass(frozen=True)
class IdTyped:
    id: str


class Cancelled: ...


class PinTyped: ...


class PinChecked: ...


@dataclass(frozen=True)
class Decided:
    decision: Decision


# From whoever borrows the scanner


@dataclass(frozen=True)
class Borrowed:
    borrower: Borrower


@dataclass(frozen=True)
class Renewed:
    borrower: Borrower
    guidance: Guidance | None = None  # None leaves either as it is
    wanted: bool | None = None


@dataclass(frozen=True)
class GivenBack:
    borrower: Borrower


# From the scanner's thread


@dataclass(frozen=True)
class Opened:
    scanner: ScannerInfo
    trigger: Trigger


class Idle: ...


@dataclass(frozen=True)
class Polled:
    pressed: bool


@dataclass(frozen=True)
class Peeked:
    changed: bool
    problem: Problem | None  # with what lies there, if it has not


@dataclass(frozen=True)
class Progressed:
    share: float


@dataclass(frozen=True)
class Scanned:
    result: Look | Retry | None


@dataclass(frozen=True)
class ScannedForLease:
    borrower: Borrower
    placement: Placement
    seconds: float


class Checked: ...


@dataclass(frozen=True)
class Failed:
    error: Exception
    in_scan: bool


# What to do


class Poll:
    """The button."""


class Peek:
    """At a strip of the glass."""


@dataclass(frozen=True)
class Check:
    """Scan, only to see that the scanner can."""

    whole: bool


@dataclass(frozen=True)
class ScanForDoor:
    typed: str | None
    band: Band | None


@dataclass(frozen=True)
class ScanForLease:
    borrower: Borrower


@dataclass(frozen=True)
class Judge:
    found: Recognition
    typed: str | None
    since: float


@dataclass(frozen=True)
class Conclude:
    """An attempt that ended before anyone could be judged."""

    decision: Decision


@dataclass(frozen=True)
class Deliver:
    borrower: Borrower
    result: Placement | DeviceError


@dataclass(frozen=True)
class Report:
    """The scanner's fault, or None for its end."""

    fault: str | None


PersonInput = Touched | IdTyped | Cancelled | PinTyped | PinChecked | Decided
LeaseInput = Borrowed | Renewed | GivenBack
ScannerInput = Opened | Idle | Polled | Peeked | Progressed | Scanned | ScannedForLease | Checked | Failed
Input = PersonInput | LeaseInput | ScannerInput
Action = Poll | Peek | Check | ScanForDoor | ScanForLease | Judge | Conclude | Deliver | Report
