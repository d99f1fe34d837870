"""Who may enter where and when: groups, schedules and holidays."""

from fastapi import APIRouter
from starlette.responses import Response

from enrollment import times
from enrollment.access import groups, schedules
from enrollment.access.groups import Group
from enrollment.access.schedules import DAY_MINUTES, HOLIDAY, Period
from enrollment.errors import Refused
from enrollment.text import fold
from kiosk.web.desk.request import AnyStaff, DeskRequest, refusals_on

router = APIRouter(prefix="/access")


@router.get("")
def rules(desk: AnyStaff) -> Response:
    hours = groups.schedules(desk.store)
    return desk.page(
        "access.html",
        groups=groups.groups(desk.store),
        schedules=hours,
        weeks={name: _week(text) for name, text in hours.items()},
        holidays=groups.holidays(desk.store),
    )


@router.get("/group")
def group_form(desk: AnyStaff) -> Response:
    known = {group.name: group for group in groups.groups(desk.store)}
    return desk.page("group.html", group=known.get(desk.text("edit")), schedules=groups.schedules(desk.store))


@router.post("/group")
@refusals_on(group_form)
def save_group(desk: AnyStaff) -> Response:
    name = _name(desk, [group.name for group in groups.groups(desk.store)])
    listed = tuple(filter(str.strip, desk.text("doors").splitlines()))
    if (everywhere := desk.text("where") == "everywhere") and listed:
        raise Refused("Choose “Only these doors”, or empty the list of doors.")
    group = Group(name, None if everywhere else listed, desk.text("schedule") or None)
    groups.save_group(desk.store, desk.actor, group)
    return desk.done("access", "The group is saved.")


@router.post("/group/delete")
@refusals_on(group_form)
def delete_group(desk: AnyStaff) -> Response:
    groups.delete_group(desk.store, desk.actor, desk.text("edit"))
    return desk.done("access", "The group is deleted.")


@router.get("/schedule")
def schedule_form(desk: AnyStaff) -> Response:
    return desk.page("schedule.html", hours=groups.schedules(desk.store).get(desk.text("edit")))


@router.post("/schedule")
@refusals_on(schedule_form)
def save_schedule(desk: AnyStaff) -> Response:
    name = _name(desk, list(groups.schedules(desk.store)))
    groups.save_schedule(desk.store, desk.actor, name, desk.text("hours"))
    return desk.done("access", "The schedule is saved.")


@router.post("/schedule/delete")
@refusals_on(schedule_form)
def delete_schedule(desk: AnyStaff) -> Response:
    groups.delete_schedule(desk.store, desk.actor, desk.text("edit"))
    return desk.done("access", "The schedule is deleted.")


@router.post("/holiday")
@refusals_on(rules)
def add_holiday(desk: AnyStaff) -> Response:
    groups.add_holiday(desk.store, desk.actor, times.read(desk.text("day")).date(), desk.text("name"))
    return desk.done("access", "The holiday is added.")


@router.post("/holiday/delete")
@refusals_on(rules)
def remove_holiday(desk: AnyStaff) -> Response:
    groups.remove_holiday(desk.store, desk.actor, times.read(desk.text("holiday")).date())
    return desk.done("access", "The holiday is removed.")


def _name(desk: DeskRequest, taken: list[str]) -> str:
    """The store saves over a name that exists, which a form headed "New" must not do."""
    name = desk.text("name")
    if name and fold(name) in map(fold, taken):
        raise Refused(f"{name!r} exists already. Edit that one, or choose another name.")
    return desk.text("edit") or name


def _week(hours: str) -> list[Period]:
    """The periods cut at midnight, for drawing."""
    bars = []
    for period in schedules.parse(hours):
        bars.append(Period(period.day, period.start, min(period.end, DAY_MINUTES)))
        if period.end > DAY_MINUTES and period.day != HOLIDAY:
            bars.append(Period((period.day + 1) % 7, 0, period.end - DAY_MINUTES))
    return bars
