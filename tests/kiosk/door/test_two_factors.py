"""What a PIN is good for at a door, card numbers, duress, and guessing."""

from dataclasses import replace

from enrollment.access import lockdown
from enrollment.people import people, pins, throttle
from kiosk.door import pin_attempts
from tests.support.harness import ACTOR, hand, until

PIN, OTHER_PIN, DURESS = "482913", "905172", "730518"


def answer(site, door, typed, pin):
    logged = site.outcome_of(lambda: door.submit_pin(typed, pin))
    return logged.kind, logged.reason


def test_also_needs_the_hand_and_then_its_owners_pin(site, monkeypatch):
    site.configure(door={"pin": "also"})
    site.enroll(1)
    site.enroll(2)
    key = site.add_with_pin("1").key
    site.add_with_pin("3", OTHER_PIN)
    too_early = "retry", "PIN before the hand"

    def lay_hand():
        asked = site.present(hand(1, 5))
        assert (asked.kind, asked.person) == ("pin_needed", key)
        return asked

    with site.in_process() as door:
        assert answer(site, door, "1", PIN) == too_early
        assert site.present(hand(2, 5)).reason == "has no PIN"
        lay_hand()
        assert answer(site, door, "3", OTHER_PIN) == ("wrong_pin", "not their PIN")
        assert answer(site, door, "", PIN) == too_early  # one try for each hand
        lay_hand()
        door.cancel()
        assert answer(site, door, "", PIN) == too_early
        with monkeypatch.context() as patch:
            patch.setattr(pin_attempts, "PIN_SECONDS", 0)
            lay_hand()
        assert answer(site, door, "", PIN) == too_early
        lay_hand()
        people.suspend(site.store, ACTOR, key)
        assert answer(site, door, "", PIN) == ("refused", "suspended")
        assert site.twin.pulses == []

        people.resume(site.store, ACTOR, key)
        asked = lay_hand()
        assert answer(site, door, "", PIN) == ("granted", "hand and PIN")
        assert answer(site, door, "", PIN) == too_early
    assert site.attempt(asked) == ["pin_needed", "granted", "relay_confirmed"]
    assert len(site.twin.pulses) == 1


def test_never_takes_no_pin_and_a_card_serves_as_the_id(site):
    site.configure(door={"pin": "never", "mode": "id+hand"})
    people.edit(site.store, ACTOR, site.enroll(1).key, card=4711)
    site.add_with_pin("1")
    with site.in_process() as door:
        assert answer(site, door, "1", PIN) == ("retry", "this door takes no PIN")
        door.submit_id("0000004711")
        granted = site.present(hand(1, 5))
    assert (granted.kind, granted.person_id, len(site.twin.pulses)) == ("granted", "1", 1)


def test_an_id_and_every_spelling_of_its_card_share_one_count(site, door, monkeypatch):
    monkeypatch.setattr(throttle, "FIRST_DELAY_SECONDS", 600)
    site.add_with_pin("ada", card=4711)
    assert door.submit_pin("004711", PIN).opened
    outcomes = [door.submit_pin(typed, OTHER_PIN).outcome for typed in ("ada", "4711", "04711", "004711")]
    assert outcomes == ["wrong_pin"] * 3 + ["delayed"]


def test_a_duress_pin_looks_like_any_and_is_logged_even_if_the_door_stays_shut(site, door):
    key = site.add_with_pin("1", name="Ada").key
    pins.set_duress(site.store, ACTOR, key, DURESS)
    usual, forced = (door.submit_pin("1", pin) for pin in (PIN, DURESS))
    assert forced.opened
    assert replace(forced, attempt="", person=None) == replace(usual, attempt="", person=None)
    lockdown.switch(site.store, ACTOR, True)
    barred = door.submit_pin("1", DURESS)
    alarms = until(lambda: (it := site.events("duress"))[1:] and it)
    assert [(it.person, it.attempt) for it in alarms] == [(key, forced.attempt), (key, barred.attempt)]


def test_one_pin_tried_on_many_ids_slows_the_keypad_but_no_hand(site):
    site.configure(door={"mode": "id+hand"})
    site.enroll(1)
    site.add_with_pin("59")
    with site.in_process() as door:
        outcomes = [door.submit_pin(str(id), PIN).outcome for id in range(60)]
        assert outcomes == ["wrong_pin"] * 10 + ["delayed"] * 50
        until(lambda: len(site.outcomes()) == 60)
        door.submit_id("1")
        assert site.present(hand(1, 5)).kind == "granted"
    assert len(site.events("pin_guessing")) == 1
    with site.in_process() as door:
        assert answer(site, door, "59", PIN) == ("delayed", "too many wrong PINs at this door")


def test_the_pin_or_hand_tells_whose_a_number_is_that_is_an_id_and_anothers_card(site):
    site.configure(door={"mode": "id+hand"})
    for person in (1, 2, 3):
        site.enroll(person)
    site.add_with_pin("1")
    badge = people.edit(site.store, ACTOR, site.add_with_pin("2", OTHER_PIN).key, card=1).key

    def by_hand(person):
        door.submit_id("1")
        logged = site.present(hand(person, 5))
        return logged.kind, logged.person_id

    with site.in_process() as door:
        assert [by_hand(2), by_hand(3), by_hand(1)] == [("granted", "2"), ("no_match", "1"), ("granted", "1")]
        entered = [door.submit_pin("1", pin) for pin in (PIN, OTHER_PIN)]
        assert [(it.opened, it.person.id) for it in entered] == [(True, "1"), (True, "2")]
        assert door.submit_pin("1", DURESS).event.other == badge
        people.set_pin(site.store, ACTOR, badge, PIN)
        assert door.submit_pin("1", PIN).reason == "too close to tell"
    assert len(site.twin.pulses) == 4
