"""Hours, visits and the roll call."""

from itertools import islice

from fastapi import APIRouter
from starlette.responses import Response

from enrollment.errors import Refused
from enrollment.log.attendance import present, timesheets
from enrollment.log.workdays import PayPeriod
from enrollment.people import lookup
from kiosk.web.desk.forms import Asked, Fields, Posted
from kiosk.web.desk.request import Admin, AnyStaff, DeskRequest, download
from kiosk.workflows import attendance

PAGE_PEOPLE = 50
PAGE_DAYS = 50  # a page ends with the person who fills these

router = APIRouter(prefix="/attendance")


class AttendanceFilter(Fields):
    person: str = ""
    since: str = ""
    until: str = ""
    totals: bool = False
    after: str = ""  # the key of the last person on the page before


@router.get("")
def hours(desk: AnyStaff, asked: Asked[AttendanceFilter]) -> Response:
    sheets, period, more = [], None, False
    try:
        period = _period(desk, asked)
        found = timesheets(desk.store, period, lookup.key_of(desk.store, asked.person), asked.after)
        for sheet in islice(found, PAGE_PEOPLE):
            sheets.append(sheet)
            if not asked.totals and sum(len(it.days) for it in sheets) >= PAGE_DAYS:
                break
        more = any(found)
    except Refused as refusal:
        desk = desk.refused(refusal)
    return desk.page(
        "doors/attendance.html",
        sheets=sheets,
        period=period,
        more=more,
        asked=asked,
        chosen=asked.model_dump(exclude={"after"}, exclude_defaults=True),
        hours=attendance.hours,
    )


@router.get("/present")
def roll_call(desk: AnyStaff) -> Response:
    return desk.page("doors/present.html", inside=present(desk.store, desk.door.settings.site.longest_shift))


@router.post("/export")
def export(desk: Admin, asked: Posted[AttendanceFilter]) -> Response:
    period, key = _period(desk, asked), lookup.key_of(desk.store, asked.person)
    sheets = timesheets(desk.store, period, key)
    table = attendance.total_table(sheets) if asked.totals else attendance.day_table(sheets, desk.zone)
    name = f"attendance-{period.since.astimezone(desk.zone):%Y-%m-%d}.csv"
    return download(name, "text/csv", attendance.export(desk.store, desk.actor, table, key))


def _period(desk: DeskRequest, asked: AttendanceFilter) -> PayPeriod:
    return attendance.pay_period(desk.store, desk.door.settings.site, asked.since, asked.until)
