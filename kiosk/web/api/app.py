"""The API as an application of its own, so that its failures are JSON and its document lists nothing else."""

import logging
from collections.abc import Mapping
from http import HTTPStatus

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse, Response

from enrollment.errors import Conflict, NotFound, Refused, StoreError
from enrollment.people.actor import Forbidden
from enrollment.text import printable
from kiosk.web.api import attendance, doors, events, people, rules
from kiosk.web.api.call import Limits
from kiosk.web.context import WebContext
from kiosk.workflows.confirmation import Unconfirmed
from kiosk.workflows.doors import NotDone

PREFIX = "/api/v1"
PARTS = (people, rules, doors, attendance, events)
# The first that fits.
REFUSALS: dict[type[Exception], tuple[int, str]] = {
    Unconfirmed: (409, "unconfirmed"),
    NotDone: (409, "not_done"),
    Conflict: (409, "conflict"),
    NotFound: (404, "not_found"),
    Forbidden: (403, "forbidden"),
    Refused: (400, "refused"),
    StoreError: (503, "unavailable"),
}
OTHER_CODES = {400: "invalid", 401: "unauthorized", 403: "forbidden", 404: "not_found", 429: "throttled"}
NO_SUCH_CALL = f"There is no such call. {PREFIX}/openapi.json lists them."
MOST_MISTAKES = 5  # that one answer lists

log = logging.getLogger(__name__)


class Problem(BaseModel):
    error: str = Field(description="A code, for programs.")
    message: str = Field(description="What to do, for people.")


def api(site: WebContext) -> FastAPI:
    failures = (Refused, StoreError, HTTPException, RequestValidationError, ClientDisconnect, Exception)
    app = FastAPI(
        title="hand-kiosk",
        version="1",
        description="A viewer's token reads; a staff token also changes; an admin's also erases.",
        servers=[{"url": PREFIX}],
        docs_url=None,  # both would load scripts from elsewhere
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers=dict.fromkeys(failures, _failure),
        responses={
            "4XX": {"model": Problem, "description": "Refused."},
            503: {"model": Problem, "description": "The database is out of reach."},
        },
    )
    app.state.site, app.state.limits = site, Limits()
    for part in PARTS:
        app.include_router(part.router)
    return app


def is_call(path: str) -> bool:
    return path == PREFIX or path.startswith(f"{PREFIX}/")


def problem(status: int, message: str, code: str = "", headers: Mapping[str, str] | None = None) -> Response:
    code = code or OTHER_CODES.get(
        status, "fault" if status >= HTTPStatus.INTERNAL_SERVER_ERROR else "invalid"
    )
    return JSONResponse(Problem(error=code, message=printable(message)).model_dump(), status, headers)


async def _failure(request: Request, error: Exception) -> Response:
    if isinstance(error, StoreError):
        log.warning("The API cannot use the store: %s", error)
    for kind, (status, code) in REFUSALS.items():
        if isinstance(error, kind):
            return problem(status, str(error), code)
    match error:
        case HTTPException(status_code=404 | 405):
            return problem(error.status_code, NO_SUCH_CALL, headers=error.headers)
        case HTTPException():
            return problem(error.status_code, error.detail, headers=error.headers)
        case RequestValidationError(body=bytes() | str()):
            return problem(400, "Send a valid JSON object, with the header 'Content-Type: application/json'.")
        case RequestValidationError():
            mistakes = error.errors()[:MOST_MISTAKES]
            return problem(400, " ".join(f"{'.'.join(map(str, it['loc']))}: {it['msg']}." for it in mistakes))
        case ClientDisconnect():
            return problem(400, "The request was cut off.")
    return problem(500, "This is a fault in hand-kiosk. The daemon's log has the details.")
