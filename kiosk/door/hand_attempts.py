"""A hand at the door: whose it is, and what the gate is to make of that. It keeps no state."""

from collections.abc import Callable

from enrollment.log.catalogue import Outcome, Reason
from kiosk.door.decision import Decision, delayed
from kiosk.door.gate import Gate
from kiosk.door.pin_attempts import PinAttempts
from kiosk.door.store.door_store import DoorStore
from kiosk.matching.identification import Ambiguous, Match
from kiosk.matching.template import Template
from kiosk.recognition.recognizer import Recognition, Recognizer


class HandAttempts:
    """`typed` is the ID or card number that came before the hand, if the door asks for one."""

    def __init__(
        self, store: DoorStore, recognizer: Callable[[], Recognizer], gate: Gate, pins: PinAttempts
    ) -> None:
        self._store = store
        self._recognizer = recognizer
        self._gate = gate
        self._pins = pins

    def recognize(self, template: Template, typed: str | None) -> Recognition:
        """Decides and logs nothing. Raises `StoreError`."""
        if typed is None:
            return self._recognizer().recognize(template)
        person = self._store.holder(typed)
        return self._recognizer().recognize(template, person.key if person else "nobody")

    def judge(self, found: Recognition, typed: str | None, since: float) -> Decision:
        """`since` is when the scan ended, in monotonic seconds."""

        def judge() -> Decision:
            return self._pins.follow(self._among_all(found) if typed is None else self._claimed(found, typed))

        return self._gate.attempt(judge, since)

    def _among_all(self, found: Recognition) -> Decision:
        if isinstance(found, Match):
            return self._admit(found, Reason.HAND)
        if isinstance(found, Ambiguous):
            return Decision(Outcome.AMBIGUOUS, Reason.TOO_CLOSE, candidates=found.owners, score=found.score)
        return Decision(Outcome.NO_MATCH, Reason.STRANGER, score=found.score)

    def _claimed(self, found: Recognition, typed: str) -> Decision:
        """An unknown ID is treated like any."""
        person = self._store.holder(typed)
        id = person.id if person else typed
        if seconds := self._store.hand_wait(id):
            return delayed(person, seconds)
        self._store.count_hand(id, matched=isinstance(found, Match))
        if isinstance(found, Match):
            return self._admit(found, Reason.ID_AND_HAND)
        reason = Reason.NOT_THEIR_HAND if person else Reason.UNKNOWN_ID
        return Decision(Outcome.NO_MATCH, reason, person, score=found.score)

    def _admit(self, match: Match, credential: Reason) -> Decision:
        return self._gate.admit(match.owner, Decision(Outcome.GRANTED, credential, score=match.score))
