"""The part of a person's record that says where and when they may enter."""

from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from enrollment.access import admin_only
from enrollment.log.changes import Change

if TYPE_CHECKING:
    from enrollment.people.people import Person


@dataclass(frozen=True)
class Rights:
    groups: tuple[str, ...]
    valid_from: datetime | None
    valid_until: datetime | None
    suspended: bool


def of(person: "Person") -> Rights:
    return Rights(person.groups, person.valid_from, person.valid_until, person.suspended)


def change(before: "Person | None", after: "Person | None") -> str:
    """For the `change` of every event that adds, edits, suspends, resumes or removes a person."""
    return Change(vars(of(before)) if before else None, vars(of(after)) if after else None).encode()


def check_allowed(closed: set[str], before: "Person | None", after: "Person") -> None:
    """`closed` are the admin-only groups that the actor may not grant."""
    if before is None or _is_renewed(before, after):
        admin_only.check_members(closed, after.groups)
    else:
        admin_only.check_members(closed, set(after.groups) - set(before.groups))


def _is_renewed(before: "Person", after: "Person") -> bool:
    return bool(
        (before.suspended and not after.suspended)
        or after.card not in (None, before.card)
        or (before.valid_from and (not after.valid_from or after.valid_from < before.valid_from))
        or (before.valid_until and (not after.valid_until or after.valid_until > before.valid_until))
    )
