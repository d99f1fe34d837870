"""The demo's own page: the door screen beside a glass to lay generated hands on."""

from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, HTTPException, Query
from starlette.responses import FileResponse, HTMLResponse, Response

from drivers.simulators.twins import ModbusTwin
from kiosk.demo.cast import ACTS, PIN, PIN_HOLDER, Act, verdict
from kiosk.demo.premises import ADMIN, DemoSite
from kiosk.door.events import Event
from kiosk.vision.picture import png
from kiosk.web.pages import TEMPLATES
from kiosk.workflows.enrolment.enrolling import PLACEMENTS

HERE = Path(__file__).parent


def _act(name: str) -> Act:
    if name not in ACTS:
        raise HTTPException(404)
    return ACTS[name]


NamedAct = Annotated[Act, Depends(_act)]


def demo_routes(site: DemoSite, relay: ModbusTwin, attempts: Sequence[Event]) -> APIRouter:
    """`attempts` grows as the door decides."""
    router = APIRouter(prefix="/demo")
    placements = count(PLACEMENTS + 1)  # never a scan that the door has seen before

    @router.get("/")
    def page() -> Response:
        template = TEMPLATES.from_string((HERE / "demo.html").read_text(encoding="utf-8"))
        return HTMLResponse(template.render(acts=ACTS, admin=ADMIN, id=PIN_HOLDER, pin=PIN))

    @router.get("/demo.{suffix}")
    def asset(suffix: Literal["css", "js"]) -> Response:
        return FileResponse(HERE / f"demo.{suffix}")

    @router.get("/hands/{name}")
    def picture(act: NamedAct, placement: Annotated[int, Query(ge=0)] = 0) -> Response:
        return Response(png(act.scan(placement)), media_type="image/png")

    @router.post("/hands/{name}")
    def lay(act: NamedAct) -> dict[str, int]:
        placement = next(placements)
        site.lay(act.scan(placement))
        return {"placement": placement}

    @router.get("/state")
    def state() -> dict[str, bool | str]:
        return {"unlocked": relay.unlocked, "verdict": verdict(attempts[-1]) if attempts else ""}

    return router
