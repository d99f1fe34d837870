"""One request by a member of staff: who they are, what they sent, and the ways to answer."""

import hashlib
import hmac
import inspect
import re
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta, tzinfo
from functools import wraps
from itertools import islice
from typing import Annotated, Any
from urllib.parse import urlsplit

from fastapi import Depends, HTTPException, Request
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData, ImmutableMultiDict
from starlette.responses import RedirectResponse, Response, StreamingResponse

from drivers.errors import DeviceError
from enrollment import times
from enrollment.access import clock, groups, lockdown
from enrollment.db.store import Store
from enrollment.errors import Refused
from enrollment.log import alarms
from enrollment.people import staff
from enrollment.people.actor import Actor, Role
from enrollment.people.staff import Staff
from kiosk.door.door import Door
from kiosk.web.context import Arrived, ThisContext, WebContext
from kiosk.web.desk.forms import Draft, Stale, fingerprint
from kiosk.web.pages import render
from kiosk.workflows.confirmation import Unconfirmed

COOKIE = "hand_kiosk_session"
HOME = "/desk/"
DESK_PAGE = re.compile(r"/desk/[a-z0-9/-]*(\?[!-~]+)?")
LINES_PER_CHUNK = 1000
LEADING_ALARMS = 3  # shown at the top of every page


class LoggedOut(Exception):
    pass


@dataclass(frozen=True)
class Notice:
    text: str
    pin: str = ""  # shown this once
    good: bool = True


@dataclass(frozen=True)
class DeskRequest:
    site: WebContext
    request: Request
    session: str
    staff: Staff
    form: FormData
    arrived: float
    error: str = ""
    draft: Draft = field(default_factory=Draft)

    @property
    def door(self) -> Door:
        return self.site.door

    @property
    def store(self) -> Store:
        return self.door.store

    @property
    def actor(self) -> Actor:
        return Actor(self.staff.login, self.staff.role)

    @property
    def is_read_only(self) -> bool:
        return not self.actor.has(Role.STAFF)

    @property
    def zone(self) -> tzinfo:
        return self.door.settings.site.zone

    @property
    def sent(self) -> ImmutableMultiDict[str, Any]:
        """The form that was posted, or else the address's query."""
        return self.form or self.request.query_params

    @property
    def came_from(self) -> str:
        return came_from(self.request)

    def text(self, name: str) -> str:
        """For a template that shows again what was typed. A handler takes a model: see `forms`."""
        return next(iter(self.texts(name)), "")

    def texts(self, name: str) -> list[str]:
        return [value for value in self.sent.getlist(name) if isinstance(value, str)]

    def read_time(self, typed: str, end: bool = False) -> datetime | None:
        return times.parse_moment(typed, self.zone, end) if typed.strip() else None

    def unchanged(self, state: Callable[[], object]) -> Store:
        """The store, for one change that is made only if the state is still what the form has `seen`."""

        def check() -> None:
            if fingerprint(state()) != self.form.get("seen"):
                raise Stale

        check()  # now as well, or another refusal would show the old fields in a form that counts as fresh
        return self.store.provided(check)

    def confirm(self, warning: str) -> None:
        """A workflow's `Confirm`. A yes holds for the very words that were shown."""
        if fingerprint(warning) not in self.form.getlist("confirmed"):
            raise Unconfirmed(warning)

    def refused(self, why: Exception) -> "DeskRequest":
        """For showing a page with the reason, and what was typed."""
        return replace(self.as_draft() if isinstance(why, Stale) else self, error=str(why))

    def as_draft(self) -> "DeskRequest":
        """For showing a page as things now are, with what was typed laid over it."""
        return replace(self, form=FormData(), draft=Draft(self.form))

    def page(self, template: str, **context: Any) -> Response:
        locked_down = lockdown.is_on(self.store)
        frame = {
            "desk": self,
            "zone": self.zone,
            "csrf": csrf_token(self.session),
            "fingerprint": fingerprint,
            "for_newcomers": groups.for_newcomers,
            "notice": None if _is_poll(self.request) else self.site.stash.take(self.session, Notice),
            "lockdown": locked_down,
            "lockdown_order": locked_down and lockdown.latest_order(self.store),
            "leading_alarms": alarms.standing(self.store, LEADING_ALARMS),
            "alarm_count": alarms.count_standing(self.store),
            "clock": clock.check(self.store),
        }
        return render(template, frame | context, 400 if self.error else 200)

    def done(self, path: str, message: str = "", pin: str = "", *, good: bool = True) -> Response:
        if message:
            self.site.stash.leave(self.session, Notice(message, pin, good))
        return RedirectResponse(f"/desk/{path}", 303)


def came_from(request: Request) -> str:
    """The page that holds the form which was posted."""
    return desk_page(request.headers.get("referer", ""))


def desk_page(address: str) -> str:
    """The path and query of this address, if it is the desk's: no link may lead a login elsewhere."""
    with suppress(ValueError):
        parts = urlsplit(address)
        if DESK_PAGE.fullmatch(page := f"{parts.path}?{parts.query}".removesuffix("?")):
            return page
    return HOME


def csrf_token(session: str) -> str:
    return hashlib.sha256(f"form {session}".encode()).hexdigest()


async def _logged_in(request: Request, site: ThisContext, arrived: Arrived) -> AsyncIterator[DeskRequest]:
    """FastAPI reads a form model before this runs. So a route that takes a large upload declares none."""
    session = request.cookies.get(COOKIE, "")
    idle = timedelta(minutes=site.door.settings.web.session_minutes)
    who = await run_in_threadpool(staff.session, site.door.store, session, idle, active=not _is_poll(request))
    if not who:
        raise LoggedOut
    async with request.form(max_files=1) as form:
        sent = str(form.get("csrf")).encode(errors="replace")
        if request.method == "POST" and not hmac.compare_digest(sent, csrf_token(session).encode()):
            raise HTTPException(403, "Nothing was done: this form is from an earlier login. Reload its page.")
        yield DeskRequest(site, request, session, who, form, arrived)


def _is_poll(request: Request) -> bool:
    """A page that refreshes itself must not keep an abandoned desk logged in."""
    return "x-poll" in request.headers


OwnAccount = Annotated[DeskRequest, Depends(_logged_in)]  # for what even a viewer may post


async def _any_staff(desk: OwnAccount) -> DeskRequest:
    if desk.request.method == "POST" and desk.is_read_only:
        raise HTTPException(403, "Your account can look, but not change anything.")
    return desk


AnyStaff = Annotated[DeskRequest, Depends(_any_staff)]


async def _admin(desk: AnyStaff) -> DeskRequest:
    if not desk.staff.is_admin:
        raise HTTPException(403, "Only an admin may do this.")
    return desk


Admin = Annotated[DeskRequest, Depends(_admin)]
Handler = Callable[..., Response]


def refusals_on(page: Handler) -> Callable[[Handler], Handler]:
    """If the action is refused, show this page with the reason. It gets those arguments that it names."""
    wanted = inspect.signature(page).parameters

    def decorate(action: Handler) -> Handler:
        @wraps(action)
        def attempt(desk: DeskRequest, **arguments: object) -> Response:
            named = {name: value for name, value in arguments.items() if name in wanted}
            if "cancelled" in desk.form:  # on the page of a warning
                return page(desk.as_draft(), **named)
            try:
                return action(desk, **arguments)
            except Unconfirmed as warning:
                path = desk_page(str(desk.request.url)).removeprefix(HOME)
                return desk.page("confirm.html", warning=str(warning), path=path)
            except (Refused, DeviceError) as refusal:
                return page(desk.refused(refusal), **named)

        return attempt

    return decorate


def download(name: str, media_type: str, lines: Iterable[str]) -> Response:
    """A fault in the first chunk is still a page. A later one breaks the download off, visibly."""
    remaining = iter(lines)
    first = "".join(islice(remaining, LINES_PER_CHUNK))

    def chunks() -> Iterator[str]:
        yield first
        while chunk := "".join(islice(remaining, LINES_PER_CHUNK)):
            yield chunk

    disposition = 'attachment; filename="{}"'.format(re.sub(r"[^A-Za-z0-9.-]", "_", name))
    return StreamingResponse(chunks(), media_type=media_type, headers={"Content-Disposition": disposition})
