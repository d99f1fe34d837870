"""What the pages work on."""

from dataclasses import dataclass, field
from typing import Annotated

from fastapi import Depends, Request

from kiosk.door.door import Door
from kiosk.web.handover import Handover


@dataclass(frozen=True)
class Site:
    door: Door
    handover: Handover = field(default_factory=Handover)


async def _site(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


ThisSite = Annotated[Site, Depends(_site)]
