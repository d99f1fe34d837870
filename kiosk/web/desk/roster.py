"""Importing a roster: upload, preview, confirm. And resuming many people, should a file have been wrong."""

from dataclasses import replace
from functools import partial
from typing import Literal

from fastapi import APIRouter
from pydantic import Json
from starlette.datastructures import UploadFile
from starlette.responses import Response

from enrollment.access import groups
from enrollment.errors import NotFound, Refused
from enrollment.roster import lapses, roster, spreadsheet, table
from enrollment.roster.terms import IGNORE, Topic
from kiosk.web.desk.forms import Fields, Posted, Stale, fingerprint
from kiosk.web.desk.request import AnyStaff, DeskRequest, refusals_on
from kiosk.web.uploads import Pending
from kiosk.workflows import importing
from kiosk.workflows.importing import MassChange, Upload

ROWS_SHOWN = 200  # of each list, but for the losses and gains of access, which are shown whole
QUESTIONS_SHOWN = 50

router = APIRouter()


class Answers(Fields):
    answer: tuple[Literal[""] | Json[tuple[Topic, str, str]], ...] = ()  # empty where nothing was chosen
    suspend_absent: bool = False
    allow_mass_change: bool = False
    confirm: bool = False
    seen: str = ""


class Resumption(Fields):
    whom: tuple[str, ...] = ()  # keys
    everyone: bool = False
    seen: str = ""


@router.get("/import")
def upload_form(desk: AnyStaff) -> Response:
    return desk.page("people/import.html", max_bytes=spreadsheet.MAX_BYTES)


@router.post("/import")
@refusals_on(upload_form)
def upload(desk: AnyStaff) -> Response:
    file = desk.form.get("file")
    if not isinstance(file, UploadFile) or not file.filename:
        raise Refused("Choose a file first.")
    pending = Pending(desk.session, file.filename, Upload(file.file.read(), desk.zone))
    return desk.done(f"import/{desk.site.uploads.keep(desk.store, pending)}")


@router.get("/import/{ticket}")
def preview(desk: AnyStaff, ticket: str) -> Response:
    try:
        pending = _pending(desk, ticket)
    except NotFound as gone:  # as after Back
        return desk.done("import", str(gone), good=False)
    return desk.page(
        "people/import_preview.html",
        ticket=ticket,
        file_name=pending.name,
        review=importing.review(desk.store, desk.actor, pending.upload),
        choices=importing.CHOICES | {Topic.GROUP: [*(it.name for it in groups.groups(desk.store)), IGNORE]},
        code_pages=table.CODE_PAGES,
        headings=roster.CSV_HEADER,
        cells=partial(roster.cells, zone=desk.zone),
        differences=partial(roster.differences, zone=desk.zone),
        most=ROWS_SHOWN,
        most_questions=QUESTIONS_SHOWN,
    )


@router.post("/import/{ticket}")
@refusals_on(upload_form)
def answer(desk: AnyStaff, ticket: str, form: Posted[Answers]) -> Response:
    """Takes the answers and, if the import is then what the page showed, carries it out."""
    pending, again = _pending(desk, ticket), partial(desk.done, f"import/{ticket}", good=False)
    answered = pending.upload.answered(answer for answer in form.answer if answer)
    pending.upload = replace(answered, suspend_absent=form.suspend_absent)
    if not form.confirm:
        return again()
    review = importing.review(desk.store, desk.actor, pending.upload)
    if not review.plan or fingerprint(review.plan.digest) != form.seen:
        return again("Nothing was imported, because the import would now do something else. Check it again.")
    try:
        plan = importing.apply(desk.store, desk.actor, review, allow_mass_change=form.allow_mass_change)
    except MassChange as error:
        return again(f"{error} If it is right, tick the box that says so.")
    except Refused as refusal:
        return again(str(refusal))
    desk.site.uploads.drop(ticket)
    return desk.done("people", f"Imported: {plan.summary}{' and now suspended' * form.suspend_absent}.")


@router.get("/suspended")
def suspended(desk: AnyStaff) -> Response:
    return desk.page("people/suspended.html", batches=lapses.suspended(desk.store), most=ROWS_SHOWN)


@router.post("/suspended")
@refusals_on(suspended)
def resume(desk: AnyStaff, form: Posted[Resumption]) -> Response:
    for batch in lapses.suspended(desk.store):
        if fingerprint(batch) == form.seen:
            chosen = [person for person in batch.people if form.everyone or person.key in form.whom]
            if not chosen:
                raise Refused("Tick the people to resume first.")
            return desk.done("suspended", f"Resumed: {lapses.resume(desk.store, desk.actor, chosen):,}.")
    raise Stale


def _pending(desk: DeskRequest, ticket: str) -> Pending:
    return desk.site.uploads.find(desk.store, ticket, desk.session)
