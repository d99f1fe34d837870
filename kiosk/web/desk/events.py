"""The event log."""

from fastapi import APIRouter
from pydantic import Field
from starlette.responses import Response

from enrollment.errors import Refused
from enrollment.log import events
from enrollment.people import lookup
from kiosk.web import kinds
from kiosk.web.desk.forms import Asked, Fields, Posted
from kiosk.web.desk.request import Admin, AnyStaff, DeskRequest, download
from kiosk.workflows import exports

PAGE_SIZE = 50

router = APIRouter(prefix="/events")


class EventFilter(Fields):
    person: str = ""
    outcome: str = ""
    door: str = ""
    since: str = ""
    until: str = ""
    before: int | None = Field(default=None, ge=0, lt=2**63)  # the last event of the page before


@router.get("")
def log(desk: AnyStaff, asked: Asked[EventFilter]) -> Response:
    try:
        found = events.page(desk.store, _filter(desk, asked), asked.before, PAGE_SIZE + 1)
    except Refused as refusal:
        desk, found = desk.refused(refusal), []
    return desk.page(
        "events.html",
        events=found[:PAGE_SIZE],
        more=len(found) > PAGE_SIZE,
        before=asked.before,
        outcomes=[(word, label) for word, (label, _) in kinds.CHOICES.items()],
        doors=events.door_names(desk.store),
        chosen=asked.model_dump(exclude={"before"}, exclude_defaults=True),
    )


@router.post("/export")
def export(desk: Admin, asked: Posted[EventFilter]) -> Response:
    lines = exports.events_csv(desk.store, desk.actor, _filter(desk, asked), desk.zone, oldest_first=False)
    name = f"events-{desk.store.now().astimezone(desk.zone):%Y-%m-%d}.csv"
    return download(name, "text/csv", lines)


def _filter(desk: DeskRequest, asked: EventFilter) -> events.Filter:
    if asked.outcome not in kinds.CHOICES:
        raise Refused("Choose an outcome from the list.")
    return events.Filter(
        person=lookup.key_of(desk.store, asked.person),
        kinds=kinds.CHOICES[asked.outcome][1],
        since=desk.read_time(asked.since),
        until=desk.read_time(asked.until, end=True),
        door=asked.door,
    )
