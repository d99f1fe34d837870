"""Every door at a glance, and what staff do to them all."""

from dataclasses import replace

from fastapi import APIRouter
from starlette.responses import Response

from enrollment.access import clock, doors, lockdown
from enrollment.access.doors import KnownDoor
from enrollment.backup import backup
from enrollment.log import events
from kiosk.door.health import Part
from kiosk.web.desk.forms import Fields, Posted
from kiosk.web.desk.request import Admin, AnyStaff, DeskRequest, refusals_on
from kiosk.web.kinds import AT_THE_DOOR
from kiosk.workflows.doors import open_once, reach

RECENT_EVENTS = 10

router = APIRouter()


class OpenForm(Fields):
    reason: str = ""
    door: str = ""  # empty for this kiosk's own


@router.get("/")
def overview(desk: AnyStaff) -> Response:
    known = [as_now(desk, door) for door in doors.known(desk.store)]
    return desk.page(
        "doors/overview.html",
        health=desk.door.health(),
        screen=desk.door.screen(),
        settings=desk.door.settings,
        backup=backup.age(desk.store),
        doors=known,
        failing=[door for door in known if door.needs_attention],
        openable=[door.name for door in known if door.report.takes_orders],
        events=events.page(desk.store, events.Filter(kinds=AT_THE_DOOR), limit=RECENT_EVENTS),
    )


def as_now(desk: DeskRequest, door: KnownDoor) -> KnownDoor:
    """This kiosk need not wait for its own report."""
    own = door.name == desk.store.door and Part.NAME not in desk.door.health().faults
    return replace(door, report=desk.door.report(), silent=False) if own else door


@router.post("/open")
@refusals_on(overview)
def open_door(desk: AnyStaff, form: Posted[OpenForm]) -> Response:
    open_once(reach(desk.door, form.door, desk.arrived), desk.actor, form.reason)
    name = form.door or desk.store.door
    return desk.done("", f"The door {name} is unlocked for a moment. Your reason is in the log.")


@router.post("/lockdown/on")
def lock_down(desk: AnyStaff) -> Response:
    lockdown.switch(desk.store, desk.actor, True)
    return desk.done("")


@router.post("/lockdown/off")
@refusals_on(overview)
def lift_lockdown(desk: AnyStaff) -> Response:
    lockdown.switch(desk.unchanged(lambda: lockdown.latest_order(desk.store)), desk.actor, False)
    return desk.done("", "The lockdown is lifted.")


@router.post("/clock")
@refusals_on(overview)
def confirm_clock(desk: Admin) -> Response:
    """For admins, because retention destroys by this clock."""
    clock.confirm(desk.unchanged(lambda: desk.store.now().date()), desk.actor)
    return desk.done("", "The clock is confirmed.")
