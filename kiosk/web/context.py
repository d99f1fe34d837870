"""What the pages work on."""

import time
from dataclasses import dataclass, field
from typing import Annotated

from fastapi import Depends, Request

from kiosk.door.door import Door
from kiosk.web.stash import SessionStash
from kiosk.web.uploads import Uploads
from kiosk.workflows.enrolment.session import OpenEnrolment


@dataclass(frozen=True)
class WebContext:
    door: Door
    stash: SessionStash = field(default_factory=SessionStash)
    uploads: Uploads = field(default_factory=Uploads)
    enrolment: OpenEnrolment = field(default_factory=OpenEnrolment)


async def _site(request: Request) -> WebContext:
    site: WebContext = request.app.state.site
    return site


async def _now() -> float:
    """On the event loop, so that a request's age includes its wait for a thread."""
    return time.monotonic()


ThisContext = Annotated[WebContext, Depends(_site)]
Arrived = Annotated[float, Depends(_now)]  # in monotonic seconds. What is too old opens no door
