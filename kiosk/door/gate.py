"""Where every attempt ends: policy, then one `Decision`, then the log, the relay and the screen."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from drivers.outputs.output import Delivery
from enrollment.errors import StoreError
from enrollment.log.catalogue import Kind, Outcome, Reason
from enrollment.people.people import Person
from enrollment.text import MAX_NOTE_LENGTH, checked
from kiosk.door.clearance import Clearance, Withheld
from kiosk.door.decision import Decision
from kiosk.door.lock.controller import LockController
from kiosk.door.policy import refusal
from kiosk.door.store.door_store import DoorStore
from kiosk.door.store.journal import Journal
from kiosk.settings.sections import Settings

PUNCHES = {"in": Kind.PUNCHED_IN, "out": Kind.PUNCHED_OUT, None: Kind.PUNCHED}
# Whoever works late or flees a lockdown must still be able to punch out, where that opens nothing.
NO_BAR_TO_LEAVING = (Reason.OUTSIDE_HOURS, Reason.HOLIDAY, Reason.EXPIRED)

Judge = Callable[[], Decision]


class Gate:
    """Attempts do not wait for each other here, so nothing at the keypad can hold up a hand."""

    def __init__(
        self,
        settings: Callable[[], Settings],
        store: DoorStore,
        journal: Journal,
        lock: LockController,
        clearance: Clearance,
    ) -> None:
        self.on_decision: Callable[[Decision], None] = lambda _: None
        self.on_entry: Callable[[Person], None] = lambda _: None
        self._settings = settings
        self._store = store
        self._journal = journal
        self._lock = lock
        self._clearance = clearance

    def attempt(self, judge: Judge, since: float | None = None) -> Decision:
        """`since` is when the person's part ended, in monotonic seconds, if that was before now."""
        since = since or time.monotonic()
        try:
            decision = judge()
        except StoreError as error:
            decision = out_of_service(error)
        if decision.outcome is Outcome.GRANTED:
            decision = self._open(decision, since)
        else:
            self._journal.note(decision.event)
        self.on_decision(decision)
        return decision

    def open_once(self, actor: str, reason: str, since: float | None = None) -> Decision:
        note = checked(reason, "reason", MAX_NOTE_LENGTH)
        grant = Decision(Outcome.GRANTED, Reason.OPENED_BY_STAFF, actor=actor, note=note)
        return self.attempt(lambda: grant, since)

    def admit(self, key: str, grant: Decision) -> Decision:
        """The grant or a refusal, for someone who has proved who they are. The rules are read now."""
        settings, rules = self._settings(), self._store.access(key)
        grant = replace(grant, person=rules.person)
        leaving = settings.only_records_leaving
        why_not = refusal(
            replace(rules, lockdown=False) if leaving else rules, settings.door.name, settings.site.zone
        )
        if leaving and why_not in NO_BAR_TO_LEAVING:
            return grant
        return replace(grant, outcome=Outcome.REFUSED, reason=why_not) if why_not else grant

    def _open(self, grant: Decision, since: float) -> Decision:
        """Writing and the relay may each take a while, so age and lockdown are checked after every wait."""
        objection = partial(self._objection, since)
        try:
            self._clearance.obtain(grant.event, objection)
        except Withheld as withheld:
            return self._withhold(grant, withheld)
        if grant.person and not self._settings().relay.can.open:
            self._punch(grant)
            return replace(grant, recorded=True)
        answer = self._lock.release(grant, objection)
        if answer.delivery is Delivery.FAILED:
            grant = replace(grant, reason=Reason.RELAY, detail=answer.detail)
        elif grant.person:
            if self._settings().door.direction:
                self._punch(grant)
            self.on_entry(grant.person)
        return replace(grant, delivery=answer.delivery)

    def _punch(self, grant: Decision) -> None:
        self._journal.note(grant.sequel(PUNCHES[self._settings().door.direction]))

    def _objection(self, since: float) -> Reason | None:
        if self._store.locked_down and not self._settings().only_records_leaving:
            return Reason.LOCKDOWN
        return self._clearance.too_slow(since)

    def _withhold(self, grant: Decision, why: Withheld) -> Decision:
        outcome = Outcome.REFUSED if why.reason is Reason.LOCKDOWN else Outcome.OUT_OF_SERVICE
        decision = replace(grant, outcome=outcome, reason=why.reason, detail=why.detail)
        self._journal.note(decision.event)
        return decision


def out_of_service(cause: Exception) -> Decision:
    part = Reason.STORE if isinstance(cause, StoreError) else Reason.SCANNER
    return Decision(Outcome.OUT_OF_SERVICE, part, detail=str(cause))
