"""The Scanner page: the guided test, and the guide to print."""

import secrets
import threading
from dataclasses import dataclass, field

from fastapi import APIRouter
from starlette.responses import Response

from enrollment.errors import NotFound, Refused
from kiosk.door.health import Part
from kiosk.web.desk.forms import Fields, Posted
from kiosk.web.desk.request import AnyStaff, DeskRequest, download, refusals_on
from kiosk.workflows.scanner import guide, report, steps
from kiosk.workflows.scanner.bench import BorrowedBench
from kiosk.workflows.scanner.steps import ScannerTest, Step

KEPT_SECONDS = 900.0  # a test that was walked away from keeps its pictures no longer

router = APIRouter(prefix="/scanner")


@dataclass(frozen=True)
class OpenTest:
    bench: BorrowedBench
    test: ScannerTest
    token: str = field(default_factory=lambda: secrets.token_hex(8))
    busy: threading.Lock = field(default_factory=threading.Lock)

    @property
    def stage(self) -> str:
        """What a page shows, and its form names: a second tab must not take a step that it did not show."""
        return f"{self.token} {self.test.step} {len(self.test.empty)} {len(self.test.hands)}"


class StepForm(Fields):
    stage: str = ""


@router.get("")
def page(desk: AnyStaff) -> Response:
    current, status = _current(desk), desk.door.scanner_status()
    return desk.page(
        "doors/scanner.html",
        current=current,
        findings=report.findings(current.test) if current else [],
        status=status,
        fault=desk.door.health().faults.get(Part.SCANNER),
        band=report.band_words(status.band),
        steps=steps,
    )


@router.post("/start")
@refusals_on(page)
def start(desk: AnyStaff) -> Response:
    _end(desk)
    bench = BorrowedBench(desk.door)
    begun = OpenTest(bench, ScannerTest(bench, desk.actor))
    stash, session, token = desk.site.stash, desk.session, begun.token
    stash.leave(session, begun)

    def forget() -> None:
        if (left := stash.peek(session, OpenTest)) and left.token == token:
            stash.take(session, OpenTest)

    lapse = threading.Timer(KEPT_SECONDS, forget)
    lapse.daemon = True
    lapse.start()
    return desk.done("scanner")


@router.post("/next")
@refusals_on(page)
def take_step(desk: AnyStaff, form: Posted[StepForm]) -> Response:
    current = _current(desk)
    if not current or current.stage != form.stage or not current.busy.acquire(blocking=False):
        raise Refused("The test has moved on or ended. Look at it as it is now.")
    try:
        current.test.advance()
        while current.test.step is Step.BUTTON and _current(desk) is current:
            current.test.advance()
    finally:
        current.busy.release()
        if current.test.step is Step.DONE or _current(desk) is not current:
            current.bench.close()
    return desk.done("scanner")


@router.post("/end")
def end(desk: AnyStaff) -> Response:
    _end(desk)
    return desk.done("scanner", "The test's pictures are discarded, and the door has its scanner back.")


@router.get("/pictures/{name}")
def picture(desk: AnyStaff, name: str) -> Response:
    current = _current(desk)
    for look in (*current.test.empty, *current.test.hands) if current else ():
        if look.name == name:
            return Response(look.picture, media_type="image/png")
    raise NotFound("Pictures are kept only while their test lasts.")


@router.get("/report")
def report_file(desk: AnyStaff) -> Response:
    if not (current := _current(desk)):
        raise NotFound("There is no test to report on. Start one on the Scanner page.")
    return download("scanner-report.txt", "text/plain", [report.as_text(current.test), "\n"])


@router.get("/guide")
def hand_guide(desk: AnyStaff) -> Response:
    disposition = {"Content-Disposition": 'attachment; filename="hand-guide.pdf"'}
    return Response(guide.as_pdf(), media_type="application/pdf", headers=disposition)


def _current(desk: DeskRequest) -> OpenTest | None:
    return desk.site.stash.peek(desk.session, OpenTest)


def _end(desk: DeskRequest) -> None:
    if current := desk.site.stash.take(desk.session, OpenTest):
        current.bench.close()
