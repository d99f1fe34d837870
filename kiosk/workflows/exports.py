"""Personal data on its way out of the site: for admins only, and logged before the first line leaves."""

import json
from collections.abc import Iterator
from datetime import tzinfo

from enrollment import times
from enrollment.access.history import Answer
from enrollment.db.store import Store
from enrollment.log import events
from enrollment.log.catalogue import Action
from enrollment.people.actor import Actor, Role
from enrollment.privacy import export
from enrollment.roster import roster, spreadsheet

HOLDERS_HEADER = ("ID", "Name", "From", "Until", "Group", "Hours", "Entries")


def roster_csv(store: Store, actor: Actor, zone: tzinfo) -> Iterator[str]:
    actor.require(Role.ADMIN)
    events.record(store, Action.ROSTER_EXPORTED, actor=actor)
    return roster.csv_lines(store, zone)


def events_csv(
    store: Store,
    actor: Actor,
    wanted: events.Filter,
    zone: tzinfo,
    *,
    oldest_first: bool,
    limit: int | None = None,
) -> Iterator[str]:
    """With a `limit`, the newest so many, oldest first."""
    actor.require(Role.ADMIN)
    found = (
        events.page(store, wanted, limit=limit)[::-1]
        if limit
        else events.stream(store, wanted, oldest_first=oldest_first)
    )
    events.record(store, Action.EVENTS_EXPORTED, actor=actor, person=wanted.person)
    return events.as_csv(found, zone)


def holders_csv(store: Store, actor: Actor, answer: Answer, zone: tzinfo) -> Iterator[str]:
    actor.require(Role.ADMIN)
    events.record(store, Action.EVENTS_EXPORTED, actor=actor, detail="who could enter")
    return spreadsheet.csv_lines(HOLDERS_HEADER, holder_rows(answer, zone))


def holder_rows(answer: Answer, zone: tzinfo) -> Iterator[tuple[str | int | None, ...]]:
    """One row for each span. A person's entries in the whole period are on their first."""
    for holder in answer.holders:
        for span in holder.spans:
            period = times.show(span.since, zone), times.show(span.until, zone, end=True)
            entries = holder.entries if span is holder.spans[0] else None
            yield holder.id, holder.name, *period, span.group, span.hours or "any hour", entries


def person_json(store: Store, actor: Actor, key: str) -> list[str]:
    actor.require(Role.ADMIN)
    return [json.dumps(export.person_data(store, actor, key), indent=2, ensure_ascii=False), "\n"]
