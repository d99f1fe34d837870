"""However long a grant was on its way, its age and the lockdown are checked last of all."""

import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from enrollment.access import doors, lockdown
from enrollment.access.doors import DoorReport
from enrollment.access.orders import Order, Verb
from enrollment.db import schema
from enrollment.log import audit, delivery
from enrollment.log.catalogue import Kind
from enrollment.people import tokens
from enrollment.people.actor import Role
from kiosk.daemon import control
from kiosk.daemon.messages import GiveOrder
from kiosk.door import clearance
from kiosk.door.events import Event
from kiosk.door.store import door_store
from tests.support.forked import forked
from tests.support.harness import ACTOR, WEB, Site, hand, until
from tests.support.postgres import postgres as postgres
from tests.support.sites import kinds


@pytest.fixture(params=["sqlite", "postgresql"])
def either(request, tmp_path):
    store = {} if request.param == "sqlite" else {"url": request.getfixturevalue("postgres").new_database()}
    with Site(tmp_path, store=store) as site:
        yield site


def signal_grants(monkeypatch, before=lambda: None, after=lambda: None):
    deliver = delivery.deliver

    def watched(store, entries, check):
        is_grant = entries[0].kind == "granted"
        is_grant and before()
        deliver(store, entries, check)
        is_grant and after()

    monkeypatch.setattr(delivery, "deliver", watched)


def test_a_grant_that_waits_for_the_log_is_judged_again(either, monkeypatch):
    site, waiting = either, threading.Semaphore(0)
    signal_grants(monkeypatch, before=waiting.release)
    with site.in_process() as door, ThreadPoolExecutor() as aside:
        with monkeypatch.context() as patch:
            patch.setattr(clearance, "STALE_SECONDS", 0.2)
            with site.store.writing():
                late = aside.submit(door.open_once, "staff", "Delivery")
                assert waiting.acquire(timeout=40)
                time.sleep(clearance.STALE_SECONDS)
            late.result()
        with site.store.writing() as tx:
            barred = aside.submit(door.open_once, "staff", "Delivery")
            assert waiting.acquire(timeout=40)
            tx.db.execute(schema.site.update().values(lockdown=True))
        barred.result()
    outcomes = [(it.kind, it.reason) for it in site.outcomes()]
    assert outcomes == [("out_of_service", "decided too late"), ("refused", "lockdown")]
    assert site.twin.pulses == []


def test_a_lockdown_between_the_log_and_the_relay_withholds_the_pulse(site, door, monkeypatch):
    def lock_down():
        lockdown.switch(site.store, ACTOR, True)
        until(lambda: door.health().lockdown)

    signal_grants(monkeypatch, after=lock_down)
    grant = site.outcome_of(lambda: door.open_once("staff", "Delivery"))
    assert (site.attempt(grant), site.twin.pulses) == (["granted", "relay_withheld"], [])


def test_no_backlog_stands_before_a_grant_or_starves_the_watchdog(either, monkeypatch):
    site, deliver, slow = either, delivery.deliver, [0.1]
    monkeypatch.setattr(delivery, "deliver", lambda *it: time.sleep(slow[0]) or deliver(*it))
    monkeypatch.setattr(door_store, "BATCH", 1)
    with site.in_process() as door:
        for _ in range(260):
            door._journal.note(Event(Kind.EXIT_PRESSED))
        turned = door._journal._turned_at
        assert door.open_once("staff", "Delivery").opened
        until(lambda: door._journal._turned_at > turned)
        assert len(site.events("exit_pressed")) < 260
        door_store.BATCH, slow[0] = 100, 0
        until(lambda: site.events("relay_confirmed"))
    assert len(site.events("exit_pressed")) == 260
    assert not audit.verify(site.store).problems


def test_a_lockdown_ends_the_pulse_at_every_door(tmp_path, postgres):
    store = {"url": postgres.new_database(), "key_file": tmp_path / "shared.key"}
    one, other = (
        Site(tmp_path / board, board=board, store=store, door={"name": board, "unlock_seconds": 60})
        for board in ("modbus", "lcus")
    )
    with one, other, one.in_process() as first, other.in_process() as second:
        assert all(door.open_once("staff", "Delivery").opened for door in (first, second))
        until(lambda: one.twin.unlocked and other.twin.unlocked)
        lockdown.switch(one.store, ACTOR, True)
        until(lambda: not one.twin.unlocked and not other.twin.unlocked, 10)


def test_nothing_that_was_sent_to_a_frozen_daemon_opens_the_door_when_it_wakes(site):
    site.enroll(1)
    site.add_with_pin("1")
    lab = site.store.at("lab")
    doors.report(lab, "another kiosk", DoorReport())
    bearer = {"Authorization": f"Bearer {tokens.add(site.store, ACTOR, 'intercom', Role.STAFF)}"}
    with forked(site, "run") as daemon, ThreadPoolExecutor() as aside:
        status = site.wait_until_ready().health()
        os.kill(daemon.pid, signal.SIGSTOP)
        site.health = lambda: status  # the keypad's address, which it cannot be asked for now
        sent = [
            aside.submit(site.type_pin, "1"),
            aside.submit(
                control.ask, site.config, GiveOrder(order=Order(Verb.OPEN, "staff", "Delivery")), 90
            ),
            aside.submit(site.place, hand(1, 5)),
            aside.submit(WEB.post, f"{site.url}/api/v1/doors/lab/open", json={"reason": "A"}, headers=bearer),
        ]
        time.sleep(clearance.STALE_SECONDS + 0.5)
        os.kill(daemon.pid, signal.SIGCONT)
        [it.result() for it in sent]
        until(lambda: len(site.outcomes()) == 3)
        assert ({it.reason for it in site.outcomes()}, site.twin.pulses) == ({"decided too late"}, [])
        assert "decided too late" in sent[-1].result().text
        assert "order_sent" not in kinds(lab, door="lab")
        until(lambda: site.outcome_of(lambda: site.type_pin("1")).kind == "granted")
