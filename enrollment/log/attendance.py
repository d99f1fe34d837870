"""Attendance, read from the punches in the log: each person's working days, and who is in now."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, exists, func, select, true, tuple_

from enrollment.db.schema import events, people
from enrollment.db.store import Store, Transaction
from enrollment.log.catalogue import Kind
from enrollment.log.events import unindexed
from enrollment.log.workdays import PayPeriod, Punch, Workday, workdays
from enrollment.text import printable

DIRECTIONS: dict[str, str | None] = {Kind.PUNCHED_IN: "in", Kind.PUNCHED_OUT: "out", Kind.PUNCHED: None}
BATCH = 64  # people read in one transaction; a little over a page
FEW_PUNCHES = 4000
BY_NAME = people.c.folded_name, people.c.folded_id


@dataclass(frozen=True)
class Timesheet:
    key: str
    id: str
    name: str
    days: list[Workday]

    @property
    def worked(self) -> timedelta:
        return sum((day.worked for day in self.days if day.worked), timedelta())

    @property
    def visits(self) -> int:
        return sum(day.visits for day in self.days)

    @property
    def incomplete_days(self) -> int:
        return sum(day.incomplete for day in self.days)


@dataclass(frozen=True)
class Present:
    key: str
    id: str
    name: str
    since: datetime
    door: str
    overdue: bool  # in for longer than any shift: they may have left without punching


def timesheets(
    store: Store, period: PayPeriod, person: str | None = None, after: str | None = None
) -> Iterator[Timesheet]:
    """Of everyone who came, in order of name, or of one person. `after` is the key of the last one seen."""
    with store.reading() as tx:
        came = _came(tx, period) if not person else true()
        last_seen = select(*BY_NAME).where(people.c.key == printable(after or ""))
        position: Sequence[str] | None = tx.db.execute(last_seen).first()
    wanted = people.c.key == printable(person) if person else true()
    query = select(people.c.key, people.c.id, people.c.name, *BY_NAME).where(wanted, came)
    while True:
        with store.reading() as tx:
            further = tuple_(*BY_NAME) > tuple(position) if position else true()
            batch = tx.db.execute(query.where(further).order_by(*BY_NAME).limit(BATCH)).all()
            punches, now = _punches(tx, [row.key for row in batch], period), tx.now
        for row in batch:
            if days := workdays(punches[row.key], period, now):
                yield Timesheet(row.key, row.id, row.name, days)
        if len(batch) < BATCH:
            return
        position = batch[-1][-2:]


def present(store: Store, longest_shift: timedelta) -> list[Present]:
    """Whose last punch was in, in order of name. A roll call had better list one too many than miss one."""
    with store.reading() as tx:
        recent = events.c.kind.in_([Kind.PUNCHED_IN, Kind.PUNCHED_OUT]) & (
            events.c.time >= tx.now - 2 * longest_shift
        )
        punches = select(
            events.c.time, events.c.kind, events.c.door, people.c.key, people.c.id, people.c.name
        )
        rows = tx.db.execute(
            punches.add_columns(*BY_NAME)
            .join_from(events, people, people.c.key == unindexed(events.c.person))
            .where(recent)
            .order_by(events.c.time, events.c.id)
        )
        inside = [row for row in {row.key: row for row in rows}.values() if row.kind == Kind.PUNCHED_IN]
        return [
            Present(row.key, row.id, row.name, row.time, row.door, tx.now - row.time > longest_shift)
            for row in sorted(inside, key=lambda row: (row.folded_name, row.folded_id))
        ]


def _came(tx: Transaction, period: PayPeriod) -> ColumnElement[bool]:
    """A few punches are quickest read. Among many, ask of each person in turn until a page is full."""
    punchers = select(events.c.person).where(events.c.kind.in_(DIRECTIONS), _during(period))
    count = select(func.count()).select_from(punchers.limit(FEW_PUNCHES).subquery())
    if tx.db.execute(count).scalar_one() < FEW_PUNCHES:
        return people.c.key.in_(punchers)
    return exists().where(events.c.person == people.c.key, _during(period), _is_punch())


def _punches(tx: Transaction, keys: list[str], period: PayPeriod) -> dict[str, list[Punch]]:
    # A shift's last stay may begin a whole shift after its first, and last as long again.
    around = _during(period, margin=2 * period.longest_shift)
    query = select(events.c.person, events.c.time, events.c.kind).where(events.c.person.in_(keys), around)
    punches = defaultdict(list)
    for key, time, kind in tx.db.execute(
        query.where(_is_punch()).order_by(events.c.person, events.c.time, events.c.id)
    ):
        punches[key].append(Punch(time, DIRECTIONS[kind]))
    return punches


def _during(period: PayPeriod, margin: timedelta = timedelta()) -> ColumnElement[bool]:
    return (events.c.time >= period.since - margin) & (events.c.time < period.until + margin)


def _is_punch() -> ColumnElement[bool]:
    return unindexed(events.c.kind).in_(DIRECTIONS)
