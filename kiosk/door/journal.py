"""The door's side of the event log. Only a grant ever waits for it."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace

from enrollment.db.store import Store
from enrollment.errors import StoreError
from enrollment.log import events
from enrollment.log.catalogue import Kind
from kiosk.door.events import Event, Timing
from kiosk.door.health import Condition, Part
from kiosk.door.loop import Loop

BACKLOG = 10_000  # events kept while the log cannot be written; beyond that the oldest are lost
RETRY_SECONDS = 0.5
LATE_SECONDS = 10.0  # an event written later than this says so
ALARMING = (Kind.FAULT, Kind.RELAY_FAILED, Kind.DOOR_FORCED, Kind.DOOR_HELD_OPEN)

Listener = Callable[[Event | Timing], None]

log = logging.getLogger(__name__)


class Journal(Loop):
    def __init__(self, store: Store) -> None:
        super().__init__()
        self.condition = Condition(self.note)
        self.listeners: list[Listener] = []  # called on the door's threads, so they must never wait
        self._store = store
        self._backlog: deque[tuple[float, Event]] = deque(maxlen=BACKLOG)
        self._writing = threading.Lock()

    def write(self, event: Event) -> None:
        """Return once the event is on the disk, or raise `StoreError`."""
        self._flush(then=event)
        self.publish(event)

    def note(self, event: Event) -> None:
        """Return at once. The event is written as soon as the store allows."""
        self._backlog.append((time.monotonic(), event))
        self.wake()
        self.publish(event)

    def publish(self, news: Event | Timing) -> None:
        if isinstance(news, Event):
            level = logging.WARNING if news.kind in ALARMING else logging.INFO
            log.log(level, "%s", ": ".join(filter(None, (news.kind, news.reason, news.detail))))
        for listener in self.listeners:
            listener(news)

    def turn(self) -> float:
        with suppress(StoreError):
            self._flush()
        return RETRY_SECONDS

    def finish(self) -> None:
        self.turn()

    def _flush(self, then: Event | None = None) -> None:
        with self._writing:
            try:
                while self._backlog:
                    happened, event = oldest = self._backlog[0]
                    if (late := time.monotonic() - happened) > LATE_SECONDS:
                        event = replace(event, detail=f"{event.detail} (logged {late:.0f} s late)".lstrip())
                    self._record(event)
                    if self._backlog[0] is oldest:  # unless a full backlog has pushed it out
                        self._backlog.popleft()
                if then:
                    self._record(then)
            except StoreError as error:
                self.condition.report(Part.LOG, str(error))
                raise

    def _record(self, event: Event) -> None:
        details = asdict(event)
        del details["person_id"]
        events.record(self._store, details.pop("kind").value, **details)
        self.condition.report(Part.LOG, None)
