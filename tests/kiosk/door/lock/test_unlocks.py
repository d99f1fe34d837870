"""A door that is unlocked on purpose, on the real lock, log and store."""

import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest

from enrollment.access import clock, lockdown
from enrollment.access.orders import Order, Verb
from enrollment.errors import Refused
from enrollment.log import alarms
from enrollment.people import people, visitors
from kiosk.daemon import site_link
from kiosk.door.health import Part
from kiosk.door.lock import controller
from kiosk.workflows.doors import unlock_end
from tests.support import faults
from tests.support.harness import ACTOR, Site, until

CONTACT = 2
PIN = "482913"
# A zone in which it is about noon, so that no test runs into midnight.
NOON = f"Etc/GMT{datetime.now(UTC).hour - 12:+d}"


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setattr(controller, "RENEW_SECONDS", 0.1)
    monkeypatch.setattr(site_link, "REPORT_SECONDS", 0.2)
    sections = {"relay": {"contact_input": CONTACT}, "door": {"held_open_seconds": 0.2}}
    with Site(tmp_path, site={"timezone": NOON}, **sections) as site:
        site.twin.inputs = {CONTACT}
        site.add_with_pin("1", PIN)
        yield site


def unlock(door, seconds=3600):
    return door.obey(Order(Verb.UNLOCK, "staff", "Open day", door.store.now() + timedelta(hours=1), seconds))


def let_renewals_pass(site, count=5):
    enough = len(site.twin.pulses) + count
    until(lambda: len(site.twin.pulses) >= enough)


@contextmanager
def staying_locked(site):
    """For long enough that the unlock hours would have begun."""
    yield
    until(lambda: not site.twin.unlocked)
    pulses, polls = len(site.twin.pulses), len(site.twin.frames)
    until(lambda: len(site.twin.frames) > polls + 15)
    assert len(site.twin.pulses) == pulses


def ended(site, number):
    return until(lambda: site.events("relocked")[number - 1 :])[0]


def test_an_unlock_is_one_logged_run_of_timed_pulses_in_which_the_door_is_free(site, door):
    assert site.cli("unlock", "--until", "18:00", "--reason", "Open day").stdout.endswith(" 18:00.\n")
    [begun] = site.events("unlocked")
    assert (begun.note, begun.actor[:4], "18:00" in begun.detail) == ("Open day", "cli:", True)
    assert (door.screen().state, site.health()["unlocked_until"].astimezone(ZoneInfo(NOON)).hour) == (
        "unlocked",
        18,
    )
    site.twin.inputs = set()
    assert door.submit_pin("1", PIN).opened  # and its short pulse does not cut the unlock
    let_renewals_pass(site, 8)
    assert all(pulse.timer == controller.UNLOCK_PULSE_SECONDS for pulse in site.twin.pulses)
    assert all(one.end == following.start for one, following in pairwise(site.twin.pulses))
    assert not alarms.standing(site.store)
    until(lambda: "open, unlocked until" in site.cli("doors", "list").stdout)

    assert site.cli("unlock", "--end").stdout == "Locked.\n"
    assert not site.twin.unlocked
    assert (ended(site, 1).attempt, ended(site, 1).actor) == (begun.attempt, begun.actor)
    assert until(lambda: alarms.standing(site.store))[0].kind == "door_held_open"


def test_whatever_ends_an_unlock_ends_it_for_good_and_is_logged(site):
    with site.in_process() as door:
        assert unlock(door, seconds=1.5).done
        assert ended(site, 1).reason == "time was up"

        assert unlock(door).done
        with faults.relay_unplugged(site):
            until(site.faults)
        let_renewals_pass(site)  # a board that comes back does not end it
        site.cli("lock")
        assert ended(site, 2).reason == "by staff"

        assert unlock(door).done
        door.monitor.report(Part.STORE, "Unreachable.", by="test")
        assert ended(site, 3).reason == "store"
        door.monitor.report(Part.STORE, None, by="test")

        assert unlock(door).done
        lockdown.switch(site.store, ACTOR, True)
        with staying_locked(site):
            assert (ended(site, 4).reason, unlock(door).reason) == ("lockdown", "lockdown")
            lockdown.switch(site.store, ACTOR, False)
        until(lambda: unlock(door).done)
    assert (ended(site, 5).reason, site.twin.unlocked) == ("kiosk stopped", False)
    assert len(site.events("unlocked")) == 5
    assert "not running" in site.cli("unlock", "--until", "18:00", "--reason", "Open day").stderr


def test_a_kiosk_that_was_frozen_does_not_unlock_again(site, door, monkeypatch):
    site.cli("doors", "hours", "main", "Mon-Sun 08:00-18:00")
    door.submit_pin("1", PIN)
    until(lambda: door.health().unlocked_until)
    monkeypatch.setattr(controller, "UNLOCK_PULSE_SECONDS", 0.3)
    with staying_locked(site), door.monitor._lock:  # which the lock's thread needs in each turn
        until(lambda: not site.twin.unlocked)
        time.sleep(0.3)
    assert (ended(site, 1).reason, len(site.events("unlocked"))) == ("decided too late", 1)


def test_unlock_hours_wait_for_a_permitted_person_and_stay_ended_through_a_restart(site):
    visitor, pin = visitors.add(site.store, ACTOR, "Guest", ZoneInfo(NOON))
    people.suspend(site.store, ACTOR, site.add_with_pin("2", PIN).key)
    with site.in_process() as door:
        assert "through the night" in site.cli("doors", "hours", "main", "Mon-Sun 9:00-5:00").stderr
        assert not site.events("unlock_hours_set")
        site.cli("doors", "hours", "main", "Mon-Sun 16:00-18:00")
        with staying_locked(site):
            until(lambda: door.unlocks.hours.periods)
            assert door.submit_pin("1", PIN).opened  # before the hours
        site.cli("doors", "hours", "main", "Mon-Sun 08:00-18:00")
        assert until(lambda: site.events("unlocked"))[0].reason == "unlock hours"
        let_renewals_pass(site)
        site.cli("doors", "hours", "main", "")
        assert ended(site, 1).reason == "unlock hours changed"
        site.cli("doors", "hours", "main", "Mon-Sun 09:00-18:00")

    with site.in_process() as door:
        with staying_locked(site):
            until(lambda: door.unlocks.hours.periods)
            assert not door.submit_pin("2", PIN).opened
            assert door.submit_pin(visitor.id, pin).opened
            assert door.open_once("staff", "A parcel").opened
        assert not door.health().unlocked_until
        door.submit_pin("1", PIN)
        until(lambda: door.health().unlocked_until)
        with staying_locked(site):
            site.cli("unlock", "--end")
            door.submit_pin("1", PIN)

    with site.in_process() as door, staying_locked(site):
        until(lambda: door.unlocks.hours.periods)
        door.submit_pin("1", PIN)


def test_an_entry_under_a_fast_clock_does_not_count_for_the_days_to_come(site, door):
    site.cli("doors", "hours", "main", "Mon-Sun 08:00-18:00")
    until(lambda: door.unlocks.hours.periods)
    with staying_locked(site):
        door.store.now = lambda: datetime.now(UTC) + timedelta(days=400)
        until(lambda: "clock" in door.health().warnings)
        assert door.submit_pin("1", PIN).opened
        until(lambda: site.events("relay_confirmed"))
        door.store.now = site.store.now
        clock.confirm(site.store, ACTOR)
        until(lambda: "clock" not in door.health().warnings)
    assert not site.events("unlocked")


@pytest.mark.parametrize(
    ("now", "typed", "meant"),
    [
        ("09:00", "17:30", "2030-03-30 17:30"),
        ("09:00", "5.30 PM", "2030-03-30 17:30"),
        ("09:00", "2030-03-30", "2030-03-31 00:00"),
        ("22:00", "4:00", "2030-03-31 04:00"),  # across the clock change
        ("17:05", "17:00", "has passed"),
        ("09:00", "2031-03-30 17:00", "24 hours at most"),
        ("09:00", "25:00", "Cannot read"),
        ("09:00", " ", "until when"),
    ],
)
def test_until_when(now, typed, meant):
    zone = ZoneInfo("Europe/Berlin")
    now = datetime.fromisoformat(f"2030-03-30 {now}").replace(tzinfo=zone).astimezone(UTC)
    if meant[0].isdigit() and "-" in meant:
        assert f"{unlock_end(typed, now, zone).astimezone(zone):%Y-%m-%d %H:%M}" == meant
    else:
        with pytest.raises(Refused, match=meant):
            unlock_end(typed, now, zone)
