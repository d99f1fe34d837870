"""When a door is kept unlocked on purpose: by an order of staff, or in its unlock hours.

An unlock lives only in this process. Nothing that is stored can bring one back, and a restart ends it.
"""

import secrets
import time
from collections.abc import Callable
from dataclasses import replace
from datetime import date, datetime, timedelta
from functools import partial

from drivers.outputs.output import Answer, Delivery
from enrollment.access.orders import LONGEST_UNLOCK_HOURS, Order, Receipt
from enrollment.access.unlock_hours import UnlockHours
from enrollment.log.catalogue import Kind, Reason
from enrollment.people.people import Person
from kiosk.door.clearance import Clearance, Withheld
from kiosk.door.events import Event
from kiosk.door.health import HealthMonitor, Part
from kiosk.door.lock.controller import LockController, Objection, Unlock
from kiosk.door.loop import Loop
from kiosk.door.store.door_store import DoorStore
from kiosk.door.store.journal import Journal
from kiosk.settings.sections import Settings

POLL_SECONDS = 0.5
# Without the store, a lockdown would go unheard. Without its name, so would an order to lock.
ENDING_FAULTS = (Part.STORE, Part.NAME)


class Unlocks(Loop):
    def __init__(
        self,
        settings: Callable[[], Settings],
        store: DoorStore,
        journal: Journal,
        monitor: HealthMonitor,
        lock: LockController,
        clearance: Clearance,
    ) -> None:
        super().__init__()
        self.hours = UnlockHours()  # as last heard from the site
        self.ended_period: datetime | None = None  # the start of one that staff or a lockdown cut short
        self._settings = settings
        self._store = store
        self._journal = journal
        self._monitor = monitor
        self._lock = lock
        self._clearance = clearance
        self._entered_on: date | None = None

    def begin(self, order: Order, since: float | None = None) -> Receipt:
        now = self._store.now()
        longest = now + timedelta(seconds=min(order.seconds, LONGEST_UNLOCK_HOURS * 3600))
        event = Event(Kind.UNLOCKED, Reason.BY_STAFF, actor=order.actor, note=order.note)
        return self._unlock(event, min(order.until or now, longest), since or time.monotonic())

    def end(self, actor: str) -> Receipt:
        answer = self._lock.lock(actor)
        self._end_period()  # also if nobody has entered yet
        return _receipt(answer)

    def entered(self, person: Person) -> None:
        """A visitor, or someone on the way out, does not show that the building is staffed."""
        if not (person.visitor or self._settings().door.direction == "out" or self._day_in_doubt()):
            self._entered_on = self._day(self._store.now())
            self.wake()

    def turn(self) -> float:
        if self._objection() or self._day_in_doubt():
            self._entered_on = None
        if (period := self._period()) and self._is_due(period[0]):
            event = Event(Kind.UNLOCKED, Reason.UNLOCK_HOURS)
            self._unlock(event, period[1], time.monotonic(), lambda: self._no_longer(period))
        return POLL_SECONDS

    def _is_due(self, start: datetime) -> bool:
        health = self._monitor.health
        return (
            self._entered_on is not None
            and self._entered_on >= self._day(start)
            and start not in (self.ended_period, self.hours.ended_period)
            and self._settings().relay.can.open_without_card
            and not (health.unlocked_until or Part.LOG in health.faults or Part.RELAY in health.faults)
        )

    def _day_in_doubt(self) -> bool:
        return "clock" in self._monitor.health.warnings

    def _unlock(self, event: Event, until: datetime, since: float, also: Objection = lambda: None) -> Receipt:
        def objection() -> Reason | None:
            return self._objection() or (Reason.TIME_UP if self._store.now() >= until else also())

        def ended(reason: Reason, actor: str | None) -> None:
            if reason in (Reason.BY_STAFF, Reason.LOCKDOWN):
                self._end_period()
            elif reason in (Reason.RELAY, Reason.TOO_SLOW):  # or the unlock hours would begin again at once
                self._entered_on = None
            self._journal.note(Event(Kind.RELOCKED, reason, attempt=attempt, actor=actor))

        if reason := objection():
            return Receipt(False, reason=reason)
        attempt, too_slow = secrets.token_hex(8), partial(self._clearance.too_slow, since)
        deadline = time.monotonic() + (until - self._store.now()).total_seconds()
        detail = f"until {until.astimezone(self._settings().site.zone):%Y-%m-%d %H:%M %Z}"
        try:
            self._clearance.obtain(replace(event, detail=detail, attempt=attempt), too_slow)
        except Withheld as withheld:
            return Receipt(False, reason=withheld.reason, detail=withheld.detail)
        if reason := too_slow():  # the write itself took long
            ended(reason, None)
            return Receipt(False, reason=reason)
        return _receipt(self._lock.keep_unlocked(Unlock(until, deadline, objection, ended)))

    def _objection(self) -> Reason | None:
        if self._store.locked_down:
            return Reason.LOCKDOWN
        return next(
            (Reason[part.name] for part in ENDING_FAULTS if part in self._monitor.health.faults), None
        )

    def _no_longer(self, period: tuple[datetime, datetime]) -> Reason | None:
        if period[0] == self.ended_period:  # just as it was beginning
            return Reason.BY_STAFF
        return None if self._period() == period else Reason.HOURS_CHANGED

    def _period(self) -> tuple[datetime, datetime] | None:
        return self.hours.around(self._store.now(), self._settings().site.zone)

    def _end_period(self) -> None:
        """The next to enter must not undo what staff did. The hours begin again with their next period."""
        if period := self._period():
            self.ended_period = period[0]

    def _day(self, moment: datetime) -> date:
        return moment.astimezone(self._settings().site.zone).date()


def _receipt(answer: Answer) -> Receipt:
    if answer.delivery is Delivery.FAILED:
        return Receipt(False, reason=Reason.RELAY, detail=answer.detail)
    return Receipt(True, answer.delivery is Delivery.CONFIRMED)
