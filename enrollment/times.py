"""Dates and times as people write them, in the site's time zone."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, time, timedelta, tzinfo

from dateutil import parser, tz

from enrollment.errors import Refused

DATE_ORDERS = ("dmy", "mdy", "ymd")
ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([ T][\d:]+)?")
YEAR_LAST = re.compile(r"(?<![\d:./-])(\d{1,2})[./-] ?(\d{1,2})[./-] ?(\d{4}|\d{2})(?![\d:])")
WHOLE_YEAR_OR_MONTH_NAME = re.compile(r"\d{4}|[a-z]{3}", re.IGNORECASE)
FIRST_YEAR = 1900
YEARS_AHEAD = 30  # a year of two digits lies at most so far ahead: 98 is a past hire, and 35 a coming end
LATEST = datetime(9999, 12, 30)  # noqa: DTZ001 - HR's "31.12.9999" must leave room for a day and a zone
# What a text leaves out is taken from these, so a date that is incomplete comes out differently under each.
FILLERS = datetime(2000, 1, 1), datetime(2004, 3, 3)  # noqa: DTZ001


class AmbiguousDate(Refused):
    def __init__(self, text: str) -> None:
        super().__init__(f"The date {text!r} is ambiguous. Write it like 2030-01-31.")
        self.text = text


def parse_moment(text: str, zone: tzinfo, end: bool = False, date_order: str | None = None) -> datetime:
    """A date without a time means the start of that day or, as an `end`, the whole of it."""
    moment = read(text, date_order)
    return localize(moment, zone, whole_day=end and ":" not in text and moment.time() == time())


def show(moment: datetime | None, zone: tzinfo, end: bool = False) -> str:
    """The shortest text that `parse_moment` reads back as this moment."""
    if moment is None:
        return ""
    local = moment.astimezone(zone)
    if local.time() == time() and not local.fold:
        return str(local.date() - timedelta(days=end))
    exact = local if local.fold else local.replace(tzinfo=None)  # in the hour that comes twice, say which
    return exact.isoformat(" ", "seconds" if local.second else "minutes")


def localize(moment: datetime, zone: tzinfo, whole_day: bool = False) -> datetime:
    wall = min(moment.replace(tzinfo=None), LATEST - timedelta(days=whole_day)) + timedelta(days=whole_day)
    return wall.replace(tzinfo=moment.tzinfo or zone).astimezone(UTC)


def read(text: str, date_order: str | None = None) -> datetime:
    """The time as written: naive, unless it has an offset."""
    readings = _readings(text)
    if date_order:
        readings = {order: moment for order, moment in readings.items() if order == date_order}
    if not readings:
        raise Refused(f"Cannot read the date {text!r}. Write it like 2030-01-31 or 2030-01-31 17:30.")
    if len(set(readings.values())) > 1:
        raise AmbiguousDate(text)
    return readings.popitem()[1]


def is_date(text: str) -> bool:
    """Eight digits alone are too often some other number."""
    return not text.isdigit() and bool(_readings(text))


def evident_order(texts: Iterable[str]) -> str | None:
    """The one order of day, month and year in which all of these dates can be read."""
    orders = set(DATE_ORDERS)
    for readings in filter(None, (_readings(text) for text in texts if YEAR_LAST.search(text))):
        orders &= readings.keys()
    return orders.pop() if len(orders) == 1 else None


def _readings(text: str) -> dict[str, datetime]:
    if not (date := YEAR_LAST.search(text)):
        moment = _parse(text)
        return dict.fromkeys(DATE_ORDERS, moment) if moment else {}
    first, second, last = date.groups()
    parts = {"dmy": (last, second, first), "mdy": (last, first, second)}
    if len(first) == len(last) == 2 and "." not in date[0]:
        parts["ymd"] = first, second, last
    spellings = {
        order: f"{text[: date.start()]}{_whole_year(year)}-{month:0>2}-{day:0>2}{text[date.end() :]}"
        for order, (year, month, day) in parts.items()
        if int(month) <= 12  # or dateutil would take it for the day
    }
    return {order: moment for order, spelling in spellings.items() if (moment := _parse(spelling))}


def _whole_year(year: str) -> str:
    latest = datetime.now(UTC).year + YEARS_AHEAD
    return year if len(year) == 4 else str(latest - (latest - int(year)) % 100)


def _parse(text: str) -> datetime | None:
    text = " ".join(text.split())
    if len(text) > 64 or not WHOLE_YEAR_OR_MONTH_NAME.search(text) or (text.isdigit() and len(text) != 8):
        return None
    with suppress(ValueError, ArithmeticError):
        if ISO_DATE.fullmatch(text):  # a hundred times as fast
            with suppress(ValueError):
                return moment if (moment := datetime.fromisoformat(text)).year >= FIRST_YEAR else None
        first, second = (parser.parse(text, default=filler, tzinfos=_zone) for filler in FILLERS)
        if first == second and first.year >= FIRST_YEAR:
            first.utcoffset()  # raises if it is beyond a day
            return first
    return None


def _zone(name: str | None, offset: int | None) -> tzinfo | None:
    """Only offsets and UTC: an abbreviation such as "CST" stands for several zones."""
    if name and offset is None:
        raise ValueError(name)
    return None if offset is None else tz.tzoffset(None, offset)
