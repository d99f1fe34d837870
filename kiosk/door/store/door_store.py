"""The store as a door sees it. No caller can tell whether the site's database answers, or the copy."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from math import inf
from typing import TypeVar

from enrollment.access import access, lockdown
from enrollment.access.access import Access
from enrollment.db.store import Store
from enrollment.errors import StoreError, Unavailable
from enrollment.log import delivery
from enrollment.log.chain import LogEntry
from enrollment.offline.copy import Copy, CopyFailed
from enrollment.people import pins, throttle
from enrollment.people.people import Person
from enrollment.people.pins import PinCheck
from enrollment.people.throttle import Guess
from enrollment.privacy import notes
from enrollment.privacy.mentions import REDACTED
from kiosk.door.health import HealthMonitor
from kiosk.door.store.backlog import Backlog

PATIENCE_SECONDS = 2.0  # with the database, when there is a copy to turn to. A cut cable gives no error
BATCH = 100  # events a transaction: so few that a grant hardly waits for one

Answer = TypeVar("Answer")


class DoorStore:
    """Any thread may call any method. Each raises `StoreError` if there is no answer to be had."""

    def __init__(self, shared: Store, copy: Copy | None, backlog: Backlog, monitor: HealthMonitor) -> None:
        self.polled = threading.Event()  # set once the database has been tried
        self._shared = shared
        self._copy = copy
        self._backlog = backlog
        self._monitor = monitor
        self._cut_off = False
        self._lockdown = bool(copy and copy.lockdown)
        self._lockdown_read_at = -inf
        self._learning = threading.Lock()
        self._remembering = threading.Lock()
        self._show_lockdown()

    def now(self) -> datetime:
        return self._shared.now()

    # Who may enter.

    def holders(self, typed: str) -> list[Person]:
        """Whose ID or card this is."""
        return self.ask(lambda store: pins.holders(store, typed))

    def check_pin(self, person: Person | None, pin: str) -> PinCheck:
        return self.ask(lambda store: pins.check(store, person, pin))

    def access(self, key: str) -> Access:
        return self.ask(lambda store: access.read(store, key))

    @property
    def locked_down(self) -> bool:
        """As last heard from the site, or by an order here that it has yet to hear. Never waits."""
        return self._backlog.holds_lockdown or self._lockdown

    # Limits on guessing, by ID.

    def begin_guess(self, id: str) -> Guess:
        return self.ask(lambda store: throttle.begin_guess(store, id))

    def guessed_right(self, id: str) -> None:
        self.ask(lambda store: throttle.guessed_right(store, id))

    def hand_wait(self, id: str) -> float:
        return self.ask(lambda store: throttle.wait(store, id, [throttle.HAND]))

    def count_hand(self, id: str, *, matched: bool) -> None:
        self.ask(lambda store: (throttle.succeed if matched else throttle.fail)(store, id))

    # Where events go.

    def record_later(self, entry: LogEntry) -> None:
        """It returns at once, unless the event has a typed reason."""
        self._backlog.add(self._fit_to_wait(entry))

    def lock_down(self, entry: LogEntry) -> None:
        """It binds this door at once, and the whole site when its event reaches the log."""
        self._backlog.add(entry)
        self._show_lockdown()
        self._backlog.turn()  # so that it outlasts a restart

    def record_now(self, entry: LogEntry, check: Callable[[], None]) -> None:
        """Ahead of all that wait. `check` is called after every wait; if it raises, nothing is logged."""

        def record(store: Store) -> None:
            if store is self._shared:
                self._deliver([entry], check)
            else:
                waiting = self._fit_to_wait(entry)
                check()
                self._backlog.keep(waiting)

        self.ask(record)

    @property
    def events_wait(self) -> bool:
        return len(self._backlog) > 0

    def deliver_some(self) -> None:
        """Move the oldest waiting events into the log."""
        if batch := self._backlog.next(BATCH):
            self._deliver(list(batch.values()), lambda: None)
            self._backlog.remove(batch)
            self._show_lockdown()

    # The database, or the copy.

    @property
    def seconds_alone(self) -> float:
        """For how much longer this door could do without the database."""
        return self._copy.seconds_left() if self._copy and not self._backlog.problem else 0.0

    @property
    def offline(self) -> bool:
        return self._cut_off and self.seconds_alone > 0

    @property
    def source(self) -> Store:
        """For a long read in the background, which `ask` would give up on."""
        return self._copy.store if self._copy and self.offline else self._shared

    def ask(self, question: Callable[[Store], Answer]) -> Answer:
        if not self._copy or not self.seconds_alone:
            return question(self._shared)
        if not self._cut_off:
            try:
                return _in_background(lambda: question(self._shared)).result(PATIENCE_SECONDS)
            except (Unavailable, TimeoutError):
                self._cut_off = True  # until `poll` is answered
        return question(self._copy.store)

    def poll(self) -> None:
        """Ask the database itself about the lockdown, and so learn whether it can be reached."""
        asked_at = time.monotonic()
        try:
            self._learn_lockdown(lockdown.is_on(self._shared), asked_at)
            self._cut_off = False
        except StoreError as error:
            self._cut_off = isinstance(error, Unavailable)
            raise
        finally:
            self.polled.set()

    def _fit_to_wait(self, entry: LogEntry) -> LogEntry:
        """Whoever its reason names may be erased before the log has it, and by then the name is unknown."""
        if not entry.note:
            return entry
        try:
            return replace(entry, named=self.ask(lambda store: notes.named_in(store, entry.note)))
        except StoreError:  # nor could the door open, so it is the reason for nothing
            return replace(entry, note=REDACTED)

    def _deliver(self, entries: list[LogEntry], check: Callable[[], None]) -> None:
        def before_commit(locked_down: bool) -> None:
            self._learn_lockdown(locked_down, time.monotonic())
            check()

        delivery.deliver(self._shared, entries, before_commit)
        if self._backlog.holds_lockdown:  # a poll that began before this commit has not seen it
            self._learn_lockdown(True, time.monotonic())

    def _learn_lockdown(self, on: bool, read_at: float) -> None:
        with self._learning:
            if read_at >= self._lockdown_read_at:  # a slow answer must not undo a newer one
                self._lockdown, self._lockdown_read_at = on, read_at
        self._show_lockdown()
        if self._copy:
            with self._remembering, suppress(CopyFailed):  # its keeper will tell
                self._copy.remember_lockdown(self._lockdown)

    def _show_lockdown(self) -> None:
        with self._learning:
            self._monitor.update(lockdown=self.locked_down)


def _in_background(work: Callable[[], Answer]) -> Future[Answer]:
    """On a thread that does not hold up the program's end, as an executor's would."""
    answer = Future[Answer]()

    def run() -> None:
        try:
            answer.set_result(work())
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=run, name="Question", daemon=True).start()
    return answer
