"""Three real daemons and a desk on PostgreSQL, as reception would work with them."""

import json
import os
import signal
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import select

from enrollment.access import doors, order_queue
from enrollment.access.orders import Order, Verb
from enrollment.db import schema
from enrollment.log import alarms, audit
from enrollment.people import staff
from kiosk.daemon import site_link
from tests.support.client import PASSWORD, Client, words
from tests.support.forked import forked
from tests.support.harness import ACTOR, Site, until
from tests.support.postgres import Cable
from tests.support.postgres import postgres as postgres
from tests.support.receiver import receiving
from tests.support.sites import fall_silent

PATIENCE_SECONDS = 30  # for an order on a busy test machine


class Premises:
    """The front door has an offline copy, and a cable that can be cut. The office has no relay."""

    def __init__(self, stack, folder, url):
        self.stack, self.daemons = stack, {}
        self.cable, self.service = stack.enter_context(Cable(url)), stack.enter_context(receiving())
        shared = {"store": {"url": url, "key_file": folder / "key"}, "alerts": {"webhook": self.service.url}}
        self.office, self.front, self.side, self.lab, self.copycat = (
            stack.enter_context(Site(folder / name, door={"name": name}, **shared))
            for name in ("office", "front", "side", "lab", "LAB")
        )
        self.doors, self.store = [self.front, self.side, self.lab], self.office.store
        self.front.configure(store={"url": self.cable.url, "offline_hours": 8})
        self.office.sections["relay"] = {"driver": "none"}
        self.office.configure()
        staff.add(self.store, ACTOR, "reception", PASSWORD)
        self.front.add_with_pin("1")
        for door in self.doors:
            self.start(door)
        stack.enter_context(self.office.in_process())
        self.desk = stack.enter_context(Client(self.office.url))
        self.desk.log_in("reception")
        until(
            lambda: self.states() == {"front": "locked", "lab": "locked", "office": "ready", "side": "locked"}
        )

    def start(self, door):
        self.daemons[door] = self.stack.enter_context(forked(door, "run"))

    def kill(self, door):
        self.daemons[door].kill()
        self.daemons[door].join()

    def states(self):
        listed = self.office.cli("doors", "list", "--json").stdout.splitlines()
        return {door["name"]: door["state"] for door in map(json.loads, listed)}

    def open(self, name):
        return words(self.desk.press("/desk/", "Open once", door=name, reason="A parcel"))

    def unlock(self, name):
        end = f"{datetime.now(UTC) + timedelta(hours=1):%H:%M}"
        return words(self.desk.press(f"/desk/door?name={name}", "Keep unlocked", until=end, why="Open day"))

    def told(self):
        return {(alert["kind"], alert["door"]) for alert in self.service.alerts}


@pytest.fixture(scope="module")
def premises(tmp_path_factory, postgres):
    with ExitStack() as stack:
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        patch.setattr(order_queue, "ORDER_SECONDS", PATIENCE_SECONDS)
        patch.setattr(site_link, "BENEFIT_OF_DOUBT_SECONDS", 0)  # the office's; each door is its own process
        patch.setattr(site_link, "WATCH_SECONDS", 0)
        premises = Premises(stack, tmp_path_factory.mktemp("premises"), postgres.new_database())
        yield premises
        assert not audit.verify(premises.store).problems


def test_reception_opens_that_door_once_and_the_order_cannot_be_played_again(premises, monkeypatch):
    lab, before = premises.lab, [len(door.twin.pulses) for door in premises.doors]
    assert "The door lab is unlocked for a moment" in premises.open("lab")
    assert [len(door.twin.pulses) for door in premises.doors] == [*before[:2], before[2] + 1]
    sent, grant = lab.events("order_sent", "granted")[-2:]
    assert [(it.actor, it.note) for it in (sent, grant)] == [("reception", "A parcel")] * 2
    assert (
        "The site knows: front, lab" in premises.side.cli("open", "--reason", "A", "--door", "attic").stderr
    )

    daemon = premises.daemons[lab]
    os.kill(daemon.pid, signal.SIGSTOP)  # so that the order can be copied, and the next one is missed
    try:
        with monkeypatch.context() as patch:
            patch.setattr(order_queue, "ORDER_SECONDS", 0.2)
            assert "did not answer, so the order has expired" in premises.open("lab")
        order = order_queue.send(premises.store, "lab", Order(Verb.RELOCK, "reception"))
        with premises.store.reading() as tx:
            copy = tx.db.execute(select(schema.orders).where(schema.orders.c.id == order.id)).one()._asdict()
    finally:
        os.kill(daemon.pid, signal.SIGCONT)
    until(lambda: order_queue.receipt(premises.store, order))
    with premises.store.writing() as tx:
        tx.db.execute(schema.orders.update().where(schema.orders.c.id == order.id).values(copy))
    assert not until(lambda: order_queue.receipt(premises.store, order)).done
    assert len(lab.twin.pulses) == before[2] + 1


def test_a_second_kiosk_with_a_running_doors_name_does_not_start(premises):
    with forked(premises.copycat, "run") as daemon:
        daemon.join(60)
        assert daemon.exitcode == 2
    assert "Another kiosk is running as the door 'lab'" in premises.copycat.output.read_text()


def test_a_door_that_is_killed_while_unlocked_relocks_and_reception_hears_of_it(premises):
    side = premises.side
    assert "Anyone can enter until" in premises.unlock("side")
    assert premises.states()["side"] == "unlocked"
    premises.kill(side)
    until(lambda: not side.twin.unlocked)  # by the board's own timer
    pulses = len(side.twin.pulses)
    fall_silent(premises.store, "side")
    until(lambda: ("door_silent", "side") in premises.told())
    page = premises.desk.get("/desk/")
    assert "Door fell silent: side" in words(page) and "1 door needs attention" in words(page)
    assert premises.states()["side"] == "silent"

    premises.start(side)
    until(lambda: premises.states()["side"] == "locked")
    assert len(side.twin.pulses) == pulses
    assert "fell silent" not in words(premises.desk.press(page, "Acknowledge Door fell silent"))


def test_a_door_works_through_an_outage_with_a_restart_in_it(premises):
    front = premises.front
    grants, pulses = len(front.events("granted")), len(front.twin.pulses)
    until(lambda: front.health()["has_copy"])
    with premises.cable.cut():
        until(lambda: front.health()["offline"])
        front.type_pin("1")
        premises.kill(front)
        premises.start(front)
        front.wait_until_ready().type_pin("1")
        assert len(front.twin.pulses) == pulses + 2
        fall_silent(premises.store, "front")
        until(lambda: ("door_silent", "front") in premises.told())
        stale = order_queue.send(premises.store, "front", Order(Verb.OPEN, "reception", "Its sender died"))
    assert not until(lambda: order_queue.receipt(premises.store, stale)).done
    until(lambda: len(front.events("granted")) == grants + 2 and premises.states()["front"] == "locked")
    assert "is unlocked for a moment" in premises.open("front")
    assert len(front.twin.pulses) == pulses + 3


def test_a_lockdown_ends_every_unlock_for_good(premises):
    unlocked = premises.front, premises.lab
    for door in unlocked:
        assert "Anyone can enter until" in premises.unlock(door.store.door)
        assert door.twin.unlocked
    premises.desk.press("/desk/", "Lock down")
    for door in unlocked:
        assert until(lambda door=door: door.events("relocked"))[-1].reason == "lockdown"
    pulses = [len(door.twin.pulses) for door in premises.doors]
    assert "Not opened: lockdown" in premises.open("side")
    assert "Not unlocked: lockdown" in premises.unlock("lab")
    until(lambda: ("lockdown_on", "office") in premises.told())

    premises.desk.press("/desk/", "Lift lockdown")
    until(lambda: not any(door.health()["lockdown"] for door in premises.doors))
    until(lambda: all(door.status != "unlocked" for door in doors.known(premises.store)))
    assert [len(door.twin.pulses) for door in premises.doors] == pulses
    assert not any(door.twin.unlocked for door in premises.doors)
    assert [alert["kind"] for alert in premises.service.alerts].count("lockdown_on") == 1
    assert alarms.standing(premises.store)[0].kind == "lockdown_on"
