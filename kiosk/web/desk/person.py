"""One person's page, and what staff do to them there."""

import math
from datetime import tzinfo
from typing import Any, Self

from fastapi import APIRouter
from starlette.responses import Response

from enrollment import times
from enrollment.access import groups
from enrollment.db.store import Store
from enrollment.errors import Refused
from enrollment.log import events
from enrollment.log.catalogue import Action
from enrollment.people import people, throttle
from enrollment.people.people import Person
from enrollment.text import fold
from kiosk.web.desk.forms import Fields, Posted
from kiosk.web.desk.request import Admin, AnyStaff, DeskRequest, download, refusals_on
from kiosk.workflows import erasing, exports, person_fields, pins, standing
from kiosk.workflows.person_fields import PersonFields

RECENT_EVENTS = 8
TO_THE_MINUTE = len("2030-01-31 17:30")  # all that a browser's controls show
STILL_WIPING = " The database was busy, so its last traces will be wiped within the hour."
# What a button on an old page could undo without its presser knowing.
UNDOABLE = (Action.SUSPENDED, Action.PIN_SET, Action.DURESS_PIN_SET, Action.ENROLLED)

router = APIRouter(prefix="/people/{key}")


class PersonForm(Fields):
    id: str = ""
    name: str = ""
    valid_from: str = ""
    valid_until: str = ""
    card: str = ""
    groups: tuple[str, ...] = ()

    @classmethod
    def of(cls, person: Person, zone: tzinfo) -> Self:
        return cls(
            id=person.id,
            name=person.name,
            valid_from=times.show(person.valid_from, zone)[:TO_THE_MINUTE],
            valid_until=times.show(person.valid_until, zone, end=True)[:TO_THE_MINUTE],
            card="" if person.card is None else str(person.card),
            groups=person.groups,
        )


class PinForm(Fields):
    pin: str = ""


class DuressForm(Fields):
    duress_pin: str = ""


class HandForm(Fields):
    side: str = ""  # both, without one


class ErasureForm(Fields):
    confirm: str = ""  # their ID


@router.get("")
def person_page(desk: AnyStaff, key: str) -> Response:
    version = _version(desk, key)  # first, so that it is never newer than the rest of the page
    person = people.get(desk.store, key)
    return desk.page(
        "people/person.html",
        person=person,
        version=version,
        shown=PersonForm.of(person, desk.zone),
        standing=standing.of(desk.store, person, desk.door.settings),
        groups=groups.groups(desk.store),
        delay=math.ceil(throttle.wait(desk.store, person.id)),
        events=events.page(desk.store, events.Filter(person=key), limit=RECENT_EVENTS),
    )


@router.post("/edit")
@refusals_on(person_page)
def edit(desk: AnyStaff, key: str, form: Posted[PersonForm]) -> Response:
    def shown() -> PersonForm:
        return PersonForm.of(people.get(desk.store, key), desk.zone)

    store, before = desk.unchanged(shown), dict(shown())
    changed: dict[str, Any] = {name: typed for name, typed in form if typed != before[name]}
    person_fields.edit(store, desk.actor, key, PersonFields(**changed), desk.zone, desk.confirm)
    return to_their_page(desk, key, "Saved.")


@router.post("/suspend")
@refusals_on(person_page)
def suspend(desk: AnyStaff, key: str) -> Response:
    """Even from an old page: it can only take access away."""
    people.suspend(desk.store, desk.actor, key)
    return desk.done(f"people/{key}", "Suspended. Every door refuses them from now on.")


@router.post("/resume")
@refusals_on(person_page)
def resume(desk: AnyStaff, key: str) -> Response:
    people.resume(_as_shown(desk, key), desk.actor, key)
    return to_their_page(desk, key, "The suspension is lifted.")


@router.post("/pin")
@refusals_on(person_page)
def set_pin(desk: AnyStaff, key: str, form: Posted[PinForm]) -> Response:
    store = _as_shown(desk, key)
    if not form.pin.strip() and people.get(store, key).has_pin:
        desk.confirm("They have a PIN already. It will stop working, and a random one will take its place.")
    return to_their_page(desk, key, "The PIN is set.", pins.give(store, desk.actor, key, form.pin))


@router.post("/pin/remove")
@refusals_on(person_page)
def remove_pin(desk: AnyStaff, key: str) -> Response:
    pins.remove(_as_shown(desk, key), desk.actor, key)
    return to_their_page(desk, key, "The PIN is removed.")


@router.post("/duress-pin")
@refusals_on(person_page)
def set_duress_pin(desk: AnyStaff, key: str, form: Posted[DuressForm]) -> Response:
    store = _as_shown(desk, key)
    if not form.duress_pin.strip() and people.get(store, key).has_duress_pin:
        desk.confirm("Their duress PIN will stop working, and a random one will take its place.")
    random = pins.give(store, desk.actor, key, form.duress_pin, duress=True)
    return to_their_page(desk, key, "The duress PIN is set.", random)


@router.post("/duress-pin/remove")
@refusals_on(person_page)
def remove_duress_pin(desk: AnyStaff, key: str) -> Response:
    pins.remove(_as_shown(desk, key), desk.actor, key, duress=True)
    return to_their_page(desk, key, "The duress PIN is removed.")


@router.post("/clear-delay")
@refusals_on(person_page)
def clear_delay(desk: AnyStaff, key: str) -> Response:
    throttle.clear(desk.store, desk.actor, people.get(desk.store, key).id)
    return to_their_page(desk, key, "The delay is cleared.")


@router.post("/export")
def export_person(desk: Admin, key: str) -> Response:
    name = f"person-{people.get(desk.store, key).id}.json"
    return download(name, "application/json", exports.person_json(desk.store, desk.actor, key))


@router.post("/erase-hands")
@refusals_on(person_page)
def erase_hands(desk: Admin, key: str, form: Posted[HandForm]) -> Response:
    erased = erasing.erase(
        _as_shown(desk, key), desk.actor, key, desk.confirm, hands_only=True, side=form.side or None
    )
    message = (
        f"Their {form.side} hand is erased." if form.side else "Their hands and their consent are erased."
    )
    return to_their_page(desk, key, message + ("" if erased.wiped else STILL_WIPING))


@router.post("/erase")
@refusals_on(person_page)
def erase(desk: Admin, key: str, form: Posted[ErasureForm]) -> Response:
    if fold(form.confirm) != fold(people.get(desk.store, key).id):
        raise Refused("Nobody was erased: the ID that you typed is not this person's.")
    erased = erasing.erase(desk.store, desk.actor, key, desk.confirm)
    message = "The person is erased." + ("" if erased.wiped else STILL_WIPING)
    if erased.mentions:  # shown at once, so that nothing keeps their words
        return desk.page("people/erased.html", message=message, mentions=erased.mentions)
    return desk.done("people", message)


def to_their_page(desk: DeskRequest, key: str, message: str, pin: str = "", *, good: bool = True) -> Response:
    """The message is green only if the doors would now let them in."""
    now = standing.of(desk.store, people.get(desk.store, key), desk.door.settings)
    message = message if now.can_enter else f"{message} {now.sentence}"
    return desk.done(f"people/{key}", message, pin, good=good and now.can_enter)


def _version(desk: DeskRequest, key: str) -> list[int]:
    return [event.id for event in events.page(desk.store, events.Filter(key, UNDOABLE), limit=1)]


def _as_shown(desk: DeskRequest, key: str) -> Store:
    return desk.unchanged(lambda: _version(desk, key))
