"""What a grant and an unlock both need before the relay may move."""

from dataclasses import dataclass

from enrollment.errors import StoreError
from enrollment.log.catalogue import Reason
from kiosk.door.events import Event
from kiosk.door.health import HealthMonitor, Part
from kiosk.door.lock.controller import Objection
from kiosk.door.stopwatch import Stopwatch
from kiosk.door.store.journal import Journal

STALE_SECONDS = 10.0  # whoever has waited this long may have left, and the door must not open behind them


class Withheld(Exception):
    def __init__(self, reason: Reason, detail: str = "") -> None:
        self.reason = reason
        self.detail = detail


@dataclass(frozen=True)
class Clearance:
    _journal: Journal
    _monitor: HealthMonitor
    _stopwatch: Stopwatch

    def obtain(self, event: Event, objection: Objection) -> None:
        """Return once the event is on a disk, or raise `Withheld` and log nothing.

        The store may keep us waiting, so `objection` is asked just before the write.
        """

        def check() -> None:
            if reason := objection():
                raise Withheld(reason)

        for part in (Part.NAME, Part.RELAY):
            if cause := self._monitor.health.faults.get(part):
                raise Withheld(Reason[part.name], cause)
        try:
            self._journal.write(event, check)
        except StoreError as error:
            raise Withheld(Reason.LOG, str(error)) from None

    def too_slow(self, since: float) -> Reason | None:
        """`since` is in monotonic seconds."""
        return Reason.TOO_SLOW if self._stopwatch.age(since) > STALE_SECONDS else None
