"""Restoring a backup over the site that it was made of.

One rule: that takes access away, and never gives any. Each person is left with what both the site and the
backup give them. Whatever is not touched here stays as the site has it: hands, PINs, cards, a lockdown,
staff, the log, and every table that a later release adds.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from sqlalchemy import Table, bindparam, func, select, true

from enrollment.access import access_diff, clock, groups, schedules
from enrollment.access.access_diff import Permit, Permits
from enrollment.backup.format import ROWS_PER_FRAME
from enrollment.biometrics import hands
from enrollment.db import schema
from enrollment.db.schema import chains, hand_changes, memberships, scans, site, tombstones
from enrollment.db.store import Transaction
from enrollment.db.turns import batches
from enrollment.log.catalogue import Action, Reason
from enrollment.log.changes import Change
from enrollment.people import people, rights
from enrollment.people.people import Person
from enrollment.privacy import erasure
from enrollment.text import fold


@dataclass(frozen=True)
class RolledBack:
    """People are given by their IDs."""

    dropped: tuple[str, ...]  # added since the backup
    narrowed: tuple[str, ...]  # have lost what they were given since
    returned: tuple[str, ...]  # were not on the site, so they are back suspended, without PIN or card
    rules: tuple[str, ...]  # the groups and schedules that were narrowed
    backup_is_later: bool  # it has events that the site lacks


def roll_back(tx: Transaction, backup: Transaction) -> RolledBack:
    is_later = _has_later_events(tx, backup)
    revision = max(it.db.execute(select(site.c.revision)).scalar_one() for it in (tx, backup))
    tx.db.execute(site.update().values(revision=revision + 1))  # scans are numbered by it
    _copy_missing(backup, tx, tombstones)
    erased = set(tx.db.scalars(select(tombstones.c.person)))
    today = {person.key: person for person in people.load(tx, true())}
    saved = {person.key: person for person in people.load(backup, true()) if person.key not in erased}

    rules = _narrow_schedules(tx, backup) + _narrow_groups(tx, backup)
    permits = access_diff.permits(tx)
    dropped = [person for key, person in today.items() if key not in saved]
    both = [(today[key], _common(today[key], it, permits)) for key, it in saved.items() if key in today]
    returned = [_suspended(person, permits) for key, person in saved.items() if key not in today]
    _drop(tx, dropped)
    _update(tx, [(before, after) for before, after in both if before != after])
    _bring_back(tx, backup, returned)

    tx.log(Action.RESTORED, change=Change({"people": len(today)}, {"people": len(saved)}).encode())
    narrowed = [after for before, after in both if rights.of(before) != rights.of(after)]
    return RolledBack(_ids(dropped), _ids(narrowed), _ids(returned), tuple(rules), is_later)


def _narrow_schedules(tx: Transaction, backup: Transaction) -> list[str]:
    """Hours go back if they lie within today's. A deleted schedule returns, since alone it gives nothing."""
    today, narrowed = groups.load_schedules(tx), []
    taken = {fold(name) for name in today}
    for name, hours in groups.load_schedules(backup).items():
        if fold(name) not in taken:
            groups.put_schedule(tx, name, hours)
        elif name in today and hours != today[name] and _lie_within(hours, today[name]):
            groups.put_schedule(tx, name, hours)
            narrowed.append(name)
    return narrowed


def _narrow_groups(tx: Transaction, backup: Transaction) -> list[str]:
    saved, hours, narrowed = (
        {it.name: it for it in groups.load(backup, true())},
        groups.load_schedules(tx),
        [],
    )
    for today in groups.load(tx, true()):
        old = saved.get(today.name, today)
        doors = old.doors if today.doors is None else tuple(filter(old.has_door, today.doors))
        goes_back = old.schedule in hours and (
            today.schedule is None or _lie_within(hours[old.schedule], hours[today.schedule])
        )
        common = replace(today, doors=doors, schedule=old.schedule if goes_back else today.schedule)
        if common != today:
            groups.put_group(tx, common)
            narrowed.append(today.name)
    return narrowed


def _lie_within(hours: str, wider: str) -> bool:
    return Permit(periods=schedules.parse(wider)).covers(Permit(periods=schedules.parse(hours)))


def _common(today: Person, saved: Person, permits: Permits) -> Person:
    """Under the backup's ID and name, with the groups and days that both give."""

    def is_covered(group: str, person: Person) -> bool:
        return any(permits[held].covers(permits[group]) for held in person.groups if held in permits)

    kept = replace(today, groups=tuple(group for group in today.groups if is_covered(group, saved)))
    # Someone who was moved to a wider group since gets the narrower one back.
    regained = [g for g in saved.groups if g in permits and is_covered(g, today) and not is_covered(g, kept)]
    return replace(
        today,
        id=saved.id,
        name=saved.name,
        groups=tuple(sorted([*kept.groups, *regained])),
        valid_from=max(filter(None, (today.valid_from, saved.valid_from)), default=None),
        valid_until=min(filter(None, (today.valid_until, saved.valid_until)), default=None),
        suspended=today.suspended or saved.suspended,
        lapsed=None if saved.suspended and not saved.lapsed else today.lapsed,
    )


def _suspended(saved: Person, permits: Permits) -> Person:
    existing = tuple(group for group in saved.groups if group in permits)
    return replace(saved, groups=existing, suspended=True, lapsed=None, card=None)


def _drop(tx: Transaction, persons: Sequence[Person]) -> None:
    """As thoroughly as an erasure, but a later backup may bring them back, with their hands."""
    if not persons:
        return
    destroyed = _destructions(tx)
    erasure.remove(tx, persons)
    unmark = hand_changes.update().where(hand_changes.c.person == bindparam("whose"))
    tx.db.execute(unmark, [{"whose": it.key, "destroyed": destroyed.get(it.key, 0)} for it in persons])
    for person in persons:
        tx.log(Action.PERSON_DROPPED, person=person.key, change=rights.change(person, None))


def _update(tx: Transaction, changes: Sequence[tuple[Person, Person]]) -> None:
    if not changes:
        return
    table, stamp = schema.people, clock.stamp(tx)
    update = table.update().where(table.c.key == bindparam("whom"))
    whom = [{"whom": after.key} for _, after in changes]
    tx.db.execute(update.values(folded_id=" " + table.c.key), whom)  # two people may have swapped IDs
    tx.db.execute(update, [{"whom": after.key} | people.columns(after) for _, after in changes])
    if redated := [{"whom": new.key} for old, new in changes if new.valid_until != old.valid_until]:
        tx.db.execute(update.values(until_set=stamp), redated)
    tx.db.execute(memberships.delete().where(memberships.c.person == bindparam("whom")), whom)
    people.join_groups(tx, [after for _, after in changes])
    for before, after in changes:
        why = {"reason": Reason.BY_RESTORE, "detail": ", ".join(people.differences(before, after))}
        tx.log(Action.PERSON_EDITED, person=after.key, change=rights.change(before, after), **why)


def _bring_back(tx: Transaction, backup: Transaction, persons: Sequence[Person]) -> None:
    if not persons:
        return
    _copy_missing(backup, tx, schema.notices)
    salts = {
        row.key: row.salt for row in backup.db.execute(select(schema.people.c.key, schema.people.c.salt))
    }
    stamp = clock.stamp(tx)
    rows = [people.columns(it) | {"salt": salts[it.key], "until_set": stamp} for it in persons]
    tx.db.execute(schema.people.insert(), rows)
    people.join_groups(tx, persons)
    _copy_scans(backup, tx, [person.key for person in persons])
    destroyed, known_to_backup = _destructions(tx), _destructions(backup)
    for person in persons:
        if destroyed.get(person.key, 0) > known_to_backup.get(person.key, 0):
            hands.destroy(tx, person.key)
        change = rights.change(None, person)
        tx.log(Action.PERSON_ADDED, person=person.key, reason=Reason.BY_RESTORE, change=change)


def _copy_scans(source: Transaction, target: Transaction, owners: Collection[str]) -> None:
    """A number can be taken only if the site was once restored from an earlier backup than this."""
    taken = set(target.db.scalars(select(scans.c.id)))
    for batch in batches(owners):
        found = source.db.execute(select(scans).where(scans.c.person.in_(batch))).mappings()
        for part in found.partitions(ROWS_PER_FRAME):
            if rows := [dict(row) for row in part if row["id"] not in taken]:
                target.db.execute(scans.insert(), rows)
    hands.mark_changed(target, owners)


def _copy_missing(source: Transaction, target: Transaction, table: Table) -> None:
    (key,) = table.primary_key
    present = set(target.db.scalars(select(key)))
    if rows := [dict(row) for row in source.db.execute(select(table)).mappings() if row[key] not in present]:
        target.db.execute(table.insert(), rows)


def _destructions(tx: Transaction) -> Mapping[str, int]:
    return {row.person: row.destroyed for row in tx.db.execute(select(hand_changes))}


def _has_later_events(tx: Transaction, backup: Transaction) -> bool:
    saved, logged = (it.db.scalar(select(func.sum(chains.c.sequence))) or 0 for it in (backup, tx))
    return bool(saved > logged)


def _ids(persons: Sequence[Person]) -> tuple[str, ...]:
    return tuple(sorted(person.id for person in persons))
