"""Who could enter a door in a past period."""

from fastapi import APIRouter
from pydantic import Field
from starlette.responses import Response

from enrollment.access import groups, history
from enrollment.errors import Refused
from enrollment.log import events
from enrollment.roster import writing
from enrollment.text import fold
from kiosk.web.desk.forms import Asked, Fields, Posted
from kiosk.web.desk.request import Admin, AnyStaff, DeskRequest, download
from kiosk.workflows import exports, rules

PAGE_SIZE = 100

router = APIRouter(prefix="/access/history")


class Question(Fields):
    door: str = ""
    since: str = ""
    until: str = ""
    page: int = Field(default=1, ge=1, le=10**6)


@router.get("")
def who_could_enter(desk: AnyStaff, asked: Asked[Question]) -> Response:
    offset = (asked.page - 1) * PAGE_SIZE
    try:
        answer = _answer(desk, asked, offset, PAGE_SIZE + 1) if asked.door else None
    except Refused as refusal:
        desk, answer = desk.refused(refusal), None
    return desk.page(
        "access/history.html",
        answer=answer,
        doors=_doors(desk),
        page=asked.page,
        page_size=PAGE_SIZE,
        chosen=asked.model_dump(exclude={"page"}, exclude_defaults=True),
    )


@router.post("/export")
def export(desk: Admin, asked: Posted[Question]) -> Response:
    lines = exports.holders_csv(desk.store, desk.actor, _answer(desk, asked), desk.zone)
    return download(f"who-could-enter-{asked.door}.csv", "text/csv", lines)


def _answer(desk: DeskRequest, asked: Question, offset: int = 0, limit: int | None = None) -> history.Answer:
    if not (since := desk.read_time(asked.since)):
        raise Refused("Say when the period starts.")
    until = desk.read_time(asked.until, end=True)
    return history.who_could_enter(
        desk.store, asked.door, since, until, desk.zone, offset=offset, limit=limit
    )


def _doors(desk: DeskRequest) -> list[str]:
    """Those that are gone as well, and those that are only named in a group."""
    named = [door for group in groups.groups(desk.store) for door in group.doors or ()]
    logged = [name for name in events.door_names(desk.store) if name != writing.CHAIN]
    spelt = {fold(name): name for name in (*named, *logged)} | rules.known_doors(desk.store)
    return [spelt[folded] for folded in sorted(spelt)]
