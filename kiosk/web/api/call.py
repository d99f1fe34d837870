"""One call to the API: who makes it, and what all calls' bodies have in common."""

import math
import threading
from dataclasses import dataclass
from datetime import tzinfo
from typing import Annotated

from fastapi import Depends, HTTPException, Query, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel, ConfigDict

from enrollment.db.store import Store
from enrollment.people import tokens
from enrollment.people.actor import Actor, Role
from kiosk.door.door import Door
from kiosk.web.api.rate_limit import RateLimit
from kiosk.web.context import Arrived, ThisContext
from kiosk.workflows.confirmation import Confirm, Unconfirmed

BEARER = HTTPBearer(auto_error=False, description="From `hand-kiosk tokens add NAME --role ROLE`.")
PAGE, LARGEST_PAGE = 100, 1000


class Limits:
    def __init__(self) -> None:
        self.tokens = RateLimit(per_second=50, burst=500)
        self.wrong_tokens = RateLimit(per_second=0.2, burst=10)  # by address
        # Changes to people wait in line. So two calls cannot both add one ID, nor hash PINs on every core.
        self.one_at_a_time = threading.Lock()


@dataclass(frozen=True)
class Call:
    door: Door
    actor: Actor
    limits: Limits
    arrived: float

    @property
    def store(self) -> Store:
        return self.door.store

    @property
    def zone(self) -> tzinfo:
        return self.door.settings.site.zone


class Sent(BaseModel):
    """A field that is misspelt, or of another type, is refused: it might have been the end of an access."""

    model_config = ConfigDict(extra="forbid", strict=True)


class Answer(BaseModel):
    """Has only the fields that it lists, whatever else the record behind it holds."""

    model_config = ConfigDict(from_attributes=True)


def _call(
    request: Request,
    site: ThisContext,
    arrived: Arrived,
    sent: Annotated[HTTPAuthorizationCredentials | None, Depends(BEARER)],
) -> Call:
    limits: Limits = request.app.state.limits
    actor = tokens.bearer(site.door.store, sent.credentials) if sent else None
    if sent and not actor:
        _keep_to(limits.wrong_tokens, request.client.host if request.client else "")
    if not actor:
        advice = "Send a token that is not revoked, in the header 'Authorization: Bearer TOKEN'."
        raise HTTPException(401, advice, {"WWW-Authenticate": "Bearer"})
    _keep_to(limits.tokens, actor)
    if request.method != "GET":
        actor.require(Role.STAFF)
    return Call(site.door, actor, limits, arrived)


def _keep_to(limit: RateLimit, caller: str) -> None:
    if seconds := math.ceil(limit.wait(caller)):
        raise HTTPException(429, f"Too many requests. Wait {seconds} s.", {"Retry-After": str(seconds)})


async def _confirming(
    confirm: Annotated[
        bool, Query(description="Go ahead in spite of a warning (409, `unconfirmed`).")
    ] = False,
) -> Confirm:
    def warn(warning: str) -> None:
        if not confirm:
            raise Unconfirmed(warning)

    return warn


ThisCall = Annotated[Call, Depends(_call)]
Confirming = Annotated[Confirm, Depends(_confirming)]
Limit = Annotated[int, Query(ge=1, le=LARGEST_PAGE)]
