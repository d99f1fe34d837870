"""Carrying out an import: all or nothing, with the write lock held only while the database copies rows."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Table, func, select, tuple_

from enrollment.access import clock
from enrollment.crypto.keys import new_salt
from enrollment.db import schema
from enrollment.db.schema import events, memberships, site
from enrollment.db.staging import stage, staging
from enrollment.db.store import Store
from enrollment.errors import Conflict
from enrollment.log import chain
from enrollment.log.catalogue import Action, Reason
from enrollment.log.chain import LogEntry
from enrollment.people import people, rights
from enrollment.people.people import Person
from enrollment.roster import terms
from enrollment.roster.plan import BY_ABSENCE, Change, Plan
from enrollment.roster.terms import Terms

# The events about each person have a chain of their own. A door's chain may grow while they are being signed.
CHAIN = "(import)"
WRITTEN = ("key", "name", "folded_name", "valid_from", "valid_until", "card", "suspended", "lapsed")


def write(store: Store, actor: str, plan: Plan, learnt: Terms) -> None:
    """Raises `Conflict` if the store has changed since the plan was made."""
    with staging(store) as store:
        with store.writing() as tx:
            head, now = chain.head(tx.db, tx.data_key, CHAIN), clock.stamp(tx)
        log = chain.signed_rows(tx.data_key, CHAIN, head, list(_entries(plan, actor, tx.now)))
        left, joined = _moves(plan)
        added = stage(store, "added", schema.people, [_new_row(person, now) for person in plan.added])
        changed = stage(store, "changed", schema.people, [_changed_row(it, now) for it in plan.changed])
        leaving = stage(store, "leaving", memberships, left)
        joining = stage(store, "joining", memberships, joined)
        logged = stage(store, "logged", events, log)

        with store.writing(actor) as tx:
            if tx.db.scalar(select(site.c.revision)) != plan.revision:
                raise Conflict("The roster was changed meanwhile, so nothing was imported. Try again.")
            if changed is not None:
                _update(tx.db, changed)
            if leaving is not None:
                pairs = select(leaving.c.person, leaving.c.group_name)
                tx.db.execute(memberships.delete().where(tuple_(*memberships.primary_key).in_(pairs)))
            for staged, table in (added, schema.people), (joining, memberships):
                if staged is not None:
                    tx.db.execute(table.insert().from_select(staged.c.keys(), select(staged)))
            if logged is not None:
                numbered = [it + chain.last_id(tx.db) if it.name == "id" else it for it in logged.c]
                tx.db.execute(events.insert().from_select(logged.c.keys(), select(*numbered)))
                chain.move_head(tx.db, tx.data_key, CHAIN, log)
            terms.remember(tx, learnt)
            tx.next_revision()
            tx.log(Action.ROSTER_IMPORTED, detail=plan.summary)


def _update(db: Connection, staged: Table) -> None:
    table = schema.people
    update = table.update().where(table.c.key == staged.c.key)
    # A card that passes to someone else is let go first, or it would have two holders for a moment.
    taken = (table.c.card == staged.c.card) & (table.c.key != staged.c.key)
    db.execute(table.update().where(taken).values(card=None))
    stamps = {name: func.coalesce(staged.c[name], table.c[name]) for name in ("until_set", "lapsed_at")}
    db.execute(update.values({name: staged.c[name] for name in WRITTEN[1:]} | stamps))


def _new_row(person: Person, now: datetime) -> dict[str, Any]:
    return people.columns(person) | {"salt": new_salt(), "lapsed_at": now if person.lapsed else None}


def _changed_row(change: Change, now: datetime) -> dict[str, Any]:
    before, after, columns = change.before, change.after, people.columns(change.after)
    return {name: columns[name] for name in WRITTEN} | {
        "until_set": now if after.valid_until != before.valid_until else None,
        "lapsed_at": now if after.lapsed and not before.lapsed else None,
    }


def _moves(plan: Plan) -> tuple[list[dict[str, str]], list[dict[str, str]]]:
    """The memberships that end, and those that begin."""

    def pairs(persons: Sequence[Person]) -> set[tuple[str, str]]:
        return {(person.key, group) for person in persons for group in person.groups}

    def rows(pairs: set[tuple[str, str]]) -> list[dict[str, str]]:
        return [{"person": key, "group_name": group} for key, group in sorted(pairs)]

    old = pairs([change.before for change in plan.changed])
    new = pairs([*plan.added, *(change.after for change in plan.changed)])
    return rows(old - new), rows(new - old)


def _entries(plan: Plan, actor: str, now: datetime) -> Iterator[LogEntry]:
    for person in plan.added:
        yield LogEntry(
            now,
            Action.PERSON_ADDED,
            actor,
            person=person.key,
            reason=Reason.BY_IMPORT,
            change=rights.change(None, person),
        )
    for change in plan.changed:
        before, after = change.before, change.after
        kind = Action.SUSPENDED if after.suspended else Action.RESUMED
        yield LogEntry(
            now,
            Action.PERSON_EDITED if after.suspended == before.suspended else kind,
            actor,
            person=after.key,
            reason=Reason.NOT_IN_FILE if after.lapsed == BY_ABSENCE else Reason.BY_IMPORT,
            detail=", ".join(people.differences(before, after)),
            change=rights.change(before, after),
        )
