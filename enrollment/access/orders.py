"""What staff order a door to do, and what it answers."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum, auto

from enrollment.log.catalogue import Reason

LONGEST_UNLOCK_HOURS = 24  # so that a mistyped date cannot leave a door unlocked for a year


class Verb(StrEnum):
    OPEN = auto()
    UNLOCK = auto()
    RELOCK = auto()


@dataclass(frozen=True)
class Order:
    verb: Verb
    actor: str
    note: str = ""  # why, as typed
    until: datetime | None = None  # an unlock ends then, by the door's clock,
    seconds: float = 0.0  # or after these, should that clock be slow


@dataclass(frozen=True)
class Receipt:
    """A door's answer to an order."""

    done: bool
    confirmed: bool = False  # by the relay; not every board can
    reason: Reason | None = None  # why not
    detail: str = ""

    @property
    def explanation(self) -> str:
        return ": ".join(filter(None, (self.reason, self.detail)))
