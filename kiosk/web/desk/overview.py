"""The door at a glance, and what staff do to the door itself."""

from fastapi import APIRouter
from starlette.responses import Response

from enrollment.access import clock, lockdown
from enrollment.errors import Refused
from enrollment.log import events
from kiosk.web.desk.request import Admin, AnyStaff, refusals_on
from kiosk.web.kinds import AT_THE_DOOR

RECENT_EVENTS = 10

router = APIRouter()


@router.get("/")
def overview(desk: AnyStaff) -> Response:
    return desk.page(
        "overview.html",
        health=desk.door.health(),
        screen=desk.door.screen(),
        settings=desk.door.settings,
        events=events.page(desk.store, events.Filter(kinds=AT_THE_DOOR), limit=RECENT_EVENTS),
    )


@router.post("/open")
@refusals_on(overview)
def open_once(desk: AnyStaff) -> Response:
    decision = desk.door.open_once(desk.actor, desk.text("reason"))
    if not decision.opened:
        raise Refused(f"The door was not opened: {decision.reason}")
    return desk.done("", "The door is unlocked for a moment. Your reason is in the log.")


@router.post("/lockdown/on")
def lock_down(desk: AnyStaff) -> Response:
    lockdown.switch(desk.store, desk.actor, True)
    return desk.done("")


@router.post("/lockdown/off")
def lift_lockdown(desk: AnyStaff) -> Response:
    lockdown.switch(desk.store, desk.actor, False)
    return desk.done("", "The lockdown is lifted.")


@router.post("/clock")
@refusals_on(overview)
def confirm_clock(desk: Admin) -> Response:
    """For admins, because retention destroys by this clock."""
    clock.confirm(desk.store, desk.actor)
    return desk.done("", "The clock is confirmed.")
