"""What the door screen shows, in codes and numbers. It never names anyone who was not let in."""

from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum, auto
from math import ceil

from enrollment.log.catalogue import Outcome
from kiosk.door.capture.guidance import Guidance, Request
from kiosk.door.capture.placement_tracker import Phase
from kiosk.door.capture.state import CaptureState, Claim, Moment
from kiosk.door.capture.trigger import Trigger
from kiosk.door.decision import Decision
from kiosk.door.health import Health, Part
from kiosk.vision.retry import Problem

OUTCOME_SECONDS = 4.0  # long enough to read
GRAVEST_FIRST = (*(part for part in Part if part is not Part.SCANNER), Part.SCANNER)


class State(StrEnum):
    READY = auto()
    PLACE_HAND = auto()  # an ID was typed
    SCANNING = auto()
    CHECKING = auto()  # a hand or a PIN
    ENTER_PIN = auto()  # the hand is known, and the PIN is needed too
    WELCOME = auto()
    RECORDED = auto()  # a punch, at a station that has no lock
    UNLOCKED = auto()  # while no grant is on show
    RETRY = auto()
    REFUSED = auto()
    WAIT = auto()
    ENROLLING = auto()
    LOCKDOWN = auto()
    OUT_OF_SERVICE = auto()


class Prompt(StrEnum):
    """What to say beneath the state."""

    OUTCOME = auto()  # of `decision`
    ADVICE = auto()  # `advice`
    GUIDANCE = auto()  # `guidance`
    FAULT = auto()  # of `fault`
    STARTING = auto()
    LOCKDOWN = auto()
    PAUSED = auto()  # for `seconds`
    TYPE_ID = auto()
    TYPE_PIN = auto()  # within `seconds`
    LAY_HAND = auto()  # and then work the `trigger`
    LIFT_HAND = auto()
    HOLD_STILL = auto()
    CHECKING = auto()


STATE_AFTER = {
    Outcome.GRANTED: State.OUT_OF_SERVICE,  # unless the relay took it
    Outcome.OUT_OF_SERVICE: State.OUT_OF_SERVICE,
    Outcome.RETRY: State.RETRY,
    Outcome.DELAYED: State.WAIT,
}


@dataclass(frozen=True)
class Snapshot:
    state: State
    prompt: Prompt
    decision: Decision | None = None  # for its codes only: it holds a score, and whom it refused
    name: str = ""
    advice: Problem | None = None
    guidance: Guidance | None = None
    fault: Part | None = None
    seconds: int = 0
    progress: float | None = None  # from 0 to 1, while scanning
    may_lift: bool = False  # the hand is no longer needed
    awaits_lift: bool = False  # and nothing more happens until it is lifted
    unlocked: bool = False
    unlocked_until: datetime | None = None  # if on purpose
    direction: str | None = None  # the setting `door.direction`
    needs_id: bool = False
    held_id: str = ""
    trigger: Trigger = Trigger.SCREEN
    can_scan: bool = False  # a touch would start a scan
    pin: str = "instead"  # the setting `door.pin`
    pin_works: bool = True  # one would be taken now

    @property
    def attempt(self) -> str | None:
        """Differs for each outcome shown."""
        return self.decision.attempt if self.decision else None


def snapshot(state: CaptureState, health: Health, moment: Moment) -> Snapshot:
    state = state.at(moment)
    usual = _waiting(state, health, moment)
    shown = _second_factor(state, moment) or _busy(state, moment) or _outcome(state, moment) or usual
    if health.unlocked and shown.state is not State.WELCOME:
        shown = replace(shown, state=State.UNLOCKED)
    barred = health.lockdown and not moment.settings.only_records_leaving
    rule = moment.settings.door.pin
    takes_pin = rule == "instead" or shown.prompt is Prompt.TYPE_PIN
    return replace(
        shown,
        awaits_lift=_awaits_lift(state),
        unlocked=health.unlocked,
        unlocked_until=health.unlocked_until,
        direction=moment.settings.door.direction,
        needs_id=moment.needs_id,
        held_id=claim.id if (claim := state.claim or _claim_in_scan(state, moment)) else "",
        trigger=state.trigger or Trigger.SCREEN,
        can_scan=usual.can_scan
        and shown.prompt in (usual.prompt, Prompt.OUTCOME)
        and state.trigger is not Trigger.FILE,
        pin=rule,
        pin_works=takes_pin and not barred and set(health.faults) <= {Part.SCANNER},
    )


def _second_factor(state: CaptureState, moment: Moment) -> Snapshot | None:
    if seconds := ceil(state.seconds_for_pin(moment)):
        return Snapshot(State.ENTER_PIN, Prompt.TYPE_PIN, state.decision, seconds=seconds, may_lift=True)
    return None


def _outcome(state: CaptureState, moment: Moment) -> Snapshot | None:
    decision = state.decision
    if not decision or moment.now - state.decided_at >= OUTCOME_SECONDS:
        return None
    admitted = State.WELCOME if decision.opened else State.RECORDED if decision.recorded else None
    headline = admitted or STATE_AFTER.get(decision.outcome, State.REFUSED)
    name = decision.person.name if admitted and decision.person else ""
    return Snapshot(headline, Prompt.OUTCOME, decision, name, may_lift=decision.score is not None)


def _busy(state: CaptureState, moment: Moment) -> Snapshot | None:
    if state.pins or state.judging:
        return Snapshot(State.CHECKING, Prompt.CHECKING, may_lift=state.judging)
    # Nobody is told to hold still for a scanner that is down, until it is seen to move.
    if _scanning(state, moment) and (state.progress or not state.down):
        begun = state.lease or (state.attempt and not state.attempt.abandoned)
        return Snapshot(
            State.SCANNING, Prompt.HOLD_STILL, progress=round(state.progress, 2) if begun else 0.0
        )
    return None


def _scanning(state: CaptureState, moment: Moment) -> bool:
    if state.lease:
        return state.lease.wanted and state.trigger is not Trigger.FILE
    if state.asked and moment.now >= state.paused_until:
        return True
    if not state.attempt or state.attempt.abandoned:
        return False
    fresh = state.tracker.phase is Phase.FREE and not state.advice and state.expects_hand(moment)
    return state.attempt.asked or fresh


def _waiting(state: CaptureState, health: Health, moment: Moment) -> Snapshot:
    if lease := state.lease:
        wants_a_hand = lease.guidance.code is not Request.IN_USE  # a test also scans the empty glass
        if lease.advice and (wants_a_hand or lease.advice is not Problem.NO_HAND):
            return Snapshot(State.RETRY, Prompt.ADVICE, advice=lease.advice)
        return Snapshot(State.ENROLLING, Prompt.GUIDANCE, guidance=lease.guidance)
    if health.lockdown:
        return Snapshot(State.LOCKDOWN, Prompt.LOCKDOWN)
    if fault := next((part for part in GRAVEST_FIRST if part in health.faults), None):
        return Snapshot(State.OUT_OF_SERVICE, Prompt.FAULT, fault=fault)
    if health.starting:
        return Snapshot(State.OUT_OF_SERVICE, Prompt.STARTING)
    if moment.now < state.paused_until:
        return Snapshot(State.WAIT, Prompt.PAUSED, seconds=ceil(state.paused_until - moment.now))
    inviting = State.PLACE_HAND if state.claim else State.READY
    if _awaits_lift(state):
        return Snapshot(inviting, Prompt.LIFT_HAND)
    if not state.expects_hand(moment):
        return Snapshot(State.READY, Prompt.TYPE_ID)
    if state.advice:
        return Snapshot(State.RETRY, Prompt.ADVICE, advice=state.advice, can_scan=True)
    return Snapshot(inviting, Prompt.LAY_HAND, can_scan=True)


def _awaits_lift(state: CaptureState) -> bool:
    return state.trigger is Trigger.PRESENCE and state.tracker.phase is Phase.TAKEN


def _claim_in_scan(state: CaptureState, moment: Moment) -> Claim | None:
    """It holds to the end of its scan, even if it lapses meanwhile."""
    attempt = state.attempt
    return attempt.claim if attempt and not attempt.abandoned and _scanning(state, moment) else None
