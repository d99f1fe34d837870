"""Hours worked, and who is in now."""

from datetime import date, datetime, timedelta
from itertools import islice
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BeforeValidator, Field

from enrollment.log import attendance
from enrollment.log.workdays import Mark
from enrollment.people import people
from kiosk.web.api.call import PAGE, Answer, Limit, ThisCall
from kiosk.workflows.attendance import hours, pay_period

router = APIRouter(prefix="/attendance", tags=["attendance"])


def _decimal(worked: timedelta | float | None) -> float | None:
    return hours(worked) if isinstance(worked, timedelta) else worked


Hours = Annotated[float | None, BeforeValidator(_decimal)]


class Workday(Answer):
    day: date = Field(description="On which the shift began.")
    first_in: datetime | None
    last_out: datetime | None
    hours: Hours = Field(validation_alias="worked", description="Of the stays that have both punches.")
    visits: int
    marks: list[Mark]


class Timesheet(Answer):
    id: str
    name: str
    hours: Hours = Field(validation_alias="worked")
    visits: int
    days: list[Workday]


class Timesheets(Answer):
    people: list[Timesheet]
    next: str | None = Field(description="The `after` of the next page, or null on the last.")


class Present(Answer):
    id: str
    name: str
    since: datetime
    door: str
    overdue: bool = Field(description="In for longer than any shift: they may have left without punching.")


class RollCall(Answer):
    people: list[Present]


@router.get("")
def list_timesheets(
    call: ThisCall,
    since: Annotated[str, Query(description="A date or a time. Left out: the day of `until`.")] = "",
    until: Annotated[str, Query(description="A date includes that whole day. Left out: today.")] = "",
    person: Annotated[str, Query(description="An ID.")] = "",
    after: str = "",
    limit: Limit = PAGE,
) -> Timesheets:
    """Of everyone who came, in order of name."""
    period = pay_period(call.store, call.door.settings.site, since, until)
    key = people.by_id(call.store, person).key if person else None
    found = list(islice(attendance.timesheets(call.store, period, key, after or None), limit + 1))
    last = found[limit - 1].key if len(found) > limit else None
    return Timesheets.model_validate({"people": found[:limit], "next": last})


@router.get("/now")
def roll_call(call: ThisCall) -> RollCall:
    """Everyone whose last punch was in."""
    inside = attendance.present(call.store, call.door.settings.site.longest_shift)
    return RollCall.model_validate({"people": inside})
