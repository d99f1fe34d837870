"""The one answer to an attempt, from which the log, the relay and the screen all take theirs."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import ceil

from drivers.outputs.output import Delivery
from enrollment.log.catalogue import Kind, Outcome, Reason
from enrollment.people.people import Person
from kiosk.door.events import Event


@dataclass(frozen=True)
class Decision:
    outcome: Outcome
    reason: Reason | None = None
    person: Person | None = None
    detail: str = ""  # for staff, such as the cause of a fault
    wait: int = 0  # seconds until a delayed ID may be tried again, or within which a PIN is needed
    candidates: tuple[str, ...] = ()  # the keys of two people, if it may have been either
    score: float | None = None
    actor: str | None = None  # the member of staff who opened the door,
    note: str = ""  # and why
    delivery: Delivery | None = None  # the relay's answer to a grant
    recorded: bool = False  # a grant at a station that has no lock: the punch is all there is
    attempt: str = field(default_factory=lambda: secrets.token_hex(8))

    @property
    def opened(self) -> bool:
        return self.delivery in (Delivery.CONFIRMED, Delivery.UNCONFIRMED)

    @property
    def explanation(self) -> str:
        """For staff."""
        return ": ".join(filter(None, (self.reason, self.detail)))

    @property
    def event(self) -> Event:
        keys = (self.person.key,) if self.person else self.candidates
        person, other, *_ = *keys, None, None
        return Event(
            self.outcome,
            self.reason,
            self.detail,
            attempt=self.attempt,
            person=person,
            other=other,
            score=self.score,
            actor=self.actor,
            note=self.note,
            person_id=self.person.id if self.person else None,
        )

    def sequel(self, kind: Kind, detail: str = "") -> Event:
        """A later event of the same attempt."""
        return replace(self.event, kind=kind, reason=None, detail=detail, score=None, note="")


def failed(outcome: Outcome, reason: Reason | None, claimed: Sequence[Person]) -> Decision:
    """`claimed` are those whose ID or card was typed: nobody, one or two."""
    if len(claimed) == 1:
        return Decision(outcome, reason, claimed[0])
    return Decision(outcome, reason, candidates=tuple(person.key for person in claimed))


def delayed(claimed: Sequence[Person], seconds: float, reason: Reason | None = None) -> Decision:
    wait = ceil(seconds)
    return replace(failed(Outcome.DELAYED, reason, claimed), detail=f"{wait} s left", wait=wait)
