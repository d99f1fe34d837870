"""One person's enrolment at the desk, from consent to trial. Its pictures exist in memory only."""

import secrets
import threading
from dataclasses import dataclass, field, replace

from enrollment.errors import Refused
from enrollment.people import people
from enrollment.people.people import Person
from kiosk.door.capture.lease import ScannerLease
from kiosk.door.door import Door
from kiosk.matching.identification import Match
from kiosk.recognition.placement import Placement, Sample
from kiosk.vision.picture import draw_placement, png
from kiosk.vision.retry import Retry
from kiosk.workflows import enrolling
from kiosk.workflows.enrolling import PLACEMENTS

MAX_SHOTS = 2 * PLACEMENTS  # past that, the oldest is forgotten


@dataclass(frozen=True)
class Shot:
    picture: bytes | None
    sample: Sample | None  # None if it can never be enrolled
    advice: str = ""  # what is wrong with it
    name: str = field(default_factory=lambda: secrets.token_hex(8))


@dataclass
class EnrolmentSession:
    door: Door
    actor: str
    key: str | None  # None for someone who is not on the roster yet
    id: str
    name: str
    groups: list[str]  # for someone new
    notice: str  # what they agreed to
    replacing: bool
    shots: list[Shot] = field(default_factory=list)
    duplicate_of: Person | None = None
    enrolled_side: str | None = None
    trial: Shot | None = None
    lease: ScannerLease | None = None
    ended: bool = False
    _scanning: threading.Lock = field(default_factory=threading.Lock)

    @property
    def missing(self) -> int:
        good = sum(not shot.advice for shot in self.shots)
        return 0 if self.enrolled_side else max(1, PLACEMENTS - good)

    def take_scanner(self) -> ScannerLease:
        """Also after a lapse, when the door has had it back."""
        self.lease = self.door.lend_scanner(self.actor)
        self.lease.say(self._guidance())
        return self.lease

    def scan(self) -> None:
        """The next placement or, once the hand is enrolled, a trial."""
        if not self._scanning.acquire(blocking=False):
            raise Refused("A scan is under way. Wait for it.")
        try:
            lease = self.take_scanner()
            shot = _shot(lease.scan())
            if self.ended:  # cancelled while the lamp moved
                return
            if self.enrolled_side:
                self.trial = self._tried(shot)
            else:
                self._add(shot)
            if shot.sample:  # after a bad placement, the screen goes on saying what to correct
                lease.say(self._guidance())
        finally:
            self._scanning.release()

    def end(self) -> None:
        self.ended = True
        if self.lease:
            self.lease.give_back()

    def person(self) -> Person | None:
        """Read afresh: a hand must not land on whoever has been given this ID since."""
        if self.key:
            return people.get(self.door.store, self.key)
        if people.find(self.door.store, self.id):
            raise Refused(f"The ID {self.id!r} is already in use. Enrol that person from their own page.")
        return None

    def _add(self, shot: Shot) -> None:
        person, self.duplicate_of = self.person(), None
        id = person.id if person else self.id
        if shot.sample and person and not self.replacing and (side := shot.sample.hand.side) in person.hands:
            shot = Shot(shot.picture, None, f"This {side} hand is enrolled already. Use the other one.")
        earlier = [earlier for earlier in self.shots if earlier.sample][1 - MAX_SHOTS :]
        shots = [*earlier, shot]
        if not shot.sample:
            self.shots = shots
            return
        samples = [shot.sample for shot in shots if shot.sample]
        recognizer = self.door.recognizer()
        review = enrolling.review(self.door.store, recognizer, id, samples)
        if review.duplicate_of:
            self.duplicate_of = review.duplicate_of
            self.shots = [Shot(shot.picture, None, "This hand is enrolled under another ID.")]
            return
        disagree = "These scans do not agree yet. Another will decide."
        self.shots = [
            replace(shot, advice="" if number in review.kept else review.dropped.get(number, disagree))
            for number, shot in enumerate(shots)
        ]
        if len(review.kept) >= PLACEMENTS:
            store = self.door.store
            if not person:  # first, so that the hand never counts without its groups
                self.key = people.add(store, self.actor, id, name=self.name, groups=self.groups).key
            made = enrolling.enroll(
                store, recognizer, self.actor, id, samples, consent=self.notice, replace=self.replacing
            )
            self.enrolled_side = made.side

    def _tried(self, shot: Shot) -> Shot:
        if not shot.sample:
            return shot
        claimed = self.key if self.door.settings.door.mode == "id+hand" else None
        found = self.door.recognizer().recognize(shot.sample.template, claimed)
        if isinstance(found, Match) and found.owner == self.key:
            return shot
        return replace(shot, advice="Not recognised. Try once more; if it fails again, enrol the hand anew.")

    def _guidance(self) -> str:
        if self.trial and not self.trial.advice:
            return "You are enrolled. Thank you."
        if self.enrolled_side:
            return "Now a trial. Lift your hand, and lay it down as you would to enter."
        if not self.shots:
            return "Lay your hand flat on the glass, with your fingers spread."
        return f"Lift your hand, and lay it down again. {self.missing} to go."


def _shot(placement: Placement) -> Shot:
    scan, reading = placement.scan, placement.reading
    hand = None if isinstance(reading, Retry) else reading.hand
    picture = png(draw_placement(scan.pixels, scan.dpi, hand)) if scan else None
    return Shot(picture, None, reading.message) if isinstance(reading, Retry) else Shot(picture, reading)
