"""Keeping the door's recognizer in step with the store."""

from collections.abc import Callable
from contextlib import suppress

from enrollment.biometrics import hands
from enrollment.db.store import Store
from enrollment.errors import StoreError, Unavailable
from kiosk.door.health import HealthMonitor, Part
from kiosk.door.loop import Loop
from kiosk.door.store.door_store import DoorStore
from kiosk.recognition.recognizer import Recognizer, too_loose
from kiosk.recognition.refit import Refitter
from kiosk.recognition.templates import rebuild_outdated
from kiosk.settings.sections import Settings

POLL_SECONDS = 0.5


class GallerySync(Loop):
    """Follows the store, so that a decision seldom has anything to catch up on."""

    patience = 1800.0  # rebuilding every template of a large site

    def __init__(
        self, settings: Callable[[], Settings], shared: Store, store: DoorStore, monitor: HealthMonitor
    ) -> None:
        super().__init__()
        self.latest = Recognizer(settings().matching)
        self._settings = settings
        self._shared = shared
        self._store = store
        self._monitor = monitor
        self._refitter = Refitter(shared, settings())

    def current(self) -> Recognizer:
        """As the store is at this instant. It takes no lock, so no work in the background can delay it."""
        self.has_turned.wait()
        return self._store.ask(self._caught_up)

    def turn(self) -> float:
        fault = None
        try:
            self._refresh()
        except Unavailable:  # the watch reports that
            pass
        except StoreError as error:
            fault = str(error)
        self._monitor.report(Part.STORE, fault, by=self.name)
        return POLL_SECONDS

    def finish(self) -> None:
        self._refitter.stop()

    def _caught_up(self, source: Store) -> Recognizer:
        recognizer, settings = self.latest, self._settings().matching
        if recognizer.revision < 0 or recognizer.settings != settings:
            return recognizer.refreshed(source, settings)
        return recognizer.caught_up(source) if self._may_have_news(source) else recognizer

    def _refresh(self) -> None:
        self._store.polled.wait()  # or a door that starts offline would not know to load its copy
        source = self._store.source
        if source is self._shared and self.latest.revision < 0:
            with suppress(Unavailable):  # loading then rebuilds them in memory
                rebuild_outdated(source)
        if self._may_have_news(source) or self.latest.settings != self._settings().matching:
            self.latest = self.latest.refreshed(source, self._settings().matching)
        loose = too_loose(self.latest.thresholds)
        self._monitor.warn("threshold", loose and f"{loose} The door keeps to the stranger bound.")
        self._monitor.warn("templates", self.latest.unusable_warning)
        if source is self._shared:
            self._refitter.tend(self.latest)

    def _may_have_news(self, source: Store) -> bool:
        """The copy may have missed the last change that we saw, which must not be undone."""
        return source is self._shared or hands.revision(source) > self.latest.revision
