"""Guided enrolment: consent, three placements, a trial."""

from fastapi import APIRouter
from starlette.responses import Response

from enrollment import consent, groups, people
from enrollment.errors import NotFound, Refused
from enrollment.people import Person
from enrollment.text import MAX_ID_LENGTH, checked
from kiosk.door.enrolling import PLACEMENTS
from kiosk.web.desk.sitting import Sitting
from kiosk.web.desk.visit import AnyStaff, Visit, refusals_on

router = APIRouter(prefix="/enrol")


@router.get("")
def consent_form(visit: AnyStaff) -> Response:
    notice = visit.door.settings.site.consent_notice
    return visit.page(
        "enrol_consent.html",
        person=_chosen(visit),
        groups=groups.groups(visit.store),
        consent_notice=notice,
        version=consent.version(notice),
        unfinished=_sitting(visit),
    )


@router.post("")
@refusals_on(consent_form)
def begin(visit: AnyStaff) -> Response:
    notice, person = visit.door.settings.site.consent_notice, _chosen(visit)
    if visit.text("agreed") != consent.version(notice):
        raise Refused("Nobody is enrolled without consent. Let them read this notice, then tick the box.")
    sitting = Sitting(
        visit.door,
        visit.actor,
        key=person.key if person else None,
        id=person.id if person else checked(visit.text("id"), "ID", MAX_ID_LENGTH),
        name=person.name if person else checked(visit.text("name"), "name", required=False),
        groups=visit.texts("groups"),
        notice=notice,
        replacing=bool(visit.text("replace")),
    )
    sitting.person()  # refuses an ID that is taken, before anyone scans
    end_sitting(visit)
    sitting.take_scanner()
    visit.site.handover.leave(visit.session, sitting)
    return visit.done("enrol/hand")


@router.get("/hand")
def placements(visit: AnyStaff) -> Response:
    if not (sitting := _sitting(visit)):
        return visit.done("enrol")
    return visit.page("enrol_hand.html", sitting=sitting, placements=PLACEMENTS)


@router.post("/scan")
@refusals_on(placements)
def scan(visit: AnyStaff) -> Response:
    if sitting := _sitting(visit):
        sitting.scan()
    return visit.done("enrol/hand")


@router.get("/pictures/{name}")
def picture(visit: AnyStaff, name: str) -> Response:
    sitting = _sitting(visit)
    for shot in (*sitting.shots, sitting.trial) if sitting else ():
        if shot and shot.name == name:
            return Response(shot.picture, media_type="image/png")
    raise NotFound("Pictures are kept only while their enrolment lasts.")


@router.post("/end")
def end(visit: AnyStaff) -> Response:
    sitting = end_sitting(visit)
    if sitting and sitting.enrolled_side:
        return visit.done(f"people/{sitting.key}", f"Their {sitting.enrolled_side} hand is enrolled.")
    return visit.done("people", "Enrolment was cancelled, and its scans are discarded.")


def _chosen(visit: Visit) -> Person | None:
    return people.get(visit.store, visit.text("person")) if visit.text("person") else None


def _sitting(visit: Visit) -> Sitting | None:
    return visit.site.handover.peek(visit.session, Sitting)


def end_sitting(visit: Visit) -> Sitting | None:
    if sitting := visit.site.handover.take(visit.session, Sitting):
        sitting.end()
    return sitting
