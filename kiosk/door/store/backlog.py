"""The events that the log does not have yet. Its own thread saves them, so nobody waits for a disk."""

import itertools
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime

from enrollment.errors import Unavailable
from enrollment.log.catalogue import Action, Kind
from enrollment.log.chain import LogEntry
from enrollment.offline.spool import Spool
from kiosk.door.loop import Loop

LIMIT = 100_000  # weeks of a busy door, and some 50 MB
SAVE_SECONDS = 0.1  # a log that is well takes an event sooner, which spares the disk


class Backlog(Loop):
    def __init__(self, spool: Spool, now: Callable[[], datetime]) -> None:
        super().__init__()
        self.problem: str | None = None  # why an event could not be kept just now
        self._spool = spool
        self._now = now
        self._numbers = itertools.count()
        self._waiting: dict[int, LogEntry] = {}  # oldest first; the next two are parts of it
        self._unsaved: dict[int, LogEntry] = {}
        self._lockdowns: dict[int, LogEntry] = {}
        self._dropped = 0
        self._lists = threading.RLock()  # never held while waiting for the disk
        self._disk = threading.Lock()
        self._spool_in_use = True

        found = spool.open()
        self._losing = found.lost
        for entry in found.entries:
            self._put(entry, saved=True)
        if found.lost:
            self.add(LogEntry(now(), Kind.EVENTS_MISSING, detail="they could not be kept on the door's disk"))
        elif found.crashed:
            self.add(LogEntry(now(), Kind.UNCLEAN_STOP))

    def __len__(self) -> int:
        return len(self._waiting)

    @property
    def holds_lockdown(self) -> bool:
        return bool(self._lockdowns)

    def add(self, entry: LogEntry) -> None:
        """Return at once."""
        with self._lists:
            if len(self) < LIMIT or entry.kind == Action.LOCKDOWN_ON:
                self._put(entry, saved=False)
            else:
                self._dropped += 1

    def keep(self, entry: LogEntry) -> None:
        """Return once it is on the disk, or raise `Unavailable` and forget it."""
        if len(self) >= LIMIT:
            raise Unavailable(f"{LIMIT:,} events wait for the database, and this door can keep no more.")
        with self._disk:
            self._save(entry)
            self._put(entry, saved=True)

    def next(self, count: int) -> dict[int, LogEntry]:
        """The oldest, by number. But a lockdown goes first, since other doors wait for it."""
        with self._lists:
            return dict(itertools.islice((self._lockdowns or self._waiting).items(), count))

    def remove(self, numbers: Iterable[int]) -> None:
        with self._lists:
            for number in numbers:
                for part in (self._waiting, self._unsaved, self._lockdowns):
                    part.pop(number, None)
            if self._dropped and len(self) < LIMIT:
                dropped, self._dropped = self._dropped, 0
                self.add(
                    LogEntry(self._now(), Kind.EVENTS_MISSING, detail=f"{dropped}: too many were waiting")
                )

    def turn(self) -> float:
        with self._disk:
            with suppress(Unavailable):
                self._save()
            with self._lists:
                all_delivered = len(self._waiting) == len(self._unsaved)
                losing = bool(self._dropped or (self.problem and self._unsaved))
            if self._spool_in_use and all_delivered:
                self._spool.clear()
                self._spool_in_use = False
            if losing != self._losing:
                self._spool.mark(losing=losing)
                self._losing = losing
        return SAVE_SECONDS

    def finish(self) -> None:
        self.turn()
        self._spool.close()

    def _put(self, entry: LogEntry, *, saved: bool) -> None:
        with self._lists:
            number = next(self._numbers)
            self._waiting[number] = entry
            if not saved:
                self._unsaved[number] = entry
            if entry.kind == Action.LOCKDOWN_ON:
                self._lockdowns[number] = entry

    def _save(self, *more: LogEntry) -> None:
        with self._lists:
            unsaved = dict(self._unsaved)
        if unsaved or more:
            try:
                self._spool.append([*unsaved.values(), *more])
            except Unavailable as error:
                self.problem = str(error)
                raise
            self._spool_in_use = True
        self.problem = None
        with self._lists:
            for number in unsaved:
                self._unsaved.pop(number, None)
