"""A running door, as its faces see it. Any thread may call any method."""

from collections.abc import Callable
from dataclasses import replace

from drivers.outputs.output import Answer, Output
from drivers.scanners.scanner import Scanner
from enrollment.db.store import Store
from enrollment.errors import Refused
from enrollment.log.catalogue import Kind
from kiosk.door.capture.capture import Capture
from kiosk.door.capture.hand_attempts import HandAttempts
from kiosk.door.capture.lease import ScannerLease
from kiosk.door.decision import Decision
from kiosk.door.events import Event
from kiosk.door.gallery_sync import GallerySync
from kiosk.door.gate import Gate
from kiosk.door.health import Health
from kiosk.door.journal import Journal
from kiosk.door.lock.controller import LockController
from kiosk.door.maintenance import Maintenance
from kiosk.door.screen import Screen, compose
from kiosk.recognition.recognizer import Recognizer, too_loose
from kiosk.settings.sections import RelaySettings, ScannerSettings, Settings


class Door:
    def __init__(
        self,
        settings: Settings,
        store: Store,
        make_scanner: Callable[[ScannerSettings], Scanner],
        make_output: Callable[[RelaySettings], Output],
    ) -> None:
        self.settings = settings
        self.store = store

        def current() -> Settings:
            return self.settings

        self._journal = journal = Journal(store)
        self.condition = journal.condition
        self.listeners = journal.listeners
        self._lock_controller = LockController(current, make_output, journal)
        self._gate = Gate(current, store, journal, self._lock_controller)
        self._keeper = GallerySync(current, store, self.condition)
        self._hands = HandAttempts(current, store, self._keeper.current, journal, self._gate)
        self._capture = Capture(current, make_scanner, journal, self._hands)
        self._lock_controller.on_trigger = self._capture.ask
        self._essential = [self._lock_controller, self._capture, self._keeper]
        self._loops = [*self._essential, Maintenance(current, store, self.condition), journal]

    def start(self) -> None:
        self._journal.note(Event(Kind.STARTED))
        for loop in self._loops:
            loop.start()

    def stop(self) -> None:
        """The lock first, and the log last."""
        for loop in self._loops:
            if loop is self._journal:
                self._journal.note(Event(Kind.STOPPED))
            loop.stop()

    def reload(self, settings: Settings) -> None:
        """Take up new settings, or raise `Refused` and keep the old."""
        if (settings.store, settings.door.name) != (self.settings.store, self.settings.door.name):
            raise Refused("A change to [store] or to door.name needs a restart.")
        if problem := too_loose(self._keeper.latest.thresholds_under(settings.matching)):
            raise Refused(problem)
        self.settings = settings
        self._journal.note(Event(Kind.RELOADED))

    def stalled(self) -> list[str]:
        """The names of the loops that have stopped turning."""
        return [loop.name for loop in self._loops if not loop.turning]

    def health(self) -> Health:
        starting = not all(loop.has_turned.is_set() for loop in self._essential)
        return replace(self.condition.health, starting=starting)

    def screen(self) -> Screen:
        """Cheap enough to ask for many times a second."""
        return compose(self.health(), self._capture, self._hands, *self._gate.latest)

    def recognizer(self) -> Recognizer:
        return self._keeper.current()

    def touch(self) -> None:
        self._capture.ask()

    def submit_id(self, id: str) -> None:
        self._hands.type_id(id)
        self._gate.show(None)

    def cancel(self) -> None:
        self._hands.forget_id()

    def submit_pin(self, id: str, pin: str) -> Decision:
        self.cancel()
        return self._gate.pin(id, pin)

    def open_once(self, actor: str, reason: str) -> Decision:
        return self._gate.open_once(actor, reason)

    def lock(self) -> Answer:
        return self._lock_controller.lock()

    def lend_scanner(self, holder: str) -> ScannerLease:
        """The same holder gets the same lease again. Raises `Refused` while another has it."""
        return self._capture.lend(holder)
