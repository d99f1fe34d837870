"""Attendance as staff ask for it: a typed period, and the same tables on the screen and for payroll."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo

from enrollment import times
from enrollment.db.store import Store
from enrollment.errors import Refused
from enrollment.log import events
from enrollment.log.attendance import Present, Timesheet
from enrollment.log.catalogue import Action
from enrollment.log.workdays import PayPeriod
from enrollment.people.actor import Actor, Role
from enrollment.roster import spreadsheet
from kiosk.settings.sections import SiteSettings

LATEST = datetime(9000, 1, 1, tzinfo=UTC)  # leaves room to look some shifts beyond a period

Cell = str | float | None


@dataclass(frozen=True)
class Table:
    header: tuple[str, ...]
    rows: Iterator[tuple[Cell, ...]]


def pay_period(store: Store, site: SiteSettings, since: str = "", until: str = "") -> PayPeriod:
    """`until` is today if it is empty, and `since` the day of `until`. A date stands for the whole day."""
    zone = site.zone
    end = times.parse_moment(until.strip() or str(store.now().astimezone(zone).date()), zone, end=True)
    last_day = (end - timedelta(microseconds=1)).astimezone(zone).date()
    start = times.parse_moment(since.strip() or str(last_day), zone)
    if end <= start:
        raise Refused("The period ends before it starts.")
    return PayPeriod(min(start, LATEST), min(end, LATEST), zone, site.longest_shift)


def day_table(sheets: Iterable[Timesheet], zone: tzinfo) -> Table:
    rows = (
        (
            *(sheet.id, sheet.name, str(day.day), _clock(day.first_in, zone), _clock(day.last_out, zone)),
            *(hours(day.worked), day.visits, ", ".join(mark.replace("_", " ") for mark in day.marks)),
        )
        for sheet in sheets
        for day in sheet.days
    )
    return Table(("ID", "Name", "Date", "First in", "Last out", "Hours", "Visits", "Note"), rows)


def total_table(sheets: Iterable[Timesheet]) -> Table:
    rows = ((it.id, it.name, len(it.days), it.visits, hours(it.worked), it.incomplete_days) for it in sheets)
    return Table(("ID", "Name", "Days", "Visits", "Hours", "Days with a missing punch"), rows)


def roll_call_table(inside: Iterable[Present], zone: tzinfo) -> Table:
    rows = (
        (it.id, it.name, _clock(it.since, zone), it.door, "may have left" if it.overdue else "")
        for it in inside
    )
    return Table(("ID", "Name", "In since", "Door", "Note"), rows)


def export(store: Store, actor: Actor, table: Table, person: str | None = None) -> Iterator[str]:
    """Lines of CSV. `person` is the key of whom it is about, if that is one."""
    actor.require(Role.ADMIN)
    events.record(store, Action.ATTENDANCE_EXPORTED, actor=actor, person=person)
    return spreadsheet.csv_lines(table.header, table.rows)


def hours(worked: timedelta | None) -> float | None:
    """Decimal, as payroll wants them."""
    return None if worked is None else round(worked / timedelta(hours=1), 2)


def _clock(moment: datetime | None, zone: tzinfo) -> str:
    return f"{moment.astimezone(zone):%Y-%m-%d %H:%M:%S}" if moment else ""
