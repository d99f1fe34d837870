"""Incident holds, which keep retention away from a period's events."""

from collections import defaultdict
from contextlib import suppress

from fastapi import APIRouter
from starlette.responses import Response

from enrollment.errors import NotFound, Refused
from enrollment.people import lookup, people
from enrollment.privacy import holds, notes
from kiosk.web.desk.forms import Fields, Posted
from kiosk.web.desk.request import Admin, refusals_on

router = APIRouter(prefix="/holds")


class HoldForm(Fields):
    reason: str = ""
    since: str = ""
    until: str = ""
    person: str = ""


@router.get("")
def held(desk: Admin) -> Response:
    active, named = holds.active(desk.store), {}
    for key in {hold.person for hold in active if hold.person}:
        with suppress(NotFound):  # erased since
            named[key] = people.get(desk.store, key)
    return desk.page("holds.html", holds=active, named=named)


@router.post("/place")
@refusals_on(held)
def place(desk: Admin, form: Posted[HoldForm]) -> Response:
    since, until = desk.read_time(form.since), desk.read_time(form.until, end=True)
    if not (since and until):
        raise Refused("Say when the incident began and when it ended.")
    holds.place(desk.store, desk.actor, form.reason, since, until, lookup.key_of(desk.store, form.person))
    return desk.done("holds", "The hold is in place.")


@router.post("/{number}/release")
@refusals_on(held)
def release(desk: Admin, number: int) -> Response:
    holds.release(desk.store, desk.actor, number)
    return desk.done("holds", "The hold is released.")


class Redactions(Fields):
    chosen: tuple[str, ...] = ()  # each like "event-12,hold-3 Smith"


@router.post("/redact")
def redact(desk: Admin, form: Posted[Redactions]) -> Response:
    """The likely mentions that an erasure left to the admin."""
    words = defaultdict(list)
    for places, _, word in (choice.partition(" ") for choice in form.chosen):
        for place in places.split(","):
            words[place].append(word)
    if words:
        notes.redact(desk.store, desk.actor, words)
    return desk.done("people", "The person is erased" + (", and those words are redacted." if words else "."))
