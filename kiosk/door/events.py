"""What a door has to tell: its log, and whoever else listens."""

from dataclasses import dataclass
from typing import Literal

from enrollment.log.catalogue import Action, Kind, Outcome, Reason


@dataclass(frozen=True)
class Event:
    kind: Outcome | Kind | Action
    reason: Reason | None = None
    detail: str = ""  # our own particulars, never a name or an ID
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
