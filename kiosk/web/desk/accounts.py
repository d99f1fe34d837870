"""Staff accounts, and the tokens of other programs."""

from fastapi import APIRouter
from starlette.responses import Response

from enrollment.errors import NotFound
from enrollment.people import staff, tokens
from kiosk.web.desk.forms import Fields, Posted
from kiosk.web.desk.login import NewPassword
from kiosk.web.desk.request import Admin, refusals_on

router = APIRouter(prefix="/staff")


class AccountForm(Fields):
    login: str = ""
    password: str = ""
    role: str = ""


@router.get("")
def accounts(desk: Admin) -> Response:
    return desk.page(
        "staff.html",
        accounts=staff.everyone(desk.store),
        tokens=tokens.every(desk.store),
        shortest=staff.MIN_PASSWORD_LENGTH,
    )


@router.post("/add")
@refusals_on(accounts)
def add(desk: Admin, form: Posted[AccountForm]) -> Response:
    added = staff.add(desk.store, desk.actor, form.login, form.password, form.role)
    return desk.done("staff", f"{added.login} can now log in as {added.role}.")


@router.get("/reset")
def reset_form(desk: Admin, account: str = "") -> Response:
    if account not in (known.login for known in staff.everyone(desk.store)):
        raise NotFound("There is no such account. It may have been removed.")
    return desk.page("staff_reset.html", account=account, shortest=staff.MIN_PASSWORD_LENGTH)


@router.post("/reset")
@refusals_on(reset_form)
def reset(desk: Admin, form: Posted[NewPassword], account: str = "") -> Response:
    staff.reset(desk.store, desk.actor, account, form.agreed())
    if account == desk.staff.login:
        return desk.done("login?note=password")
    return desk.done("staff", f"{account} has the new password, and is logged out everywhere.")


@router.post("/remove")
@refusals_on(accounts)
def remove(desk: Admin, account: str = "") -> Response:
    staff.remove(desk.store, desk.actor, account)
    if account == desk.staff.login:
        return desk.done("login?note=removed")
    return desk.done("staff", f"The account {account} is removed.")


@router.post("/revoke")
@refusals_on(accounts)
def revoke(desk: Admin, token: str = "") -> Response:
    tokens.revoke(desk.store, desk.actor, token)
    return desk.done("staff", f"The token {token} is revoked.")
