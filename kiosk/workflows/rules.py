"""Saving groups, schedules and holidays as staff type them, with a question where a slip is likely."""

from collections.abc import Iterable
from datetime import date

from enrollment import times
from enrollment.access import doors, groups, schedules
from enrollment.access.groups import Group
from enrollment.access.schedules import DAY_MINUTES, Period
from enrollment.db.store import Store
from enrollment.people.actor import Actor, Role
from enrollment.text import checked, fold
from kiosk.workflows.confirmation import Confirm

# A night that begins before this is more likely a day written on a twelve-hour clock, as in "9:00-5:00".
EARLIEST_NIGHT_MINUTE = 13 * 60


def find_group(store: Store, name: str) -> Group | None:
    return next((group for group in groups.groups(store) if fold(group.name) == fold(name)), None)


def known_doors(store: Store) -> dict[str, str]:
    """Their names, by the folded name. This kiosk's own is known even before it has run."""
    return {fold(name): name for name in (store.door, *(door.name for door in doors.known(store)))}


def door_names(store: Store, typed: Iterable[str]) -> tuple[str, ...]:
    """As the doors spell themselves. A text such as "main, lab" is two, unless one door has that name."""
    known = known_doors(store)
    names: list[str] = []
    for text in typed:
        names += [text] if fold(text) in known else groups.NAME_SEPARATORS.split(text)
    return tuple(known.get(fold(name), name.strip()) for name in names if name.strip())


def unknown_doors(store: Store, group: Group) -> str:
    """A warning, if one is due. It is no refusal, because a group may be made before its doors are."""
    known = known_doors(store)
    unknown = ", ".join(repr(name) for name in group.doors or () if fold(name) not in known)
    return unknown and f"No kiosk has run as {unknown}. The site knows: {', '.join(known.values())}."


def save_schedule(store: Store, actor: Actor, name: str, hours: str, confirm: Confirm) -> None:
    actor.require(Role.STAFF)
    stored = {fold(known): text for known, text in groups.schedules(store).items()}.get(fold(name))
    question_nights(hours, stored, confirm)
    groups.save_schedule(store, actor, name, hours)


def question_nights(hours: str, stored: str | None, confirm: Confirm) -> None:
    new = set(schedules.parse(hours)) - set(schedules.parse(stored) if stored else ())
    if nights := sorted({_span(period) for period in new if _is_unlikely_night(period)}):
        confirm(f"{' '.join(nights)} Hours go by the 24-hour clock: five in the afternoon is 17:00.")


def add_holiday(store: Store, actor: Actor, typed_day: str, name: str, confirm: Confirm) -> date:
    actor.require(Role.STAFF)
    day, name = times.read(typed_day).date(), checked(name, "holiday's name", required=False)
    if (old := groups.holidays(store).get(day)) and old != name:
        confirm(f"{day} is already the holiday {old!r}. This replaces it.")
    groups.add_holiday(store, actor, day, name)
    return day


def _is_unlikely_night(period: Period) -> bool:
    return period.end > DAY_MINUTES and period.start < EARLIEST_NIGHT_MINUTE


def _span(period: Period) -> str:
    start, end = (f"{minute // 60}:{minute % 60:02}" for minute in (period.start, period.end - DAY_MINUTES))
    return f"{start}-{end} runs through the night, for {(period.end - period.start) / 60:.3g} hours."
