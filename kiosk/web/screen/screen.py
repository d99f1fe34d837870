"""The door screen. It is served on loopback alone, and tells nothing but what `Door.screen` shows."""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Form
from starlette.responses import Response, StreamingResponse

from kiosk.door.door import Door
from kiosk.web.context import ThisContext
from kiosk.web.pages import render
from kiosk.web.screen.words import words

LOOK_SECONDS = 0.05
HEARTBEAT_SECONDS = 1.0  # door.js takes a few missed beats for a daemon that is gone
TOLD = ("state", "name", "attempt", "needs_id", "pin_works")

router = APIRouter(prefix="/door")
Typed = Annotated[str, Form(min_length=1, max_length=64)]


@router.get("/")
async def page(site: ThisContext) -> Response:
    return render("door.html", {"door": site.door.settings.door.name})


@router.get("/events")
async def events(site: ThisContext) -> Response:
    return StreamingResponse(_showings(site.door), media_type="text/event-stream")


@router.post("/touch", status_code=204)
def touch(site: ThisContext) -> None:
    site.door.touch()


@router.post("/id", status_code=204)
def submit_id(site: ThisContext, id: Typed) -> None:
    site.door.submit_id(id)


@router.post("/pin", status_code=204)
def submit_pin(site: ThisContext, id: Typed, pin: Typed) -> None:
    site.door.submit_pin(id, pin)


@router.post("/cancel", status_code=204)
def cancel(site: ThisContext) -> None:
    site.door.cancel()


async def _showings(door: Door) -> AsyncIterator[str]:
    shown, due = None, 0.0
    while True:
        if (screen := door.screen()) != shown or time.monotonic() >= due:
            shown, due = screen, time.monotonic() + HEARTBEAT_SECONDS
            clock = f"{door.store.now().astimezone(door.settings.site.zone):%H:%M}"
            told = {key: getattr(screen, key) for key in TOLD} | {"message": words(screen), "clock": clock}
            yield f"data: {json.dumps(told)}\n\n"
        await asyncio.sleep(LOOK_SECONDS)
