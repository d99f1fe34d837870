"""From a scan at the door to an attempt at the gate."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from math import inf

from drivers.scanners.scanner import Scan
from enrollment.errors import Refused, StoreError
from enrollment.log.catalogue import Outcome, Reason
from kiosk.door.capture.placement_tracker import Phase, PlacementTracker
from kiosk.door.decision import Decision
from kiosk.door.events import Timing
from kiosk.door.gate import Gate, out_of_service
from kiosk.door.hand_attempts import HandAttempts as HandJudge
from kiosk.door.store.journal import Journal
from kiosk.matching.identification import Match
from kiosk.matching.template import Template
from kiosk.recognition.placement import examine
from kiosk.recognition.recognizer import Recognition
from kiosk.settings.sections import Settings
from kiosk.vision.retry import Problem, Retry

CLAIM_SECONDS = 30.0  # from typing an ID to the start of its scan
PAUSES = (0, 0, 1, 2, 4, 8, 10)  # seconds after each unmatched hand in a row; more would let one jam the door
FORGIVEN_SECONDS = 60.0  # after which a run of unmatched hands is forgotten


@dataclass(frozen=True)
class Claim:
    """An ID that was typed. It may be nobody's."""

    id: str
    ends: float


class HandAttempts:
    def __init__(
        self,
        settings: Callable[[], Settings],
        judge: HandJudge,
        journal: Journal,
        gate: Gate,
    ) -> None:
        self.advice = ""  # for the screen, while a watched glass shows something to correct
        self._settings = settings
        self._judge = judge
        self._journal = journal
        self._gate = gate
        self._tracker = PlacementTracker(time.monotonic())
        self._claim: Claim | None = None
        self._unmatched = 0
        self._paused_until = -inf

    @property
    def needs_id(self) -> bool:
        return self._settings().door.mode == "id+hand"

    @property
    def claim(self) -> Claim | None:
        claim = self._claim
        return claim if claim and self.needs_id and time.monotonic() < claim.ends else None

    @property
    def expects_hand(self) -> bool:
        return not self.needs_id or self.claim is not None

    @property
    def awaits_lift(self) -> bool:
        return self._tracker.phase is Phase.TAKEN

    @property
    def pause_left(self) -> float:
        return max(0.0, self._paused_until - time.monotonic())

    def type_id(self, id: str) -> None:
        if not self.needs_id:
            raise Refused("This door does not ask for an ID. Lay your hand on the glass.")
        self._claim, self.advice = Claim(id, time.monotonic() + CLAIM_SECONDS), ""
        self._tracker = PlacementTracker(
            time.monotonic(), Phase.FREE
        )  # typing is as deliberate as laying a hand

    def forget_id(self) -> None:
        self._claim = None

    def look_away(self) -> None:
        self._tracker, self.advice = PlacementTracker(time.monotonic()), ""

    def fail(self, cause: Exception) -> None:
        self._gate.attempt(lambda: out_of_service(cause))

    def consider(self, scan: Scan | Retry, claim: Claim | None, *, asked: bool, watching: bool) -> None:
        """Someone may have `asked` for this scan. A door that is `watching` sees a placement many times."""
        started = time.monotonic()
        reading = examine(scan).reading
        if self.needs_id and not claim:
            self._gate.attempt(lambda: Decision(Outcome.RETRY, Reason.NO_ID))
        elif isinstance(reading, Retry):
            self._retry(reading, asked, watching)
        else:
            self.advice = ""
            found = self._recognize(reading.template, claim)
            self._journal.publish(Timing("match", time.monotonic() - started))
            owner = found.owner if isinstance(found, Match) else None
            if not watching or self._tracker.new_hand(reading.template, owner, started):
                self._decide(found, claim, started)

    def _retry(self, retry: Retry, asked: bool, watching: bool) -> None:
        """A retry never counts against anyone, and keeps the typed ID."""
        news = watching and self._tracker.new_problem(retry.problem, time.monotonic())
        lasting = watching and retry.problem is not Problem.NO_HAND and not self.awaits_lift
        self.advice = retry.message if lasting else ""
        if asked or news:
            detail = "" if retry == Retry.because(retry.problem) else retry.message
            self._gate.attempt(lambda: Decision(Outcome.RETRY, Reason[retry.problem.name], detail=detail))

    def _recognize(self, template: Template, claim: Claim | None) -> Recognition | StoreError:
        try:
            return self._judge.recognize(template, claim and claim.id)
        except StoreError as error:
            return error

    def _decide(self, found: Recognition | StoreError, claim: Claim | None, scanned_at: float) -> None:
        if self._claim is claim:
            self.forget_id()
        if isinstance(found, StoreError):
            self.fail(found)
        else:
            if isinstance(found, Match):
                self._unmatched = 0
            else:
                self._pause()
            self._judge.judge(found, claim and claim.id, scanned_at)

    def _pause(self) -> None:
        now = time.monotonic()
        self._unmatched = 1 if now - self._paused_until > FORGIVEN_SECONDS else self._unmatched + 1
        self._paused_until = now + PAUSES[min(self._unmatched, len(PAUSES)) - 1]
