"""Logging in and out."""

import re
import threading
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Form, Request
from starlette.responses import RedirectResponse, Response

from enrollment.errors import Refused
from enrollment.people import staff
from kiosk.web.context import ThisContext, WebContext
from kiosk.web.desk.enrol import end_sitting
from kiosk.web.desk.request import COOKIE, AnyStaff, refusals_on
from kiosk.web.pages import render

DESK_PAGE = re.compile(r"/desk/[a-z0-9/-]*")
# A password hash takes tens of megabytes and a whole core, which the door needs more.
ONE_AT_A_TIME = threading.Lock()

router = APIRouter()
Field = Annotated[str, Form()]


def ask_first(request: Request) -> Response:
    wanted = request.method == "GET" and request.url.path != "/desk/"
    return RedirectResponse("/desk/login" + wanted * f"?{urlencode({'then': request.url.path})}", 303)


@router.get("/login")
def login_page(site: ThisContext, then: str = "") -> Response:
    return _page(site, then)


@router.post("/login")
def log_in(
    request: Request, site: ThisContext, login: Field = "", password: Field = "", then: Field = ""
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
def log_out(desk: AnyStaff) -> Response:
    end_sitting(desk)
    staff.log_out(desk.store, desk.session)
    response = desk.done("login")
    response.delete_cookie(COOKIE, path="/desk")
    return response


@router.get("/password")
def password_page(desk: AnyStaff) -> Response:
    return desk.page("password.html", shortest=staff.MIN_PASSWORD_LENGTH)


@router.post("/password")
@refusals_on(password_page)
def change_password(desk: AnyStaff) -> Response:
    if desk.text("new_password") != desk.text("repeated_password"):
        raise Refused("The two new passwords differ.")
    staff.log_in(desk.store, desk.actor, desk.text("password"))
    staff.reset(desk.store, desk.actor, desk.actor, desk.text("new_password"))
    return desk.done("login")


def _page(site: WebContext, then: str, login: str = "", error: str = "") -> Response:
    context = {
        "then": then,
        "login": login,
        "error": error,
        "has_staff": bool(staff.everyone(site.door.store)),
    }
    return render("login.html", context | {"door": site.door.settings.door.name}, 400 if error else 200)
