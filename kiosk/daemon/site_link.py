"""The door's place in its site: it reports how it is, takes orders, and watches the other doors."""

import hashlib
import secrets
import socket
import time
from contextlib import suppress
from dataclasses import replace
from math import inf
from pathlib import Path

from enrollment.access import doors, order_queue, unlock_hours
from enrollment.access.doors import REPORT_SECONDS, DoorReport
from enrollment.access.order_queue import ORDER_SECONDS
from enrollment.access.unlock_hours import UnlockHours
from enrollment.errors import Conflict, Damaged, StoreError
from kiosk.door.door import Door
from kiosk.door.health import Part
from kiosk.door.loop import Loop
from kiosk.settings.sections import SettingsError

POLL_SECONDS = 0.25  # several looks within an order's life
# An order quotes the ticket of the latest report, which may be about to be replaced.
TICKET_SECONDS = REPORT_SECONDS + ORDER_SECONDS + 1
WATCH_SECONDS = 2.0
# After an outage, or a jump of the clock, every door looks silent until it has had its turn to report.
BENEFIT_OF_DOUBT_SECONDS = 2 * REPORT_SECONDS


class SiteLink(Loop):
    patience = 120.0  # several waits for the database in one turn

    def __init__(self, door: Door, config: Path) -> None:
        super().__init__()
        self._door = door
        self._store = door.store
        self._kiosk = _identity(config)
        self._reported: DoorReport | None = None
        self._reported_at = -inf
        self._watched_at = -inf
        self._missing_since: dict[str, float] = {}  # by door
        self._tickets: dict[str, tuple[float, set[str]]] = {}  # when each was issued, and the orders on it

    def claim(self) -> None:
        """Before the door starts. If the database is out of reach, the name is claimed once it is back."""
        try:
            with suppress(StoreError):
                doors.report(self._store, self._kiosk, self._door.report())
        except Conflict as taken:
            raise SettingsError(str(taken)) from None

    def turn(self) -> float:
        try:
            if time.monotonic() >= self._reported_at + REPORT_SECONDS:
                self._report()
            self._obey_orders()
            self._report_news()
            self._watch_others()
        except Conflict as taken:
            self._door.monitor.report(Part.NAME, str(taken))
            return REPORT_SECONDS
        except StoreError:  # the door's own watch tells of that
            self._reported_at, self._missing_since = -inf, {}
        return POLL_SECONDS

    def finish(self) -> None:
        with suppress(StoreError, Conflict):
            farewell = replace(self._door.report(), stopped=True, unlocked=False, unlocked_until=None)
            doors.report(self._store, self._kiosk, farewell)
            self._follow_hours()

    def _report(self) -> None:
        state, ticket, now = self._door.report(), secrets.token_hex(16), time.monotonic()
        self._tickets = {old: use for old, use in self._tickets.items() if now - use[0] < TICKET_SECONDS}
        self._tickets[ticket] = now, set()
        doors.report(self._store, self._kiosk, state, ticket)
        self._reported, self._reported_at = state, now
        self._door.monitor.report(Part.NAME, None)
        self._follow_hours()

    def _report_news(self) -> None:
        if self._door.report() != self._reported:
            self._report()

    def _follow_hours(self) -> None:
        unlocks, problem = self._door.unlocks, None
        try:
            unlocks.hours = unlock_hours.read(self._store)
        except Damaged as error:
            unlocks.hours, problem = UnlockHours(), str(error)
        self._door.monitor.warn("unlock hours", problem)
        if unlocks.hours.periods and unlocks.ended_period not in (None, unlocks.hours.ended_period):
            unlock_hours.end_period(self._store, unlocks.ended_period)

    def _watch_others(self) -> None:
        now = time.monotonic()
        if now < self._watched_at + WATCH_SECONDS:
            return
        self._watched_at = now
        self._missing_since = {
            name: self._missing_since.get(name, now) for name in doors.unmissed(self._store)
        }
        for name, since in self._missing_since.items():
            if now - since >= BENEFIT_OF_DOUBT_SECONDS:
                doors.log_silence(self._store, name)

    def _obey_orders(self) -> None:
        since = time.monotonic()
        for id, order in order_queue.take(self._store, self._is_fresh).items():
            receipt = self._door.obey(order, since)
            self._report_news()  # so that whoever reads the receipt sees its effect
            order_queue.answer(self._store, id, receipt)

    def _is_fresh(self, ticket: str, id: str) -> bool:
        issued, seen = self._tickets.get(ticket, (-inf, set()))
        fresh = time.monotonic() - issued < TICKET_SECONDS and id not in seen
        seen.add(id)
        return fresh


def _identity(config: Path) -> str:
    """The same after a crash or a reboot. A copied folder differs, and so does a cloned memory card."""
    addresses = sorted(card.with_name("address") for card in Path("/sys/class/net").glob("*/device"))
    parts = [socket.gethostname().encode(), bytes(config.resolve())]
    for file in (Path("/etc/machine-id"), *addresses):
        with suppress(OSError):
            parts.append(file.read_bytes())
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:32]
