"""One placement, one decision, for a door that watches its glass."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from math import inf
from typing import Self

from kiosk.matching.identification import same_hand
from kiosk.matching.template import Template
from kiosk.vision.retry import Problem

# Where daylight keeps the glass from ever looking empty, a hand unseen for this long has been lifted.
LIFTED_SECONDS = 30.0


class Phase(Enum):
    UNWATCHED = auto()  # at the start and after an enrolment: a hand found now was not laid for the door
    FREE = auto()  # the next usable hand gets a decision
    TAKEN = auto()  # the hand on the glass has had its decision


@dataclass(frozen=True)
class PlacementTracker:
    """Each method returns the next tracker, and whether what was seen is news. Times are monotonic."""

    phase: Phase = Phase.UNWATCHED
    seen_at: float = inf
    template: Template | None = None
    owner: str | None = None
    told: frozenset[Problem] = frozenset()

    def hand(self, template: Template, owner: str | None, now: float) -> tuple[Self, bool]:
        """A different hand is news at once: in a queue, the glass may never be seen empty."""
        news = self.phase is Phase.FREE or (self.phase is Phase.TAKEN and not self._holds(template, owner))
        kept = template if news else self.template or template
        # One poor scan in between must not earn a second grant, so an owner is forgotten only on lifting.
        return replace(self, phase=Phase.TAKEN, seen_at=now, template=kept, owner=owner or self.owner), news

    def problem(self, problem: Problem, now: float) -> tuple[Self, bool]:
        """Each problem is news once for a placement, and never while a hand is on its way off."""
        if problem is Problem.NO_HAND:
            return type(self)(Phase.FREE), False
        after = replace(self, seen_at=min(self.seen_at, now), told=self.told | {problem})
        if now - self.seen_at > LIFTED_SECONDS:
            after = type(self)(Phase.FREE, told=after.told)
        return after, after.phase is not Phase.TAKEN and problem not in self.told

    def _holds(self, template: Template, owner: str | None) -> bool:
        if owner and self.owner:
            return owner == self.owner
        return self.template is not None and same_hand(template, self.template)
