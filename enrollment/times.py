"""Dates and times as people write them, in the site's time zone."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, time, timedelta, tzinfo

from dateutil import parser, tz

from enrollment.errors import Refused

DATE_ORDERS = ("dmy", "mdy")
YEAR_LAST = re.compile(r"(?<![\d:./-])(\d{1,2})[./-] ?(\d{1,2})[./-] ?(\d{4}|\d{2})(?![\d:])")
WHOLE_YEAR_OR_MONTH_NAME = re.compile(r"\d{4}|[a-z]{3}", re.IGNORECASE)
FIRST_YEAR = 1900
LATEST = datetime(9999, 12, 30)  # noqa: DTZ001 - HR's "31.12.9999" must leave room for a day and a zone
# What a text leaves out is taken from these, so a date that is incomplete comes out differently under each.
FILLERS = datetime(2000, 1, 1), datetime(2004, 3, 3)  # noqa: DTZ001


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
    if len(set(readings.values())) > 1 or (_has_short_year(text) and not date_order):
        raise Refused(
            f"The date {text!r} is ambiguous. Write it like 2030-01-31 or, for a roster, "
            "give the date order: dmy or mdy."
        )
    return readings.popitem()[1]


def evident_order(texts: Iterable[str]) -> str | None:
    """The order of day and month, if some of these dates allow only one and none needs the other."""
    candidates = (text for text in set(texts) if YEAR_LAST.search(text) and not _has_short_year(text))
    needed = {next(iter(readings)) for readings in map(_readings, candidates) if len(readings) == 1}
    return needed.pop() if len(needed) == 1 else None


def _has_short_year(text: str) -> bool:
    return any(len(year) == 2 for _, _, year in YEAR_LAST.findall(text))


def _readings(text: str) -> dict[str, datetime]:
    if YEAR_LAST.search(text):
        year = r"20\3" if _has_short_year(text) else r"\3"
        spellings = {
            "dmy": YEAR_LAST.sub(rf"{year}-\2-\1", text),
            "mdy": YEAR_LAST.sub(rf"{year}-\1-\2", text),
        }
        return {order: moment for order, spelling in spellings.items() if (moment := _parse(spelling))}
    moment = _parse(text)
    return dict.fromkeys(DATE_ORDERS, moment) if moment else {}


def _parse(text: str) -> datetime | None:
    text = " ".join(text.split())
    if len(text) > 64 or not WHOLE_YEAR_OR_MONTH_NAME.search(text) or (text.isdigit() and len(text) != 8):
        return None
    with suppress(ValueError, ArithmeticError):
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
