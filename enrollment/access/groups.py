"""Groups, which give their members doors and hours, and the schedules and holidays that they use.

Access comes only from groups: someone in none may use no door.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from typing import Any

from sqlalchemy import ColumnElement, Table, func, select, true

from enrollment.access.schedules import checked_hours
from enrollment.db import schema
from enrollment.db.store import EVERYONE, Store, Transaction
from enrollment.errors import NotFound, Refused
from enrollment.log.actions import Action
from enrollment.text import MAX_ID_LENGTH, checked, fold

NAME_SEPARATORS = re.compile(r"[,;|]")  # between the groups in one cell of a roster file


@dataclass(frozen=True)
class Group:
    name: str
    doors: tuple[str, ...] | None = None  # None: every door
    schedule: str | None = None  # None: any hour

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
        return {row.name: row.hours for row in tx.db.execute(select(schema.schedules).order_by("name"))}


def holidays(store: Store) -> dict[date, str]:
    with store.reading() as tx:
        return {row.day: row.name for row in tx.db.execute(select(schema.holidays).order_by("day"))}


def save_group(store: Store, actor: str, group: Group) -> None:
    name = checked(group.name, "group's name", MAX_ID_LENGTH)
    if NAME_SEPARATORS.search(name):
        raise Refused("A group's name cannot hold a comma, a semicolon or a bar.")
    doors = None if group.doors is None else sorted({checked(door, "door's name") for door in group.doors})
    with store.writing(actor) as tx:
        schedule = (
            None if group.schedule is None else _require(tx, schema.schedules, "schedule", group.schedule)
        )
        _put(
            tx,
            schema.groups.c.name,
            _spelling(tx, schema.groups, name) or name,
            doors=doors,
            schedule=schedule,
        )
        _changed(tx, "group saved", f"{name}: {group.where}; {schedule or 'any hour'}")


def delete_group(store: Store, actor: str, name: str) -> None:
    with store.writing(actor) as tx:
        name = _require(tx, schema.groups, "group", name)
        if members := tx.db.scalar(select(func.count()).where(schema.memberships.c.group_name == name)):
            raise Refused(f"The group {name!r} still has members ({members}). Move them to another first.")
        tx.db.execute(schema.groups.delete().where(schema.groups.c.name == name))
        _changed(tx, "group deleted", name)


def save_schedule(store: Store, actor: str, name: str, hours: str) -> None:
    name = checked(name, "schedule's name", MAX_ID_LENGTH)
    hours = checked_hours(hours)
    with store.writing(actor) as tx:
        _put(tx, schema.schedules.c.name, _spelling(tx, schema.schedules, name) or name, hours=hours)
        _changed(tx, "schedule saved", f"{name}: {hours}")


def delete_schedule(store: Store, actor: str, name: str) -> None:
    with store.writing(actor) as tx:
        name = _require(tx, schema.schedules, "schedule", name)
        if users := load(tx, schema.groups.c.schedule == name):
            raise Refused(f"The group {users[0].name!r} uses the schedule {name!r}. Give it another first.")
        tx.db.execute(schema.schedules.delete().where(schema.schedules.c.name == name))
        _changed(tx, "schedule deleted", name)


def add_holiday(store: Store, actor: str, day: date, name: str = "") -> None:
    with store.writing(actor) as tx:
        _put(tx, schema.holidays.c.day, day, name=checked(name, "holiday's name", required=False))
        _changed(tx, "holiday added", str(day))


def remove_holiday(store: Store, actor: str, day: date) -> None:
    with store.writing(actor) as tx:
        if not tx.db.execute(schema.holidays.delete().where(schema.holidays.c.day == day)).rowcount:
            raise NotFound(f"{day} is not a holiday.")
        _changed(tx, "holiday removed", str(day))


def load(tx: Transaction, condition: ColumnElement[bool]) -> list[Group]:
    rows = tx.db.execute(select(schema.groups).where(condition).order_by("name"))
    return [Group(row.name, None if row.doors is None else tuple(row.doors), row.schedule) for row in rows]


def _spelling(tx: Transaction, table: Table, name: str) -> str | None:
    """The stored name that differs from this one at most in letter case."""
    return next(
        (stored for stored in tx.db.scalars(select(table.c.name)).all() if fold(stored) == fold(name)), None
    )


def _require(tx: Transaction, table: Table, what: str, name: str) -> str:
    if stored := _spelling(tx, table, name):
        return stored
    raise NotFound(f"There is no {what} {name!r}.")


def _put(tx: Transaction, key: ColumnElement[Any], identity: object, /, **values: object) -> None:
    if not tx.db.execute(key.table.update().where(key == identity).values(values)).rowcount:
        tx.db.execute(key.table.insert().values({key.name: identity, **values}))


def _changed(tx: Transaction, reason: str, note: str) -> None:
    tx.next_revision()
    tx.log(Action.RULES_CHANGED, reason=reason, note=note)
