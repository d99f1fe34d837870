"""The log, by cursor."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from enrollment.log import feed
from enrollment.log.catalogue import KINDS
from enrollment.log.changes import Change
from kiosk.web.api.call import PAGE, Answer, Limit, ThisCall

router = APIRouter(tags=["events"])


class EventRecord(Answer):
    """With no score: that would tell a forger how close a copy came."""

    id: int
    time: datetime
    door: str
    kind: str = Field(description=f"Later releases may add to these: {', '.join(KINDS)}.")
    reason: str = Field(description="A code, or empty.")
    detail: str = Field(description="Particulars, for people to read.")
    note: str = Field(description="What staff typed.")
    attempt: str | None = Field(description="The same in all events of one attempt.")
    actor: str | None = Field(description="A login, `cli:USER` or `token:NAME`.")
    person_id: str | None = Field(description="Their ID as it is today; a pseudonym once they are erased.")
    person_name: str | None
    change: Change | None = Field(description="Old and new values, where it changed who may enter.")


class Events(Answer):
    events: list[EventRecord]
    next: str = Field(description="The `after` to come back with, also when there were no events.")


@router.get("/events")
def list_events(
    call: ThisCall, after: Annotated[str, Query(pattern=feed.CURSOR)] = feed.START, limit: Limit = PAGE
) -> Events:
    """Each event once, in the order of writing. That is not always the order of `time`."""
    found, cursor = feed.after(call.store, after, limit)
    return Events.model_validate({"events": found, "next": cursor})
