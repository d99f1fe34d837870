"""Bringing the roster into line with a file, and writing it to one.

An import adds people and changes what the file states. It never records consent, lifts a suspension, clears
a field or removes anyone. A stale file can still give back dates or groups, so the plan warns of that.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import tzinfo

from sqlalchemy import bindparam, true

from enrollment import times
from enrollment.access import access_diff
from enrollment.db import schema
from enrollment.db.store import Store, Transaction
from enrollment.errors import Refused
from enrollment.log.actions import Action
from enrollment.people import people
from enrollment.people.people import Person
from enrollment.roster import spreadsheet
from enrollment.roster.roster_file import RosterFile
from enrollment.roster.roster_file import read as read
from enrollment.text import fold

CSV_HEADER = ("ID", "Name", "Valid from", "Valid until", "Card", "Groups", "Status")


@dataclass(frozen=True)
class Change:
    before: Person
    after: Person
    widens: bool = False

    @property
    def fields(self) -> list[str]:
        return people.differences(self.before, self.after)


@dataclass(frozen=True)
class Plan:
    added: list[Person]
    changed: list[Change]  # those that widen come first
    unchanged: list[Person]
    absent: list[Person]  # not in the file, and neither visitors nor suspended already
    ignored: list[str]  # the file's other columns

    @property
    def warnings(self) -> list[str]:
        said = []
        if self.ignored:
            said.append(f"Columns not used: {', '.join(map(repr, self.ignored))}.")
        if widened := sum(change.widens for change in self.changed):
            said.append(f"Changes that give more days, doors or hours: {widened}. They are listed first.")
        if ungrouped := sum(not p.groups and not p.suspended for p in self.added):
            said.append(f"New people in no group: {ungrouped}. No door opens for them until they are in one.")
        return said

    @property
    def summary(self) -> str:
        return (
            f"{len(self.added)} new, {len(self.changed)} changed, {len(self.unchanged)} unchanged, "
            f"{len(self.absent)} not in the file"
        )


def preview(store: Store, file: RosterFile) -> Plan:
    with store.reading() as tx:
        return _plan(tx, file)


def apply(store: Store, actor: str, file: RosterFile, suspend_absent: bool = False) -> Plan:
    """All or nothing. Importing the same file again changes nothing."""
    with store.writing(actor) as tx:
        plan = _plan(tx, file)
        leavers = [
            Change(person, replace(person, suspended=True)) for person in plan.absent if suspend_absent
        ]
        if changes := plan.changed + leavers:
            _update(tx, changes)
        if plan.added:
            people.insert(tx, plan.added)
        tx.next_revision()
        tx.log(Action.ROSTER_IMPORTED, reason=plan.summary)
    return plan


def csv_lines(store: Store, zone: tzinfo) -> Iterator[str]:
    return spreadsheet.csv_lines(CSV_HEADER, (cells(p, zone) for p in people.search(store, limit=None)))


def cells(person: Person, zone: tzinfo) -> tuple[str, ...]:
    """A person under CSV_HEADER."""
    return (
        person.id,
        person.name,
        times.show(person.valid_from, zone),
        times.show(person.valid_until, zone, end=True),
        "" if person.card is None else str(person.card),
        ", ".join(person.groups),
        "suspended" if person.suspended else "active",
    )


def _plan(tx: Transaction, file: RosterFile) -> Plan:
    if not file.rows:
        raise Refused("The file has headings, but nobody below them.")
    known = {fold(person.id): person for person in people.load(tx, true())}
    listed = {fold(row.id) for row in file.rows}
    unlisted = [person for id, person in known.items() if id not in listed]
    unpadded = {person.id.lstrip("0"): person.id for person in unlisted if person.id.isdigit()}
    cards = {person.card: person.id for person in unlisted}
    groups, permits = people.group_names(tx), access_diff.permits(tx)
    absent = [person for person in unlisted if not person.visitor and not person.suspended]
    plan = Plan([], [], [], absent, file.ignored)
    for row in file.rows:
        before = known.get(fold(row.id))
        try:
            if not before and (twin := unpadded.get(row.id.lstrip("0"))):
                raise Refused(
                    f"The ID {row.id!r} is {twin!r} but for leading zeros. Format that column as text."
                )
            if before:
                after = people.revised(before, row.details, groups)
            else:
                after = people.newcomer(row.id, tx.now, row.details, groups)
            if after.visitor and after != before:  # or the visitor's PIN would work on an employee's dates
                raise Refused(
                    f"The ID {row.id!r} is a visitor's. Erase the visitor, or give them another ID."
                )
            if after.card is not None and cards.setdefault(after.card, after.id) != after.id:
                raise Refused(f"Card {after.card} also belongs to {cards[after.card]!r}.")
        except Refused as error:
            raise Refused(f"Line {row.line}: {error}") from None
        if before is None:
            plan.added.append(after)
        elif after == before:
            plan.unchanged.append(after)
        else:
            plan.changed.append(
                Change(before, after, access_diff.gains(before, permits, after, permits, tx.now))
            )
    plan.changed.sort(key=lambda change: not change.widens)
    return plan


def _update(tx: Transaction, changes: list[Change]) -> None:
    table, memberships = schema.people, schema.memberships
    whom = [{"whom": change.after.key} for change in changes]
    update = table.update().where(table.c.key == bindparam("whom"))
    tx.db.execute(update.values(card=None), whom)  # two people may be swapping cards
    tx.db.execute(update, [{"whom": c.after.key} | people.columns(c.after) for c in changes])
    tx.db.execute(memberships.delete().where(memberships.c.person == bindparam("whom")), whom)
    people.join_groups(tx, [change.after for change in changes])
    for change in changes:
        kind = Action.SUSPENDED if "suspended" in change.fields else Action.PERSON_EDITED
        tx.log(kind, person=change.after.key, reason=f"by import: {', '.join(change.fields)}")
