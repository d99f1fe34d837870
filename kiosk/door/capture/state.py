"""All that capture knows. It never changes in place: `step` makes the next. Times are monotonic seconds."""

from dataclasses import dataclass, field, replace
from math import inf
from queue import SimpleQueue
from typing import Self

from drivers.errors import DeviceError
from drivers.scanners.scanner import ScannerInfo
from enrollment.log.catalogue import Outcome
from kiosk.door.capture.band import Band
from kiosk.door.capture.guidance import Guidance
from kiosk.door.capture.placement_tracker import PlacementTracker
from kiosk.door.capture.trigger import Trigger
from kiosk.door.decision import Decision
from kiosk.recognition.placement import Placement
from kiosk.settings.sections import Settings
from kiosk.vision.retry import Problem

DECISION_SECONDS = 60.0  # longer than any is shown. It names a person, who may be erased


@dataclass(frozen=True)
class Moment:
    """What a step may know of the world."""

    now: float
    settings: Settings

    @property
    def needs_id(self) -> bool:
        return self.settings.door.mode == "id+hand"


@dataclass(frozen=True)
class Claim:
    """An ID that was typed. It may be nobody's."""

    id: str
    ends: float


@dataclass(frozen=True)
class Attempt:
    """A scan for the door, under way."""

    claim: Claim | None  # as it was when the scan began
    asked: bool  # by a press or a touch, rather than by a change on the glass
    abandoned: bool = False


@dataclass(frozen=True, eq=False)
class Borrower:
    name: str
    results: SimpleQueue[Placement | DeviceError] = field(default_factory=SimpleQueue)


@dataclass(frozen=True)
class Lease:
    """While there is one, no scan reaches the gate."""

    borrower: Borrower
    ends: float
    guidance: Guidance = field(default_factory=Guidance)
    advice: Problem | None = None  # after a scan that could not be used
    wanted: bool = False  # a scan, which has not been delivered yet
    presses: int = 0
    pass_seconds: float = 0.0  # of the latest scan


@dataclass(frozen=True)
class CaptureState:
    # The scanner
    scanner: ScannerInfo | None = None
    trigger: Trigger | None = None
    down: bool = False  # from a fault until a scan succeeds
    check_at: float = -inf  # when to scan, unasked, to see whether it works
    failed_scans: int = 0  # in a row
    palms: tuple[Band, ...] = ()  # where the latest members' lay
    progress: float = 0.0  # of the scan under way

    # Whoever stands at the door
    claim: Claim | None = None
    asked: bool = False  # for a scan, which has not begun yet
    attempt: Attempt | None = None
    judging: bool = False  # a hand is at the gate
    pins: int = 0  # that are being checked
    decision: Decision | None = None  # the latest, until somebody begins anew
    decided_at: float = -inf
    misses: int = 0  # unmatched hands in a row
    paused_until: float = -inf

    # A watched glass
    tracker: PlacementTracker = field(default_factory=PlacementTracker)
    advice: Problem | None = None
    peek_at: float = -inf

    lease: Lease | None = None

    def at(self, moment: Moment) -> Self:
        """Without what has lapsed."""
        claim = self.claim if self.claim and moment.needs_id and moment.now < self.claim.ends else None
        lease = self.lease if self.lease and moment.now < self.lease.ends else None
        decision = self.decision if moment.now - self.decided_at < DECISION_SECONDS else None
        return replace(self, claim=claim, lease=lease, decision=decision)

    def seconds_for_pin(self, moment: Moment) -> float:
        """That are left, after a hand at a door that needs the PIN too."""
        if not self.decision or self.decision.outcome is not Outcome.PIN_NEEDED:
            return 0
        return max(0, self.decided_at + self.decision.wait - moment.now)

    def expects_hand(self, moment: Moment) -> bool:
        return self.claim is not None or not moment.needs_id
