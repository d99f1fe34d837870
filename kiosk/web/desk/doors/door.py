"""One door of the site, and the orders that staff give it."""

from urllib.parse import urlencode

from fastapi import APIRouter
from starlette.responses import Response

from enrollment.access import doors
from enrollment.log import events
from kiosk.web.desk.doors.overview import RECENT_EVENTS, as_now
from kiosk.web.desk.forms import Fields, Posted
from kiosk.web.desk.request import Admin, AnyStaff, DeskRequest, refusals_on
from kiosk.web.kinds import AT_THE_DOOR
from kiosk.workflows.doors import Obey, end_unlock, forget, open_once, reach, set_unlock_hours, unlock

router = APIRouter(prefix="/door")


class DoorForm(Fields):
    reason: str = ""
    until: str = ""
    why: str = ""  # the reason for an unlock, whose form is on the same page
    hours: str = ""


@router.get("")
def door_page(desk: AnyStaff, name: str = "") -> Response:
    door = as_now(desk, doors.get(desk.store, name))
    recent = events.page(desk.store, events.Filter(kinds=AT_THE_DOOR, door=door.name), limit=RECENT_EVENTS)
    return desk.page("doors/door.html", door=door, events=recent)


@router.post("/open")
@refusals_on(door_page)
def open_this(desk: AnyStaff, form: Posted[DoorForm], name: str = "") -> Response:
    open_once(_door(desk, name), desk.actor, form.reason)
    return desk.done(_page(name), "The door is unlocked for a moment. Your reason is in the log.")


@router.post("/unlock")
@refusals_on(door_page)
def keep_unlocked(desk: AnyStaff, form: Posted[DoorForm], name: str = "") -> Response:
    end = unlock(_door(desk, name), desk.actor, form.until, form.why, desk.zone)
    return desk.done(_page(name), f"Anyone can enter until {end.astimezone(desk.zone):%A %H:%M}.")


@router.post("/lock")
@refusals_on(door_page)
def lock_again(desk: AnyStaff, name: str = "") -> Response:
    end_unlock(_door(desk, name), desk.actor)
    return desk.done(_page(name), "The door is locked again.")


@router.post("/hours")
@refusals_on(door_page)
def save_hours(desk: Admin, form: Posted[DoorForm], name: str = "") -> Response:
    store = desk.unchanged(lambda: doors.get(desk.store, name).unlock_hours)
    set_unlock_hours(store, desk.actor, name, form.hours, desk.confirm)
    return desk.done(_page(name), f"The unlock hours are {'saved' if form.hours.strip() else 'removed'}.")


@router.post("/forget")
@refusals_on(door_page)
def forget_door(desk: Admin, name: str = "") -> Response:
    forget(desk.store, desk.actor, name)
    return desk.done("", "The door is forgotten. Its events stay in the log.")


def _door(desk: DeskRequest, name: str) -> Obey:
    return reach(desk.door, doors.get(desk.store, name).name, desk.arrived)


def _page(name: str) -> str:
    return f"door?{urlencode({'name': name})}"
