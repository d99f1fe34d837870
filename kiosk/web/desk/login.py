"""Logging in and out."""

import re
import threading
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Form, Request
from starlette.responses import RedirectResponse, Response

from enrollment import staff
from enrollment.errors import Refused
from kiosk.web.desk.enrol import end_sitting
from kiosk.web.desk.visit import COOKIE, AnyStaff, refusals_on
from kiosk.web.pages import render
from kiosk.web.site import Site, ThisSite

DESK_PAGE = re.compile(r"/desk/[a-z0-9/-]*")
# A password hash takes tens of megabytes and a whole core, which the door needs more.
ONE_AT_A_TIME = threading.Lock()

router = APIRouter()
Field = Annotated[str, Form()]


def ask_first(request: Request) -> Response:
    wanted = request.method == "GET" and request.url.path != "/desk/"
    return RedirectResponse("/desk/login" + wanted * f"?{urlencode({'then': request.url.path})}", 303)


@router.get("/login")
def login_page(site: ThisSite, then: str = "") -> Response:
    return _page(site, then)


@router.post("/login")
def log_in(
    request: Request, site: ThisSite, login: Field = "", password: Field = "", then: Field = ""
) -> Response:
    try:
        with ONE_AT_A_TIME:
            session = staff.log_in(site.door.store, login, password)
    except Refused as refusal:
        return _page(site, then, login, str(refusal))
    response = RedirectResponse(then if DESK_PAGE.fullmatch(then) else "/desk/", 303)
    secure = request.url.scheme == "https"
    response.set_cookie(COOKIE, session, path="/desk", secure=secure, httponly=True, samesite="strict")
    return response


@router.post("/logout")
def log_out(visit: AnyStaff) -> Response:
    end_sitting(visit)
    staff.log_out(visit.store, visit.session)
    response = visit.done("login")
    response.delete_cookie(COOKIE, path="/desk")
    return response


@router.get("/password")
def password_page(visit: AnyStaff) -> Response:
    return visit.page("password.html", shortest=staff.MIN_PASSWORD_LENGTH)


@router.post("/password")
@refusals_on(password_page)
def change_password(visit: AnyStaff) -> Response:
    if visit.text("new_password") != visit.text("repeated_password"):
        raise Refused("The two new passwords differ.")
    staff.log_in(visit.store, visit.actor, visit.text("password"))
    staff.reset(visit.store, visit.actor, visit.actor, visit.text("new_password"))
    return visit.done("login")


def _page(site: Site, then: str, login: str = "", error: str = "") -> Response:
    context = {
        "then": then,
        "login": login,
        "error": error,
        "has_staff": bool(staff.everyone(site.door.store)),
    }
    return render("login.html", context | {"door": site.door.settings.door.name}, 400 if error else 200)
