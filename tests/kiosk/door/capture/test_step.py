"""The rules of capture, and what the screen is told, with no scanner and no clock."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from drivers.errors import DeviceError
from drivers.outputs.output import Delivery
from drivers.scanners.scanner import ScannerInfo
from enrollment.log.catalogue import Outcome
from kiosk.door.capture import signals as s
from kiosk.door.capture.band import Band
from kiosk.door.capture.looks import Look
from kiosk.door.capture.snapshot import snapshot
from kiosk.door.capture.state import Borrower, CaptureState, Moment
from kiosk.door.capture.step import CLAIM_SECONDS, step
from kiosk.door.capture.trigger import Trigger, choose_trigger
from kiosk.door.decision import Decision
from kiosk.door.health import Health, Part
from kiosk.matching.identification import Match, NoMatch
from kiosk.recognition.placement import Placement
from kiosk.settings.sections import Settings
from kiosk.vision.retry import Problem, Retry
from tests.support.harness import sample

GRANT = Decision(Outcome.GRANTED, delivery=Delivery.CONFIRMED)
NO_HAND = Retry.because(Problem.NO_HAND)
EMPTY, CHANGED = s.Peeked(False, Problem.NO_HAND), s.Peeked(True, None)
JAMMED = DeviceError("Jammed.")
DESK = Borrower("desk")


def look(person, owner=None):
    return Look(sample(person).template, Match(owner, 0.5) if owner else NoMatch(0.05), Band(20, 130), 0)


class Machine:
    def __init__(self, trigger=Trigger.BUTTON, mode="hand"):
        self.now, self.settings, self.state = 0.0, Settings(door={"mode": mode}), CaptureState()
        self.faults = {}
        self.send(s.Opened(ScannerInfo("scanner", True), trigger), s.Checked())

    def send(self, *inputs):
        """Returns the actions after the last."""
        for input in inputs:
            self.state, actions = step(self.state, input, Moment(self.now, self.settings))
            for report in (action for action in actions if isinstance(action, s.Report)):
                self.faults = {Part.SCANNER: report.fault} if report.fault else {}
        return actions

    def does(self, *inputs):
        return [type(action) for action in self.send(*inputs)]

    def screen(self, **health):
        return snapshot(self.state, Health(self.faults, **health), Moment(self.now, self.settings))


@pytest.mark.parametrize(
    ("has_button", "relay", "trigger"),
    [(True, {"trigger_input": 1}, "button"), (False, {"trigger_input": 1}, "input"), (False, {}, "screen")],
)
def test_auto_is_the_button_else_the_input_else_the_screen(has_button, relay, trigger):
    config = Settings(relay={"driver": "virtual", **relay})
    assert choose_trigger(config, ScannerInfo("scanner", has_button)) == trigger


def test_a_scan_shows_its_progress_and_then_that_the_hand_may_be_lifted():
    door = Machine()
    assert door.does(s.Polled(True)) == [s.ScanForDoor]
    door.send(s.Progressed(0.6), s.Progressed(0.1), s.Touched())
    assert (door.screen().state, door.screen().progress, door.screen().may_lift) == ("scanning", 0.6, False)
    assert door.does(s.Scanned(look(1, "a"))) == [s.Judge]
    assert (door.screen().state, door.screen().may_lift) == ("checking", True)
    assert door.does(s.Decided(GRANT), s.Idle()) == [s.Poll]  # the touch was impatience


def test_a_pin_takes_the_screen_from_a_scan_and_a_second_tap_starts_none():
    door = Machine()
    door.send(s.Polled(True))
    assert door.screen().pin_works
    door.send(s.PinTyped(), s.Touched())
    assert door.screen().state == "checking"
    assert door.does(s.Scanned(NO_HAND)) == []
    assert door.does(s.Decided(GRANT), s.PinChecked(), s.Idle()) == [s.Poll]
    assert door.screen(unlocked=True).state == "welcome"


def test_the_keypad_never_costs_a_hand_its_entry():
    door = Machine()
    door.send(s.Polled(True), s.PinTyped(), s.PinChecked())
    assert door.screen().state == "ready"  # the scanner may have hung
    assert door.does(s.Scanned(look(1, "a"))) == [s.Judge]


def test_cancelling_drops_a_match_but_not_a_miss():
    assert Machine().does(s.Polled(True), s.Cancelled(), s.Scanned(look(1, "a"))) == []
    assert Machine().does(s.Polled(True), s.Cancelled(), s.Scanned(look(1))) == [s.Judge]


def test_the_held_id_is_shown_and_advice_can_be_followed():
    door = Machine(mode="id+hand")
    assert door.does(s.Touched(), s.Idle()) == [s.Poll]
    assert door.send(s.IdTyped("alice"), s.Polled(True)) == [s.ScanForDoor("alice", None)]
    door.send(s.Scanned(NO_HAND), s.Decided(Decision(Outcome.RETRY)))
    assert (door.screen().held_id, door.screen().can_scan) == ("alice", True)
    door.send(s.Polled(True), s.Scanned(look(2)), s.Decided(Decision(Outcome.NO_MATCH)))
    assert (door.screen().state, door.screen().held_id, door.screen().can_scan) == ("refused", "", False)
    door.send(s.IdTyped("pia"))
    door.now += CLAIM_SECONDS
    assert (door.screen().prompt, door.screen().held_id) == ("type_id", "")
    assert not door.screen(lockdown=True).pin_works


@pytest.mark.parametrize(
    "before", [[s.Scanned(look(1, "a")), s.IdTyped("b")], [s.IdTyped("b"), s.Scanned(None)]]
)
def test_no_id_is_judged_against_the_previous_hand(before):
    door = Machine(Trigger.PRESENCE, "id+hand")
    door.send(EMPTY, s.IdTyped("a"), CHANGED, *before)
    assert door.does(CHANGED, s.Scanned(look(1))) == []
    assert (door.screen().prompt, door.screen().held_id) == ("lift_hand", "b")
    [judge] = door.send(EMPTY, CHANGED, s.Scanned(look(2, "b")))
    assert judge.typed == "b"


def test_a_scanner_is_down_until_a_scan_succeeds_and_is_tried_ever_less_often():
    door = Machine(Trigger.SCREEN)
    assert door.does(s.Touched(), s.Idle(), s.Failed(JAMMED, True)) == [s.Report, s.Conclude]
    checks = 0
    for door.now in range(3600):
        if door.send(s.Opened(door.state.scanner, Trigger.SCREEN), s.Idle()) == [s.Check(whole=True)]:
            checks += 1
            door.send(s.Failed(JAMMED, True))
        assert door.faults
    assert 100 < checks < 130
    door.send(s.Touched(), s.Idle())
    assert (door.screen().fault, door.screen().pin_works) == ("scanner", True)  # not "hold still"
    door.send(s.Scanned(Retry.because(Problem.INCOMPLETE)))
    assert door.faults
    door.send(s.Checked())
    assert not door.faults


def test_the_band_is_learned_from_members_alone_and_forgotten_with_the_scanner():
    door = Machine()
    for owner, palm in [("a", Band(100, 200))] * 8 + [(None, Band(0, 290))]:
        door.send(s.Polled(True), s.Scanned(replace(look(1, owner), palm=palm)))
    assert door.send(s.Polled(True)) == [s.ScanForDoor(None, Band(90, 200))]
    door.send(s.Scanned(NO_HAND), s.Opened(ScannerInfo("another", True), Trigger.BUTTON))
    assert door.send(s.Polled(True)) == [s.ScanForDoor(None, None)]


ANYONE = [s.Touched(), s.IdTyped("a"), s.IdTyped("b"), s.Cancelled(), s.Decided(GRANT)]
ANYONE += [s.Borrowed(DESK), s.Renewed(DESK, wanted=True), s.GivenBack(DESK)]
ANSWERS = {
    s.Poll: lambda: [s.Polled(True), s.Polled(False)],
    s.Peek: lambda: [EMPTY, CHANGED, s.Peeked(False, None)],
    s.Check: lambda: [s.Checked()],
    s.ScanForDoor: lambda: [s.Scanned(it) for it in (look(1, "a"), look(2), NO_HAND)],
    s.ScanForLease: lambda: [s.ScannedForLease(DESK, Placement(None, NO_HAND), 1)],
}


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.sampled_from(Trigger), st.sampled_from(["hand", "id+hand"]), st.randoms(use_true_random=True))
def test_whatever_happens_in_whatever_order(trigger, mode, random):
    door, job, scanned_for = Machine(trigger, mode), None, None
    for _ in range(60):
        door.now += random.choice([0, 0.5, 0.5, 20])
        if random.random() < 0.4:
            input = random.choice(ANYONE)
            assert door.send(input) == []
            scanned_for = "nobody" if isinstance(input, s.IdTyped | s.Cancelled) else scanned_for
        else:
            lent = door.state.at(Moment(door.now, door.settings)).lease
            answers = ANSWERS[type(job)]() * 4 + [s.Failed(JAMMED, True)] if job else [s.Idle()]
            actions = door.send(random.choice(answers))
            job = next((action for action in actions if type(action) in ANSWERS), None)
            for action in actions:
                if isinstance(action, s.ScanForDoor):
                    scanned_for = action.typed
                if isinstance(action, s.Judge) and isinstance(action.found, Match):
                    assert not lent
                    assert action.typed == scanned_for and bool(action.typed) == (mode == "id+hand")
        assert door.screen(unlocked=True).state in ("welcome", "unlocked")
        assert door.screen().pin_works
        assert not door.screen().can_scan or mode == "hand" or door.screen().held_id
