"""Whether a change to many people at once, by an import or a restore, gives one of them more access."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select, true

from enrollment.access import groups, schedules
from enrollment.access.schedules import Period
from enrollment.db import schema
from enrollment.db.store import Transaction
from enrollment.people.people import Person
from enrollment.text import fold


@dataclass(frozen=True)
class Permit:
    """What one group gives."""

    doors: frozenset[str] | None = None  # None: every door
    periods: tuple[Period, ...] | None = None  # None: any hour

    def covers(self, other: "Permit") -> bool:
        return self._has_doors(other.doors) and self._has_periods(other.periods)

    def _has_doors(self, doors: frozenset[str] | None) -> bool:
        return self.doors is None or (doors is not None and doors <= self.doors)

    def _has_periods(self, periods: tuple[Period, ...] | None) -> bool:
        if self.periods is None:
            return True
        return periods is not None and all(any(own.covers(it) for own in self.periods) for it in periods)


Permits = Mapping[str, Permit]  # by group


def permits(tx: Transaction) -> Permits:
    periods = {name: schedules.parse(hours) for name, hours in tx.db.execute(select(schema.schedules))}
    return {
        group.name: Permit(
            None if group.doors is None else frozenset(map(fold, group.doors)),
            periods[group.schedule] if group.schedule else None,
        )
        for group in groups.load(tx, true())
    }


def gains(before: Person, old: Permits, after: Person, new: Permits, now: datetime) -> bool:
    """In doubt, as when two old groups together cover a new one, the answer is yes."""
    if after.valid_until and after.valid_until <= now:
        return False
    starts_sooner = before.valid_from and max(after.valid_from or now, now) < before.valid_from
    ends_later = before.valid_until and (not after.valid_until or after.valid_until > before.valid_until)
    covered = all(any(had.covers(has) for had in _held(before, old)) for has in _held(after, new))
    return bool(starts_sooner or ends_later or not covered)


def _held(person: Person, permits: Permits) -> list[Permit]:
    return [permits[group] for group in person.groups]
