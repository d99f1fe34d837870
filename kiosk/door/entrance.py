"""A door without its scanner: the gate, the lock and the log, and the threads that serve them."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from drivers.outputs.output import Output
from enrollment.db.store import Store
from enrollment.offline.copy import Copy
from enrollment.offline.spool import Spool
from kiosk.door.gate import Gate
from kiosk.door.health import HealthMonitor
from kiosk.door.lock.controller import LockController
from kiosk.door.loop import Loop
from kiosk.door.stopwatch import Stopwatch
from kiosk.door.store.backlog import Backlog
from kiosk.door.store.door_store import DoorStore
from kiosk.door.store.journal import Journal
from kiosk.door.store.watch import CopyKeeper, StoreWatch
from kiosk.settings.sections import RelaySettings, Settings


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
        make_output: Callable[[RelaySettings], Output],
    ) -> None:
        self.monitor = monitor = HealthMonitor(lambda event: self.journal.note(event))
        self._copy = copy = _copy(folder / "copy.db", shared, settings().store.offline_hours)
        self._backlog = Backlog(Spool(folder, shared.key_file), lambda: shared.now())
        self.store = store = DoorStore(shared, copy, self._backlog, monitor)
        self.journal: Journal = Journal(store, monitor)
        self.lock = LockController(settings, make_output, self.journal, monitor)
        self.watch = StoreWatch(settings, store, self.journal, monitor)
        stopwatch = Stopwatch()
        self.gate = Gate(settings, store, self.journal, monitor, self.lock, stopwatch)
        self._others: list[Loop] = [stopwatch, self.watch, *([CopyKeeper(copy, monitor)] if copy else [])]

    @property
    def loops(self) -> list[Loop]:
        return [self.lock, *self._others, self.journal, self._backlog]

    def also_run(self, *loops: Loop) -> None:
        """Start, watch and stop these with the rest."""
        self._others += loops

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
        file.unlink()  # from when the door had one. No erasure would reach it any more
    return None
