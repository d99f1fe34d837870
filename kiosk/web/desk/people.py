"""The roster, and one person's page."""

import math
from datetime import tzinfo
from typing import Any, Self

from fastapi import APIRouter
from starlette.responses import Response

from enrollment import times
from enrollment.access import groups
from enrollment.errors import Refused
from enrollment.log import events
from enrollment.people import people, throttle
from enrollment.people.people import Person
from enrollment.privacy import erasure
from enrollment.text import fold
from kiosk.web.desk.forms import Fields, Posted
from kiosk.web.desk.request import Admin, AnyStaff, DeskRequest, download, refusals_on
from kiosk.workflows import exports, person_fields
from kiosk.workflows.person_fields import PersonFields

PAGE_SIZE = 25
LAST_PAGE = 10**6
RECENT_EVENTS = 8
TO_THE_MINUTE = len("2030-01-31 17:30")  # all that a browser's controls show
STILL_WIPING = " The database was busy, so its last traces will be wiped within the hour."

router = APIRouter(prefix="/people")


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


@router.get("")
def everyone(desk: AnyStaff, page: int = 1) -> Response:
    page = min(max(page, 1), LAST_PAGE)
    found = people.search(desk.store, desk.text("q"), (page - 1) * PAGE_SIZE, PAGE_SIZE + 1)
    more = len(found) > PAGE_SIZE
    total = people.count(desk.store)
    return desk.page("people.html", people=found[:PAGE_SIZE], page=page, more=more, total=total)


@router.post("/export")
def export_roster(desk: Admin) -> Response:
    return download("roster.csv", "text/csv", exports.roster_csv(desk.store, desk.actor, desk.zone))


@router.get("/new")
def newcomer_form(desk: AnyStaff) -> Response:
    return desk.page("person_new.html", visitor=False, groups=groups.groups(desk.store))


@router.post("/new")
@refusals_on(newcomer_form)
def add(desk: AnyStaff, form: Posted[PersonForm]) -> Response:
    person = person_fields.add(desk.store, desk.actor, PersonFields(**dict(form)), desk.zone)
    return _back(desk, person.key, "Added. To enter, they need a hand or a PIN.")


@router.get("/visitor")
def visitor_form(desk: AnyStaff) -> Response:
    return desk.page("person_new.html", visitor=True, groups=groups.groups(desk.store))


@router.post("/visitor")
@refusals_on(visitor_form)
def add_visitor(desk: AnyStaff, form: Posted[PersonForm]) -> Response:
    visitor, pin = person_fields.add_visitor(desk.store, desk.actor, PersonFields(**dict(form)), desk.zone)
    return _back(desk, visitor.key, "Give the visitor this ID and PIN.", pin)


@router.get("/{key}")
def person_page(desk: AnyStaff, key: str) -> Response:
    person = people.get(desk.store, key)
    return desk.page(
        "person.html",
        person=person,
        shown=PersonForm.of(person, desk.zone),
        groups=groups.groups(desk.store),
        delay=math.ceil(throttle.wait(desk.store, person.id)),
        events=events.page(desk.store, events.Filter(person=key), limit=RECENT_EVENTS),
    )


@router.post("/{key}/edit")
@refusals_on(person_page)
def edit(desk: AnyStaff, key: str, form: Posted[PersonForm]) -> Response:
    def shown() -> PersonForm:
        return PersonForm.of(people.get(desk.store, key), desk.zone)

    store, before = desk.unchanged(shown), dict(shown())
    changed: dict[str, Any] = {name: typed for name, typed in form if typed != before[name]}
    person_fields.edit(store, desk.actor, key, PersonFields(**changed), desk.zone)
    return _back(desk, key, "Saved.")


@router.post("/{key}/suspend")
def suspend(desk: AnyStaff, key: str) -> Response:
    people.suspend(desk.store, desk.actor, key)
    return _back(desk, key, "Suspended. Every door refuses them from now on.")


@router.post("/{key}/resume")
def resume(desk: AnyStaff, key: str) -> Response:
    people.resume(desk.store, desk.actor, key)
    return _back(desk, key, "The suspension is lifted.")


@router.post("/{key}/pin")
@refusals_on(person_page)
def set_pin(desk: AnyStaff, key: str) -> Response:
    chosen = desk.text("pin").strip()
    pin = chosen or people.random_pin()
    people.set_pin(desk.store, desk.actor, key, pin)
    return _back(desk, key, "The PIN is set.", "" if chosen else pin)


@router.post("/{key}/pin/remove")
def remove_pin(desk: AnyStaff, key: str) -> Response:
    people.set_pin(desk.store, desk.actor, key, None)
    return _back(desk, key, "The PIN is removed.")


@router.post("/{key}/clear-delay")
def clear_delay(desk: AnyStaff, key: str) -> Response:
    throttle.clear(desk.store, desk.actor, people.get(desk.store, key).id)
    return _back(desk, key, "They can try again at once.")


@router.post("/{key}/export")
def export_person(desk: Admin, key: str) -> Response:
    name = f"person-{people.get(desk.store, key).id}.json"
    return download(name, "application/json", exports.person_json(desk.store, desk.actor, key))


@router.post("/{key}/erase-hands")
def erase_hands(desk: Admin, key: str) -> Response:
    wiped = erasure.destroy_hands(desk.store, desk.actor, key).wiped
    return _back(desk, key, "Their hands and their consent are erased." + ("" if wiped else STILL_WIPING))


@router.post("/{key}/erase")
@refusals_on(person_page)
def erase(desk: Admin, key: str) -> Response:
    if fold(desk.text("confirm")) != fold(people.get(desk.store, key).id):
        raise Refused("Nobody was erased: the ID that you typed is not this person's.")
    erased = erasure.erase(desk.store, desk.actor, key)
    message = "The person is erased." + ("" if erased.wiped else STILL_WIPING)
    if erased.mentions:  # shown at once, so that nothing keeps their words
        return desk.page("erased.html", message=message, mentions=erased.mentions)
    return desk.done("people", message)


def _back(desk: DeskRequest, key: str, message: str, pin: str = "") -> Response:
    return desk.done(f"people/{key}", message, pin)
