"""What a door does by itself between attempts."""

import time
from collections.abc import Callable
from math import inf

from enrollment import clock, retention, state
from enrollment.errors import SiteError, StoreError
from enrollment.store import Store, open_store
from kiosk.door.health import Condition, Part
from kiosk.door.loop import Loop
from kiosk.door.refit import Refitter
from kiosk.door.roster import Roster, too_loose
from kiosk.settings import Settings

POLL_SECONDS = 0.5
TICK_SECONDS = 60.0
RETENTION_SECONDS = 3600.0
RETRY_SECONDS = 5.0


class RosterKeeper(Loop):
    """Follows the store, so that a decision seldom has anything to catch up on."""

    patience = 1800.0  # rebuilding every template of a large site

    def __init__(self, settings: Callable[[], Settings], store: Store, condition: Condition) -> None:
        super().__init__()
        self.latest = Roster(settings().matching)
        self._settings = settings
        self._store = store
        self._condition = condition
        self._refitter = Refitter(store, settings())

    def current(self) -> Roster:
        """As the store is at this instant. It takes no lock, so no work in the background can delay it."""
        self.has_turned.wait()
        roster, settings = self.latest, self._settings().matching
        if roster.revision < 0 or roster.settings != settings:
            return roster.refreshed(self._store, settings)
        return roster.caught_up(self._store)

    def turn(self) -> float:
        try:
            self._refresh()
        except StoreError as error:
            self._condition.report(Part.STORE, str(error))
        else:
            self._condition.report(Part.STORE, None)
        return POLL_SECONDS

    def finish(self) -> None:
        self._refitter.stop()

    def _refresh(self) -> None:
        settings, store = self._settings(), self._store
        try:
            lockdown = state.lockdown(store)
        except SiteError:  # a database that was out of reach at the start may still need migrating
            open_store(settings.store.url, settings.store.key_file).close()
            raise
        self._condition.update(lockdown=lockdown)
        self._condition.warn("clock", clock.check(store).problem)
        self.latest = roster = self.latest.refreshed(store, settings.matching)
        loose = too_loose(roster.thresholds)
        self._condition.warn("threshold", loose and f"{loose} The door keeps to the stranger bound.")
        self._condition.warn("templates", roster.unusable_warning)
        self._refitter.tend(roster)


class Housekeeper(Loop):
    """Keeps the site's trusted time, and destroys what is past its retention period."""

    patience = 3600.0  # expiring years of events at once

    def __init__(self, settings: Callable[[], Settings], store: Store, condition: Condition) -> None:
        super().__init__()
        self._settings = settings
        self._store = store
        self._condition = condition
        self._ticked_at = time.monotonic()
        self._expire_at = -inf

    def turn(self) -> float:
        now, days = time.monotonic(), self._settings().retention
        try:
            clock.tick(self._store, now - self._ticked_at)
            self._ticked_at = now
            if now >= self._expire_at:
                policy = retention.Policy(
                    days.hands_after_validity_days, days.hands_unused_days, days.events_days
                )
                if not retention.run(self._store, policy).paused:
                    self._expire_at = now + RETENTION_SECONDS
        except StoreError as error:
            self._condition.warn("retention", f"Retention could not run. {error}")
            return RETRY_SECONDS
        self._condition.warn("retention", None)
        return TICK_SECONDS
