"""Every rule of capture, as one pure function from a state and an input to the next state and actions."""

from dataclasses import replace
from math import inf

from drivers.errors import DeviceError
from enrollment.errors import StoreError
from enrollment.log.catalogue import Outcome, Reason
from kiosk.door.capture import signals as s
from kiosk.door.capture.band import REMEMBERED, learned
from kiosk.door.capture.looks import Look
from kiosk.door.capture.placement_tracker import Phase, PlacementTracker
from kiosk.door.capture.state import Attempt, CaptureState, Claim, Lease, Moment
from kiosk.door.capture.trigger import Trigger
from kiosk.door.decision import Decision
from kiosk.door.gate import out_of_service
from kiosk.matching.identification import Match
from kiosk.vision.retry import Problem, Retry

CLAIM_SECONDS = 30.0  # from typing an ID to the start of its scan
LEASE_SECONDS = 60.0  # without a word from the borrower, after which the door has its scanner back
PAUSES = (0, 0, 1, 2, 4, 8, 10)  # seconds after each unmatched hand in a row; more would let one jam the door
FORGIVEN_SECONDS = 60.0  # after which a run of unmatched hands is forgotten
CHECKS = (0, 0.5, 1, 2, 4, 8, 15, 30)  # seconds after each failed scan in a row: a jam must not grind all day

Step = tuple[CaptureState, list[s.Action]]


def step(state: CaptureState, input: s.Input, moment: Moment) -> Step:
    """Only the scanner's thread is ever given actions."""
    state = state.at(moment)
    if isinstance(input, s.PersonInput):
        return _person(state, input, moment), []
    if isinstance(input, s.LeaseInput):
        return _borrower(state, input, moment), []
    return _scanner(state, input, moment)


def _person(state: CaptureState, input: s.PersonInput, moment: Moment) -> CaptureState:
    match input:
        case s.Touched() if state.lease:  # the screen offers no touch meanwhile, so it is the relay's button
            return replace(state, lease=replace(state.lease, presses=state.lease.presses + 1))
        case s.Touched():
            busy = state.pins or _scanning_on_request(state)
            keypad = state.seconds_for_pin(moment) or not state.expects_hand(moment)
            return state if busy or keypad else _ask(state)
        case s.IdTyped(id):
            return replace(_abandon(state), claim=Claim(id, moment.now + CLAIM_SECONDS))
        case s.Cancelled():
            return _abandon(state)
        case s.PinTyped():  # a scan goes on unseen: the keypad must never cost a hand its entry
            attempt = state.attempt and replace(state.attempt, asked=False)
            state = replace(state, claim=None, asked=False, attempt=attempt, decision=None)
            return replace(state, pins=state.pins + 1)
        case s.PinChecked():
            return replace(state, pins=state.pins - 1)
        case s.Decided(decision):
            return replace(state, decision=decision, decided_at=moment.now, judging=False)


def _borrower(state: CaptureState, input: s.LeaseInput, moment: Moment) -> CaptureState:
    lease, ends = state.lease, moment.now + LEASE_SECONDS
    match input:
        case s.Borrowed(borrower) if not lease:
            return replace(_abandon(state), lease=Lease(borrower, ends), tracker=PlacementTracker())
        case s.Borrowed(borrower) if lease and lease.borrower.name == borrower.name:
            return replace(state, lease=replace(lease, ends=ends))
        case s.Renewed(borrower, guidance, wanted) if lease and lease.borrower is borrower:
            wanted = lease.wanted if wanted is None else wanted
            return replace(
                state, lease=replace(lease, ends=ends, guidance=guidance or lease.guidance, wanted=wanted)
            )
        case s.GivenBack(borrower) if lease and lease.borrower is borrower:
            return replace(state, lease=None)
    return state


def _scanner(state: CaptureState, input: s.ScannerInput, moment: Moment) -> Step:
    match input:
        case s.Opened(scanner, trigger):
            palms = state.palms if state.scanner and state.scanner.name == scanner.name else ()
            if trigger is not Trigger.PRESENCE:
                state = replace(state, tracker=PlacementTracker(), advice=None)
            return replace(state, scanner=scanner, trigger=trigger, palms=palms), []
        case s.Idle():
            return _next_job(replace(state, judging=False, progress=0.0), moment)
        case s.Polled(pressed):
            return _polled(state, pressed, moment)
        case s.Peeked(changed, problem):
            return _peeked(state, changed, problem, moment)
        case s.Progressed(share):
            return replace(state, progress=max(state.progress, share)), []
        case s.Scanned(result):
            return _scanned(state, result, moment)
        case s.ScannedForLease():
            return _scanned_for_lease(state, input)
        case s.Checked():
            return _working(state)
        case s.Failed(error, in_scan):
            return _failed(state, error, in_scan, moment)


def _next_job(state: CaptureState, moment: Moment) -> Step:
    files = state.trigger is Trigger.FILE
    if state.lease and state.lease.wanted and not files:
        return state, [s.ScanForLease(state.lease.borrower)]
    if not state.lease and moment.now < state.paused_until:  # a press or a file waits
        return state, []
    if state.asked and not state.expects_hand(moment):
        refusal = s.Conclude(Decision(Outcome.RETRY, Reason.NO_ID))
        return replace(state, asked=False), [refusal, s.Poll()]  # polling drops the file that was taken
    if state.asked:
        return _begin(state, moment)
    if not files and moment.now >= state.check_at:
        return state, [s.Check(whole=state.down)]
    if _watching(state, moment) and moment.now >= state.peek_at:
        return state, [s.Peek()]
    return state, [s.Poll()]


def _watching(state: CaptureState, moment: Moment) -> bool:
    """Also with no ID held, until the last hand is seen to go: the next ID must not be judged against it."""
    wanted = state.expects_hand(moment) or state.tracker.phase is not Phase.FREE
    return state.trigger is Trigger.PRESENCE and wanted and not (state.lease or state.down)


def _polled(state: CaptureState, pressed: bool, moment: Moment) -> Step:
    files = state.trigger is Trigger.FILE
    state, actions = _working(state) if files else (state, [])
    if pressed and state.lease:
        lease = replace(state.lease, presses=state.lease.presses + 1)
        return replace(state, lease=lease), [*actions, s.ScanForLease(lease.borrower)] if files else actions
    if pressed and (files or state.trigger is Trigger.BUTTON):
        state, job = _next_job(_ask(state), moment)
        return state, actions + job
    return state, actions


def _peeked(state: CaptureState, changed: bool, problem: Problem | None, moment: Moment) -> Step:
    state = replace(state, peek_at=moment.now + moment.settings.scanner.presence_seconds)
    if state.lease:
        return state, []
    if changed:
        return _begin(state, moment)
    if problem:
        return _seen(state, problem, moment)[0], []
    return replace(state, tracker=replace(state.tracker, seen_at=moment.now)), []


def _begin(state: CaptureState, moment: Moment) -> Step:
    """Where an ID is needed and none is held, the hand is matched against nobody's."""
    typed = (state.claim.id if state.claim else "") if moment.needs_id else None
    attempt = Attempt(state.claim, state.asked)
    return replace(state, asked=False, attempt=attempt), [s.ScanForDoor(typed, learned(state.palms))]


def _scanned(state: CaptureState, result: Look | Retry | None, moment: Moment) -> Step:
    attempt = state.attempt
    assert attempt
    state = replace(state, attempt=None, peek_at=moment.now + moment.settings.scanner.presence_seconds)
    complete = isinstance(result, Look) or (result and result.problem is not Problem.INCOMPLETE)
    state, actions = _working(state) if complete else (state, [])
    answered: list[s.Action] = []
    if isinstance(result, Look):
        state, answered = _looked(state, attempt, result, moment)
    elif result and not attempt.abandoned:
        state, answered = _unusable(state, attempt, result, moment)
    asked = state.asked and (attempt.abandoned or not answered)  # a touch during a pass is answered by it
    return replace(state, asked=asked, judging=bool(answered)), actions + answered


def _unusable(state: CaptureState, attempt: Attempt, retry: Retry, moment: Moment) -> Step:
    """A retry never counts against anyone, and keeps the typed ID."""
    state, news = _seen(state, retry.problem, moment) if state.trigger is Trigger.PRESENCE else (state, False)
    if not attempt.asked and not (news and state.expects_hand(moment)):
        return state, []
    detail = "" if retry == Retry.because(retry.problem) else retry.message
    return state, [s.Conclude(Decision(Outcome.RETRY, Reason[retry.problem.name], detail=detail))]


def _seen(state: CaptureState, problem: Problem, moment: Moment) -> tuple[CaptureState, bool]:
    tracker, news = state.tracker.problem(problem, moment.now)
    lasting = problem is not Problem.NO_HAND and tracker.phase is not Phase.TAKEN
    return replace(state, tracker=tracker, advice=problem if lasting else None), news


def _looked(state: CaptureState, attempt: Attempt, look: Look, moment: Moment) -> Step:
    found = look.found
    owner = found.owner if isinstance(found, Match) else None
    if attempt.abandoned and owner:  # a miss still counts, or cancelling would buy a stranger free tries
        return state, []
    if state.trigger is Trigger.PRESENCE:
        tracker, news = state.tracker.hand(look.template, owner, moment.now)
        state = replace(state, tracker=tracker, advice=None)
        if not news:
            return state, []
    if moment.needs_id and not attempt.claim:
        return state, []
    state = replace(state, claim=None if state.claim is attempt.claim else state.claim)
    if isinstance(found, StoreError):
        return state, [s.Conclude(out_of_service(found))]
    if owner:
        state = replace(state, misses=0, palms=(*state.palms, look.palm)[-REMEMBERED:])
    else:
        state = _pause(state, moment)
    return state, [s.Judge(found, attempt.claim.id if attempt.claim else None, look.at)]


def _pause(state: CaptureState, moment: Moment) -> CaptureState:
    misses = 1 if moment.now - state.paused_until > FORGIVEN_SECONDS else state.misses + 1
    return replace(state, misses=misses, paused_until=moment.now + PAUSES[min(misses, len(PAUSES)) - 1])


def _scanned_for_lease(state: CaptureState, scanned: s.ScannedForLease) -> Step:
    reading = scanned.placement.reading
    state, actions = _working(state) if scanned.placement.scan else (state, [])
    if not state.lease or state.lease.borrower is not scanned.borrower:
        return state, actions
    advice = reading.problem if isinstance(reading, Retry) else None
    lease = replace(state.lease, wanted=False, advice=advice, pass_seconds=scanned.seconds)
    return replace(state, lease=lease), [*actions, s.Deliver(scanned.borrower, scanned.placement)]


def _working(state: CaptureState) -> Step:
    return replace(state, down=False, check_at=inf, failed_scans=0), [s.Report(None)] if state.down else []


def _failed(state: CaptureState, error: Exception, in_scan: bool, moment: Moment) -> Step:
    """Whoever waits is answered now, since they will have left by the time that the scanner is back."""
    actions: list[s.Action] = []
    if isinstance(error, DeviceError):
        failed = state.failed_scans + in_scan
        check_at = moment.now + CHECKS[min(failed, len(CHECKS) - 1)]
        state = replace(state, down=True, failed_scans=failed, check_at=check_at)
        actions.append(s.Report(str(error)))
    if state.asked or _scanning_on_request(state):
        actions.append(s.Conclude(out_of_service(error)))
    if state.lease and state.lease.wanted:
        actions.append(s.Deliver(state.lease.borrower, DeviceError(str(error))))
        state = replace(state, lease=replace(state.lease, wanted=False))
    return replace(state, asked=False, attempt=None, judging=False, progress=0.0), actions


def _scanning_on_request(state: CaptureState) -> bool:
    return bool(state.attempt and state.attempt.asked and not state.attempt.abandoned)


def _ask(state: CaptureState) -> CaptureState:
    return replace(state, asked=True, decision=None)


def _abandon(state: CaptureState) -> CaptureState:
    """Whatever the last person began is over: their ID, press and scan, and the hand that they left."""
    attempt = state.attempt and replace(state.attempt, abandoned=True)
    their_hand = (attempt or state.advice) and state.tracker.phase is Phase.FREE
    tracker = PlacementTracker() if their_hand else state.tracker
    return replace(
        state, claim=None, asked=False, attempt=attempt, tracker=tracker, advice=None, decision=None
    )
