"""A running door, as its faces see it. Any thread may call any method."""

from dataclasses import replace
from pathlib import Path

from drivers.outputs.output import Answer
from enrollment.access.doors import DoorReport
from enrollment.db.store import Store
from enrollment.errors import Refused
from enrollment.log.catalogue import Kind
from kiosk.door.capture import signals
from kiosk.door.capture.capture import Capture, ScannerStatus
from kiosk.door.capture.lease import ScannerLease
from kiosk.door.capture.snapshot import Snapshot
from kiosk.door.decision import Decision
from kiosk.door.entrance import Entrance
from kiosk.door.events import Event
from kiosk.door.gallery_sync import GallerySync
from kiosk.door.hand_attempts import HandAttempts
from kiosk.door.health import Health
from kiosk.door.pin_attempts import PinAttempts
from kiosk.recognition.recognizer import Recognizer, too_loose
from kiosk.settings.sections import Settings, SettingsError


class Door:
    def __init__(
        self,
        settings: Settings,
        store: Store,
        folder: Path,
    ) -> None:
        self.settings = settings
        self.store = store  # the site's, for the faces; the door itself goes through its `DoorStore`

        def current() -> Settings:
            return self.settings

        self._entrance = entrance = Entrance(current, store, folder)
        self.monitor = monitor = entrance.monitor
        self._journal = journal = entrance.journal
        self._gate = gate = entrance.gate
        self.listeners = journal.listeners
        self.also_run = entrance.also_run
        self.obey = entrance.obey
        self.too_slow = entrance.clearance.too_slow
        self.unlocks = entrance.unlocks
        self._gallery = GallerySync(current, store, entrance.store, monitor)
        self._pins = PinAttempts(current, entrance.store, journal, gate)
        hands = HandAttempts(entrance.store, self._gallery.current, gate, self._pins)
        self._capture = Capture(current, journal, monitor, gate, hands)
        gate.on_decision = self._show
        entrance.lock.on_trigger = self.touch
        entrance.also_run(self._capture, self._gallery)
        self._essential = [entrance.lock, entrance.watch, self._capture, self._gallery]

    def start(self) -> None:
        self._journal.note(Event(Kind.STARTED))
        self._entrance.start()

    def stop(self) -> None:
        self._entrance.stop(lambda: self._journal.note(Event(Kind.STOPPED)))

    def reload(self, settings: Settings) -> None:
        """Take up new settings, or raise `SettingsError` and keep the old."""
        if (settings.store, settings.door.name) != (self.settings.store, self.settings.door.name):
            raise SettingsError("A change to [store] or to door.name needs a restart.")
        if problem := too_loose(self._gallery.latest.thresholds_under(settings.matching)):
            raise SettingsError(problem)
        self.settings = settings
        self._journal.note(Event(Kind.RELOADED))

    def stalled(self) -> list[str]:
        """The names of the loops that have stopped turning."""
        return [loop.name for loop in self._entrance.loops if not loop.turning]

    def health(self) -> Health:
        starting = not all(loop.has_turned.is_set() for loop in self._essential)
        return replace(self.monitor.health, starting=starting)

    def report(self) -> DoorReport:
        """What the rest of the site is told."""
        health, can = self.health(), self.settings.relay.can
        return DoorReport(
            has_lock=can.open,
            takes_orders=can.open_without_card,
            direction=self.settings.door.direction,
            starting=health.starting,
            faults={part.value: cause for part, cause in health.faults.items()},
            unlocked=health.unlocked,
            unlocked_until=health.unlocked_until,
            open=health.door_open,
        )

    def events_wait(self) -> bool:
        """Whether some of its events have yet to reach the log."""
        return self._entrance.store.events_wait

    def screen(self) -> Snapshot:
        """Cheap enough to ask for many times a second."""
        return self._capture.snapshot(self.health())

    def scanner_status(self) -> ScannerStatus:
        return self._capture.status()

    def recognizer(self) -> Recognizer:
        return self._gallery.current()

    def touch(self) -> None:
        self._capture.send(signals.Touched())

    def submit_id(self, id: str) -> None:
        if self.settings.door.mode != "id+hand":
            raise Refused("This door does not ask for an ID. Lay your hand on the glass.")
        self._pins.take_proof()
        self._capture.send(signals.IdTyped(id))

    def cancel(self) -> None:
        self._pins.take_proof()
        self._capture.send(signals.Cancelled())

    def submit_pin(self, id: str, pin: str, since: float | None = None) -> Decision:
        """`since` is when it arrived, in monotonic seconds, if it may have waited."""
        self._capture.send(signals.PinTyped())
        try:
            return self._pins.submit(id, pin, since)
        finally:
            self._capture.send(signals.PinChecked())

    def open_once(self, actor: str, reason: str, since: float | None = None) -> Decision:
        return self._gate.open_once(actor, reason, since)

    def lock(self) -> Answer:
        return self._entrance.lock.lock()

    def lock_down(self, actor: str) -> None:
        """For when the store cannot be told. It binds this door now, and the others once it can."""
        self._journal.lock_down(actor)

    def lend_scanner(self, holder: str) -> ScannerLease:
        """The same holder gets the same lease again. Raises `ScannerBusy` while another has it."""
        self._pins.take_proof()
        return self._capture.lend(holder)

    def _show(self, decision: Decision) -> None:
        self._capture.send(signals.Decided(decision))
