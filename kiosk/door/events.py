"""What a door has to tell: its log, and whoever else listens."""

from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Literal


class Outcome(StrEnum):
    """How an attempt ended. Each attempt has exactly one such event."""

    GRANTED = auto()
    REFUSED = auto()  # by policy: who it was is not in doubt
    NO_MATCH = auto()
    AMBIGUOUS = auto()
    WRONG_PIN = auto()
    DELAYED = auto()  # too many failures on this typed ID
    RETRY = auto()
    OUT_OF_SERVICE = auto()


class Kind(StrEnum):
    RELAY_CONFIRMED = auto()
    RELAY_UNCONFIRMED = auto()
    RELAY_FAILED = auto()
    DOOR_OPENED = auto()
    DOOR_CLOSED = auto()
    DOOR_FORCED = auto()
    DOOR_HELD_OPEN = auto()
    EXIT_PRESSED = auto()
    FAULT = auto()
    RECOVERED = auto()
    STARTED = auto()
    STOPPED = auto()
    RELOADED = auto()


@dataclass(frozen=True)
class Event:
    kind: Outcome | Kind
    reason: str = ""  # our own words, never a name or an ID
    attempt: str | None = None
    person: str | None = None  # a key
    other: str | None = None  # the second person of an ambiguous match
    score: float | None = None
    actor: str | None = None
    note: str = ""  # what somebody typed
    person_id: str | None = None  # for listeners; the log knows people only by their key


@dataclass(frozen=True)
class Timing:
    stage: Literal["scan", "match"]
    seconds: float
