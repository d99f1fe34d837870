"""Which pages each listener serves, and what each kind of failure looks like."""

import logging
from collections.abc import Sequence
from pathlib import Path

from fastapi import APIRouter, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import RedirectResponse, Response
from starlette.staticfiles import StaticFiles

from enrollment.errors import NotFound, Refused, StoreError
from kiosk.web.api import app as calls
from kiosk.web.context import WebContext
from kiosk.web.desk import (
    access,
    accounts,
    enrol,
    events,
    history,
    holds,
    login,
    people,
    person,
    roster,
    tuning,
)
from kiosk.web.desk.doors import alarms, attendance, door, overview, scanner
from kiosk.web.desk.request import LoggedOut
from kiosk.web.pages import problem
from kiosk.web.screen import screen

STATIC = Path(__file__).parents[1] / "static"
DESK_PAGES = (
    login,
    overview,
    door,
    alarms,
    attendance,
    people,
    person,
    enrol,
    roster,
    access,
    history,
    events,
    holds,
    scanner,
    tuning,
    accounts,
)

log = logging.getLogger(__name__)


def desk(site: WebContext, api: FastAPI) -> FastAPI:
    failures = (
        LoggedOut,
        Refused,
        StoreError,
        HTTPException,
        RequestValidationError,
        ClientDisconnect,
        Exception,
    )
    app = FastAPI(openapi_url=None, exception_handlers=dict.fromkeys(failures, _failure))
    app.state.site = site
    app.add_route("/", lambda _: RedirectResponse("/desk/"))
    app.mount("/desk/static", StaticFiles(directory=STATIC))
    app.mount(calls.PREFIX, api)
    for pages in DESK_PAGES:
        app.include_router(pages.router, prefix="/desk")
    return app


def local(site: WebContext, api: FastAPI, routers: Sequence[APIRouter]) -> FastAPI:
    """The desk and the API, and what must never leave this machine."""
    app = desk(site, api)
    app.mount("/door/static", StaticFiles(directory=STATIC))  # the screen's browser may not ask for /desk
    for router in (screen.router, *routers):
        app.include_router(router)
    return app


async def _failure(request: Request, error: Exception) -> Response:
    match error:
        case LoggedOut():
            return login.ask_first(request)
        case NotFound():
            return problem(404, str(error))
        case Refused():
            return problem(400, str(error))
        case StoreError():
            log.warning("The desk cannot use the store: %s", error)
            return problem(503, str(error))
        case HTTPException() if calls.is_call(
            request.scope["path"]
        ):  # no mount takes a path with a line break
            return calls.problem(404, calls.NO_SUCH_CALL)
        case HTTPException(status_code=404 | 405):
            return problem(error.status_code, "There is no page at this address.")
        case HTTPException():
            return problem(error.status_code, error.detail)
        case RequestValidationError() | ClientDisconnect():
            return problem(400, "The request is incomplete. Go back, reload the page and try again.")
    return problem(500, "This is a fault in hand-kiosk. The daemon's log has the details.")
