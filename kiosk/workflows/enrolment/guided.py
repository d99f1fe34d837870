"""Enrolling at a scanner, at the desk or in a terminal: placements until there are enough, then a trial."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import StrEnum, auto

from enrollment.db.store import Store
from enrollment.errors import Refused
from enrollment.people.actor import Actor
from kiosk.door.capture.guidance import Guidance, Request
from kiosk.matching import vetting
from kiosk.matching.identification import Match
from kiosk.recognition.placement import Placement, Sample
from kiosk.recognition.recognizer import Recognizer
from kiosk.vision.picture import draw_placement, png
from kiosk.vision.retry import Retry
from kiosk.workflows.confirmation import Confirm, Unconfirmed
from kiosk.workflows.enrolment import enrolling
from kiosk.workflows.enrolment.enrollee import Enrollee
from kiosk.workflows.enrolment.enrolling import PLACEMENTS, Enrolment, Review

PLACEMENTS_IF_WEAK = 5
MAX_SHOTS = 8  # past that, the oldest is forgotten

UNMOVED = "The hand has not moved. Lift it, and lay it down again."
UNDECIDED = "These scans do not agree yet. Another will decide."
NOT_RECOGNISED = "Not recognised. Try once more; if it fails again, add more scans of the hand."


class Stage(StrEnum):
    PLACING = auto()
    READY = auto()  # there are enough placements, but saving them awaits a confirmation
    TRIAL = auto()
    DONE = auto()


@dataclass(frozen=True)
class Shot:
    picture: bytes | None  # a PNG, which exists in memory only
    sample: Sample | None  # None if it can never be enrolled
    advice: str = ""  # what is wrong with it
    name: str = field(default_factory=lambda: secrets.token_hex(8))

    def rejected(self, advice: str) -> "Shot":
        return replace(self, sample=None, advice=advice)


@dataclass
class GuidedEnrolment:
    store: Store
    recognizer: Callable[[], Recognizer]  # as the store is at this instant
    actor: Actor
    enrollee: Enrollee
    by_id: bool  # the door asks for an ID first, so the trial searches nobody else
    rename: str | None = None
    shots: list[Shot] = field(default_factory=list)
    review: Review = field(default_factory=lambda: Review((), {}))  # of the shots that have a sample
    saved: Enrolment | None = None
    trial: Shot | None = None

    @property
    def needed(self) -> int:
        good = len(self.review.kept)
        if self.saved:
            return good
        return PLACEMENTS_IF_WEAK if self.review.weak and good >= PLACEMENTS else PLACEMENTS

    @property
    def missing(self) -> int:
        return max(0, self.needed - len(self.review.kept))

    @property
    def stage(self) -> Stage:
        if self.saved:
            return Stage.DONE if self.trial and not self.trial.advice else Stage.TRIAL
        return Stage.PLACING if self.missing else Stage.READY

    @property
    def guidance(self) -> Guidance:
        """What the door screen asks of the person now."""
        if self.stage is Stage.DONE:
            return Guidance(Request.ENROLLED)
        if self.stage is Stage.TRIAL:
            return Guidance(Request.TRIAL)
        return Guidance(Request.LAY_AGAIN, self.missing) if self.shots else Guidance(Request.LAY_HAND)

    @property
    def latest(self) -> Shot | None:
        """Of this stage."""
        return self.trial if self.saved else self.shots[-1] if self.shots else None

    @property
    def samples(self) -> list[Sample]:
        return [shot.sample for shot in self.shots if shot.sample]

    def advance(self, scan: Callable[[], Placement], confirm: Confirm) -> None:
        """Take the next placement, and save the hand if that makes enough; or, after that, take a trial."""
        if self.saved:
            self.trial = self._tried(_shot(scan()), self.saved)
            return
        if self.missing:
            self._add(_shot(scan()))
        if not self.missing:
            self.save(confirm)

    def save(self, confirm: Confirm) -> Enrolment:
        """With the placements that there are, however few."""
        try:
            self.saved = saved = enrolling.enroll(
                self.store,
                self.recognizer(),
                self.actor,
                self.enrollee,
                self.samples,
                confirm,
                rename=self.rename,
            )
        except Refused as refusal:
            if not isinstance(refusal, Unconfirmed):  # these scans will never do
                self.shots, self.review = [], Review((), {})
            raise
        self.enrollee = replace(self.enrollee, key=saved.person.key)
        return saved

    def _add(self, shot: Shot) -> None:
        person = self.enrollee.current(self.store)
        if shot.sample and (
            advice := enrolling.wrong_side(person, shot.sample.hand.side, self.enrollee.purpose)
        ):
            shot = shot.rejected(advice)
        elif shot.sample and self._repeats(shot.sample):
            shot = shot.rejected(UNMOVED)
        earlier = [earlier for earlier in self.shots if earlier.sample]
        if not shot.sample:
            self.shots, self.review = [*earlier, shot], replace(self.review, duplicate_of=None)
            return
        shots = [*earlier, shot][-MAX_SHOTS:]
        samples = [shot.sample for shot in shots if shot.sample]
        review = enrolling.review(self.store, self.recognizer(), self.enrollee, samples)
        if review.duplicate_of:  # no picture stays, since erasing that other person would not reach it
            self.shots = [Shot(None, None, "This hand is enrolled under another ID.")]
            self.review = Review((), {}, duplicate_of=review.duplicate_of)
            return
        self.review = review
        self.shots = [
            replace(shot, advice="" if number in review.kept else review.dropped.get(number, UNDECIDED))
            for number, shot in enumerate(shots)
        ]

    def _tried(self, shot: Shot, saved: Enrolment) -> Shot:
        if not shot.sample:
            return shot
        if shot.sample.hand.side != saved.side:
            return shot.rejected(f"That is the other hand. The trial is of the {saved.side} one.")
        if self._repeats(shot.sample):
            return shot.rejected(UNMOVED)
        found = self.recognizer().recognize(shot.sample.template, saved.person.key if self.by_id else None)
        if isinstance(found, Match) and found.owner == saved.person.key:
            return shot
        return replace(shot, advice=NOT_RECOGNISED)

    def _repeats(self, sample: Sample) -> bool:
        return any(vetting.same_placement(sample.hand, earlier.hand) for earlier in self.samples)


def _shot(placement: Placement) -> Shot:
    scan, reading = placement.scan, placement.reading
    hand = None if isinstance(reading, Retry) else reading.hand
    picture = png(draw_placement(scan.pixels, scan.dpi, hand)) if scan else None
    return Shot(picture, None, reading.message) if isinstance(reading, Retry) else Shot(picture, reading)
