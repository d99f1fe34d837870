"""Writing to the event log, and reading it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from typing import Any

from sqlalchemy import ColumnElement, Row, select, true, tuple_

from enrollment.db.schema import chains, events, people, site
from enrollment.db.store import Store, Transaction
from enrollment.errors import Damaged, Refused
from enrollment.log import chain
from enrollment.log.catalogue import Outcome
from enrollment.log.changes import Change
from enrollment.roster import spreadsheet
from enrollment.text import fold, printable

STREAM_BATCH = 1000
CSV_HEADER = ("Time", "Door", "Event", "ID", "Name", "Also matched", "Score", "Reason", "Actor", "Attempt")


@dataclass(frozen=True)
class LoggedEvent:
    """An entry of the log. IDs and names come from today's roster; someone erased has only a pseudonym."""

    id: int
    time: datetime
    door: str
    attempt: str | None
    kind: str
    actor: str | None
    person: str | None
    other: str | None  # the second person, when a hand matched two
    score: float | None
    reason: str  # a code; the first release stored some sentences
    detail: str
    note: str
    person_id: str | None
    person_name: str | None
    other_id: str | None
    change: Change | None = None

    @property
    def who(self) -> str:
        first = f"{self.person_name} ({self.person_id})" if self.person_name else self.person_id
        return " and ".join(filter(None, (first, self.other_id)))

    @property
    def explanation(self) -> str:
        return ": ".join(filter(None, (self.reason, self.detail, self.note)))

    def explain(self, zone: tzinfo) -> str:
        """The explanation, with the old and new values."""
        if not self.change or not (values := self.change.describe(zone)):
            return self.explanation
        fields = ", ".join(field for field in self.detail.split(", ") if f"{field}: " not in values)
        return "; ".join(filter(None, (replace(self, detail=fields).explanation, values)))


@dataclass(frozen=True)
class Filter:
    person: str | None = None  # a key
    kinds: Sequence[str] = ()
    since: datetime | None = None
    until: datetime | None = None  # exclusive
    door: str | None = None

    def __post_init__(self) -> None:
        if self.since and self.until and self.until <= self.since:
            raise Refused("The period ends before it starts.")


EVERYTHING = Filter()
Position = tuple[datetime, int]  # an event's time and id


def pseudonym(key: str) -> str:
    return f"erased-{key[:8]}"


def record(
    store: Store,
    kind: str,
    *,
    attempt: str | None = None,
    person: str | None = None,
    other: str | None = None,
    score: float | None = None,
    reason: str | None = None,
    detail: str = "",
    note: str = "",
    actor: str | None = None,
) -> None:
    """Log an event durably. Whatever somebody typed goes in `note`."""
    with store.writing(actor) as tx:
        add(tx, chain.LogEntry(tx.now, kind, actor, attempt, person, other, score, reason, detail, note))


def add(tx: Transaction, entry: chain.LogEntry) -> None:
    """Log an event under its own time. A grant also counts as a use of its person's access."""
    tx.entries.append(entry)
    if entry.kind == Outcome.GRANTED and entry.person:
        # A clock that has fallen behind must not make a regular look long gone.
        used = max(entry.time, tx.db.execute(select(site.c.trusted_time)).scalar_one())
        tx.db.execute(people.update().where(people.c.key == entry.person).values(last_used=used))


def page(
    store: Store, wanted: Filter = EVERYTHING, before: int | None = None, limit: int = 50
) -> list[LoggedEvent]:
    """The newest events. For the next page, pass the id of the last one as `before`."""
    with store.reading() as tx:
        if before is None:
            return _page(tx, wanted, None, limit)
        time = tx.db.scalar(select(events.c.time).where(events.c.id == before))
        return _page(tx, wanted, (time, before), limit) if time else []


def stream(store: Store, wanted: Filter = EVERYTHING, *, oldest_first: bool = False) -> Iterator[LoggedEvent]:
    """Every such event, with no transaction left open while the caller works."""
    position = None
    while True:
        with store.reading() as tx:
            batch = _page(tx, wanted, position, STREAM_BATCH, oldest_first)
        yield from batch
        if len(batch) < STREAM_BATCH:
            return
        position = batch[-1].time, batch[-1].id


def as_csv(found: Iterable[LoggedEvent], zone: tzinfo) -> Iterator[str]:
    rows = (
        (
            event.time.astimezone(zone).isoformat(" ", "seconds"),
            event.door,
            event.kind,
            event.person_id,
            event.person_name,
            event.other_id,
            event.score,
            event.explain(zone),
            event.actor,
            event.attempt,
        )
        for event in found
    )
    return spreadsheet.csv_lines(CSV_HEADER, rows)


def _page(
    tx: Transaction, wanted: Filter, position: Position | None, limit: int, oldest_first: bool = False
) -> list[LoggedEvent]:
    order = events.c.time, events.c.id
    query = select(events).order_by(*(c if oldest_first else c.desc() for c in order)).limit(limit)
    # One bound on each side, or the index might be entered at the looser of two.
    lower = [(wanted.since, 0)] if wanted.since else []
    upper = [(wanted.until, 0)] if wanted.until else []
    if position:
        (lower if oldest_first else upper).append(position)
    if lower:
        query = query.where(tuple_(*order) > max(lower))
    if upper:
        query = query.where(tuple_(*order) < min(upper))
    if wanted.door:  # one person has fewer events than one door
        door = unindexed(events.c.door) if wanted.person else events.c.door
        query = query.where(door == spelling(tx, wanted.door))
    found = {row.id: row for walk in _index_walks(wanted) for row in tx.db.execute(query.where(walk))}
    rows = sorted(found.values(), key=lambda row: (row.time, row.id), reverse=not oldest_first)[:limit]
    return _labelled(tx, rows)


def door_names(store: Store) -> list[str]:
    """Every door that has a log, also if it is gone."""
    with store.reading() as tx:
        return sorted(tx.db.scalars(select(chains.c.door)), key=fold)


def spelling(tx: Transaction, door: str) -> str:
    names = tx.db.scalars(select(chains.c.door)).all()
    return door if door in names else next((it for it in names if fold(it) == fold(door)), printable(door))


def with_ids(tx: Transaction, ids: Sequence[int]) -> dict[int, LoggedEvent]:
    rows = tx.db.execute(select(events).where(events.c.id.in_(ids))).all()
    return {event.id: event for event in _labelled(tx, rows)}


def _labelled(tx: Transaction, rows: Sequence[Row[Any]]) -> list[LoggedEvent]:
    keys = {key for row in rows for key in (row.person, row.other) if key}
    roster = select(people.c.key, people.c.id, people.c.name).where(people.c.key.in_(keys))
    labels: dict[str | None, tuple[str | None, str | None]] = {None: (None, None)}
    labels |= {key: (pseudonym(key), None) for key in keys}
    labels |= {key: (id, name) for key, id, name in tx.db.execute(roster)}
    return [
        LoggedEvent(
            *(row.id, row.time, row.door, row.attempt, row.kind, row.actor, row.person, row.other),
            *(row.score, row.reason, row.detail, _note(tx, row), *labels[row.person], labels[row.other][0]),
            Change.decode(row.change),
        )
        for row in rows
    ]


def _index_walks(wanted: Filter) -> list[ColumnElement[bool]]:
    """Conditions that each follow one index in order of time. Joined by OR, they would sort the whole log."""
    kinds = [printable(kind) for kind in wanted.kinds]
    if wanted.person:
        of_kind = unindexed(events.c.kind).in_(kinds) if kinds else true()
        return [
            (column == printable(wanted.person)) & of_kind for column in (events.c.person, events.c.other)
        ]
    return [events.c.kind == kind for kind in kinds] or [true()]


def unindexed(column: ColumnElement[str]) -> ColumnElement[str]:
    """Keeps the query planner from choosing this column's index over a better one."""
    return column.concat("")


def _note(tx: Transaction, row: Row[Any]) -> str:
    try:
        return chain.read_note(tx.data_key, row.note, row.door, row.sequence)
    except Damaged:
        return "[altered]"
