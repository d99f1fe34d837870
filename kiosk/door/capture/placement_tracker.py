"""One placement, one decision, for a door that keeps scanning its glass."""

import logging
from enum import Enum, auto

from kiosk.matching.identification import same_hand
from kiosk.matching.template import Template
from kiosk.vision.retry import Problem

# Where daylight keeps the glass from ever looking empty, a hand unseen for this long has been lifted.
LIFTED_SECONDS = 30.0

log = logging.getLogger(__name__)


class Phase(Enum):
    UNWATCHED = auto()  # at the start and after an enrolment: a hand found now was not laid for the door
    FREE = auto()  # the next usable hand gets a decision
    TAKEN = auto()  # the hand on the glass has had its decision


class PlacementTracker:
    """Is told of each scan, and says whether it is news. Times are monotonic seconds."""

    def __init__(self, now: float, phase: Phase = Phase.UNWATCHED) -> None:
        self.phase = phase
        self._template: Template | None = None
        self._owner: str | None = None
        self._seen_at = now
        self._told: set[Problem] = set()

    def new_hand(self, template: Template, owner: str | None, now: float) -> bool:
        """A different hand is news at once: in a queue, the glass may never be seen empty."""
        if self.phase is Phase.UNWATCHED:
            log.info("A hand was already on the glass. It opens nothing until it is lifted and laid again.")
        elif self.phase is Phase.FREE or not self._is_held(template, owner):
            self._take(template, owner, now)
            return True
        self._take(self._template or template, owner, now)
        return False

    def _take(self, template: Template, owner: str | None, now: float) -> None:
        self.phase, self._template, self._seen_at = Phase.TAKEN, template, now
        self._owner = owner or self._owner  # one poor scan in between must not earn a second grant

    def new_problem(self, problem: Problem, now: float) -> bool:
        """Each problem is news once for a placement, and never while a hand is on its way off."""
        empty = problem is Problem.NO_HAND
        if empty or now - self._seen_at > LIFTED_SECONDS:
            self.phase, self._template, self._owner = Phase.FREE, None, None
        news = not empty and self.phase is not Phase.TAKEN and problem not in self._told
        self._told = set() if empty else self._told | {problem}
        return news

    def _is_held(self, template: Template, owner: str | None) -> bool:
        if owner and self._owner:
            return owner == self._owner
        return self._template is not None and same_hand(template, self._template)
