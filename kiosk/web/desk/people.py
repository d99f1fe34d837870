"""Everyone on the roster, and adding to it."""

import math

from fastapi import APIRouter
from starlette.responses import Response

from enrollment.access import groups
from enrollment.people import people
from kiosk.web.desk.forms import Asked, Fields, Posted
from kiosk.web.desk.person import PersonForm, to_their_page
from kiosk.web.desk.request import Admin, AnyStaff, download, refusals_on
from kiosk.workflows import exports, person_fields
from kiosk.workflows.person_fields import PersonFields

PAGE_SIZE = 25

router = APIRouter(prefix="/people")


class Search(Fields):
    q: str = ""
    group: str = ""
    page: int = 1


@router.get("")
def everyone(desk: AnyStaff, search: Asked[Search]) -> Response:
    """A page past the end is the last page: the list may have shrunk since its link was made."""
    page = 1
    if search.page > 1:
        last = math.ceil(people.count(desk.store, search.q, search.group) / PAGE_SIZE)
        page = max(1, min(search.page, last))
    found = people.search(desk.store, search.q, (page - 1) * PAGE_SIZE, PAGE_SIZE + 1, search.group)
    return desk.page(
        "people/people.html",
        people=found[:PAGE_SIZE],
        page=page,
        more=len(found) > PAGE_SIZE,
        total=people.count(desk.store),
        groups=groups.groups(desk.store),
        chosen=search.model_dump(exclude={"page"}, exclude_defaults=True),
    )


@router.post("/export")
def export_roster(desk: Admin) -> Response:
    return download("roster.csv", "text/csv", exports.roster_csv(desk.store, desk.actor, desk.zone))


@router.get("/new")
def newcomer_form(desk: AnyStaff) -> Response:
    return desk.page("people/person_new.html", visitor=False, groups=groups.groups(desk.store))


@router.post("/new")
@refusals_on(newcomer_form)
def add(desk: AnyStaff, form: Posted[PersonForm]) -> Response:
    person = person_fields.add(desk.store, desk.actor, PersonFields(**dict(form)), desk.zone)
    return to_their_page(desk, person.key, "Added.")


@router.get("/visitor")
def visitor_form(desk: AnyStaff) -> Response:
    return desk.page("people/person_new.html", visitor=True, groups=groups.groups(desk.store))


@router.post("/visitor")
@refusals_on(visitor_form)
def add_visitor(desk: AnyStaff, form: Posted[PersonForm]) -> Response:
    visitor, pin = person_fields.add_visitor(desk.store, desk.actor, PersonFields(**dict(form)), desk.zone)
    return to_their_page(desk, visitor.key, "Give the visitor this ID and PIN.", pin)
