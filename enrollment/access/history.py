"""Who could enter a door in a past period: today's rights, wound back through the log's old values."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime, time, tzinfo
from functools import cache, cached_property
from typing import Generic, TypeVar

from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, func, select, true, union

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
from enrollment.text import fold_accents

# Each of these has a `change`. Where one has none, the log cannot say what was true before it.
CHANGES_OF_RIGHTS = (
    *(Action.PERSON_ADDED, Action.PERSON_EDITED, Action.SUSPENDED, Action.RESUMED),
    *(Action.ERASED, Action.PERSON_DROPPED, Action.RULES_CHANGED, Action.RESTORED, Action.EVENTS_EXPIRED),
)
PLACE = events.c.id + 0  # as the bare id, it has the query planner walk the whole log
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
    entries: int  # how often the door let them in


@dataclass(frozen=True)
class Answer:
    holders: list[Holder]  # in order of name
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
    """The rules, and the rights of those who may have had a door, from some moment until now."""

    def __init__(self, tx: Transaction, door: str, since: datetime, zone: tzinfo) -> None:
        self.people: dict[str, Timeline[Rights]] = defaultdict(Timeline)
        self.unsure_before = since
        self._groups: dict[str, Timeline[Group]] = defaultdict(Timeline)
        self._schedules: dict[str, Timeline[str]] = defaultdict(Timeline)
        self._holidays: dict[date, Timeline[bool]] = defaultdict(Timeline)
        self._zone = zone
        self.given = cache(self._given)  # most people share their groups and their period
        for group in groups.load(tx, true()):
            self._groups[group.name].today = group
        for name, hours in groups.load_schedules(tx).items():
            self._schedules[name].today = hours
        for day in tx.db.scalars(select(schema.holidays.c.day)):
            self._holidays[day].today = True
        self._wind_back(tx, since)

        giving = [name for name in self._groups if self.given(name, door, since, tx.now)]
        members = select(schema.memberships.c.person).where(schema.memberships.c.group_name.in_(giving))
        changed = select(events.c.person).where(_changes_since(since))
        found = people.load(tx, schema.people.c.key.in_(union(members, changed)))
        self.roster = {person.key: person for person in found}
        for person in found:
            self.people[person.key].today = rights.of(person)

    def _wind_back(self, tx: Transaction, since: datetime) -> None:
        found = select(events.c.time, events.c.person, events.c.change).where(_changes_since(since))
        for when, key, stored in tx.db.execute(found.order_by(PLACE)):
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


def who_could_enter(store: Store, door: str, since: datetime, until: datetime | None, zone: tzinfo) -> Answer:
    """By their rights alone: whether or not they had a hand or a PIN, and lockdowns and unlocks aside."""
    with store.reading() as tx:
        until = min(until or tx.now, tx.now)
        if until <= since:
            raise Refused("The period must start in the past, and before it ends.")
        past, entries = Past(tx, door, since, zone), _entries(tx, door, since, until)
    holders = []
    for key, timeline in past.people.items():
        person = past.roster.get(key)
        if spans := _spans(past, timeline, door, max(since, person.created) if person else since, until):
            id, name = (person.id, person.name) if person else (pseudonym(key), None)
            holders.append(Holder(key, id, name, spans, entries.get(key, 0)))
    holders.sort(key=lambda holder: (holder.name is None, fold_accents(holder.name or ""), holder.id))
    return Answer(holders, past.unsure_before if past.unsure_before > since else None)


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


def _entries(tx: Transaction, door: str, since: datetime, until: datetime) -> dict[str, int]:
    grants = select(events.c.person, func.count().label("times")).where(
        events.c.door == spelling(tx, door),
        events.c.kind == Outcome.GRANTED,
        events.c.time >= since,
        events.c.time < until,
    )
    return {row.person: row.times for row in tx.db.execute(grants.group_by(events.c.person))}
