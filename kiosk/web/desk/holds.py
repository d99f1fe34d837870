"""Incident holds, which keep retention away from a period's events."""

from contextlib import suppress

from fastapi import APIRouter
from starlette.responses import Response

from enrollment.errors import NotFound, Refused
from enrollment.people import people
from enrollment.privacy import holds
from kiosk.web.desk.request import Admin, refusals_on

router = APIRouter(prefix="/holds")


@router.get("")
def held(desk: Admin) -> Response:
    active, named = holds.active(desk.store), {}
    for key in {hold.person for hold in active if hold.person}:
        with suppress(NotFound):  # erased since
            named[key] = people.get(desk.store, key)
    return desk.page("holds.html", holds=active, named=named)


@router.post("/place")
@refusals_on(held)
def place(desk: Admin) -> Response:
    since, until, person = desk.moment("since"), desk.moment("until", end=True), desk.person("person")
    if not (since and until):
        raise Refused("Say when the incident began and when it ended.")
    holds.place(desk.store, desk.actor, desk.text("reason"), since, until, person.key if person else None)
    return desk.done("holds", "The hold is in place.")


@router.post("/{number}/release")
def release(desk: Admin, number: int) -> Response:
    holds.release(desk.store, desk.actor, number)
    return desk.done("holds", "The hold is released.")
