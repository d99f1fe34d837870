"""A hand at the door: whose it is, and what the gate is to make of that. It keeps no state."""

from collections.abc import Callable
from dataclasses import replace

from enrollment.log.catalogue import Outcome, Reason
from kiosk.door.decision import Decision, delayed, failed
from kiosk.door.gate import Gate
from kiosk.door.pin_attempts import PinAttempts
from kiosk.door.store.door_store import DoorStore
from kiosk.matching.identification import Ambiguous, Match, NoMatch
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
        claimed, recognizer = [person.key for person in self._store.holders(typed)], self._recognizer()
        if len(claimed) < 2:
            return recognizer.recognize(template, claimed[0] if claimed else "nobody")
        # Trying both would double a stranger's chance. So the hand must first pass as if no ID were typed.
        found = recognizer.recognize(template)
        if isinstance(found, Match) and found.owner in claimed:
            return recognizer.recognize(template, found.owner)
        return NoMatch(found.score)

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
        claimed = self._store.holders(typed)
        id = claimed[0].id if claimed else typed
        if seconds := self._store.hand_wait(id):
            return delayed(claimed, seconds)
        self._store.count_hand(id, matched=isinstance(found, Match))
        if isinstance(found, Match):
            return self._admit(found, Reason.ID_AND_HAND)
        reason = Reason.NOT_THEIR_HAND if claimed else Reason.UNKNOWN_ID
        return replace(failed(Outcome.NO_MATCH, reason, claimed), score=found.score)

    def _admit(self, match: Match, credential: Reason) -> Decision:
        return self._gate.admit(match.owner, Decision(Outcome.GRANTED, credential, score=match.score))
