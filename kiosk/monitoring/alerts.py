"""Alarms to a webhook, and a heartbeat. Each has a thread of its own, so neither can delay the door."""

import ssl
import time
from collections import deque
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from math import inf

import httpx

from enrollment.errors import StoreError
from enrollment.log import alarms
from enrollment.log.alarming import ALARMS
from kiosk.door.door import Door
from kiosk.door.events import Event, Timing
from kiosk.door.loop import Loop
from kiosk.workflows.alarms import headline

POLL_SECONDS = 0.5
ANSWER_SECONDS = 8.0  # for each of connecting, sending and the answer; together within `alarms.TELLING_TIME`
RETRY_SECONDS = 5.0
HEARTBEAT_SECONDS = 60.0
LOGGING_SECONDS = 2.0  # after which an alarm that is not in the database yet is told without it
MAX_UNLOGGED = 100


@dataclass(frozen=True)
class Alert:
    """All that the webhook learns. None of it is about a person, or was typed by one."""

    kind: str
    door: str
    time: datetime
    reason: str = ""
    number: int | None = None  # None while the door cannot reach the database
    times: int = 1

    def as_json(self) -> dict[str, object]:
        text = headline(self.kind, self.door) + (f" ({self.reason})" if self.reason else "")
        return vars(self) | {"time": self.time.isoformat(timespec="seconds"), "text": text}


class Webhook(Loop):
    """Alarms wait in the database until some kiosk has told them. A door that is cut off tells its own."""

    def __init__(self, door: Door) -> None:
        super().__init__()
        self._door = door
        self._unlogged: deque[tuple[float, Alert]] = deque(maxlen=MAX_UNLOGGED)
        door.listeners.append(self._hear)

    def turn(self) -> float:
        if not (url := self._door.settings.alerts.webhook):
            self._door.monitor.warn("webhook", None)
            self._unlogged.clear()
            return POLL_SECONDS
        heard = len(self._unlogged)
        if not self._door.events_wait():
            for _ in range(heard):
                self._unlogged.popleft()
        if self._unlogged or self._door.health().offline:  # a dead line would hold up the next alarm
            return self._tell_own(url)
        try:
            return 0.0 if self._tell_from_store(url) else POLL_SECONDS
        except StoreError:  # the door's own watch tells of that
            return POLL_SECONDS

    def _hear(self, news: Event | Timing) -> None:
        if isinstance(news, Event) and news.kind in ALARMS:
            alert = Alert(news.kind, self._door.settings.door.name, datetime.now(UTC), news.reason or "")
            self._unlogged.append((time.monotonic(), alert))

    def _tell_from_store(self, url: str) -> bool:
        """Whether there was an alarm to tell."""
        store = self._door.store
        if alarm := alarms.next_to_tell(store):
            reason = alarm.event.reason if alarm.event else ""
            alert = Alert(alarm.kind, alarm.door, alarm.latest, reason, alarm.number, alarm.times)
            (alarms.told if self._post(url, alert) else alarms.not_told)(store, alarm)
        return bool(alarm)

    def _tell_own(self, url: str) -> float:
        while self._unlogged and time.monotonic() - self._unlogged[0][0] > LOGGING_SECONDS:
            if not self._post(url, self._unlogged[0][1]):
                return RETRY_SECONDS
            self._unlogged.popleft()
        return POLL_SECONDS

    def _post(self, url: str, alert: Alert) -> bool:
        problem = _call("POST", url, alert.as_json())
        self._door.monitor.warn("webhook", problem and f"alerts.webhook {problem}. Alarms wait for it.")
        return not problem


class Heartbeat(Loop):
    """Whoever expects it raises the alarm when it stops, as a dead computer cannot."""

    def __init__(self, door: Door) -> None:
        super().__init__()
        self._door = door
        self._due_at = -inf

    def turn(self) -> float:
        url, problem = self._door.settings.alerts.heartbeat, None
        if url and time.monotonic() < self._due_at:
            return POLL_SECONDS
        if url and self._door.health().ok and not self._door.stalled():
            problem = _call("GET", url)
            self._due_at = time.monotonic() + (RETRY_SECONDS if problem else HEARTBEAT_SECONDS)
        self._door.monitor.warn("heartbeat", problem and f"alerts.heartbeat {problem}.")
        return POLL_SECONDS


def _call(method: str, url: str, body: object = None) -> str | None:
    """What went wrong, in words that leave out the address. The answer's body is never read."""
    try:
        with httpx.stream(
            method, url, json=body, timeout=ANSWER_SECONDS, verify=_trusted(), trust_env=False
        ) as answer:
            return None if answer.is_success else f"answered {answer.status_code}, not 200"
    except httpx.TimeoutException:
        return "does not answer"
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError):
        return "cannot be reached, or its certificate is not trusted"


@cache
def _trusted() -> ssl.SSLContext:
    """The system's authorities, among which a site can put its own."""
    return ssl.create_default_context()
