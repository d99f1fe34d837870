"""Who may enter where and when: groups, schedules and holidays."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TypeVar

from fastapi import APIRouter
from starlette.responses import Response

from enrollment import times
from enrollment.access import groups, schedules
from enrollment.access.groups import Group
from enrollment.access.schedules import DAY_MINUTES, HOLIDAY, Period
from enrollment.db.store import Store
from enrollment.errors import NotFound, Refused
from enrollment.people import people
from enrollment.text import fold
from kiosk.web.desk.forms import Fields, Posted
from kiosk.web.desk.request import AnyStaff, DeskRequest, refusals_on
from kiosk.workflows import rules

MEMBERS_SHOWN = 25
Rule = TypeVar("Rule")

router = APIRouter(prefix="/access")


class GroupForm(Fields):
    name: str = ""
    where: str = ""
    picked: tuple[str, ...] = ()  # of the known doors
    doors: str = ""  # any others
    schedule: str = ""
    admin_only: bool = False


class ScheduleForm(Fields):
    name: str = ""
    hours: str = ""


class HolidayForm(Fields):
    day: str = ""
    name: str = ""


@router.get("")
def all_rules(desk: AnyStaff) -> Response:
    hours = groups.schedules(desk.store)
    return desk.page(
        "access/access.html",
        groups=groups.groups(desk.store),
        schedules=hours,
        weeks={name: _week(text) for name, text in hours.items()},
        holidays=groups.holidays(desk.store),
    )


@router.get("/group")
def group_form(desk: AnyStaff, edit: str = "") -> Response:
    group = _existing(_groups(desk), edit, "group")
    its_doors = {fold(name): name for name in (group and group.doors) or ()}
    choices = its_doors | rules.known_doors(desk.store)
    return desk.page(
        "access/group.html",
        group=group,
        doors={choices[folded]: folded in its_doors for folded in sorted(choices)},
        schedules=groups.schedules(desk.store),
        members=people.search(desk.store, limit=MEMBERS_SHOWN, group=edit) if edit else [],
        member_count=people.count(desk.store, group=edit),
    )


@router.post("/group")
@refusals_on(group_form)
def save_group(desk: AnyStaff, form: Posted[GroupForm], edit: str = "") -> Response:
    store = _as_shown(desk, partial(_groups, desk), edit, form.name)
    listed = form.picked + rules.door_names(store, form.doors.splitlines())
    if (everywhere := form.where == "everywhere") and listed:
        raise Refused("Choose “Only these doors”, or pick no door.")
    group = Group(edit or form.name, None if everywhere else listed, form.schedule or None, form.admin_only)
    groups.save_group(store, desk.actor, group)
    warning = rules.unknown_doors(store, group)
    words = f"The group {group.name} is saved, with {group.where}. {warning}"
    return desk.done("access", words.strip(), good=not warning)


@router.post("/group/delete")
@refusals_on(group_form)
def delete_group(desk: AnyStaff, edit: str = "") -> Response:
    groups.delete_group(_as_shown(desk, partial(_groups, desk), edit), desk.actor, edit)
    return desk.done("access", f"The group {edit} is deleted.")


@router.get("/schedule")
def schedule_form(desk: AnyStaff, edit: str = "") -> Response:
    hours = _existing(groups.schedules(desk.store), edit, "schedule")
    return desk.page("access/schedule.html", name=edit, hours=hours)


@router.post("/schedule")
@refusals_on(schedule_form)
def save_schedule(desk: AnyStaff, form: Posted[ScheduleForm], edit: str = "") -> Response:
    store = _as_shown(desk, partial(groups.schedules, desk.store), edit, form.name)
    rules.save_schedule(store, desk.actor, edit or form.name, form.hours, desk.confirm)
    return desk.done("access", f"The schedule {edit or form.name} is saved.")


@router.post("/schedule/delete")
@refusals_on(schedule_form)
def delete_schedule(desk: AnyStaff, edit: str = "") -> Response:
    groups.delete_schedule(_as_shown(desk, partial(groups.schedules, desk.store), edit), desk.actor, edit)
    return desk.done("access", f"The schedule {edit} is deleted.")


@router.post("/holiday")
@refusals_on(all_rules)
def add_holiday(desk: AnyStaff, form: Posted[HolidayForm]) -> Response:
    day = rules.add_holiday(desk.store, desk.actor, form.day, form.name, desk.confirm)
    return desk.done("access", f"{day} is a holiday.")


@router.post("/holiday/delete")
@refusals_on(all_rules)
def remove_holiday(desk: AnyStaff, holiday: str = "") -> Response:
    day = times.read(holiday).date()
    groups.remove_holiday(desk.store, desk.actor, day)
    return desk.done("access", f"{day} is an ordinary day again.")


def _groups(desk: DeskRequest) -> dict[str, Group]:
    return {group.name: group for group in groups.groups(desk.store)}


def _existing(known: Mapping[str, Rule], name: str, what: str) -> Rule | None:
    """None for a form that makes a new one."""
    if name and name not in known:
        raise NotFound(f"There is no {what} {name!r}, so nothing was done. It may have been deleted.")
    return known.get(name)


def _as_shown(
    desk: DeskRequest, known: Callable[[], Mapping[str, object]], edit: str, new: str = ""
) -> Store:
    """The store saves over a name that exists, which a form headed "New" must not do."""

    def name_is_free() -> None:
        if fold(new) in map(fold, known()):
            raise Refused(f"{new!r} exists already. Edit that one, or choose another name.")

    return desk.unchanged(lambda: known().get(edit)) if edit else desk.store.provided(name_is_free)


def _week(hours: str) -> list[Period]:
    """The periods cut at midnight, for drawing."""
    bars = []
    for period in schedules.parse(hours):
        bars.append(Period(period.day, period.start, min(period.end, DAY_MINUTES)))
        if period.end > DAY_MINUTES and period.day != HOLIDAY:
            bars.append(Period((period.day + 1) % 7, 0, period.end - DAY_MINUTES))
    return bars
