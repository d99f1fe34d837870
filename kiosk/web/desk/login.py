"""Logging in and out."""

import threading
from urllib.parse import urlencode

from fastapi import APIRouter, Request
from starlette.responses import RedirectResponse, Response

from enrollment.errors import Refused
from enrollment.people import staff
from kiosk.web.context import ThisContext, WebContext
from kiosk.web.desk.forms import Asked, Fields, Posted
from kiosk.web.desk.request import COOKIE, HOME, Notice, OwnAccount, came_from, desk_page, refusals_on
from kiosk.web.pages import render

NOTES = {
    "undone": "You had been logged out, so what you last pressed was not done. Do it again once logged in.",
    "password": "Your password is changed. Log in with the new one.",
    "removed": "Your account is removed.",
}
UNDONE = Notice("What you pressed while logged out was not done. Do it again now.", good=False)
# A password hash takes tens of megabytes and a whole core, which the door needs more.
ONE_AT_A_TIME = threading.Lock()

router = APIRouter()


class Arrival(Fields):
    then: str = ""  # the page to go on to
    note: str = ""  # why they are asked: one of NOTES


class LoginForm(Arrival):
    login: str = ""
    password: str = ""


class NewPassword(Fields):
    new_password: str = ""
    repeated_password: str = ""

    def agreed(self) -> str:
        if self.new_password != self.repeated_password:
            raise Refused("The two new passwords differ.")
        return self.new_password


class PasswordChange(NewPassword):
    password: str = ""


def ask_first(request: Request) -> Response:
    """What was posted is never carried out after the login: by then it may be the wrong thing to do."""
    if request.method == "GET":
        arrival = Arrival(then=desk_page(str(request.url)))
    elif request.url.path == "/desk/logout":
        arrival = Arrival()
    else:
        arrival = Arrival(then=came_from(request), note="undone")
    query = urlencode({name: value for name, value in arrival if value not in ("", HOME)})
    return RedirectResponse(f"/desk/login?{query}".removesuffix("?"), 303)


@router.get("/login")
def login_page(site: ThisContext, arrival: Asked[Arrival]) -> Response:
    return _page(site, arrival)


@router.post("/login")
def log_in(request: Request, site: ThisContext, form: Posted[LoginForm]) -> Response:
    try:
        with ONE_AT_A_TIME:
            session = staff.log_in(site.door.store, form.login, form.password)
    except Refused as refusal:
        return _page(site, form, form.login, str(refusal))
    if form.note == "undone":
        site.stash.leave(session, UNDONE)
    response = RedirectResponse(desk_page(form.then), 303)
    secure = request.url.scheme == "https"
    response.set_cookie(COOKIE, session, path="/desk", secure=secure, httponly=True, samesite="strict")
    return response


@router.post("/logout")
def log_out(desk: OwnAccount) -> Response:
    if unfinished := desk.site.enrolment.of(desk.session):
        desk.site.enrolment.end(unfinished)
    staff.log_out(desk.store, desk.session)
    response = desk.done("login")
    response.delete_cookie(COOKIE, path="/desk")
    return response


@router.get("/password")
def password_page(desk: OwnAccount) -> Response:
    return desk.page("password.html", shortest=staff.MIN_PASSWORD_LENGTH)


@router.post("/password")
@refusals_on(password_page)
def change_password(desk: OwnAccount, form: Posted[PasswordChange]) -> Response:
    new = form.agreed()
    with ONE_AT_A_TIME:
        staff.log_in(desk.store, desk.staff.login, form.password)
    staff.reset(desk.store, desk.actor, desk.staff.login, new)
    return desk.done("login?note=password")


def _page(site: WebContext, arrival: Arrival, login: str = "", error: str = "") -> Response:
    context = {
        "then": arrival.then,
        "note": arrival.note if arrival.note in NOTES else "",
        "notes": NOTES,
        "login": login,
        "error": error,
        "has_staff": bool(staff.everyone(site.door.store)),
    }
    return render("login.html", context | {"door": site.door.settings.door.name}, 400 if error else 200)
