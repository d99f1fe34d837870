"""What the pages work on."""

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


ThisContext = Annotated[WebContext, Depends(_site)]
