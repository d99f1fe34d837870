"""The roster, and one person's page."""

import json
import math
from datetime import datetime, tzinfo
from typing import Any

from fastapi import APIRouter
from starlette.responses import Response

from enrollment import erasure, events, export, groups, people, roster, throttle
from enrollment.actions import Action
from enrollment.errors import Refused
from enrollment.people import Person
from enrollment.text import fold
from kiosk.web.desk.visit import Admin, AnyStaff, Visit, download, refusals_on

PAGE_SIZE = 25
LAST_PAGE = 10**6
RECENT_EVENTS = 8
FIELDS = ("id", "name", "valid_from", "valid_until", "card", "groups")
STILL_WIPING = " The database was busy, so its last traces will be wiped within the hour."

router = APIRouter(prefix="/people")


@router.get("")
def everyone(visit: AnyStaff, page: int = 1) -> Response:
    page = min(max(page, 1), LAST_PAGE)
    found = people.search(visit.store, visit.text("q"), (page - 1) * PAGE_SIZE, PAGE_SIZE + 1)
    more = len(found) > PAGE_SIZE
    total = people.count(visit.store)
    return visit.page("people.html", people=found[:PAGE_SIZE], page=page, more=more, total=total)


@router.post("/export")
def export_roster(visit: Admin) -> Response:
    events.record(visit.store, Action.ROSTER_EXPORTED, actor=visit.actor)
    return download("roster.csv", "text/csv", roster.csv_lines(visit.store, visit.zone))


@router.get("/new")
def newcomer_form(visit: AnyStaff) -> Response:
    return visit.page("person_new.html", visitor=False, groups=groups.groups(visit.store))


@router.post("/new")
@refusals_on(newcomer_form)
def add(visit: AnyStaff) -> Response:
    details = _typed(visit)
    person = people.add(visit.store, visit.actor, details.pop("id"), **details)
    return _back(visit, person.key, "Added. To enter, they need a hand or a PIN.")


@router.get("/visitor")
def visitor_form(visit: AnyStaff) -> Response:
    return visit.page("person_new.html", visitor=True, groups=groups.groups(visit.store))


@router.post("/visitor")
@refusals_on(visitor_form)
def add_visitor(visit: AnyStaff) -> Response:
    details = _typed(visit)
    visitor, pin = people.add_visitor(visit.store, visit.actor, details.pop("name"), visit.zone, **details)
    return _back(visit, visitor.key, "Give the visitor this ID and PIN.", pin)


@router.get("/{key}")
def person_page(visit: AnyStaff, key: str) -> Response:
    person = people.get(visit.store, key)
    return visit.page(
        "person.html",
        person=person,
        shown=_shown(person, visit.zone),
        groups=groups.groups(visit.store),
        delay=math.ceil(throttle.wait(visit.store, person.id)),
        events=events.page(visit.store, events.Filter(person=key), limit=RECENT_EVENTS),
    )


@router.post("/{key}/edit")
@refusals_on(person_page)
def edit(visit: AnyStaff, key: str) -> Response:
    """Only what was changed on the form is saved, so that an old tab cannot undo a colleague's work."""
    changed = [name for name in FIELDS if set(visit.texts(name)) != set(visit.texts(f"was_{name}"))]
    typed = _typed(visit)
    people.edit(visit.store, visit.actor, key, **{name: typed[name] for name in changed})
    return _back(visit, key, "Saved.")


@router.post("/{key}/suspend")
def suspend(visit: AnyStaff, key: str) -> Response:
    people.suspend(visit.store, visit.actor, key)
    return _back(visit, key, "Suspended. Every door refuses them from now on.")


@router.post("/{key}/resume")
def resume(visit: AnyStaff, key: str) -> Response:
    people.resume(visit.store, visit.actor, key)
    return _back(visit, key, "The suspension is lifted.")


@router.post("/{key}/pin")
@refusals_on(person_page)
def set_pin(visit: AnyStaff, key: str) -> Response:
    chosen = visit.text("pin").strip()
    pin = chosen or people.random_pin()
    people.set_pin(visit.store, visit.actor, key, pin)
    return _back(visit, key, "The PIN is set.", "" if chosen else pin)


@router.post("/{key}/pin/remove")
def remove_pin(visit: AnyStaff, key: str) -> Response:
    people.set_pin(visit.store, visit.actor, key, None)
    return _back(visit, key, "The PIN is removed.")


@router.post("/{key}/clear-delay")
def clear_delay(visit: AnyStaff, key: str) -> Response:
    throttle.clear(visit.store, visit.actor, people.get(visit.store, key).id)
    return _back(visit, key, "They can try again at once.")


@router.post("/{key}/export")
def export_person(visit: Admin, key: str) -> Response:
    data = export.person_data(visit.store, visit.actor, key)
    return download(f"person-{data['person']['id']}.json", "application/json", [json.dumps(data, indent=2)])


@router.post("/{key}/erase-hands")
def erase_hands(visit: Admin, key: str) -> Response:
    wiped = erasure.destroy_hands(visit.store, visit.actor, key)
    return _back(visit, key, "Their hands and their consent are erased." + ("" if wiped else STILL_WIPING))


@router.post("/{key}/erase")
@refusals_on(person_page)
def erase(visit: Admin, key: str) -> Response:
    if fold(visit.text("confirm")) != fold(people.get(visit.store, key).id):
        raise Refused("Nobody was erased: the ID that you typed is not this person's.")
    wiped = erasure.erase(visit.store, visit.actor, key)
    return visit.done("people", "The person is erased." + ("" if wiped else STILL_WIPING))


def _back(visit: Visit, key: str, message: str, pin: str = "") -> Response:
    return visit.done(f"people/{key}", message, pin)


def _typed(visit: Visit) -> dict[str, Any]:
    return {
        "id": visit.text("id").strip(),
        "name": visit.text("name"),
        "valid_from": visit.moment("valid_from"),
        "valid_until": visit.moment("valid_until", end=True),
        "card": people.card_number(visit.text("card")) if visit.text("card").strip() else None,
        "groups": visit.texts("groups"),
    }


def _shown(person: Person, zone: tzinfo) -> dict[str, list[str]]:
    """The person as the form would send them back."""

    def local(moment: datetime | None) -> str:
        return f"{moment.astimezone(zone):%Y-%m-%dT%H:%M}" if moment else ""

    card = "" if person.card is None else str(person.card)
    single = person.id, person.name, local(person.valid_from), local(person.valid_until), card
    return dict(zip(FIELDS, [*([text] for text in single), list(person.groups)], strict=True))
