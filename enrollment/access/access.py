"""All that a door needs for one policy decision, read at one instant."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime, tzinfo

from sqlalchemy import select

from enrollment.access import clock, groups, schedules
from enrollment.access.clock import ClockState
from enrollment.access.groups import Group
from enrollment.access.schedules import Period
from enrollment.db import schema
from enrollment.db.store import Store
from enrollment.people import people
from enrollment.people.people import Person


@dataclass(frozen=True)
class Access:
    lockdown: bool
    clock: ClockState
    person: Person | None  # None once erased
    groups: tuple[Group, ...]
    periods: Mapping[str, tuple[Period, ...]]  # by schedule
    holidays: frozenset[date]

    def permits_door(self, door: str) -> bool:
        return bool(self._schedules_at(door))

    def scheduled(self, door: str) -> bool:
        """Whether the answer at this door depends on the time of day."""
        return self.permits_door(door) and None not in self._schedules_at(door)

    def permits(self, door: str, when: datetime, zone: tzinfo) -> bool:
        """Whether any one group gives both this door and this hour."""
        return any(
            name is None or schedules.is_open(self.periods[name], self.holidays, when, zone)
            for name in self._schedules_at(door)
        )

    def _schedules_at(self, door: str) -> set[str | None]:
        return {group.schedule for group in self.groups if group.has_door(door)}


def read(store: Store, key: str) -> Access:
    with store.reading() as tx:
        lockdown = tx.db.execute(select(schema.site.c.lockdown)).scalar_one()
        person = next(iter(people.load(tx, schema.people.c.key == key)), None)
        theirs = groups.load(tx, schema.groups.c.name.in_(person.groups)) if person and person.groups else []
        periods, holidays = {}, frozenset[date]()
        if names := {group.schedule for group in theirs if group.schedule}:
            rows = tx.db.execute(select(schema.schedules).where(schema.schedules.c.name.in_(names)))
            periods = {name: schedules.parse(hours) for name, hours in rows}
            holidays = frozenset(tx.db.scalars(select(schema.holidays.c.day)))
        return Access(lockdown, clock.state(tx), person, tuple(theirs), periods, holidays)
