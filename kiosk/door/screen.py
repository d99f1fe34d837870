"""What the door screen shows. It never holds a score, nor the name of anyone who was not let in."""

import time
from dataclasses import dataclass
from enum import StrEnum, auto
from math import ceil

from enrollment.log.catalogue import Outcome, Reason
from kiosk.door.capture.capture import Capture
from kiosk.door.capture.hand_attempts import HandAttempts
from kiosk.door.decision import Decision
from kiosk.door.health import Health, Part
from kiosk.door.messages import BY_REASON, message

OUTCOME_SECONDS = 4.0  # long enough to read
HOLD_STILL = "Hold still."
FAULTS = {  # the gravest first; the desk and `doctor` say how to mend each
    Part.RELAY: "The lock cannot be reached.",
    Part.STORE: "The database cannot be read.",
    Part.LOG: "The log cannot be written.",
    Part.SCANNER: "The scanner is not working. You can use your ID and PIN.",
}
PROMPTS = {
    "presence": "Lay your hand flat on the glass, fingers spread, and hold still.",
    "screen": "Lay your hand flat on the glass, fingers spread, and touch the screen.",
    "button": "Lay your hand flat on the glass, fingers spread, and press the button or touch the screen.",
}


class State(StrEnum):
    READY = auto()
    PLACE_HAND = auto()  # an ID was typed
    SCANNING = auto()
    WELCOME = auto()
    RETRY = auto()
    REFUSED = auto()
    WAIT = auto()
    ENROLLING = auto()
    LOCKDOWN = auto()
    OUT_OF_SERVICE = auto()


STATE_AFTER = {
    Outcome.GRANTED: State.OUT_OF_SERVICE,  # unless the relay took it
    Outcome.OUT_OF_SERVICE: State.OUT_OF_SERVICE,
    Outcome.RETRY: State.RETRY,
    Outcome.DELAYED: State.WAIT,
}


@dataclass(frozen=True)
class Screen:
    state: State
    message: str
    name: str = ""
    attempt: str | None = None  # differs for each outcome shown
    needs_id: bool = False
    pin_works: bool = True


def compose(
    health: Health, capture: Capture, hands: HandAttempts, latest: Decision | None, decided_at: float
) -> Screen:
    pin_works = not health.lockdown and set(health.faults) <= {Part.SCANNER}
    if latest and time.monotonic() - decided_at < OUTCOME_SECONDS and not capture.scanning:
        state = State.WELCOME if latest.opened else STATE_AFTER.get(latest.outcome, State.REFUSED)
        name = latest.person.name if latest.opened and latest.person else ""
        return Screen(state, message(latest), name, latest.attempt, hands.needs_id, pin_works)
    return Screen(*_between_outcomes(health, capture, hands), needs_id=hands.needs_id, pin_works=pin_works)


def _between_outcomes(health: Health, capture: Capture, hands: HandAttempts) -> tuple[State, str]:
    lease = capture.lease
    if capture.scanning or (lease and lease.scanning):
        return State.SCANNING, HOLD_STILL
    if lease:
        return (State.RETRY, lease.advice) if lease.advice else (State.ENROLLING, lease.guidance)
    if health.lockdown:
        return State.LOCKDOWN, BY_REASON[Reason.LOCKDOWN]
    for part, cause in FAULTS.items():
        if part in health.faults:
            return State.OUT_OF_SERVICE, cause
    if health.starting:
        return State.OUT_OF_SERVICE, "The kiosk is starting."
    if seconds := ceil(hands.pause_left):
        return State.WAIT, f"Several hands were not recognised. Wait {seconds} s, or use your PIN."
    if not hands.expects_hand:
        return State.READY, "Type your ID."
    if hands.advice:
        return State.RETRY, hands.advice
    if capture.trigger == "presence" and hands.awaits_lift:
        return State.READY, "Lift your hand from the glass."
    return State.PLACE_HAND if hands.needs_id else State.READY, PROMPTS.get(
        capture.trigger, PROMPTS["button"]
    )
