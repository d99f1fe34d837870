"""Weekly opening hours, written like "Mon-Fri 08:00-18:00; Sat 22:00-06:00; Hol 10:00-14:00".

Hours are read off the site's wall clock, so they follow clock changes. A period belongs to the day on which
it starts, and may run past midnight. On a holiday only the periods of "Hol" start.
"""

import re
from collections.abc import Container
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from enrollment.errors import Refused
from enrollment.text import MAX_NOTE_LENGTH, checked

DAYS = ("mondays", "tuesdays", "wednesdays", "thursdays", "fridays", "saturdays", "sundays", "holidays")
HOLIDAY = 7
DAY_MINUTES = 24 * 60
EXAMPLE = "Mon-Fri 08:00-18:00; Sat 09:00-13:00"

RULE = re.compile(r"([a-z][a-z ,-]*?):? ?([0-9].*)")
HOURS = re.compile(r"([0-9]{1,2})[:.]([0-5][0-9])-([0-9]{1,2})[:.]([0-5][0-9])")


@dataclass(frozen=True)
class Period:
    day: int  # Monday is 0
    start: int  # minutes after that day's midnight
    end: int  # exclusive; beyond DAY_MINUTES for a night shift

    def covers(self, other: "Period") -> bool:
        return self.day == other.day and self.start <= other.start and other.end <= self.end


def is_open(periods: tuple[Period, ...], holidays: Container[date], when: datetime, zone: tzinfo) -> bool:
    return period_around(periods, holidays, when, zone) is not None


def period_around(
    periods: tuple[Period, ...], holidays: Container[date], when: datetime, zone: tzinfo
) -> tuple[datetime, datetime] | None:
    """The start and end of the period that is running; of several, the one that ends last."""
    local = when.astimezone(zone)
    running = []
    for days_ago in (0, 1):
        began = local.date() - timedelta(days=days_ago)
        day = HOLIDAY if began in holidays else began.weekday()
        minute = days_ago * DAY_MINUTES + local.hour * 60 + local.minute
        running += [
            (_wall_clock(began, period.start, zone), _wall_clock(began, period.end, zone))
            for period in periods
            if period.day == day and period.start <= minute < period.end
        ]
    return max(running, key=lambda bounds: bounds[1], default=None)


def checked_hours(text: str) -> str:
    """The hours on one line, as they are stored."""
    hours = checked("; ".join(filter(str.strip, text.splitlines())), "schedule", MAX_NOTE_LENGTH)
    parse(hours)
    return hours


def opens_between(
    periods: tuple[Period, ...], holidays: Container[date], since: datetime, until: datetime, zone: tzinfo
) -> bool:
    """Whether it is open at any moment from `since` until just before `until`."""
    if is_open(periods, holidays, since, zone):
        return True
    first, last = since.astimezone(zone).date(), until.astimezone(zone).date()
    for day in map(date.fromordinal, range(first.toordinal(), last.toordinal() + 1)):
        kind, midnight = HOLIDAY if day in holidays else day.weekday(), datetime.combine(day, time(), zone)
        if any(it.day == kind and since <= midnight + timedelta(minutes=it.start) < until for it in periods):
            return True
    return False


def parse(text: str) -> tuple[Period, ...]:
    periods = []
    for line in re.split(r"[;\n]", re.sub(r" *[-\u2013] *", "-", text.lower())):
        if not (line := " ".join(line.split())):
            continue
        if not (rule := RULE.fullmatch(line)):
            raise Refused(f"Cannot read {line!r}. Write days and then hours, like {EXAMPLE!r}.")
        days = [day for span in _words(rule[1]) for day in _days(span)]
        periods += [Period(day, *_minutes(hours)) for hours in _words(rule[2]) for day in days]
    if not periods:
        raise Refused(f"A schedule needs days and hours, like {EXAMPLE!r}.")
    return tuple(periods)


def _wall_clock(day: date, minute: int, zone: tzinfo) -> datetime:
    return (datetime.combine(day, time(), zone) + timedelta(minutes=minute)).astimezone(UTC)


def _words(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _days(span: str) -> list[int]:
    first, dash, last = span.partition("-")
    start = _day(first)
    if not dash:
        return [start]
    end = _day(last)
    if HOLIDAY in (start, end):
        raise Refused("Holidays are no part of a range of days. Write them apart, like 'Sat-Sun, Hol'.")
    return [(start + step) % 7 for step in range((end - start) % 7 + 1)]


def _day(word: str) -> int:
    for number, name in enumerate(DAYS):
        if len(word) >= 2 and name.startswith(word):
            return number
    raise Refused(f"{word!r} is not a day. Use Mon, Tue, Wed, Thu, Fri, Sat, Sun or Hol.")


def _minutes(hours: str) -> tuple[int, int]:
    if found := HOURS.fullmatch(hours):
        start, end = int(found[1]) * 60 + int(found[2]), int(found[3]) * 60 + int(found[4])
        if start < DAY_MINUTES and end <= DAY_MINUTES and start != end:
            return start, end if end > start else end + DAY_MINUTES
    raise Refused(
        f"Cannot read the hours {hours!r}. Write them like 08:00-18:00, or 00:00-24:00 for all day."
    )
