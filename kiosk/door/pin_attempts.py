"""PINs at the keypad: in place of a hand, or after one."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from enrollment.log.catalogue import Kind, Outcome, Reason
from enrollment.people.people import Person
from enrollment.people.pins import PinCheck
from kiosk.door.decision import Decision, delayed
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
            return self._check(replace(hand, reason=Reason.HAND_AND_PIN), hand.person.id, pin)
        if rule != "instead":
            return Decision(Outcome.RETRY, Reason.HAND_FIRST if rule == "also" else Reason.PIN_NOT_TAKEN)
        person = self._store.holder(typed)
        return self._check(Decision(Outcome.GRANTED, Reason.PIN, person), person.id if person else typed, pin)

    def _check(self, hoped: Decision, id: str, pin: str) -> Decision:
        """Make the `hoped` grant stand or fall. An unknown ID is treated like any, and takes as long."""
        guess, person = self._store.begin_guess(id), hoped.person
        if guess.id_wait or guess.keypad_wait:
            reason = Reason.KEYPAD_SLOWED if guess.keypad_wait > guess.id_wait else None
            return replace(
                delayed(person, max(guess.id_wait, guess.keypad_wait), reason), attempt=hoped.attempt
            )
        verdict = self._store.check_pin(person, pin)
        if not person or verdict is PinCheck.WRONG:
            if guess.suspicious:
                self._journal.note(Event(Kind.PIN_GUESSING, attempt=hoped.attempt))
            return replace(hoped, outcome=Outcome.WRONG_PIN, reason=_why_wrong(person))
        if verdict is PinCheck.DURESS:  # whether or not the door then opens
            self._journal.note(hoped.sequel(Kind.DURESS))
        self._store.guessed_right(id)
        return self._gate.admit(person.key, hoped)


def _why_wrong(person: Person | None) -> Reason:
    if not person:
        return Reason.UNKNOWN_ID
    return Reason.NOT_THEIR_PIN if person.has_pin else Reason.HAS_NO_PIN
