"""Staff accounts."""

from fastapi import APIRouter
from starlette.responses import Response

from enrollment import staff
from kiosk.web.desk.visit import Admin, refusals_on

router = APIRouter(prefix="/staff")


@router.get("")
def accounts(visit: Admin) -> Response:
    return visit.page("staff.html", accounts=staff.everyone(visit.store), shortest=staff.MIN_PASSWORD_LENGTH)


@router.post("/add")
@refusals_on(accounts)
def add(visit: Admin) -> Response:
    added = staff.add(
        visit.store, visit.actor, visit.text("login"), visit.text("password"), visit.text("role")
    )
    return visit.done("staff", f"{added.login} can now log in as {added.role}.")


@router.post("/reset")
@refusals_on(accounts)
def reset(visit: Admin) -> Response:
    staff.reset(visit.store, visit.actor, visit.text("account"), visit.text("new_password"))
    return visit.done("staff", "The password is set, and that account is logged out everywhere.")


@router.post("/remove")
@refusals_on(accounts)
def remove(visit: Admin) -> Response:
    staff.remove(visit.store, visit.actor, visit.text("account"))
    return visit.done("staff", "The account is removed.")
