"""Where and when someone can enter now, as the doors' own policy would decide it."""

from dataclasses import dataclass, replace

from enrollment import times
from enrollment.access import access, groups
from enrollment.db.store import Store
from enrollment.log.catalogue import Reason
from enrollment.people.people import Person
from kiosk.door.policy import refusal
from kiosk.settings.sections import Settings

BARS = {
    Reason.LOCKDOWN: "the site is in lockdown",
    Reason.ERASED: "they have been erased",
    Reason.SUSPENDED: "they are suspended",
    Reason.NOT_THIS_DOOR: "they are in no group that has a door",
    Reason.CLOCK_WRONG: "the kiosk's clock is in doubt",
    Reason.NOT_YET_VALID: "their access starts on {start}",
    Reason.EXPIRED: "their access ended on {end}",
    Reason.OUTSIDE_HOURS: "it is outside their hours ({places})",
    Reason.HOLIDAY: "a holiday overrides their usual hours ({places})",
}


@dataclass(frozen=True)
class Standing:
    can_enter: bool
    sentence: str  # for staff


def of(store: Store, person: Person, settings: Settings) -> Standing:
    rules, hours, zone = access.read(store, person.key), groups.schedules(store), settings.site.zone
    # A group's doors all share its hours, so one of them answers for the rest.
    verdicts = {
        f"{group.where}, {hours.get(group.schedule or '', 'at any hour')}": refusal(
            replace(rules, groups=(group,)), group.doors[0] if group.doors else store.door, zone
        )
        for group in rules.groups
        if group.doors != ()
    }
    start, end = times.show(person.valid_from, zone), times.show(person.valid_until, zone, end=True)
    if open_now := [place for place, bar in verdicts.items() if bar is None]:
        if lacking := _lacking(person, settings.door.pin):
            return Standing(False, f"Cannot enter yet: they need {lacking}.")
        return Standing(True, f"Can enter now: {' and '.join(open_now)}{f', until {end}' if end else ''}.")
    bar = next(iter(verdicts.values()), None) or refusal(rules, store.door, zone) or Reason.NOT_THIS_DOOR
    why = BARS.get(bar, str(bar)).format(start=start, end=end, places=" and ".join(verdicts))
    return Standing(False, f"Cannot enter now: {why}.")


def _lacking(person: Person, pin: str) -> str:
    """By the setting of the door at which this is asked."""
    if pin == "instead":
        return "" if person.hands or person.has_pin else "a hand or a PIN"
    needed = {"a hand": not person.hands, "a PIN": pin == "also" and not person.has_pin}
    return " and ".join(what for what, missing in needed.items() if missing)
