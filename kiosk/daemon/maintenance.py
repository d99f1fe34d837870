"""What a door does by itself between attempts."""

import time
from collections.abc import Callable
from math import inf

from enrollment.access import clock
from enrollment.db.store import Store
from enrollment.errors import StoreError
from enrollment.privacy import periods, retention
from kiosk.door.health import HealthMonitor
from kiosk.door.loop import Loop
from kiosk.settings.sections import RetentionSettings, Settings

TICK_SECONDS = 60.0
RETENTION_SECONDS = 3600.0
RETRY_SECONDS = 5.0


class Maintenance(Loop):
    """Keeps the site's trusted time, and destroys what is past its retention period."""

    patience = 3600.0  # expiring years of events at once

    def __init__(self, settings: Callable[[], Settings], store: Store, monitor: HealthMonitor) -> None:
        super().__init__()
        self._settings = settings
        self._store = store
        self._monitor = monitor
        self._ticked_at = time.monotonic()
        self._expire_at = -inf
        self._applied: RetentionSettings | None = None

    def turn(self) -> float:
        now, days = time.monotonic(), self._settings().retention
        try:
            clock.tick(self._store, now - self._ticked_at)
            self._ticked_at = now
            if now >= self._expire_at or days != self._applied:  # the other doors must hear of a change
                policy = retention.Policy(
                    days.hands_after_validity_days, days.hands_unused_days, days.events_days
                )
                if not retention.run(self._store, policy).paused:
                    self._expire_at, self._applied = now + RETENTION_SECONDS, days
            self._monitor.warn("retention", periods.disagreement(self._store))
        except StoreError as error:
            self._monitor.warn("retention", f"Retention could not run. {error}")
            return RETRY_SECONDS
        return TICK_SECONDS
