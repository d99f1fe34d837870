"""Who is suspended and by which import, and resuming many of them at once."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import select

from enrollment.access import admin_only
from enrollment.db import schema
from enrollment.db.store import Store
from enrollment.db.turns import batches, in_turns
from enrollment.log.catalogue import Action
from enrollment.people import people, rights
from enrollment.people.people import Person

roster = schema.people


@dataclass(frozen=True)
class Batch:
    """People whom one import suspended for one cause. Those of staff have neither a time nor a cause."""

    time: datetime | None
    cause: str | None
    people: list[Person]


def suspended(store: Store) -> list[Batch]:
    """The latest first."""
    with store.reading() as tx:
        lapses = select(roster.c.key, roster.c.lapsed_at).where(roster.c.lapsed.is_not(None))
        times = {row.key: row.lapsed_at for row in tx.db.execute(lapses)}
        found = defaultdict(list)
        for person in people.load(tx, roster.c.suspended.is_(True)):
            found[times.get(person.key), person.lapsed].append(person)
    unsorted = (Batch(time, cause, persons) for (time, cause), persons in found.items())
    return sorted(unsorted, key=lambda batch: batch.time or schema.EPOCH, reverse=True)


def resume(store: Store, actor: str, persons: Collection[Person]) -> int:
    """Only those who are still suspended as they were when read. Returns how many."""
    with store.reading() as tx:
        admin_only.check_members(
            admin_only.closed_to(tx, actor), (name for it in persons for name in it.groups)
        )
    resumed, as_read = 0, {person.key: person for person in persons}
    for batch in in_turns(batches(as_read)):
        with store.writing(actor) as tx:
            now = people.load(tx, roster.c.key.in_(batch) & roster.c.suspended)
            same = [person for person in now if person == as_read[person.key]]
            keys = [person.key for person in same]
            tx.db.execute(roster.update().where(roster.c.key.in_(keys)).values(suspended=False, lapsed=None))
            tx.next_revision()
            for person in same:
                change = rights.change(person, replace(person, suspended=False))
                tx.log(Action.RESUMED, person=person.key, change=change)
        resumed += len(same)
    return resumed
