"""The door contact, the exit button and the trigger."""

from enrollment.log.catalogue import Kind
from kiosk.door.events import Event
from kiosk.door.lock.inputs import Inputs
from kiosk.settings.sections import Settings
from tests.support.harness import hand, until

TRIGGER, SHUT, EXIT = 1, 2, 3
WIRING = {"trigger_input": TRIGGER, "contact_input": SHUT, "exit_input": EXIT}


def wired():
    return Inputs(Settings(relay={"driver": "virtual", **WIRING}))


def kinds(inputs, readings):
    return [event.kind for now, closed in readings.items() for event in inputs.read(frozenset(closed), now)]


def test_a_door_that_opens_unreleased_is_forced_and_is_held_open_once():
    readings = {0: {SHUT}, 1: (), 30: (), 32: (), 99: (), 100: {SHUT}}
    assert kinds(wired(), readings) == ["door_forced", "door_held_open", "door_closed"]


def test_a_door_with_a_plain_handle_is_never_forced_but_can_be_held_open():
    inputs = Inputs(Settings(relay={"driver": "virtual", **WIRING}, door={"exit_handle": True}))
    assert kinds(inputs, {0: {SHUT}, 1: (), 32: ()}) == ["door_opened", "door_held_open"]


def test_a_release_excuses_an_opening_only_while_it_lasts():
    inputs = wired()
    inputs.expect(Event(Kind.DOOR_OPENED), 0)
    assert kinds(inputs, {0: {SHUT}, 2: (), 3: {SHUT}, 9: ()}) == [
        "door_opened",
        "door_closed",
        "door_forced",
    ]


def test_the_exit_button_excuses_an_opening():
    readings = {0: {SHUT}, 1: {SHUT, EXIT}, 2: {SHUT, EXIT}, 3: {SHUT}, 4: ()}
    assert kinds(wired(), readings) == ["exit_pressed", "door_opened"]


def test_a_door_found_open_is_not_called_forced():
    assert kinds(wired(), {0: (), 31: ()}) == ["door_held_open"]


def test_a_button_that_is_stuck_or_found_closed_is_no_press():
    inputs, presses = wired(), []
    for closed in ({TRIGGER}, (), {TRIGGER}, {TRIGGER}, (), None, {TRIGGER}):
        inputs.lost() if closed is None else kinds(inputs, {0: closed})
        presses.append(inputs.triggered)
    assert presses == [False, False, True, False, False, False, False]


def test_on_a_board_granted_confirmed_and_opened_are_events_of_one_attempt(site):
    site.configure(relay=WIRING, door={"unlock_seconds": 30, "held_open_seconds": 0.2})
    site.enroll(1)
    site.twin.inputs = {SHUT}
    with site.in_process() as door:
        site.twin.inputs = set()
        until(lambda: site.events("door_forced") and site.events("door_held_open"))
        site.twin.inputs = {SHUT}
        until(lambda: door.health().door_open is False)

        granted = site.present(hand(1, 5))
        site.twin.inputs = set()
        until(lambda: site.attempt(granted) == ["granted", "relay_confirmed", "door_opened"])

        site.twin.inputs = {SHUT, EXIT}
        until(lambda: site.events("exit_pressed"))
        assert site.outcome_of(lambda: site.twin.inputs.add(TRIGGER)).reason == "no hand"
    assert len(site.twin.pulses) == 1  # the exit is wired around the kiosk
