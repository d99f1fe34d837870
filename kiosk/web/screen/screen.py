"""The door screen. It is served on loopback alone, and tells nothing but what `Door.screen` shows."""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Form
from starlette.responses import Response, StreamingResponse

from kiosk.door.door import Door
from kiosk.web.context import Arrived, ThisContext
from kiosk.web.pages import render
from kiosk.web.screen.view import View

LOOK_SECONDS = 0.05
HEARTBEAT_SECONDS = 1.0  # door.js takes a few missed beats for a daemon that is gone

router = APIRouter(prefix="/door")
Typed = Annotated[str, Form(min_length=1, max_length=64)]


@router.get("/")
def page(site: ThisContext) -> Response:
    return render("door.html", {"view": View(site.door.settings)})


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
def submit_pin(
    site: ThisContext,
    arrived: Arrived,
    pin: Typed,
    id: Annotated[str, Form(max_length=64)] = "",
) -> None:
    """There is no ID after a hand."""
    site.door.submit_pin(id, pin, arrived)


@router.post("/cancel", status_code=204)
def cancel(site: ThisContext) -> None:
    site.door.cancel()


async def _showings(door: Door) -> AsyncIterator[str]:
    view, shown, due = View(door.settings), None, 0.0
    while True:
        if view.settings is not door.settings:
            view, due = View(door.settings), 0.0
        if (screen := door.screen()) != shown or time.monotonic() >= due:
            shown, due = screen, time.monotonic() + HEARTBEAT_SECONDS
            yield f"data: {json.dumps(view.of(screen, door.store.now()))}\n\n"
        await asyncio.sleep(LOOK_SECONDS)
