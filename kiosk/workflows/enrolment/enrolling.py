"""From scans of one hand to a stored hand: the rules that hold wherever the scans came from."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from enrollment.biometrics import hands
from enrollment.db.store import Store
from enrollment.errors import Conflict, Refused
from enrollment.people import people
from enrollment.people.actor import Actor
from enrollment.people.people import Person
from kiosk.matching import vetting
from kiosk.matching.template import PIPELINE_VERSION
from kiosk.recognition.placement import Sample
from kiosk.recognition.recognizer import Recognizer
from kiosk.vision.reference_scan import encode
from kiosk.workflows.confirmation import Confirm, Unconfirmed
from kiosk.workflows.enrolment.enrollee import Enrollee, Purpose
from kiosk.workflows.enrolment.weak_hands import is_weak

PLACEMENTS = 3  # as in the papers
MAX_SCANS = 20  # of one hand; each is compared with every other
RACES = 5  # with other desks, before giving up

COPY = "It is a copy of a scan that is there already."
SINGLE = "Only one placement is enrolled, so this hand will be missed more often. Add more scans."
WEAK = "This hand is weak: its scans barely match each other. Add more scans, or the other hand, or a PIN."


@dataclass(frozen=True)
class Review:
    """What enrolling some samples would do."""

    kept: Sequence[int]  # the samples that are of one hand
    dropped: Mapping[int, str]  # the others, each with its reason
    refusal: str | None = None
    duplicate_of: str | None = None  # the key of someone else, who has this hand
    unlike_enrolled: bool = False  # the person has a hand of this side, and this one does not match it
    weak: bool = False


@dataclass(frozen=True)
class Enrolment:
    person: Person
    side: str
    review: Review

    @property
    def warning(self) -> str | None:
        return SINGLE if self.person.hands[self.side] == 1 else WEAK if self.review.weak else None


def wrong_side(person: Person | None, side: str, purpose: Purpose) -> str | None:
    enrolled = person is not None and side in person.hands
    if enrolled and purpose is Purpose.NEW:
        return f"This {side} hand is enrolled already. Use the other one, or add scans, or replace it."
    if not enrolled and purpose is Purpose.ADD:
        return f"No {side} hand is enrolled, so there is none to add scans to. Use the other one."
    return None


def review(store: Store, recognizer: Recognizer, enrollee: Enrollee, samples: Sequence[Sample]) -> Review:
    """Nothing is stored."""
    person, adding = enrollee.current(store), enrollee.purpose is Purpose.ADD
    if len(samples) > MAX_SCANS:
        return Review((), {}, f"That is over {MAX_SCANS} scans. {PLACEMENTS} are enough.")
    enrolled = [entry.template for entry in recognizer.gallery.entries if entry.owner == enrollee.key]
    copies = vetting.copies([it.template for it in samples], enrolled if adding else [])
    dropped = dict.fromkeys(copies, COPY)
    if not (fresh := [number for number in range(len(samples)) if number not in dropped]):
        return Review((), dropped, "These scans are enrolled already." if dropped else "No scan is usable.")

    # The bound, not the threshold: a stricter door must not make it easier to enrol one hand twice.
    bound = recognizer.thresholds["identify"].bound
    vetted = vetting.vet(
        [samples[number].template for number in fresh], enrollee.key, recognizer.gallery, bound
    )
    kept = [fresh[number] for number in vetted.kept]
    dropped |= {fresh[number]: reason for number, reason in vetted.dropped.items()}
    if vetted.refusal:
        return Review(kept, dropped, vetted.refusal)
    if twin := vetted.duplicate_of:
        return Review(
            kept, dropped, f"This hand is already enrolled under {people.get(store, twin).id!r}.", twin
        )

    templates = [samples[number].template for number in kept]
    side = templates[0].side
    enrolled = [template for template in enrolled if template.side == side]
    unlike = person is not None and side in person.hands and not vetting.linked(templates, enrolled)
    refusal = wrong_side(person, side, enrollee.purpose)
    if adding and unlike:
        refusal = f"These scans do not match the enrolled {side} hand. If it is theirs, replace that one."
    elif adding and len(enrolled) + len(kept) > MAX_SCANS:
        refusal = f"A hand has at most {MAX_SCANS} scans, and this one has {len(enrolled)}. Replace it."
    weak = is_weak(recognizer, [*templates, *enrolled] if adding else templates)
    return Review(kept, dropped, refusal, unlike_enrolled=unlike, weak=weak)


def _refuse(warning: str) -> None:
    raise Unconfirmed(warning)


def enroll(
    store: Store,
    recognizer: Recognizer,
    actor: Actor,
    enrollee: Enrollee,
    samples: Sequence[Sample],
    confirm: Confirm = _refuse,
    *,
    rename: str | None = None,
) -> Enrolment:
    """Store the samples that are of one hand, or raise `Refused`."""
    confirmed = False
    for _ in range(RACES):
        recognizer = recognizer.caught_up(store)
        verdict = review(store, recognizer, enrollee, samples)
        if verdict.refusal:
            raise Refused(verdict.refusal)
        if person := enrollee.current(store):
            enrollee = replace(enrollee, id=person.id)
        kept = [samples[number] for number in verdict.kept]
        side = kept[0].template.side
        if verdict.unlike_enrolled and not confirmed:
            confirm(
                f"This hand does not match the {side} hand enrolled for {enrollee.name or enrollee.id}. "
                "Whoever laid it will enter as that person, and the enrolled hand no longer will."
            )
            confirmed = True
        scans = [hands.NewScan(encode(it.hand), it.template.to_bytes(), PIPELINE_VERSION) for it in kept]
        with suppress(Conflict):  # another desk may have just enrolled this very hand, so look again
            person = hands.enroll(
                store.provided(partial(_still_theirs, store, enrollee)),
                actor,
                enrollee.id,
                side,
                scans,
                consent=enrollee.notice,
                name=rename if enrollee.key else enrollee.name,
                groups=enrollee.groups,
                replace=enrollee.purpose is Purpose.REPLACE,
                add=enrollee.purpose is Purpose.ADD,
                if_revision=recognizer.revision,
            )
            return Enrolment(person, side, verdict)
    raise Conflict("Other hands are being enrolled just now. Try again in a moment.")


def _still_theirs(store: Store, enrollee: Enrollee) -> None:
    """A hand must not land on whoever has been given this ID since, nor outlive an erasure."""
    if (person := enrollee.current(store)) and person.id != enrollee.id:
        raise Conflict("Their ID was changed just now.")
