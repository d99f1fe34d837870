"""The generated people of the demo, and the ways in which they lay their hands."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from enrollment.log.catalogue import Outcome, Reason
from kiosk.demo.hands import generate
from kiosk.door.events import Event
from kiosk.vision.geometry import Image

MEMBERS = {"1": "Member 1", "2": "Member 2", "3": "Member 3"}  # the ID is also the generated person's number
PIN_HOLDER, PIN = "1", "482913"
STRANGER, NEWCOMER = 4, 5


@dataclass(frozen=True)
class Act:
    who: str
    how: str
    scan: Callable[[int], Image]  # of the placement with this number
    outcome: Outcome  # what the door must make of it
    admits: str | None = None  # under this ID


def _member(id: str, how: str, scan: Callable[..., Image] = generate) -> Act:
    return Act(MEMBERS[id], how, partial(scan, int(id)), Outcome.GRANTED, id)


NARRATED = {
    "member": _member("1", "as enrolled"),
    "turned": _member("2", "turned, with a ring", partial(generate, rotation=-50, ring=True)),
    "stranger": Act("A stranger", "never enrolled", partial(generate, STRANGER), Outcome.NO_MATCH),
    "together": Act(
        "Member 3", "fingers together", partial(generate, 3, fingers_together=True), Outcome.RETRY
    ),
    "off-glass": Act("Member 3", "off the glass", partial(generate, 3, off_glass=True), Outcome.RETRY),
    "spread": _member("3", "fingers spread"),
}
ACTS = NARRATED | {
    "newcomer": Act("A newcomer", "to enrol at the desk", partial(generate, NEWCOMER), Outcome.NO_MATCH)
}


def verdict(event: Event) -> str:
    """One attempt, in the words of the narration and the page."""
    words = event.kind.replace("_", " ").capitalize()
    if event.person_id:
        words += f": {MEMBERS.get(event.person_id, f'ID {event.person_id}')}"
    details = [
        "" if event.reason is Reason.HAND else event.reason,
        "" if event.score is None else f"score {event.score:.3f}",
    ]
    return f"{words} ({', '.join(filter(None, details))})" if any(details) else words
