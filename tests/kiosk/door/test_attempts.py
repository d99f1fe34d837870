"""Hands, IDs and PINs at a running door: the log, the relay and the screen must agree."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from enrollment.access import groups, lockdown
from enrollment.biometrics import hands
from enrollment.errors import Refused, Unavailable
from enrollment.log import delivery
from enrollment.people import people, throttle
from enrollment.privacy import erasure
from kiosk.door import clearance
from kiosk.door.capture import looks, snapshot, step
from kiosk.door.capture.snapshot import Prompt, Snapshot, State
from kiosk.languages.languages import Language
from kiosk.matching.template import PIPELINE_VERSION
from kiosk.web.screen.words import message
from tests.support.harness import ACTOR, UNLOCK_SECONDS, hand, sample, until

HOUR = timedelta(hours=1)


def words(screen):
    return message(screen, Language("en", "English", "ltr", {}))


def shown(door, outcome):
    return until(lambda: (it := door.screen()).attempt == outcome.attempt and it)


def test_log_relay_and_screen_agree_for_every_outcome(site, door):
    site.enroll(1, name="Ada")
    people.suspend(site.store, ACTOR, site.enroll(2, name="Bo").key)
    site.add_with_pin("1")
    attempts = [
        (lambda: site.place(hand(1, 5)), "granted", "welcome"),
        (lambda: site.place(hand(2, 5)), "refused", "refused"),
        (lambda: site.place(hand(3, 5)), "no_match", "refused"),
        (lambda: site.place(hand(1, 5, side="left")), "no_match", "refused"),
        (lambda: site.place(hand(1, 5, fingers_together=True)), "retry", "retry"),
        (door.touch, "retry", "retry"),
        (lambda: door.submit_pin("1", "482913"), "granted", "welcome"),
        (lambda: door.submit_pin("1", "654321"), "wrong_pin", "refused"),
    ]
    for action, kind, state_shown in attempts:
        until(lambda: not door.health().unlocked)  # or the screen would say that first
        pulses = len(site.twin.pulses)
        outcome = site.outcome_of(action)
        on_screen, granted = shown(door, outcome), kind == "granted"
        assert (outcome.kind, on_screen.state) == (kind, state_shown)
        assert outcome.explanation
        assert on_screen.name == ("Ada" if granted else "")
        assert not any(character.isdigit() for character in words(on_screen))
        assert [pulse.timer for pulse in site.twin.pulses[pulses:]] == [UNLOCK_SECONDS] * granted
        assert site.attempt(outcome) == [kind, *["relay_confirmed"] * granted]


def test_an_outcome_fades(site, door, monkeypatch):
    monkeypatch.setattr(snapshot, "OUTCOME_SECONDS", 0.1)
    door.submit_pin("nobody", "482913")
    until(lambda: door.screen().state == "ready")


def test_a_grant_is_on_the_disk_before_the_relay_moves(site, door, monkeypatch):
    site.add_with_pin("1")
    deliver, pulses_at_commit = delivery.deliver, []

    def slowly(store, entries, check):
        deliver(store, entries, check)
        if entries[0].kind == "granted":
            time.sleep(0.2)
            pulses_at_commit.append(len(site.twin.pulses))

    monkeypatch.setattr(delivery, "deliver", slowly)
    assert door.submit_pin("1", "482913").opened
    assert (pulses_at_commit, len(site.twin.pulses)) == ([0], 1)


def test_a_grant_that_took_too_long_opens_nothing(site, door, monkeypatch):
    site.enroll(1)
    changes = hands.changes
    monkeypatch.setattr(clearance, "STALE_SECONDS", 0.2)
    monkeypatch.setattr(hands, "changes", lambda *arguments: time.sleep(0.3) or changes(*arguments))
    assert site.present(hand(1, 5)).reason == "decided too late"
    assert site.twin.pulses == []


def test_a_bug_in_one_scan_is_an_answered_attempt_and_the_door_goes_on(site, door, monkeypatch):
    site.enroll(1)
    with monkeypatch.context() as patch:
        patch.setattr(looks, "find_hand", lambda _: 1 / 0)
        assert site.present(hand(1, 5)).kind == "out_of_service"
    assert site.present(hand(1, 5)).kind == "granted"


def suspend(site, key):
    people.suspend(site.store, ACTOR, key)


def expire(site, key):
    people.edit(site.store, ACTOR, key, valid_until=datetime.now(UTC) - HOUR)


def postpone(site, key):
    people.edit(site.store, ACTOR, key, valid_from=datetime.now(UTC) + HOUR)


def move_to_another_door(site, key):
    groups.save_group(site.store, ACTOR, groups.Group("Lab", ("lab",)))
    people.edit(site.store, ACTOR, key, groups=["Lab"])


def move_to_another_shift(site, key):
    later = datetime.now(UTC) + 3 * HOUR
    groups.save_schedule(site.store, ACTOR, "Late", f"Mon-Sun {later:%H}:00-{later:%H}:30")
    groups.save_group(site.store, ACTOR, groups.Group("Shift", None, "Late"))
    people.edit(site.store, ACTOR, key, groups=["Shift"])


def lock_down(site, _):
    lockdown.switch(site.store, ACTOR, True)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (suspend, "suspended"),
        (expire, "expired"),
        (postpone, "not yet valid"),
        (move_to_another_door, "not this door"),
        (move_to_another_shift, "outside hours"),
        (lock_down, "lockdown"),
    ],
)
def test_hand_and_pin_pass_the_same_policy_at_the_very_next_attempt(site, door, change, reason):
    site.enroll(1)
    key = site.add_with_pin("1").key
    assert site.present(hand(1, 5)).kind == "granted"
    change(site, key)
    outcomes = site.outcome_of(lambda: door.submit_pin("1", "482913")), site.present(hand(1, 5))
    assert [(it.kind, it.reason, it.person) for it in outcomes] == [("refused", reason, key)] * 2
    assert len(site.twin.pulses) == 1


def test_lockdown_lasts_over_a_restart_and_binds_staff_too(site):
    lock_down(site, None)
    with site.in_process() as door:
        assert (door.screen().state, door.screen().pin_works) == ("lockdown", False)
        assert site.outcome_of(lambda: door.open_once("staff", "Delivery")).reason == "lockdown"
        lockdown.switch(site.store, ACTOR, False)
        opened = site.outcome_of(lambda: door.open_once("staff", "Delivery"))
        assert (opened.kind, opened.actor, opened.note) == ("granted", "staff", "Delivery")
        with pytest.raises(Refused, match="reason is empty"):
            door.open_once("staff", " ")
    assert len(site.twin.pulses) == 1


def test_with_the_clock_at_1970_an_expired_visitor_stays_out(site, door):
    site.add_with_pin("visitor", valid_until=datetime.now(UTC) - HOUR)
    site.add_with_pin("regular")
    door.store.now = lambda: datetime(1970, 1, 1, tzinfo=UTC)
    assert door.submit_pin("visitor", "482913").reason == "clock wrong"
    assert "clock is wrong" in words(door.screen())
    assert door.submit_pin("regular", "482913").opened
    until(lambda: "never set" in door.health().warnings.get("clock", ""))
    door.store.now = site.store.now
    until(lambda: "clock" not in door.health().warnings)
    assert door.submit_pin("visitor", "482913").reason == "expired"


def test_a_hand_that_matches_two_people_admits_neither(site, door):
    first = site.enroll(1)
    scans = [hands.NewScan(b"", sample(1, 2).template.to_bytes(), PIPELINE_VERSION)]
    second = hands.enroll(site.store, ACTOR, "twin", "right", scans, consent="Agreed.")
    outcome = site.present(hand(1, 5))
    assert (outcome.kind, {outcome.person, outcome.other}) == ("ambiguous", {first.key, second.key})
    assert words(shown(door, outcome)).startswith("Hand not recognised.")
    assert site.twin.pulses == []


def test_a_decision_sees_roster_changes_that_the_background_has_not(site, monkeypatch):
    monkeypatch.setattr("kiosk.door.gallery_sync.POLL_SECONDS", 600)
    with site.in_process():
        key = site.enroll(1).key
        assert site.present(hand(1, 5)).kind == "granted"
        site.enroll(2, id="1", replace=True)
        assert [site.present(hand(person, 5)).kind for person in (1, 2)] == ["no_match", "granted"]
        erasure.erase(site.store, ACTOR, key)
        assert site.present(hand(2, 5)).kind == "no_match"


def test_id_and_hand_compares_with_that_person_alone(site):
    site.configure(door={"mode": "id+hand"})
    site.enroll(1)
    site.enroll(2)
    with site.in_process() as door:
        assert site.present(hand(1, 5)).reason == "no ID typed"
        screens = []
        for id in ("2", "nobody"):
            door.submit_id(id)
            prompt = replace(door.screen(), held_id="")
            outcome = site.present(hand(1, 5))
            screens.append((prompt, outcome.kind, words(shown(door, outcome))))
        assert screens[0] == screens[1]
        assert (screens[0][0].state, screens[0][1]) == ("place_hand", "no_match")
        assert site.twin.pulses == []

        door.submit_id("1")
        for _ in range(throttle.FREE_ATTEMPTS + 1):  # retries keep the ID, and never count
            assert site.present(hand(1, 5, fingers_together=True)).kind == "retry"
        assert site.present(hand(1, 5)).kind == "granted"
        assert site.present(hand(1, 5)).reason == "no ID typed"

        for _ in range(throttle.FREE_ATTEMPTS + 4):
            throttle.fail(site.store, "1")
        door.submit_id("1")
        assert site.present(hand(1, 5)).kind == "delayed"
        assert len(site.twin.pulses) == 1


def test_a_typed_id_lapses_or_is_cancelled(site, monkeypatch):
    site.configure(door={"mode": "id+hand"})
    with site.in_process() as door:
        door.submit_id("1")
        door.cancel()
        assert words(door.screen()) == "Type your ID."
        monkeypatch.setattr(step, "CLAIM_SECONDS", 0)
        door.submit_id("1")
        assert site.present(hand(1, 5)).reason == "no ID typed"


def test_typing_an_id_cannot_earn_the_looser_threshold_at_a_hand_only_door(door):
    with pytest.raises(Refused):
        door.submit_id("1")


def test_wrong_pins_bring_a_delay_that_tells_nothing_and_outlives_a_restart(site, monkeypatch):
    monkeypatch.setattr(throttle, "FIRST_DELAY_SECONDS", 600)
    site.add_with_pin("1")
    with site.in_process() as door, ThreadPoolExecutor(6) as together:
        answers = [
            sorted(
                (it.outcome, words(Snapshot(State.REFUSED, Prompt.OUTCOME, it)))
                for it in together.map(door.submit_pin, [id] * 6, ["000000"] * 6)
            )
            for id in ("1", "nobody")
        ]
    assert answers[0] == answers[1]
    assert [outcome for outcome, _ in answers[0]] == ["delayed"] * 3 + ["wrong_pin"] * 3
    assert len(site.outcomes()) == 12
    with site.in_process() as door:
        assert door.submit_pin("1", "482913").outcome == "delayed"
        throttle.clear(site.store, ACTOR, "1")
        assert door.submit_pin("1", "482913").opened


def test_a_guess_that_cannot_be_counted_gets_no_answer(site, door, monkeypatch):
    def full(*_):
        raise Unavailable("The database's disk is full.")

    site.add_with_pin("1")
    monkeypatch.setattr(throttle, "begin_guess", full)
    assert {door.submit_pin("1", pin).outcome for pin in ("482913", "000000")} == {"out_of_service"}


@pytest.mark.parametrize("typed", ["", "\0", "\ud800", "1' OR '1'='1", "9" * 100_000])
def test_odd_typing_is_only_a_wrong_pin(site, door, typed):
    assert door.submit_pin(typed, typed).outcome == "wrong_pin"


def test_unmatched_hands_pause_the_scanner_but_not_the_keypad(site, door, monkeypatch):
    assert max(step.PAUSES) <= 10
    monkeypatch.setattr(step, "PAUSES", (0, 2))
    monkeypatch.setattr(snapshot, "OUTCOME_SECONDS", 0)
    site.enroll(1)
    site.add_with_pin("1")
    for _ in range(3):
        site.present(hand(1, 5, fingers_together=True))
    site.present(hand(3, 5))
    assert door.screen().state in ("ready", "scanning", "checking")
    last = site.present(hand(3, 5))
    until(lambda: door.screen().state == "wait")
    assert site.outcome_of(lambda: door.submit_pin("1", "482913")).kind == "granted"
    waited = site.present(hand(1, 5))
    assert waited.kind == "granted"
    assert waited.time - last.time > timedelta(seconds=1)
