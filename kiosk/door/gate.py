"""Where every attempt ends: policy, then one `Decision`, then the log, the relay and the screen."""

import threading
import time
from collections.abc import Callable
from dataclasses import replace
from math import ceil, inf

from drivers.outputs.output import Delivery
from enrollment.access import access, lockdown
from enrollment.db.store import Store
from enrollment.errors import StoreError
from enrollment.log.catalogue import Outcome, Reason
from enrollment.people import people, throttle
from enrollment.text import MAX_NOTE_LENGTH, checked
from kiosk.door.decision import Decision
from kiosk.door.health import Part
from kiosk.door.journal import Journal
from kiosk.door.lock.controller import LockController
from kiosk.door.policy import refusal
from kiosk.settings.sections import Settings

STALE_SECONDS = 10.0  # whoever has waited this long may have left, and the door must not open behind them

Judge = Callable[[], Decision]


class Gate:
    def __init__(
        self,
        settings: Callable[[], Settings],
        store: Store,
        journal: Journal,
        lock_controller: LockController,
    ) -> None:
        self.latest: tuple[Decision | None, float] = None, -inf  # for the screen, with its monotonic time
        self._settings = settings
        self._store = store
        self._journal = journal
        self._lock_controller = lock_controller
        self._one_at_a_time = threading.Lock()  # or guesses sent together would all pass before one counted

    def attempt(self, judge: Judge, since: float | None = None) -> Decision:
        """`since` is when the person's part ended, in monotonic seconds, if that was before now."""
        stale_at = (since or time.monotonic()) + STALE_SECONDS
        with self._one_at_a_time:
            try:
                decision = judge()
            except StoreError as error:
                decision = out_of_service(error)
            if decision.outcome is Outcome.GRANTED:
                decision = self._open(decision, stale_at)
            else:
                self._journal.note(decision.event)
            self.show(decision)
            return decision

    def show(self, decision: Decision | None) -> None:
        self.latest = decision, time.monotonic()

    def pin(self, id: str, pin: str) -> Decision:
        def judge() -> Decision:
            if key := people.check_pin(self._store, id, pin):
                return self.admit(key, Reason.PIN)
            person = people.find(self._store, id)
            if not person:
                return Decision(Outcome.WRONG_PIN, Reason.UNKNOWN_ID)
            return Decision(
                Outcome.WRONG_PIN, Reason.NOT_THEIR_PIN if person.has_pin else Reason.HAS_NO_PIN, person
            )

        return self.attempt(lambda: self.throttled(id, judge))

    def open_once(self, actor: str, reason: str) -> Decision:
        grant = Decision(Outcome.GRANTED, Reason.OPENED_BY_STAFF, actor=actor)
        grant = replace(grant, note=checked(reason, "reason", MAX_NOTE_LENGTH))
        return self.attempt(lambda: _refuse(grant, Reason.LOCKDOWN) if lockdown.is_on(self._store) else grant)

    def admit(self, key: str, credential: Reason, score: float | None = None) -> Decision:
        """For someone who has proved who they are. The rules are read now, never from a cache."""
        settings, rules = self._settings(), access.read(self._store, key)
        grant = Decision(Outcome.GRANTED, credential, rules.person, score=score)
        why_not = refusal(rules, settings.door.name, settings.site.zone)
        return _refuse(grant, why_not) if why_not else grant

    def throttled(self, id: str, judge: Judge) -> Decision:
        """Judge a try at a typed ID, unless it has failed too often. An unknown ID is treated like any."""
        if seconds := ceil(throttle.wait(self._store, id)):
            person = people.find(self._store, id)
            return Decision(Outcome.DELAYED, person=person, detail=f"{seconds} s left", wait=seconds)
        throttle.fail(self._store, id)  # beforehand, so that a guess which cannot be counted gets no answer
        decision = judge()
        if decision.outcome in (Outcome.GRANTED, Outcome.REFUSED):
            throttle.succeed(self._store, id)
        return decision

    def _open(self, grant: Decision, stale_at: float) -> Decision:
        if time.monotonic() > stale_at:
            return self._withhold(grant, Reason.TOO_SLOW)
        if cause := self._journal.condition.health.faults.get(Part.RELAY):
            return self._withhold(grant, Reason.RELAY, cause)
        try:
            self._journal.write(grant.event)
        except StoreError as error:
            return self._withhold(grant, Reason.LOG, str(error))
        answer = self._lock_controller.release(grant)
        if answer.delivery is Delivery.FAILED:
            grant = replace(grant, reason=Reason.RELAY, detail=answer.detail)
        return replace(grant, delivery=answer.delivery)

    def _withhold(self, grant: Decision, reason: Reason, detail: str = "") -> Decision:
        decision = replace(grant, outcome=Outcome.OUT_OF_SERVICE, reason=reason, detail=detail)
        self._journal.note(decision.event)
        return decision


def out_of_service(cause: Exception) -> Decision:
    part = Reason.STORE if isinstance(cause, StoreError) else Reason.SCANNER
    return Decision(Outcome.OUT_OF_SERVICE, part, detail=str(cause))


def _refuse(grant: Decision, why: Reason) -> Decision:
    return replace(grant, outcome=Outcome.REFUSED, reason=why)
