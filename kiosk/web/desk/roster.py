"""Importing a roster: upload, preview, confirm."""

import secrets
from dataclasses import dataclass
from functools import partial

from fastapi import APIRouter
from starlette.datastructures import UploadFile
from starlette.responses import Response

from enrollment import times
from enrollment.errors import Refused
from enrollment.roster import roster, spreadsheet
from enrollment.roster.roster_file import RosterFile
from kiosk.web.desk.request import AnyStaff, refusals_on

ROWS_SHOWN = 200  # of each list in a preview

router = APIRouter(prefix="/import")


@dataclass(frozen=True)
class Preview:
    """A file that was shown and awaits its confirmation."""

    ticket: str  # tells it from one in another tab
    file: RosterFile
    absent: frozenset[str]  # keys


@router.get("")
def upload_form(desk: AnyStaff) -> Response:
    return desk.page("import.html", max_bytes=spreadsheet.MAX_BYTES)


@router.post("")
@refusals_on(upload_form)
def preview(desk: AnyStaff) -> Response:
    upload, order = desk.form.get("file"), desk.text("date_order")
    if not isinstance(upload, UploadFile) or not upload.filename:
        raise Refused("Choose a file first.")
    file = roster.read(upload.file.read(), desk.zone, order if order in times.DATE_ORDERS else None)
    plan = roster.preview(desk.store, file)
    shown = Preview(secrets.token_hex(8), file, frozenset(person.key for person in plan.absent))
    desk.site.stash.leave(desk.session, shown)
    return desk.page(
        "import_preview.html",
        plan=plan,
        ticket=shown.ticket,
        file_name=upload.filename,
        headings=roster.CSV_HEADER,
        cells=partial(roster.cells, zone=desk.zone),
        most=ROWS_SHOWN,
    )


@router.post("/apply")
@refusals_on(upload_form)
def apply(desk: AnyStaff) -> Response:
    shown = desk.site.stash.take(desk.session, Preview)
    if not shown or shown.ticket != desk.text("ticket"):
        raise Refused("That preview is used up or too old, so nothing was imported. Choose the file again.")
    suspend = bool(desk.text("suspend_absent"))
    if suspend and {person.key for person in roster.preview(desk.store, shown.file).absent} - shown.absent:
        raise Refused("People were added since the preview, so nothing was imported. Choose the file again.")
    plan = roster.apply(desk.store, desk.actor, shown.file, suspend)
    return desk.done("people", f"Imported: {plan.summary}{' and now suspended' if suspend else ''}.")
