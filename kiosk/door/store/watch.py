"""The two threads that follow the site's database: one for the lockdown, and one for the door's copy."""

import time
from collections.abc import Callable
from math import ceil

from enrollment.access import clock
from enrollment.db.store import open_store
from enrollment.errors import SiteError, StoreError
from enrollment.log.catalogue import Kind
from enrollment.offline.copy import Copy, CopyFailed
from kiosk.door.events import Event
from kiosk.door.health import HealthMonitor, Part
from kiosk.door.loop import Loop
from kiosk.door.store.door_store import DoorStore
from kiosk.door.store.journal import Journal
from kiosk.settings.sections import Settings

WATCH_SECONDS = 0.5  # so a lockdown ends a pulse within a second
COPY_SECONDS = 1.0
REST_AFTER_FAILURE = 10  # times as long as the try took; a large site must not keep filling a small disk


class StoreWatch(Loop):
    """It does nothing slow, so that nothing stands between a lockdown and the lock."""

    patience = 600.0  # a migration

    def __init__(
        self, settings: Callable[[], Settings], store: DoorStore, journal: Journal, monitor: HealthMonitor
    ) -> None:
        super().__init__()
        self._settings = settings
        self._store = store
        self._journal = journal
        self._monitor = monitor

    def turn(self) -> float:
        fault = None
        try:
            self._poll()
            self._monitor.warn("clock", clock.check(self._store.source).problem)
        except StoreError as error:
            fault = str(error)
        offline, left = self._store.offline, self._store.seconds_alone
        if offline and not self._monitor.health.offline:
            self._journal.note(Event(Kind.WENT_OFFLINE, detail=fault or ""))
        elif self._monitor.health.offline and not offline and not fault:
            self._journal.note(Event(Kind.BACK_ONLINE))
        self._monitor.update(offline=offline, has_copy=left > 0)
        self._monitor.report(Part.STORE, None if offline else fault)
        alone = f"This door decides from its own copy, for up to {_span(left)} more. {fault or ''}"
        self._monitor.warn("offline", alone.strip() if offline else None)
        return WATCH_SECONDS

    def _poll(self) -> None:
        try:
            self._store.poll()
        except SiteError:  # a database that was out of reach at the start may still need migrating
            settings = self._settings()
            open_store(settings.store.url, settings.store.key_file, backups=settings.backup.folder).close()
            raise


class CopyKeeper(Loop):
    patience = 1800.0  # the first copy of a large site, over a slow line

    def __init__(self, copy: Copy, monitor: HealthMonitor) -> None:
        super().__init__()
        self._copy = copy
        self._monitor = monitor

    def turn(self) -> float:
        started = time.monotonic()
        try:
            self._copy.keep_time()
            self._copy.refresh()
        except CopyFailed as error:
            self._monitor.warn("copy", str(error))
            return max(COPY_SECONDS, REST_AFTER_FAILURE * (time.monotonic() - started))
        except StoreError:  # the site's, which the watch reports
            return COPY_SECONDS
        self._monitor.warn("copy", None)
        return COPY_SECONDS


def _span(seconds: float) -> str:
    return f"{ceil(seconds / 3600)} hours" if seconds > 7200 else f"{ceil(seconds / 60)} min"
