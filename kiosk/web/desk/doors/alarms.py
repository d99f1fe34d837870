"""Alarms. Those that stand also lead every other page."""

from fastapi import APIRouter
from starlette.responses import Response

from enrollment.log import alarms
from kiosk.web.desk.forms import Fields, Posted
from kiosk.web.desk.request import HOME, AnyStaff, refusals_on
from kiosk.workflows.alarms import acknowledge

SHOWN = 25  # of each sort

router = APIRouter(prefix="/alarms")


@router.get("")
def listing(desk: AnyStaff) -> Response:
    standing, past = alarms.standing(desk.store, SHOWN), alarms.acknowledged(desk.store, SHOWN)
    return desk.page("doors/alarms.html", standing=standing, past=past)


@router.get("/banners")
def banners(desk: AnyStaff) -> Response:
    return desk.page("doors/banners.html")


class Seen(Fields):
    """The alarms that were shown, and how often each had happened by then."""

    number: tuple[int, ...] = ()
    times: tuple[int, ...] = ()


@router.post("/acknowledge")
@refusals_on(listing)
def acknowledge_seen(desk: AnyStaff, form: Posted[Seen]) -> Response:
    for number, times in zip(form.number, form.times, strict=False):
        acknowledge(desk.store, desk.actor, number, times)
    return desk.done(desk.came_from.removeprefix(HOME), "Acknowledged, under your name.")
