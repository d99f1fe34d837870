"""A door's own copy of who may enter. It is a `Store`, so the code that reads the site reads the copy too."""

import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, Connection, Executable, Select, Table, literal, select, true

from enrollment.access import clock
from enrollment.crypto import keys
from enrollment.db import schema
from enrollment.db.database import BEGIN_READING, BEGIN_WRITING
from enrollment.db.schema import failures, hand_changes, model, scans, site
from enrollment.db.store import Store
from enrollment.db.turns import batches
from enrollment.errors import StoreError
from enrollment.offline import tables
from enrollment.offline.copy_file import CopyFile
from enrollment.people import throttle

# Small enough to be compared whole whenever the site's revision moves.
RULES = (
    *(site, schema.people, hand_changes, schema.chains),
    *(schema.memberships, schema.groups, schema.schedules, schema.holidays),
)
SCAN_LABELS = select(scans.c.id, scans.c.person, scans.c.side, scans.c.pipeline)
TEMPLATES = SCAN_LABELS.add_columns(scans.c.template, literal(b"").label("scan"))  # the images stay behind
SAVE_SECONDS = 30.0  # between notes of the copy's age on the disk, which may be a memory card


class CopyFailed(StoreError):
    """The copy could not be brought up to date. It would admit people that the site bars, so it is gone."""


@dataclass(frozen=True)
class Age:
    """How long ago the copy last agreed with the site. No setting of the clock makes it younger."""

    heard: datetime
    seconds: float  # at least
    noted_at: float  # monotonic

    def at(self, now: datetime) -> "Age":
        ticks = time.monotonic()
        by_ticks, by_clock = self.seconds + ticks - self.noted_at, (now - self.heard).total_seconds()
        return Age(self.heard, max(by_ticks, by_clock), ticks)

    def fits(self, now: datetime) -> bool:
        """If the clock is behind, nobody can say how long the computer was off."""
        return now >= self.heard + timedelta(seconds=self.seconds) - clock.TOLERANCE


class Copy:
    """One thread calls `refresh` and `keep_time`. Any may read `store`, once `seconds_left` is above 0."""

    def __init__(self, path: Path, shared: Store, hours: float) -> None:
        self._hours = hours
        self._shared = shared
        self._file = CopyFile(path, shared.key_file, shared.door)
        self.store = Store(self._file.database, shared.key_file, shared.door, lambda: shared.now())
        self.lockdown = False  # as last known
        self._noting_lockdown = threading.Lock()
        self._age: Age | None = None
        self._version: tuple[str, int] | None = None  # the site's id and revision
        self._rules: dict[Table, tables.Rows] = {}  # as last written
        self._clock_doubts: tuple[bool, ...] = ()
        self._pulled: frozenset[throttle.Count] = frozenset()
        self._saved_at = time.monotonic()
        if self._file.exists():
            with suppress(CopyFailed), self._or_discard():
                self._load()

    def seconds_left(self) -> float:
        now, age = self._shared.now(), self._age
        if age and (age := age.at(now)).fits(now):
            return max(0.0, 3600 * self._hours - age.seconds)
        return 0.0

    def refresh(self) -> None:
        """Raises `CopyFailed` for trouble on this side, and another `StoreError` for the site's."""
        asked_at = time.monotonic()
        with self._shared.reading() as tx:
            version = _version(tx.db)
            state, counts = clock.state(tx), throttle.counts(tx)
        doubts = state.behind, state.ahead, state.latest > state.now + clock.TOLERANCE  # move no revision
        if changed := (version, doubts) != (self._version, self._clock_doubts):
            self._pull()
        self._age, self._clock_doubts = None if state.behind else Age(state.now, 0.0, asked_at), doubts
        self.keep_time(at_once=changed)
        self._exchange_failures(counts)

    def keep_time(self, *, at_once: bool = False) -> None:
        """Call often, in contact or not, so that a restart finds the copy as old as it is.

        The copy keeps a trusted time as the site does, or a steady clock would soon seem to have jumped.
        """
        self._age = age = self._age and self._age.at(self._shared.now())
        if self._version and (at_once or time.monotonic() >= self._saved_at + SAVE_SECONDS):
            before, self._saved_at = self._saved_at, time.monotonic()
            with self._or_discard():
                clock.tick(self.store, self._saved_at - before)
                self._file.put("age", json.dumps(age and [age.heard.isoformat(), age.seconds]).encode())

    def remember_lockdown(self, on: bool) -> None:
        """Apart from the rest, which may take a while to copy."""
        if on != self.lockdown:
            self.lockdown = on
            if self._file.exists():
                self._save_lockdown()

    def close(self) -> None:
        with suppress(CopyFailed):
            self.keep_time(at_once=True)
        self._file.close()

    def discard(self) -> None:
        self._age, self._version, self._rules = None, None, {}
        with suppress(OSError):
            self._file.delete()

    def _load(self) -> None:
        self._file.load()
        self.lockdown = any(self._file.get("lockdown"))
        if noted := json.loads(self._file.get("age")):
            self._age = Age(datetime.fromisoformat(noted[0]), noted[1], time.monotonic())
        with self.store.reading() as tx:
            self._version = _version(tx.db)
            counts = throttle.counts(tx)
        self._pulled = frozenset(it for it in counts if self._age and it.latest <= self._age.heard)

    def _pull(self) -> None:
        """The copy is never held while the site is asked, which may hang just when the copy is needed."""
        with self._shared.reading() as tx:
            version, rules = _version(tx.db), {table: tables.read(tx.db, table) for table in RULES}
            # Under our own key, in case that is behind a rotation.
            wrapped = keys.wrap(tx.data_key, keys.read_key_file(self._shared.key_file)[0])
        if not self._version or version[0] != self._version[0] or version < self._version:  # as by a restore
            self.discard()
            with self._or_discard():
                self._file.create()
        self._save_lockdown()  # each time, since the key may be a new one
        if rules[hand_changes] != self._rules.get(hand_changes):
            self._pull_templates()
        self._pull_model()
        with self._own(BEGIN_WRITING) as db:
            for table, rows in rules.items():
                tables.write(db, table, rows, self._rules.get(table))
            db.execute(site.update().values(wrapped_key=wrapped, handed_key=None))
        with self._or_discard():
            self._file.save()
        self._version, self._rules = version, rules

    def _save_lockdown(self) -> None:
        with self._noting_lockdown, self._or_discard():
            self._file.put("lockdown", bytes([self.lockdown]))

    def _pull_templates(self) -> None:
        for ids in batches({label[0] for label in self._differences(SCAN_LABELS)}):
            self._replace(scans, TEMPLATES, scans.c.id.in_(ids))

    def _pull_model(self) -> None:
        if self._differences(select(model.c.stamp)):
            self._replace(model, select(model), true())

    def _differences(self, query: Executable) -> set[tuple[Any, ...]]:
        with self._shared.reading() as tx:
            theirs = set(map(tuple, tx.db.execute(query).all()))
        with self._own(BEGIN_READING) as db:
            return theirs ^ set(map(tuple, db.execute(query).all()))

    def _replace(self, table: Table, query: Select[Any], these: ColumnElement[bool]) -> None:
        with self._shared.reading() as tx:
            rows = tx.db.execute(query.where(these)).all()
        with self._own(BEGIN_WRITING) as db:
            db.execute(table.delete().where(these))
            tables.insert(db, table, rows)

    def _exchange_failures(self, theirs: frozenset[throttle.Count]) -> None:
        """Wrong PINs count on both sides, so that pulling the cable earns no guesses."""
        with self._or_discard(), self.store.reading() as tx:
            ours = throttle.counts(tx)
        if news := ours - self._pulled:
            with self._shared.writing() as tx:
                throttle.merge(tx, news)
                theirs = throttle.counts(tx)
        if theirs != ours:
            with self._or_discard(), self.store.writing() as tx:
                if throttle.counts(tx) != ours:  # a PIN was tried just now
                    return
                tx.db.execute(failures.delete())
                tables.insert(tx.db, failures, theirs)
        self._pulled = theirs

    @contextmanager
    def _own(self, begin: dict[str, str]) -> Iterator[Connection]:
        with self._or_discard(), self._file.database.transaction(begin) as db:
            yield db

    @contextmanager
    def _or_discard(self) -> Iterator[None]:
        try:
            yield
        except (StoreError, OSError) as error:
            self.discard()
            raise CopyFailed(f"This door cannot keep its offline copy. {error}") from error


def _version(db: Connection) -> tuple[str, int]:
    site_id, revision = db.execute(select(site.c.id, site.c.revision)).one()
    return site_id, revision
