"""PINs at the keypad: in place of a hand, or after one."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from enrollment.log.catalogue import Kind, Outcome, Reason
from enrollment.people.people import Person
from enrollment.people.pins import PinCheck
from kiosk.door.decision import Decision, delayed, failed
from kiosk.door.events import Event
from kiosk.door.gate import Gate
from kiosk.door.store.door_store import DoorStore
from kiosk.door.store.journal import Journal
from kiosk.settings.sections import Settings

PIN_SECONDS = 30  # from a recognised hand to its PIN


@dataclass(frozen=True)
class Proof:
    """A hand that would have been granted, at a door that needs the PIN too. It is good for one try."""

    hand: Decision
    ends: float


class PinAttempts:
    def __init__(
        self, settings: Callable[[], Settings], store: DoorStore, journal: Journal, gate: Gate
    ) -> None:
        self._settings = settings
        self._store = store
        self._journal = journal
        self._gate = gate
        self._proof: Proof | None = None
        self._taking = threading.Lock()
        self._one_at_a_time = threading.Lock()  # a flood of PINs must leave the store and the CPU to hands

    def follow(self, hand: Decision) -> Decision:
        """What becomes of the decision on a hand, given `door.pin`."""
        self.take_proof()
        if hand.outcome is not Outcome.GRANTED or self._settings().door.pin != "also":
            return hand
        if not hand.person or not hand.person.has_pin:
            return replace(hand, outcome=Outcome.REFUSED, reason=Reason.HAS_NO_PIN)
        self._proof = Proof(hand, time.monotonic() + PIN_SECONDS)
        return replace(hand, outcome=Outcome.PIN_NEEDED, wait=PIN_SECONDS)

    def take_proof(self) -> Decision | None:
        with self._taking:
            proof, self._proof = self._proof, None
        return proof.hand if proof and time.monotonic() < proof.ends else None

    def submit(self, typed: str, pin: str, since: float | None = None) -> Decision:
        """`typed` is an ID or a card number. After a hand it is not needed, and counts for nothing."""
        since, hand = since or time.monotonic(), self.take_proof()
        with self._one_at_a_time:
            return self._gate.attempt(partial(self._judge, typed, pin, hand), since)

    def _judge(self, typed: str, pin: str, hand: Decision | None) -> Decision:
        rule = self._settings().door.pin
        if hand and hand.person:
            return self._check(replace(hand, reason=Reason.HAND_AND_PIN), [hand.person], typed, pin)
        if rule != "instead":
            return Decision(Outcome.RETRY, Reason.HAND_FIRST if rule == "also" else Reason.PIN_NOT_TAKEN)
        return self._check(Decision(Outcome.GRANTED, Reason.PIN), self._store.holders(typed), typed, pin)

    def _check(self, hoped: Decision, claimed: Sequence[Person], typed: str, pin: str) -> Decision:
        """Make the `hoped` grant stand or fall. An unknown ID is treated like any, and takes as long."""

        def instead(failure: Decision) -> Decision:
            return replace(failure, attempt=hoped.attempt, score=hoped.score)

        id = claimed[0].id if claimed else typed
        guess = self._store.begin_guess(id)
        if guess.id_wait or guess.keypad_wait:
            reason = Reason.KEYPAD_SLOWED if guess.keypad_wait > guess.id_wait else None
            return instead(delayed(claimed, max(guess.id_wait, guess.keypad_wait), reason))
        if len(owners := self._owners(pin, claimed, hoped)) != 1:
            if guess.suspicious:
                self._journal.note(Event(Kind.PIN_GUESSING, attempt=hoped.attempt))
            reason = Reason.TOO_CLOSE if owners else _why_wrong(claimed)
            return instead(failed(Outcome.WRONG_PIN, reason, claimed))
        self._store.guessed_right(id)
        return self._gate.admit(owners[0].key, hoped)

    def _owners(self, pin: str, claimed: Sequence[Person], hoped: Decision) -> list[Person]:
        """Those whose PIN this is. Duress is logged here, whether or not the door then opens."""
        if not claimed:
            self._store.check_pin(None, pin)  # only to take as long
        owners = []
        for person in claimed:
            verdict = self._store.check_pin(person, pin)
            if verdict is not PinCheck.WRONG:
                owners.append(person)
            if verdict is PinCheck.DURESS:
                self._journal.note(replace(hoped, person=person).sequel(Kind.DURESS))
        return owners


def _why_wrong(claimed: Sequence[Person]) -> Reason:
    if not claimed:
        return Reason.UNKNOWN_ID
    return Reason.NOT_THEIR_PIN if any(person.has_pin for person in claimed) else Reason.HAS_NO_PIN
