"""Whether a known person may pass this door now. It is the same for a hand and for a PIN."""

from dataclasses import replace
from datetime import tzinfo

from enrollment.access.access import Access
from enrollment.log.catalogue import Reason


def refusal(access: Access, door: str, zone: tzinfo) -> Reason | None:
    person, now = access.person, access.clock.now
    if access.lockdown:
        return Reason.LOCKDOWN
    if person is None:
        return Reason.ERASED
    if person.suspended:
        return Reason.SUSPENDED
    if not access.permits_door(door):
        return Reason.NOT_THIS_DOOR
    if access.clock.behind and (person.valid_from or person.valid_until or access.scheduled(door)):
        return Reason.CLOCK_WRONG
    if person.valid_from and now < person.valid_from:
        return Reason.NOT_YET_VALID
    if person.valid_until and access.clock.latest >= person.valid_until:
        return Reason.EXPIRED
    if not access.permits(door, now, zone):
        on_a_usual_day = replace(access, holidays=frozenset()).permits(door, now, zone)
        return Reason.HOLIDAY if on_a_usual_day else Reason.OUTSIDE_HOURS
    return None
