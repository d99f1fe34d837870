"""Enrolling one hand, for the command line and the desk alike."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from enrollment.biometrics import hands
from enrollment.db.store import Store
from enrollment.errors import Conflict, Refused
from enrollment.people import people
from enrollment.people.people import Person
from kiosk.matching.template import PIPELINE_VERSION
from kiosk.matching.vetting import vet
from kiosk.recognition.placement import Sample
from kiosk.recognition.recognizer import Recognizer
from kiosk.vision.reference_scan import encode

PLACEMENTS = 3  # as in the papers
MAX_SAMPLES = 20  # of one hand; each is compared with every other
RACES = 5  # with other desks, before giving up


@dataclass(frozen=True)
class Review:
    kept: Sequence[int]  # the samples that are of one hand
    dropped: Mapping[int, str]  # the others, each with its reason
    duplicate_of: Person | None = None
    refusal: str | None = None


@dataclass(frozen=True)
class Enrolment:
    person: Person
    side: str
    review: Review


def review(store: Store, recognizer: Recognizer, id: str, samples: Sequence[Sample]) -> Review:
    """What enrolling these samples under this ID would do. Nothing is stored."""
    if not samples:
        return Review((), {}, refusal="No scan is usable.")
    if len(samples) > MAX_SAMPLES:
        return Review((), {}, refusal=f"That is over {MAX_SAMPLES} scans. {PLACEMENTS} are enough.")
    person = people.find(store, id)
    # The bound, not the threshold: a stricter door must not make it easier to enrol one hand twice.
    bound = recognizer.thresholds["identify"].bound
    vetting = vet(
        [sample.template for sample in samples], person.key if person else None, recognizer.gallery, bound
    )
    if vetting.duplicate_of:
        twin = people.get(store, vetting.duplicate_of)
        return Review(
            vetting.kept, vetting.dropped, twin, f"This hand is already enrolled under {twin.id!r}."
        )
    return Review(vetting.kept, vetting.dropped, refusal=vetting.refusal)


def enroll(
    store: Store,
    recognizer: Recognizer,
    actor: str,
    id: str,
    samples: Sequence[Sample],
    *,
    consent: str,
    name: str | None = None,
    replace: bool = False,
) -> Enrolment:
    """Store the samples that are of one hand, or raise `Refused`. `consent` is the notice that was agreed."""
    for _ in range(RACES):
        recognizer = recognizer.caught_up(store)
        verdict = review(store, recognizer, id, samples)
        if verdict.refusal:
            raise Refused(verdict.refusal)
        kept = [samples[index] for index in verdict.kept]
        scans = [hands.NewScan(encode(it.hand), it.template.to_bytes(), PIPELINE_VERSION) for it in kept]
        side = kept[0].template.side
        with suppress(Conflict):  # another desk may have just enrolled this very hand, so look again
            person = hands.enroll(
                store,
                actor,
                id,
                side,
                scans,
                consent=consent,
                name=name,
                replace=replace,
                if_revision=recognizer.revision,
            )
            return Enrolment(person, side, verdict)
    raise Conflict("Other hands are being enrolled just now. Try again in a moment.")
