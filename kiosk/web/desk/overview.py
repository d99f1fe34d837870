"""The door at a glance, and what staff do to the door itself."""

from fastapi import APIRouter
from starlette.responses import Response

from enrollment import clock, events, state
from enrollment.errors import Refused
from kiosk.web.desk.visit import Admin, AnyStaff, refusals_on
from kiosk.web.kinds import AT_THE_DOOR

RECENT_EVENTS = 10

router = APIRouter()


@router.get("/")
def overview(visit: AnyStaff) -> Response:
    return visit.page(
        "overview.html",
        health=visit.door.health(),
        screen=visit.door.screen(),
        settings=visit.door.settings,
        events=events.page(visit.store, events.Filter(kinds=AT_THE_DOOR), limit=RECENT_EVENTS),
    )


@router.post("/open")
@refusals_on(overview)
def open_once(visit: AnyStaff) -> Response:
    decision = visit.door.open_once(visit.actor, visit.text("reason"))
    if not decision.opened:
        raise Refused(f"The door was not opened: {decision.reason}")
    return visit.done("", "The door is unlocked for a moment. Your reason is in the log.")


@router.post("/lockdown/on")
def lock_down(visit: AnyStaff) -> Response:
    state.set_lockdown(visit.store, visit.actor, True)
    return visit.done("")


@router.post("/lockdown/off")
def lift_lockdown(visit: AnyStaff) -> Response:
    state.set_lockdown(visit.store, visit.actor, False)
    return visit.done("", "The lockdown is lifted.")


@router.post("/clock")
@refusals_on(overview)
def confirm_clock(visit: Admin) -> Response:
    """For admins, because retention destroys by this clock."""
    clock.confirm(visit.store, visit.actor)
    return visit.done("", "The clock is confirmed.")
