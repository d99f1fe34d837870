"""The event log."""

from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Query
from starlette.responses import Response

from enrollment import events
from enrollment.actions import Action
from enrollment.errors import Refused
from kiosk.web import kinds
from kiosk.web.desk.visit import Admin, AnyStaff, Visit, download

PAGE_SIZE = 50
FILTER_FIELDS = ("person", "outcome", "since", "until")

router = APIRouter(prefix="/events")


@router.get("")
def log(visit: AnyStaff, before: Annotated[int | None, Query(ge=0, lt=2**63)] = None) -> Response:
    try:
        found = events.page(visit.store, _filter(visit), before, PAGE_SIZE + 1)
    except Refused as refusal:
        visit, found = replace(visit, error=str(refusal)), []
    return visit.page(
        "events.html",
        events=found[:PAGE_SIZE],
        more=len(found) > PAGE_SIZE,
        before=before,
        outcomes=[(word, label) for word, (label, _) in kinds.CHOICES.items()],
        chosen={name: visit.text(name) for name in FILTER_FIELDS if visit.text(name)},
    )


@router.post("/export")
def export(visit: Admin) -> Response:
    wanted = _filter(visit)
    events.record(visit.store, Action.EVENTS_EXPORTED, actor=visit.actor, person=wanted.person)
    name = f"events-{visit.store.now().astimezone(visit.zone):%Y-%m-%d}.csv"
    return download(name, "text/csv", events.csv_lines(visit.store, wanted, visit.zone))


def _filter(visit: Visit) -> events.Filter:
    if visit.text("outcome") not in kinds.CHOICES:
        raise Refused("Choose an outcome from the list.")
    person = visit.person("person")
    return events.Filter(
        person=person.key if person else None,
        kinds=kinds.CHOICES[visit.text("outcome")][1],
        since=visit.moment("since"),
        until=visit.moment("until", end=True),
    )
