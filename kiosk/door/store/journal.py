"""The door's events, to its listeners and to the log. Only a grant waits for the log, and behind no other."""

import logging
import time
from collections.abc import Callable

from enrollment.errors import StoreError
from enrollment.log.catalogue import Action, Kind
from enrollment.log.chain import LogEntry
from kiosk.door.events import Event, Timing
from kiosk.door.health import HealthMonitor, Part
from kiosk.door.loop import Loop
from kiosk.door.store.door_store import DoorStore

RETRY_SECONDS = 0.5
GAP_SECONDS = 0.05  # between the batches of a backlog, in which other writers get the lock
ALARMING = (Kind.FAULT, Kind.RELAY_FAILED, Kind.DOOR_FORCED, Kind.DOOR_HELD_OPEN)

Listener = Callable[[Event | Timing], None]

log = logging.getLogger(__name__)


class Journal(Loop):
    def __init__(self, store: DoorStore, monitor: HealthMonitor) -> None:
        super().__init__()
        self.listeners: list[Listener] = []  # called on the door's threads, so they must never wait
        self._store = store
        self._monitor = monitor

    def write(self, event: Event, check: Callable[[], None] = lambda: None) -> None:
        """Return once the event is on a disk, or raise `StoreError`. `check` may raise at the last moment."""
        try:
            self._store.record_now(self._entry(event), check)
        except StoreError as error:
            self._monitor.report(Part.LOG, str(error))
            raise
        self.publish(event)

    def note(self, event: Event) -> None:
        """Do not wait for the log. The event is written, with this moment's time, as soon as it can be."""
        self._store.record_later(self._entry(event))
        self.wake()
        self.publish(event)

    def lock_down(self, actor: str) -> None:
        event = Event(Action.LOCKDOWN_ON, actor=actor)
        self._store.lock_down(self._entry(event))
        self.wake()
        self.publish(event)

    def publish(self, news: Event | Timing) -> None:
        if isinstance(news, Event):
            level = logging.WARNING if news.kind in ALARMING else logging.INFO
            log.log(level, "%s", ": ".join(filter(None, (news.kind, news.reason, news.detail))))
        for listener in self.listeners:
            listener(news)

    def turn(self) -> float:
        """One batch at most, so that no backlog starves the watchdog."""
        if self._store.offline:  # until the watch hears from the database
            self._monitor.report(Part.LOG, None)
            return RETRY_SECONDS
        if not self._store.events_wait:
            return RETRY_SECONDS
        try:
            self._store.deliver_some()
        except StoreError as error:
            alone = self._store.seconds_alone > 0
            self._monitor.report(Part.LOG, None if alone else str(error))
            self._monitor.warn("log", f"Events wait on this door's disk. {error}" if alone else None)
            return RETRY_SECONDS
        self._monitor.report(Part.LOG, None)
        self._monitor.warn("log", None)
        return GAP_SECONDS

    def finish(self) -> None:
        """What is left stays on the disk for the next start."""
        while self._store.events_wait and time.monotonic() < self._stop_by and self.turn() < RETRY_SECONDS:
            pass

    def _entry(self, event: Event) -> LogEntry:
        fields = {name: value for name, value in vars(event).items() if name != "person_id"}
        return LogEntry(self._store.now(), **fields)
