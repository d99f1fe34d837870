import json

import pytest

from enrollment.log import alarms
from enrollment.people import pins
from kiosk.monitoring import alerts
from tests.support import faults
from tests.support.harness import ACTOR, Site, until
from tests.support.receiver import receiving

CONTACT = 2


@pytest.fixture
def service(monkeypatch):
    monkeypatch.setattr(alerts, "POLL_SECONDS", 0.05)
    monkeypatch.setattr(alerts, "HEARTBEAT_SECONDS", 0.05)
    with receiving() as service:
        yield service


@pytest.fixture
def site(tmp_path, service):
    addresses = {"webhook": service.url, "heartbeat": service.url}
    with Site(tmp_path, relay={"contact_input": CONTACT}, alerts=addresses) as site:
        site.twin.inputs = {CONTACT}
        yield site


def test_an_alarm_is_posted_until_it_is_taken_also_after_a_restart(site, service):
    service.status = 503
    with site.in_process():
        site.twin.inputs = set()
        until(lambda: len(service.turned_away) >= 2)
        assert until(lambda: site.health()["warnings"].get("webhook")).startswith(
            "alerts.webhook answered 503"
        )
    service.status = 200
    with site.in_process():
        [alert] = until(lambda: service.alerts)
        until(lambda: not site.health()["warnings"])
    assert alert | {"time": ""} == {
        "number": 1,
        "kind": "door_forced",
        "door": "main",
        "time": "",
        "reason": "",
        "times": 1,
        "text": "Door forced open: main",
    }


def test_no_alert_names_anyone_or_holds_up_the_door(site, door, service):
    key = site.add_with_pin("ada-7", "482913", name="Ada Lovelace").key
    pins.set_duress(site.store, ACTOR, key, "730518")
    service.answering.clear()
    assert door.submit_pin("ada-7", "730518").opened
    until(lambda: service.alerts)
    assert door.submit_pin("ada-7", "482913").opened  # while the post hangs
    service.answering.set()
    site.cli("lockdown", "on")
    until(lambda: len(service.alerts) == 2)
    assert [alert["kind"] for alert in service.alerts] == ["duress", "lockdown_on"]
    assert not any(word in json.dumps(service.alerts).lower() for word in ("ada", key, "cli:"))
    assert "Ada Lovelace" in alarms.standing(site.store)[0].details


def test_a_door_that_cannot_log_says_so_itself_and_its_heartbeat_stops(site, door, service):
    until(lambda: service.pings > 1)
    with faults.database_locked(site):
        site.twin.inputs = set()
        until(lambda: len(service.alerts) == 2)
        pings, polls = service.pings, len(site.twin.frames)
        until(lambda: len(site.twin.frames) > polls + 10)
        assert service.pings <= pings + 1
        assert [(it["kind"], it["number"]) for it in service.alerts] == [
            ("door_forced", None),
            ("fault", None),
        ]
    until(lambda: service.pings > pings + 1)
