"""The hours in which a door stays unlocked, once a permitted person has entered that day.

They are the door's own, and not a schedule that groups share: giving a group longer hours must not leave a
door unlocked. Like an order they are signed, so write access to the database is not enough to set them.
"""

from dataclasses import dataclass
from datetime import date, datetime, tzinfo

from sqlalchemy import select

from enrollment.access import doors, schedules
from enrollment.access.schedules import Period
from enrollment.db import schema
from enrollment.db.store import Store, Transaction
from enrollment.errors import Damaged, Refused
from enrollment.log.catalogue import Action
from enrollment.text import fold


@dataclass(frozen=True)
class UnlockHours:
    periods: tuple[Period, ...] = ()
    holidays: frozenset[date] = frozenset()
    ended_period: datetime | None = None  # the start of one that staff or a lockdown cut short

    def around(self, when: datetime, zone: tzinfo) -> tuple[datetime, datetime] | None:
        """The start and end of the period that is running."""
        return schedules.period_around(self.periods, self.holidays, when, zone)


def save(store: Store, actor: str, name: str, hours: str) -> None:
    """Empty hours remove them."""
    hours = schedules.checked_hours(hours) if hours.strip() else ""
    with store.writing(actor, about=doors.get(store, name).name) as tx:
        door = doors.require(tx, name)
        if hours and not door.report.takes_orders:
            raise Refused(f"{door.name!r} has no lock of its own to keep unlocked.")
        values = {"unlock_hours": hours or None, "unlock_signature": _signature(tx, name, hours)}
        tx.db.execute(schema.doors.update().where(doors.named(name)).values(values))
        tx.log(Action.UNLOCK_HOURS_SET, detail=f"{door.unlock_hours or 'none'} \u2192 {hours or 'none'}")


def read(store: Store) -> UnlockHours:
    """Those of `store.door`."""
    with store.reading() as tx:
        row = tx.db.execute(select(schema.doors).where(doors.named(store.door))).first()
        if not row or not row.unlock_hours:
            return UnlockHours()
        if row.unlock_signature != _signature(tx, store.door, row.unlock_hours):
            raise Damaged("This door's unlock hours were altered in the database. Set them again.")
        holidays = frozenset(tx.db.scalars(select(schema.holidays.c.day)))
        return UnlockHours(schedules.parse(row.unlock_hours), holidays, row.ended_period)


def end_period(store: Store, start: datetime) -> None:
    """Remember that this period was cut short, or after a restart the next to enter would begin it again."""
    with store.writing() as tx:
        tx.db.execute(schema.doors.update().where(doors.named(store.door)).values(ended_period=start))


def _signature(tx: Transaction, door: str, hours: str) -> bytes:
    return tx.data_key.sign("unlock hours", fold(door), hours)
