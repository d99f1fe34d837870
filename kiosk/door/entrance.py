"""A door without its scanner: the gate, the lock and the log, and the threads that serve them."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from drivers.outputs.output import Delivery
from enrollment.access.orders import Order, Receipt, Verb
from enrollment.db.store import Store
from enrollment.offline import copy_file
from enrollment.offline.copy import Copy
from enrollment.offline.spool import Spool
from kiosk.door.clearance import Clearance
from kiosk.door.gate import Gate
from kiosk.door.health import HealthMonitor
from kiosk.door.lock.controller import LockController
from kiosk.door.lock.unlocks import Unlocks
from kiosk.door.loop import Loop
from kiosk.door.stopwatch import Stopwatch
from kiosk.door.store.backlog import Backlog
from kiosk.door.store.door_store import DoorStore
from kiosk.door.store.journal import Journal
from kiosk.door.store.watch import CopyKeeper, StoreWatch
from kiosk.settings.sections import Settings

NO_LOCK = "This kiosk has no relay of its own, so it can neither open nor unlock a door."


def own_folder(config: Path) -> Path:
    """Where a door keeps its waiting events and its offline copy."""
    return config.resolve().with_suffix(".door")


class Entrance:
    """Only one may exist for a folder at a time."""

    def __init__(
        self,
        settings: Callable[[], Settings],
        shared: Store,
        folder: Path,
    ) -> None:
        self.monitor = monitor = HealthMonitor(lambda event: self.journal.note(event))
        self._copy = copy = _copy(folder / "copy.db", shared, settings().store.offline_hours)
        self._backlog = Backlog(Spool(folder, shared.key_file), lambda: shared.now())
        self.store = store = DoorStore(shared, copy, self._backlog, monitor)
        self.journal: Journal = Journal(store, monitor)
        self.lock = LockController(settings, self.journal, monitor)
        self.watch = StoreWatch(settings, store, self.journal, monitor)
        stopwatch = Stopwatch()
        self.clearance = clearance = Clearance(self.journal, monitor, stopwatch)
        self.gate = Gate(settings, store, self.journal, self.lock, clearance)
        self.unlocks = Unlocks(settings, store, self.journal, monitor, self.lock, clearance)
        self.gate.on_entry = self.unlocks.entered
        self._settings = settings
        self._others: list[Loop] = [stopwatch, self.watch, self.unlocks]
        self._others += [CopyKeeper(copy, monitor)] if copy else []

    @property
    def loops(self) -> list[Loop]:
        return [self.lock, *self._others, self.journal, self._backlog]

    def also_run(self, *loops: Loop) -> None:
        """Start, watch and stop these with the rest."""
        self._others += loops

    def obey(self, order: Order, since: float | None = None) -> Receipt:
        """`since` is when the order arrived, in monotonic seconds, if it may have waited."""
        if not self._settings().relay.can.open_without_card:
            return Receipt(False, detail=NO_LOCK)
        if order.verb is Verb.OPEN:
            decision = self.gate.open_once(order.actor, order.note, since)
            if not decision.opened:
                return Receipt(False, reason=decision.reason, detail=decision.detail)
            return Receipt(True, decision.delivery is Delivery.CONFIRMED)
        return (
            self.unlocks.begin(order, since) if order.verb is Verb.UNLOCK else self.unlocks.end(order.actor)
        )

    def start(self) -> None:
        for loop in self.loops:
            loop.start()

    def stop(self, last_words: Callable[[], None] = lambda: None) -> None:
        """The lock first, and the log last."""
        self.lock.stop()
        for loop in self._others:
            loop.begin_to_stop()
        for loop in self._others:
            loop.stop()
        last_words()
        self.journal.stop()
        self._backlog.stop()
        if self._copy:
            self._copy.close()


def _copy(file: Path, shared: Store, hours: float) -> Copy | None:
    if hours:
        return Copy(file, shared, hours)
    with suppress(OSError):
        copy_file.delete(file)  # from when the door had one. No erasure would reach it any more
    return None
