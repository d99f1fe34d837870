"""Whether a known person may pass this door now. It is the same for a hand and for a PIN."""

from datetime import tzinfo
from enum import Enum

from enrollment.access.access import Access


class Refusal(Enum):
    """The name is the log's reason, and the value is what the screen says."""

    LOCKDOWN = "The site is in lockdown. Nobody can enter."
    ERASED = "You are no longer enrolled. Please ask at the desk."
    SUSPENDED = "Your access is suspended. Please ask at the desk."
    NOT_THIS_DOOR = "You do not have access to this door."
    CLOCK_WRONG = "The kiosk's clock is wrong, so your access cannot be checked. Please ask at the desk."
    NOT_YET_VALID = "Your access has not started yet."
    EXPIRED = "Your access has ended. Please ask at the desk."
    OUTSIDE_HOURS = "You do not have access at this time."

    @property
    def reason(self) -> str:
        return self.name.lower().replace("_", " ")


def refusal(access: Access, door: str, zone: tzinfo) -> Refusal | None:
    person, now = access.person, access.clock.now
    if access.lockdown:
        return Refusal.LOCKDOWN
    if person is None:
        return Refusal.ERASED
    if person.suspended:
        return Refusal.SUSPENDED
    if not access.permits_door(door):
        return Refusal.NOT_THIS_DOOR
    if access.clock.behind and (person.valid_from or person.valid_until or access.scheduled(door)):
        return Refusal.CLOCK_WRONG
    if person.valid_from and now < person.valid_from:
        return Refusal.NOT_YET_VALID
    if person.valid_until and now >= person.valid_until:
        return Refusal.EXPIRED
    if not access.permits(door, now, zone):
        return Refusal.OUTSIDE_HOURS
    return None
