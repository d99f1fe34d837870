"""Who could enter a door in a past period: today's rights, wound back through the log's old values."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, time, tzinfo
from functools import cache, cached_property
from itertools import count, islice
from typing import Generic, TypeVar

from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, func, select, true

from enrollment import times
from enrollment.access import groups, schedules
from enrollment.access.groups import Group
from enrollment.db import schema
from enrollment.db.schema import events
from enrollment.db.store import Store, Transaction
from enrollment.errors import Damaged, Refused
from enrollment.log.catalogue import Action, Outcome
from enrollment.log.changes import Change
from enrollment.log.events import pseudonym, spelling
from enrollment.people import people, rights
from enrollment.people.rights import Rights

# Each of these has a `change`. Where one has none, the log cannot say what was true before it.
CHANGES_OF_RIGHTS = (
    *(Action.PERSON_ADDED, Action.PERSON_EDITED, Action.SUSPENDED, Action.RESUMED),
    *(Action.ERASED, Action.PERSON_DROPPED, Action.RULES_CHANGED, Action.RESTORED, Action.EVENTS_EXPIRED),
)
PLACE = events.c.id + 0  # as the bare id, it has the query planner walk the whole log
WHOSE = events.c.person + ""  # likewise, all that each person ever did
BATCH = 2000  # the most people who are recalled at once
RIGHTS, GROUP = TypeAdapter(Rights), TypeAdapter(Group)

T = TypeVar("T")


@dataclass(frozen=True)
class Span:
    """A time during which one group gave one person the door."""

    since: datetime
    until: datetime  # exclusive
    group: str
    hours: str | None  # None: any hour


@dataclass(frozen=True)
class Holder:
    key: str
    id: str  # a pseudonym once they are erased
    name: str | None  # None once they are erased
    spans: tuple[Span, ...]
    entries: int = 0  # how often the door let them in


@dataclass(frozen=True)
class Answer:
    holders: list[Holder]  # in order of name, the erased last
    unsure_before: datetime | None  # the log lacks the values of earlier changes


class Timeline(Generic[T]):
    """The values that one person's rights, or one rule, has had. None is a time when it did not exist."""

    def __init__(self) -> None:
        self.today: T | None = None
        self._earlier: list[tuple[datetime, T | None]] = []  # each with the time at which it ended

    def was(self, value: T | None, until: datetime) -> None:
        self._earlier.append((until, value))

    def between(self, since: datetime, until: datetime) -> Iterator[tuple[datetime, datetime, T]]:
        for ended, value in (*self._earlier, (until, self.today)):
            if (end := min(ended, until)) > since:
                if value is not None:
                    yield since, end, value
                since = end


class Past:
    """The rules from some moment until now, and the rights of the people who have been recalled."""

    def __init__(self, tx: Transaction, since: datetime, zone: tzinfo) -> None:
        self.people: dict[str, Timeline[Rights]] = defaultdict(Timeline)
        self.unsure_before = since
        self._groups: dict[str, Timeline[Group]] = defaultdict(Timeline)
        self._schedules: dict[str, Timeline[str]] = defaultdict(Timeline)
        self._holidays: dict[date, Timeline[bool]] = defaultdict(Timeline)
        self._tx, self._since, self._zone = tx, since, zone
        self.given = cache(self._given)  # most people share their groups and their period
        for group in groups.load(tx, true()):
            self._groups[group.name].today = group
        for name, hours in groups.load_schedules(tx).items():
            self._schedules[name].today = hours
        for day in tx.db.scalars(select(schema.holidays.c.day)):
            self._holidays[day].today = True
        self._wind_back(events.c.person.is_(None) | events.c.change.is_(None))

    def candidates(self, door: str, size: int) -> Iterator[Sequence[str]]:
        """The keys of those who may have had the door, in batches, in the order of an answer."""
        tx, roster, memberships = self._tx, schema.people.c, schema.memberships
        giving = [name for name in self._groups if self.given(name, door, self._since, tx.now)]
        theirs = select(memberships).where(memberships.c.person == roster.key)
        is_member = theirs.where((memberships.c.group_name + "").in_(giving)).exists()  # one look-up each
        changed = select(events.c.person).where(
            _changes_since(self._since), events.c.kind != Action.PERSON_ADDED, events.c.person.is_not(None)
        )
        by_code_point = "C" if tx.db.dialect.name == "postgresql" else "BINARY"
        present = select(roster.key).where(is_member | roster.key.in_(changed))
        erased = changed.where(~select(roster.key).where(roster.key == events.c.person).exists())
        for query in (
            present.order_by(roster.folded_name.collate(by_code_point), roster.id.collate(by_code_point)),
            erased.group_by(events.c.person).order_by(events.c.person.collate(by_code_point)),
        ):
            for first in count(0, size):
                if keys := tx.db.scalars(query.offset(first).limit(size)).all():
                    yield keys
                if len(keys) < size:
                    break

    def recall(self, keys: Sequence[str]) -> dict[str, people.Person]:
        """Adds these to `people`, and returns those of them who are not erased."""
        self._wind_back(WHOSE.in_(keys))
        found = people.load(self._tx, schema.people.c.key.in_(keys))
        for person in found:
            self.people[person.key].today = rights.of(person)
        return {person.key: person for person in found}

    def _wind_back(self, which: ColumnElement[bool]) -> None:
        found = select(events.c.time, events.c.person, events.c.change).where(_changes_since(self._since))
        for when, key, stored in self._tx.db.execute(found.where(which).order_by(PLACE)):
            if change := Change.decode(stored):
                try:
                    self._note(when, key, change)
                except (ValueError, KeyError, TypeError):
                    raise Damaged("The log was altered. Run `hand-kiosk log verify`.") from None
            else:
                self.unsure_before = max(self.unsure_before, when)

    def _note(self, when: datetime, key: str | None, change: Change) -> None:
        old = change.old
        if key:
            self.people[key].was(RIGHTS.validate_python(old) if old else None, when)
        elif name := change.group:
            self._groups[name].was(GROUP.validate_python({"name": name, **old}) if old else None, when)
        elif name := change.schedule:
            self._schedules[name].was(old["hours"] if old else None, when)
        elif day := change.holiday:
            self._holidays[date.fromisoformat(day)].was(None if old is None else True, when)
        elif kept_since := (change.new or {}).get("kept_since"):
            self.unsure_before = max(self.unsure_before, datetime.fromisoformat(kept_since))

    def _given(self, name: str, door: str, since: datetime, until: datetime) -> list[Span]:
        """When this group gave this door, at hours that came round at all."""
        spans = []
        for start, end, group in self._groups[name].between(since, until):
            if group.has_door(door) and group.schedule is None:
                spans.append(Span(start, end, name, None))
            elif group.has_door(door) and group.schedule:
                for first, last, hours in self._schedules[group.schedule].between(start, end):
                    if schedules.opens_between(
                        schedules.parse(hours), self._holidays_kept, first, last, self._zone
                    ):
                        spans.append(Span(first, last, name, hours))
        return spans

    @cached_property
    def _holidays_kept(self) -> set[date]:
        """The days that were holidays from their start to their end. In doubt, the usual hours applied."""
        kept = set()
        for day, timeline in self._holidays.items():
            start, end = (
                times.localize(datetime.combine(day, time()), self._zone, whole) for whole in (False, True)
            )
            if [(first, last) for first, last, _ in timeline.between(start, end)] == [(start, end)]:
                kept.add(day)
        return kept


def who_could_enter(
    store: Store,
    door: str,
    since: datetime,
    until: datetime | None,
    zone: tzinfo,
    *,
    offset: int = 0,
    limit: int | None = None,
) -> Answer:
    """By their rights alone: whether or not they had a hand or a PIN, and lockdowns and unlocks aside."""
    stop = None if limit is None else offset + limit
    with store.reading() as tx:
        until = min(until or tx.now, tx.now)
        if until <= since:
            raise Refused("The period must start in the past, and before it ends.")
        past = Past(tx, since, zone)
        found = list(islice(_holders(past, door, since, until, min(stop or BATCH, BATCH)), offset, stop))
        entries = _entries(
            tx, None if limit is None else [holder.key for holder in found], door, since, until
        )
    holders = [replace(holder, entries=entries.get(holder.key, 0)) for holder in found]
    return Answer(holders, past.unsure_before if past.unsure_before > since else None)


def _holders(past: Past, door: str, since: datetime, until: datetime, batch: int) -> Iterator[Holder]:
    for keys in past.candidates(door, batch):
        roster = past.recall(keys)
        for key in keys:
            person = roster.get(key)
            start = max(since, person.created) if person else since
            if spans := _spans(past, past.people[key], door, start, until):
                id, name = (person.id, person.name) if person else (pseudonym(key), None)
                yield Holder(key, id, name, spans)


def _changes_since(since: datetime) -> ColumnElement[bool]:
    """By their place in the log, so that an event from a slow clock is not passed over."""
    changes = events.c.kind.in_(CHANGES_OF_RIGHTS)
    first = select(func.min(PLACE)).where(changes, events.c.time >= since).correlate(None)
    return changes & (first.scalar_subquery() <= PLACE)


def _spans(
    past: Past, theirs: Timeline[Rights], door: str, since: datetime, until: datetime
) -> tuple[Span, ...]:
    found: list[Span] = []
    for start, end, held in theirs.between(since, until):
        start, end = max(start, held.valid_from or start), min(end, held.valid_until or end)
        if not held.suspended:
            found += (span for group in held.groups for span in past.given(group, door, start, end))
    joined: list[Span] = []
    for span in sorted(found, key=lambda span: (span.group, span.since)):
        if joined and (joined[-1].group, joined[-1].hours, joined[-1].until) == (
            span.group,
            span.hours,
            span.since,
        ):
            joined[-1] = replace(joined[-1], until=span.until)
        else:
            joined.append(span)
    return tuple(sorted(joined, key=lambda span: span.since))


def _entries(
    tx: Transaction, keys: list[str] | None, door: str, since: datetime, until: datetime
) -> dict[str, int]:
    """Of these people, or of everyone."""
    name = spelling(tx, door)
    if keys is None:
        which = (events.c.door == name) & (events.c.kind == Outcome.GRANTED)
    else:  # with the bare door and kind, the query planner would walk everyone's entries
        which = (
            events.c.person.in_(keys) & (events.c.door + "" == name) & (events.c.kind + "" == Outcome.GRANTED)
        )
    grants = select(events.c.person, func.count().label("times")).where(
        which, events.c.time >= since, events.c.time < until
    )
    return {row.person: row.times for row in tx.db.execute(grants.group_by(events.c.person))}
