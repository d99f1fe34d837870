"""A running door, as its faces see it. Any thread may call any method."""

import time
from collections.abc import Callable
from dataclasses import replace
from math import inf
from pathlib import Path

from drivers.outputs.output import Answer, Output
from drivers.scanners.scanner import Scanner
from enrollment.db.store import Store
from enrollment.errors import Refused
from enrollment.log.catalogue import Kind
from kiosk.door.capture.capture import Capture
from kiosk.door.capture.hand_attempts import HandAttempts
from kiosk.door.capture.lease import ScannerLease
from kiosk.door.decision import Decision
from kiosk.door.entrance import Entrance
from kiosk.door.events import Event
from kiosk.door.gallery_sync import GallerySync
from kiosk.door.hand_attempts import HandAttempts as HandJudge
from kiosk.door.health import Health
from kiosk.door.pin_attempts import PinAttempts
from kiosk.door.screen import Screen, compose
from kiosk.recognition.recognizer import Recognizer, too_loose
from kiosk.settings.sections import RelaySettings, ScannerSettings, Settings


class Door:
    def __init__(
        self,
        settings: Settings,
        store: Store,
        folder: Path,
        make_scanner: Callable[[ScannerSettings], Scanner],
        make_output: Callable[[RelaySettings], Output],
    ) -> None:
        self.settings = settings
        self.store = store  # the site's, for the faces; the door itself goes through its `DoorStore`

        def current() -> Settings:
            return self.settings

        self._entrance = entrance = Entrance(current, store, folder, make_output)
        self.monitor = monitor = entrance.monitor
        self._journal = journal = entrance.journal
        self._gate = gate = entrance.gate
        self.listeners = journal.listeners
        self.also_run = entrance.also_run
        self._gallery = GallerySync(current, store, entrance.store, monitor)
        self._pins = PinAttempts(current, entrance.store, journal, gate)
        judge = HandJudge(entrance.store, self._gallery.current, gate, self._pins)
        self._hands = HandAttempts(current, judge, journal, gate)
        self._capture = Capture(current, make_scanner, journal, monitor, self._hands)
        self._shown: tuple[Decision | None, float] = None, -inf
        gate.on_decision = self._show
        entrance.lock.on_trigger = self._capture.ask
        entrance.also_run(self._capture, self._gallery)
        self._essential = [entrance.lock, entrance.watch, self._capture, self._gallery]

    def start(self) -> None:
        self._journal.note(Event(Kind.STARTED))
        self._entrance.start()

    def stop(self) -> None:
        self._entrance.stop(lambda: self._journal.note(Event(Kind.STOPPED)))

    def reload(self, settings: Settings) -> None:
        """Take up new settings, or raise `Refused` and keep the old."""
        if (settings.store, settings.door.name) != (self.settings.store, self.settings.door.name):
            raise Refused("A change to [store] or to door.name needs a restart.")
        if problem := too_loose(self._gallery.latest.thresholds_under(settings.matching)):
            raise Refused(problem)
        self.settings = settings
        self._journal.note(Event(Kind.RELOADED))

    def stalled(self) -> list[str]:
        """The names of the loops that have stopped turning."""
        return [loop.name for loop in self._entrance.loops if not loop.turning]

    def health(self) -> Health:
        starting = not all(loop.has_turned.is_set() for loop in self._essential)
        return replace(self.monitor.health, starting=starting)

    def screen(self) -> Screen:
        """Cheap enough to ask for many times a second."""
        return compose(self.health(), self._capture, self._hands, *self._shown)

    def recognizer(self) -> Recognizer:
        return self._gallery.current()

    def touch(self) -> None:
        self._capture.ask()

    def submit_id(self, id: str) -> None:
        self._hands.type_id(id)
        self._pins.take_proof()
        self._show(None)

    def cancel(self) -> None:
        self._hands.forget_id()
        if self._pins.take_proof():
            self._show(None)

    def submit_pin(self, id: str, pin: str, since: float | None = None) -> Decision:
        """`since` is when it arrived, in monotonic seconds, if it may have waited."""
        self._hands.forget_id()
        return self._pins.submit(id, pin, since)

    def open_once(self, actor: str, reason: str, since: float | None = None) -> Decision:
        return self._gate.open_once(actor, reason, since)

    def lock(self) -> Answer:
        return self._entrance.lock.lock()

    def lock_down(self, actor: str) -> None:
        """For when the store cannot be told. It binds this door now, and the others once it can."""
        self._journal.lock_down(actor)

    def lend_scanner(self, holder: str) -> ScannerLease:
        """The same holder gets the same lease again. Raises `Refused` while another has it."""
        return self._capture.lend(holder)

    def _show(self, decision: Decision | None) -> None:
        self._shown = decision, time.monotonic()
