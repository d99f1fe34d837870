"""Incident holds, which keep retention away from a period's events."""

from contextlib import suppress

from fastapi import APIRouter
from starlette.responses import Response

from enrollment import holds, people
from enrollment.errors import NotFound, Refused
from kiosk.web.desk.visit import Admin, refusals_on

router = APIRouter(prefix="/holds")


@router.get("")
def held(visit: Admin) -> Response:
    active, named = holds.active(visit.store), {}
    for key in {hold.person for hold in active if hold.person}:
        with suppress(NotFound):  # erased since
            named[key] = people.get(visit.store, key)
    return visit.page("holds.html", holds=active, named=named)


@router.post("/place")
@refusals_on(held)
def place(visit: Admin) -> Response:
    since, until, person = visit.moment("since"), visit.moment("until", end=True), visit.person("person")
    if not (since and until):
        raise Refused("Say when the incident began and when it ended.")
    holds.place(visit.store, visit.actor, visit.text("reason"), since, until, person.key if person else None)
    return visit.done("holds", "The hold is in place.")


@router.post("/{number}/release")
def release(visit: Admin, number: int) -> Response:
    holds.release(visit.store, visit.actor, number)
    return visit.done("holds", "The hold is released.")
