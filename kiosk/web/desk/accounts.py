"""Staff accounts."""

from fastapi import APIRouter
from starlette.responses import Response

from enrollment.people import staff
from kiosk.web.desk.request import Admin, refusals_on

router = APIRouter(prefix="/staff")


@router.get("")
def accounts(desk: Admin) -> Response:
    return desk.page("staff.html", accounts=staff.everyone(desk.store), shortest=staff.MIN_PASSWORD_LENGTH)


@router.post("/add")
@refusals_on(accounts)
def add(desk: Admin) -> Response:
    added = staff.add(desk.store, desk.actor, desk.text("login"), desk.text("password"), desk.text("role"))
    return desk.done("staff", f"{added.login} can now log in as {added.role}.")


@router.post("/reset")
@refusals_on(accounts)
def reset(desk: Admin) -> Response:
    staff.reset(desk.store, desk.actor, desk.text("account"), desk.text("new_password"))
    return desk.done("staff", "The password is set, and that account is logged out everywhere.")


@router.post("/remove")
@refusals_on(accounts)
def remove(desk: Admin) -> Response:
    staff.remove(desk.store, desk.actor, desk.text("account"))
    return desk.done("staff", "The account is removed.")
