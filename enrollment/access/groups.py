"""Groups, which give their members doors and hours, and the schedules and holidays that they use.

Access comes only from groups: someone in none may use no door.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from typing import Any

from sqlalchemy import ColumnElement, Table, func, select, true

from enrollment.access import admin_only
from enrollment.access.schedules import checked_hours
from enrollment.db import schema
from enrollment.db.store import EVERYONE, Store, Transaction
from enrollment.errors import NotFound, Refused
from enrollment.log.catalogue import Action, Reason
from enrollment.log.changes import Change, Values
from enrollment.text import MAX_ID_LENGTH, checked, fold

NAME_SEPARATORS = re.compile(r"[,;|]")  # between the groups in one cell of a roster file


@dataclass(frozen=True)
class Group:
    name: str
    doors: tuple[str, ...] | None = None  # None: every door
    schedule: str | None = None  # None: any hour
    admin_only: bool = False

    @property
    def where(self) -> str:
        return "every door" if self.doors is None else ", ".join(self.doors) or "no door"

    def has_door(self, door: str) -> bool:
        return self.doors is None or fold(door) in map(fold, self.doors)


def for_newcomers(names: Iterable[str]) -> tuple[str, ...]:
    """Which of a site's groups someone joins for whom none is named: Everyone, while it is the only one."""
    names = tuple(names)
    return names if [fold(name) for name in names] == [fold(EVERYONE)] else ()


def groups(store: Store) -> list[Group]:
    with store.reading() as tx:
        return load(tx, true())


def schedules(store: Store) -> dict[str, str]:
    with store.reading() as tx:
        return load_schedules(tx)


def holidays(store: Store) -> dict[date, str]:
    with store.reading() as tx:
        return {row.day: row.name for row in tx.db.execute(select(schema.holidays).order_by("day"))}


def save_group(store: Store, actor: str, group: Group) -> None:
    name = checked(group.name, "group's name", MAX_ID_LENGTH)
    if NAME_SEPARATORS.search(name):
        raise Refused("A group's name cannot hold a comma, a semicolon or a bar.")
    doors = group.doors and tuple(sorted({checked(door, "door's name") for door in group.doors}))
    with _changing(store, actor) as tx:
        schedule = group.schedule and _require(tx, schema.schedules, "schedule", group.schedule)
        put_group(
            tx, Group(_spelling(tx, schema.groups, name) or name, doors, schedule or None, group.admin_only)
        )
        admin_only.check_rules(tx)  # nor may staff make a group admin-only


def delete_group(store: Store, actor: str, name: str) -> None:
    with _changing(store, actor) as tx:
        name = _require(tx, schema.groups, "group", name)
        if members := tx.db.scalar(select(func.count()).where(schema.memberships.c.group_name == name)):
            raise Refused(f"The group {name!r} still has members ({members}). Move them to another first.")
        old = _put(tx, schema.groups.c.name, name, None)
        _log(tx, Reason.GROUP_DELETED, name, Change(old, None, group=name))


def save_schedule(store: Store, actor: str, name: str, hours: str) -> None:
    name = checked(name, "schedule's name", MAX_ID_LENGTH)
    hours = checked_hours(hours)
    with _changing(store, actor) as tx:
        put_schedule(tx, _spelling(tx, schema.schedules, name) or name, hours)


def delete_schedule(store: Store, actor: str, name: str) -> None:
    with _changing(store, actor) as tx:
        name = _require(tx, schema.schedules, "schedule", name)
        if users := load(tx, schema.groups.c.schedule == name):
            raise Refused(f"The group {users[0].name!r} uses the schedule {name!r}. Give it another first.")
        old = _put(tx, schema.schedules.c.name, name, None)
        _log(tx, Reason.SCHEDULE_DELETED, name, Change(old, None, schedule=name))


def add_holiday(store: Store, actor: str, day: date, name: str = "") -> None:
    with _changing(store, actor) as tx:
        old = _put(tx, schema.holidays.c.day, day, {"name": checked(name, "holiday's name", required=False)})
        _log(tx, Reason.HOLIDAY_ADDED, str(day), Change(old and {}, {}, holiday=str(day)))


def remove_holiday(store: Store, actor: str, day: date) -> None:
    with _changing(store, actor) as tx:
        if not _put(tx, schema.holidays.c.day, day, None):
            raise NotFound(f"{day} is not a holiday.")
        _log(tx, Reason.HOLIDAY_REMOVED, str(day), Change({}, None, holiday=str(day)))


# The rest works within a transaction, for the other modules of the store.


def load(tx: Transaction, condition: ColumnElement[bool]) -> list[Group]:
    rows = tx.db.execute(select(schema.groups).where(condition).order_by("name"))
    return [
        Group(row.name, None if row.doors is None else tuple(row.doors), row.schedule, row.admin_only)
        for row in rows
    ]


def load_schedules(tx: Transaction) -> dict[str, str]:
    return {row.name: row.hours for row in tx.db.execute(select(schema.schedules).order_by("name"))}


def put_group(tx: Transaction, group: Group) -> None:
    new = {"doors": group.doors, "schedule": group.schedule, "admin_only": group.admin_only}
    old = _put(tx, schema.groups.c.name, group.name, new)
    _log(tx, Reason.GROUP_SAVED, group.name, Change(old, new, group=group.name))


def put_schedule(tx: Transaction, name: str, hours: str) -> None:
    old = _put(tx, schema.schedules.c.name, name, {"hours": hours})
    _log(tx, Reason.SCHEDULE_SAVED, name, Change(old, {"hours": hours}, schedule=name))


@contextmanager
def _changing(store: Store, actor: str) -> Iterator[Transaction]:
    with store.writing(actor) as tx:
        admin_only.check_rules(tx)
        yield tx


def _spelling(tx: Transaction, table: Table, name: str) -> str | None:
    """The stored name that differs from this one at most in letter case."""
    return next(
        (stored for stored in tx.db.scalars(select(table.c.name)).all() if fold(stored) == fold(name)), None
    )


def _require(tx: Transaction, table: Table, what: str, name: str) -> str:
    if stored := _spelling(tx, table, name):
        return stored
    raise NotFound(f"There is no {what} {name!r}.")


def _put(tx: Transaction, key: ColumnElement[Any], identity: object, new: Values | None) -> Values | None:
    """Write a row or, with None, delete it. Returns its other columns as they were."""
    table, this = key.table, key == identity
    old = tx.db.execute(select(*(c for c in table.c if c is not key)).where(this)).mappings().first()
    if new is None:
        tx.db.execute(table.delete().where(this))
    elif old:
        tx.db.execute(table.update().where(this).values(new))
    else:
        tx.db.execute(table.insert().values({key.name: identity, **new}))
    return dict(old) if old else None


def _log(tx: Transaction, reason: Reason, name: str, change: Change) -> None:
    tx.next_revision()
    tx.log(Action.RULES_CHANGED, reason=reason, note=name, change=change.encode())
