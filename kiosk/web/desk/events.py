"""The event log."""

from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Query
from starlette.responses import Response

from enrollment.errors import Refused
from enrollment.log import events
from enrollment.log.actions import Action
from kiosk.web import kinds
from kiosk.web.desk.request import Admin, AnyStaff, DeskRequest, download

PAGE_SIZE = 50
FILTER_FIELDS = ("person", "outcome", "since", "until")

router = APIRouter(prefix="/events")


@router.get("")
def log(desk: AnyStaff, before: Annotated[int | None, Query(ge=0, lt=2**63)] = None) -> Response:
    try:
        found = events.page(desk.store, _filter(desk), before, PAGE_SIZE + 1)
    except Refused as refusal:
        desk, found = replace(desk, error=str(refusal)), []
    return desk.page(
        "events.html",
        events=found[:PAGE_SIZE],
        more=len(found) > PAGE_SIZE,
        before=before,
        outcomes=[(word, label) for word, (label, _) in kinds.CHOICES.items()],
        chosen={name: desk.text(name) for name in FILTER_FIELDS if desk.text(name)},
    )


@router.post("/export")
def export(desk: Admin) -> Response:
    wanted = _filter(desk)
    events.record(desk.store, Action.EVENTS_EXPORTED, actor=desk.actor, person=wanted.person)
    name = f"events-{desk.store.now().astimezone(desk.zone):%Y-%m-%d}.csv"
    return download(name, "text/csv", events.csv_lines(desk.store, wanted, desk.zone))


def _filter(desk: DeskRequest) -> events.Filter:
    if desk.text("outcome") not in kinds.CHOICES:
        raise Refused("Choose an outcome from the list.")
    person = desk.person("person")
    return events.Filter(
        person=person.key if person else None,
        kinds=kinds.CHOICES[desk.text("outcome")][1],
        since=desk.moment("since"),
        until=desk.moment("until", end=True),
    )
