"""Who may enter where and when: groups, schedules and holidays."""

from fastapi import APIRouter
from starlette.responses import Response

from enrollment import groups, schedules, times
from enrollment.errors import Refused
from enrollment.groups import Group
from enrollment.schedules import DAY_MINUTES, HOLIDAY, Period
from enrollment.text import fold
from kiosk.web.desk.visit import AnyStaff, Visit, refusals_on

router = APIRouter(prefix="/access")


@router.get("")
def rules(visit: AnyStaff) -> Response:
    hours = groups.schedules(visit.store)
    return visit.page(
        "access.html",
        groups=groups.groups(visit.store),
        schedules=hours,
        weeks={name: _week(text) for name, text in hours.items()},
        holidays=groups.holidays(visit.store),
    )


@router.get("/group")
def group_form(visit: AnyStaff) -> Response:
    known = {group.name: group for group in groups.groups(visit.store)}
    return visit.page(
        "group.html", group=known.get(visit.text("edit")), schedules=groups.schedules(visit.store)
    )


@router.post("/group")
@refusals_on(group_form)
def save_group(visit: AnyStaff) -> Response:
    name = _name(visit, [group.name for group in groups.groups(visit.store)])
    listed = tuple(filter(str.strip, visit.text("doors").splitlines()))
    if (everywhere := visit.text("where") == "everywhere") and listed:
        raise Refused("Choose “Only these doors”, or empty the list of doors.")
    group = Group(name, None if everywhere else listed, visit.text("schedule") or None)
    groups.save_group(visit.store, visit.actor, group)
    return visit.done("access", "The group is saved.")


@router.post("/group/delete")
@refusals_on(group_form)
def delete_group(visit: AnyStaff) -> Response:
    groups.delete_group(visit.store, visit.actor, visit.text("edit"))
    return visit.done("access", "The group is deleted.")


@router.get("/schedule")
def schedule_form(visit: AnyStaff) -> Response:
    return visit.page("schedule.html", hours=groups.schedules(visit.store).get(visit.text("edit")))


@router.post("/schedule")
@refusals_on(schedule_form)
def save_schedule(visit: AnyStaff) -> Response:
    name = _name(visit, list(groups.schedules(visit.store)))
    groups.save_schedule(visit.store, visit.actor, name, visit.text("hours"))
    return visit.done("access", "The schedule is saved.")


@router.post("/schedule/delete")
@refusals_on(schedule_form)
def delete_schedule(visit: AnyStaff) -> Response:
    groups.delete_schedule(visit.store, visit.actor, visit.text("edit"))
    return visit.done("access", "The schedule is deleted.")


@router.post("/holiday")
@refusals_on(rules)
def add_holiday(visit: AnyStaff) -> Response:
    groups.add_holiday(visit.store, visit.actor, times.read(visit.text("day")).date(), visit.text("name"))
    return visit.done("access", "The holiday is added.")


@router.post("/holiday/delete")
@refusals_on(rules)
def remove_holiday(visit: AnyStaff) -> Response:
    groups.remove_holiday(visit.store, visit.actor, times.read(visit.text("holiday")).date())
    return visit.done("access", "The holiday is removed.")


def _name(visit: Visit, taken: list[str]) -> str:
    """The store saves over a name that exists, which a form headed "New" must not do."""
    name = visit.text("name")
    if name and fold(name) in map(fold, taken):
        raise Refused(f"{name!r} exists already. Edit that one, or choose another name.")
    return visit.text("edit") or name


def _week(hours: str) -> list[Period]:
    """The periods cut at midnight, for drawing."""
    bars = []
    for period in schedules.parse(hours):
        bars.append(Period(period.day, period.start, min(period.end, DAY_MINUTES)))
        if period.end > DAY_MINUTES and period.day != HOLIDAY:
            bars.append(Period((period.day + 1) % 7, 0, period.end - DAY_MINUTES))
    return bars
