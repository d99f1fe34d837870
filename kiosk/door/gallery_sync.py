"""Keeping the door's recognizer, lockdown and warnings in step with the store."""

from collections.abc import Callable

from enrollment.access import clock, lockdown
from enrollment.db.store import Store, open_store
from enrollment.errors import SiteError, StoreError
from kiosk.door.health import Condition, Part
from kiosk.door.loop import Loop
from kiosk.recognition.recognizer import Recognizer, too_loose
from kiosk.recognition.refit import Refitter
from kiosk.recognition.templates import rebuild_outdated
from kiosk.settings.sections import Settings

POLL_SECONDS = 0.5


class GallerySync(Loop):
    """Follows the store, so that a decision seldom has anything to catch up on."""

    patience = 1800.0  # rebuilding every template of a large site

    def __init__(self, settings: Callable[[], Settings], store: Store, condition: Condition) -> None:
        super().__init__()
        self.latest = Recognizer(settings().matching)
        self._settings = settings
        self._store = store
        self._condition = condition
        self._refitter = Refitter(store, settings())

    def current(self) -> Recognizer:
        """As the store is at this instant. It takes no lock, so no work in the background can delay it."""
        self.has_turned.wait()
        recognizer, settings = self.latest, self._settings().matching
        if recognizer.revision < 0 or recognizer.settings != settings:
            return recognizer.refreshed(self._store, settings)
        return recognizer.caught_up(self._store)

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
            locked_down = lockdown.is_on(store)
        except SiteError:  # a database that was out of reach at the start may still need migrating
            open_store(settings.store.url, settings.store.key_file).close()
            raise
        self._condition.update(lockdown=locked_down)
        self._condition.warn("clock", clock.check(store).problem)
        if self.latest.revision < 0:
            rebuild_outdated(store)
        self.latest = recognizer = self.latest.refreshed(store, settings.matching)
        loose = too_loose(recognizer.thresholds)
        self._condition.warn("threshold", loose and f"{loose} The door keeps to the stranger bound.")
        self._condition.warn("templates", recognizer.unusable_warning)
        self._refitter.tend(recognizer)
