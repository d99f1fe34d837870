"""Guided enrolment, and the list of people who could do with more scans."""

from contextlib import suppress

from fastapi import APIRouter
from starlette.responses import Response

from enrollment.access import groups
from enrollment.errors import NotFound, Refused
from enrollment.people import consent, people
from enrollment.people.people import Person
from kiosk.languages import languages
from kiosk.web.desk.forms import Asked, Fields, Posted
from kiosk.web.desk.person import to_their_page
from kiosk.web.desk.request import AnyStaff, DeskRequest, refusals_on
from kiosk.workflows import standing
from kiosk.workflows.enrolment import enrollee, weak_hands
from kiosk.workflows.enrolment.enrollee import Ended, Purpose
from kiosk.workflows.enrolment.enrolling import PLACEMENTS
from kiosk.workflows.enrolment.session import EnrolmentSession

router = APIRouter(prefix="/enrol")


class ConsentForm(Fields):
    person: str = ""  # a key; without one, the next three describe a newcomer
    id: str = ""
    name: str = ""
    groups: list[str] = []  # noqa: RUF012 - pydantic copies it
    purpose: Purpose = Purpose.NEW
    agreed: str = ""  # the version of the notice that the page offered first
    notice: str = ""  # that of the translation which was shown in its place


class StepForm(Fields):
    enrolment: str = ""  # the token of the enrolment that the page showed
    saved: str = ""  # the key of the person, if the page showed their hand as saved


@router.get("")
def consent_form(desk: AnyStaff, form: Asked[ConsentForm]) -> Response:
    return desk.page(
        "people/enrol_consent.html",
        person=people.get(desk.store, form.person) if form.person else None,
        purpose=form.purpose,
        groups=groups.groups(desk.store),
        notices=_notices(desk),
        unfinished=desk.site.enrolment.of(desk.session),
    )


@router.post("")
@refusals_on(consent_form)
def begin(desk: AnyStaff, form: Posted[ConsentForm]) -> Response:
    notices = _notices(desk)
    shown = notices.get(form.notice or form.agreed)
    if not shown or form.agreed not in notices:
        raise Refused("Nobody is enrolled without consent. Let them read this notice, then tick the box.")
    notice = shown.text
    if form.person:
        who = enrollee.known(desk.store, desk.actor, form.person, notice, form.purpose)
    else:
        who = enrollee.newcomer(desk.store, desk.actor, form.id, notice, form.name, form.groups)
    return _next_step(desk, desk.site.enrolment.begin(desk.door, desk.session, desk.actor, who))


@router.get("/hand")
def placements(desk: AnyStaff, form: Asked[StepForm]) -> Response:
    if not (session := _shown(desk, form)):
        return _ended(desk)
    twin = _find(desk, session.guided.review.duplicate_of or "")
    enrolled = _find(desk, session.guided.saved.person.key) if session.guided.saved else None
    return desk.page(
        "people/enrol_hand.html",
        session=session,
        guided=session.guided,
        duplicate_of=twin,
        standing=enrolled and standing.of(desk.store, enrolled, desk.door.settings),
        placements=PLACEMENTS,
    )


@router.post("/scan")
@refusals_on(placements)
def scan(desk: AnyStaff, form: Posted[StepForm]) -> Response:
    if not (session := _shown(desk, form)):
        return _ended(desk)
    try:
        session.advance(desk.confirm)
    except Ended as why:
        desk.site.enrolment.end(session)
        return _ended(desk, why)
    return _next_step(desk, session)


@router.get("/pictures/{name}")
def picture(desk: AnyStaff, name: str) -> Response:
    session = desk.site.enrolment.of(desk.session)
    for shot in (*session.guided.shots, session.guided.trial) if session else ():
        if shot and shot.name == name:
            return Response(shot.picture, media_type="image/png")
    raise NotFound("Pictures are kept only while their enrolment lasts.")


@router.post("/end")
def end(desk: AnyStaff, form: Posted[StepForm]) -> Response:
    if not (session := _shown(desk, form)):
        if (person := _find(desk, form.saved)) and person.hands:
            message = "This enrolment had ended. The hand that it saved is enrolled."
            return to_their_page(desk, person.key, message)
        return _ended(desk)
    desk.site.enrolment.end(session)
    if not (saved := session.guided.saved):
        return desk.done("people", "Enrolment was cancelled, and its scans are discarded.")
    message = f"Their {saved.side} hand is enrolled. {saved.warning or ''}".strip()
    return to_their_page(desk, saved.person.key, message, good=not saved.warning)


@router.get("/weak")
def close_to_the_threshold(desk: AnyStaff) -> Response:
    recognizer = desk.door.recognizer()
    return desk.page(
        "people/weak_hands.html",
        close_calls=weak_hands.close_calls(desk.store, recognizer),
        threshold=weak_hands.threshold(recognizer),
        days=weak_hands.RECENT.days,
    )


def _notices(desk: DeskRequest) -> dict[str, languages.Notice]:
    """By version."""
    return {consent.version(it.text): it for it in languages.notices(desk.door.settings.site)}


def _shown(desk: DeskRequest, form: StepForm) -> EnrolmentSession | None:
    """The open enrolment, if it is the one that the page showed. Another tab may have begun another."""
    session = desk.site.enrolment.of(desk.session)
    return session if session and session.token == form.enrolment else None


def _next_step(desk: DeskRequest, session: EnrolmentSession) -> Response:
    return desk.done(f"enrol/hand?enrolment={session.token}")


def _ended(desk: DeskRequest, why: Ended | None = None) -> Response:
    return desk.done("enrol", f"{why or Ended()} Nothing more was saved.", good=False)


def _find(desk: DeskRequest, key: str) -> Person | None:
    with suppress(NotFound):
        return people.get(desk.store, key) if key else None
    return None
