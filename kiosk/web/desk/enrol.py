"""Guided enrolment: consent, three placements, a trial."""

from fastapi import APIRouter
from starlette.responses import Response

from enrollment.access import groups
from enrollment.errors import NotFound, Refused
from enrollment.people import consent, people
from enrollment.people.people import Person
from enrollment.text import MAX_ID_LENGTH, checked
from kiosk.web.desk.enrolment_session import EnrolmentSession
from kiosk.web.desk.request import AnyStaff, DeskRequest, refusals_on
from kiosk.workflows.enrolling import PLACEMENTS

router = APIRouter(prefix="/enrol")


@router.get("")
def consent_form(desk: AnyStaff) -> Response:
    notice = desk.door.settings.site.consent_notice
    return desk.page(
        "enrol_consent.html",
        person=_chosen(desk),
        groups=groups.groups(desk.store),
        consent_notice=notice,
        version=consent.version(notice),
        unfinished=_sitting(desk),
    )


@router.post("")
@refusals_on(consent_form)
def begin(desk: AnyStaff) -> Response:
    notice, person = desk.door.settings.site.consent_notice, _chosen(desk)
    if desk.text("agreed") != consent.version(notice):
        raise Refused("Nobody is enrolled without consent. Let them read this notice, then tick the box.")
    sitting = EnrolmentSession(
        desk.door,
        desk.actor,
        key=person.key if person else None,
        id=person.id if person else checked(desk.text("id"), "ID", MAX_ID_LENGTH),
        name=person.name if person else checked(desk.text("name"), "name", required=False),
        groups=desk.texts("groups"),
        notice=notice,
        replacing=bool(desk.text("replace")),
    )
    sitting.person()  # refuses an ID that is taken, before anyone scans
    end_sitting(desk)
    sitting.take_scanner()
    desk.site.stash.leave(desk.session, sitting)
    return desk.done("enrol/hand")


@router.get("/hand")
def placements(desk: AnyStaff) -> Response:
    if not (sitting := _sitting(desk)):
        return desk.done("enrol")
    return desk.page("enrol_hand.html", sitting=sitting, placements=PLACEMENTS)


@router.post("/scan")
@refusals_on(placements)
def scan(desk: AnyStaff) -> Response:
    if sitting := _sitting(desk):
        sitting.scan()
    return desk.done("enrol/hand")


@router.get("/pictures/{name}")
def picture(desk: AnyStaff, name: str) -> Response:
    sitting = _sitting(desk)
    for shot in (*sitting.shots, sitting.trial) if sitting else ():
        if shot and shot.name == name:
            return Response(shot.picture, media_type="image/png")
    raise NotFound("Pictures are kept only while their enrolment lasts.")


@router.post("/end")
def end(desk: AnyStaff) -> Response:
    sitting = end_sitting(desk)
    if sitting and sitting.enrolled_side:
        return desk.done(f"people/{sitting.key}", f"Their {sitting.enrolled_side} hand is enrolled.")
    return desk.done("people", "Enrolment was cancelled, and its scans are discarded.")


def _chosen(desk: DeskRequest) -> Person | None:
    return people.get(desk.store, desk.text("person")) if desk.text("person") else None


def _sitting(desk: DeskRequest) -> EnrolmentSession | None:
    return desk.site.stash.peek(desk.session, EnrolmentSession)


def end_sitting(desk: DeskRequest) -> EnrolmentSession | None:
    if sitting := desk.site.stash.take(desk.session, EnrolmentSession):
        sitting.end()
    return sitting
