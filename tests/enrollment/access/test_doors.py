"""The register of doors, their orders and their unlock hours."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import select

from enrollment.access import clock, doors, order_queue, unlock_hours
from enrollment.access.doors import DoorReport
from enrollment.access.orders import Order, Receipt, Verb
from enrollment.db import schema
from enrollment.errors import Conflict, Damaged, NotFound, Refused
from enrollment.log import alarms, audit, events
from enrollment.log.catalogue import Reason
from enrollment.people import people
from enrollment.privacy import erasure
from tests.support.sites import ACTOR, fall_silent, tamper

OPEN = Order(Verb.OPEN, "reception", "A delivery")


def kinds(store, door):
    return [event.kind for event in events.stream(store, events.Filter(door=door), oldest_first=True)]


def fresh(ticket, _id):
    return ticket == "today's"


def test_a_name_is_one_kiosks_until_it_stops_or_falls_silent(store):
    front = store.at("Front")
    doors.report(front, "first", DoorReport())
    doors.report(front, "first", DoorReport(open=True, unlocked=True))
    with pytest.raises(Conflict, match="Another kiosk is running as the door 'Front'"):
        doors.report(store.at("front"), "second", DoorReport())
    with pytest.raises(Refused, match="is running"):
        doors.forget(store, "admin", "front")
    assert [(door.name, door.status) for door in doors.known(store)] == [("Front", "open")]

    doors.report(front, "first", DoorReport(stopped=True))
    doors.report(front, "second", DoorReport(faults={"relay": "Unplugged."}))
    assert doors.get(store, "FRONT").status == "faulty"
    fall_silent(store, "front")
    assert doors.get(store, "front").status == "silent"
    doors.report(front, "third", DoorReport())
    fall_silent(store, "front")
    doors.forget(store, "admin", "front")
    with pytest.raises(NotFound):
        doors.get(store, "front")
    assert kinds(store, "Front") == ["door_registered"] * 3 + ["door_forgotten"]


def test_silence_is_one_alarm_however_many_watch_and_none_for_a_desk(store):
    for name, report in {"lab": DoorReport(), "desk": DoorReport(has_lock=False)}.items():
        doors.report(store.at(name), name, report)
        fall_silent(store, name)
    doors.report(store, "main", DoorReport())
    assert doors.unmissed(store) == ["lab"]
    for name in ("lab", "lab", "main"):
        doors.log_silence(store, name)
    assert not doors.unmissed(store)
    assert [(alarm.kind, alarm.door, alarm.times) for alarm in alarms.standing(store)] == [
        ("door_silent", "lab", 1)
    ]
    doors.report(store.at("lab"), "lab", DoorReport())
    assert kinds(store, "lab") == ["door_registered", "door_silent", "door_back"]
    assert not audit.verify(store).problems


def test_an_order_is_taken_once_by_its_door_or_else_withdrawn(store):
    lab = store.at("lab")
    doors.report(lab, "kiosk", DoorReport(), "today's")
    unlock = Order(Verb.UNLOCK, "reception", "Open day", datetime(2030, 1, 1, tzinfo=UTC))
    sent = order_queue.send(store, "LAB", unlock)
    assert not order_queue.take(store, fresh)
    assert order_queue.take(lab, fresh) == {sent.id: unlock}
    assert not order_queue.take(lab, fresh)
    assert not order_queue.withdraw(store, sent)
    assert not order_queue.receipt(store, sent)
    order_queue.answer(lab, sent.id, Receipt(False, reason=Reason.LOCKDOWN))
    assert order_queue.receipt(store, sent) == Receipt(False, reason=Reason.LOCKDOWN)

    assert order_queue.withdraw(store, order_queue.send(store, "lab", OPEN))
    assert not order_queue.take(lab, fresh)

    stale = order_queue.send(store, "lab", OPEN)
    assert not order_queue.take(lab, lambda *_: False)
    assert order_queue.receipt(store, stale).reason == Reason.TOO_SLOW
    assert kinds(store, "lab")[1:] == ["order_sent"] + ["order_sent", "order_expired"] * 2


def test_an_order_that_has_expired_cannot_be_put_back(store, monkeypatch):
    doors.report(store, "kiosk", DoorReport(), "today's")
    sent = order_queue.send(store, "main", OPEN)
    with store.reading() as tx:
        saved = tx.db.execute(select(schema.orders)).one()._asdict()
    later = saved["sent"] + timedelta(seconds=order_queue.ORDER_SECONDS + 0.1)
    monkeypatch.setattr(order_queue, "shared_time", lambda _: later)
    assert order_queue.withdraw(store, sent)
    for row in (saved, saved | {"sent": later}):
        tamper(store, schema.orders.delete(), schema.orders.insert().values(row))
        assert not order_queue.take(store, fresh)
    assert kinds(store, "main")[-2:] == ["order_expired", "order_forged"]


def test_erasure_reaches_the_reason_in_an_order_that_its_sender_left_behind(store):
    doors.report(store, "kiosk", DoorReport())
    order_queue.send(store, "main", Order(Verb.OPEN, "reception", "For Ada Lovelace"))
    tamper(store, schema.orders.update().values(sent=store.now() - timedelta(seconds=10)))
    under_way = order_queue.send(store, "main", OPEN)
    erasure.erase(store, ACTOR, people.add(store, ACTOR, "1", name="Ada Lovelace").key)
    with store.reading() as tx:
        waiting = select(schema.orders.c.id).where(schema.orders.c.sealed.is_not(None))
        assert tx.db.scalars(waiting).all() == [under_way.id]


def test_an_order_that_was_made_up_or_moved_is_an_alarm_and_no_order(store):
    for name in ("lab", "vault"):
        doors.report(store.at(name), name, DoorReport(), "today's")
    order_queue.send(store, "lab", OPEN)
    with store.writing() as tx:
        genuine = tx.db.execute(select(schema.orders)).one()._asdict()
        copies = [genuine | {"id": "again"}, genuine | {"id": "made up", "sealed": b"open"}]
        tx.db.execute(schema.orders.update().values(door="vault"))
        tx.db.execute(schema.orders.insert(), copies)
    assert not order_queue.take(store.at("lab"), fresh)
    assert not order_queue.take(store.at("vault"), fresh)
    assert {(alarm.kind, alarm.door, alarm.times) for alarm in alarms.standing(store)} == {
        ("order_forged", "lab", 2),
        ("order_forged", "vault", 1),
    }


def test_an_order_from_a_desk_with_a_fast_clock_does_not_put_the_doors_clock_in_doubt(store):
    lab = store.at("lab")
    doors.report(lab, "kiosk", DoorReport())
    store.now = lambda: lab.now() + timedelta(days=400)
    order_queue.send(store, "lab", OPEN)
    assert not clock.check(lab).problem


def test_unlock_hours_are_signed_for_their_door(store):
    doors.report(store, "kiosk", DoorReport())
    doors.report(store.at("clock"), "clock", DoorReport(has_lock=False, takes_orders=False))
    with pytest.raises(Refused, match="no lock"):
        unlock_hours.save(store, "admin", "clock", "Mon 08:00-18:00")
    with pytest.raises(Refused, match="not a day"):
        unlock_hours.save(store, "admin", "main", "Someday 08:00-18:00")
    unlock_hours.save(store, "admin", "main", "Mon 22:00-06:00\n")
    monday = datetime(2030, 1, 7, 22, tzinfo=UTC)
    hours = unlock_hours.read(store)
    assert hours.around(monday + timedelta(hours=3), UTC) == (monday, monday + timedelta(hours=8))
    assert not replace(hours, holidays=frozenset([monday.date()])).around(monday, UTC)

    with store.writing() as tx:
        tx.db.execute(schema.doors.update().values(unlock_hours="Mon-Sun 00:00-24:00"))
    with pytest.raises(Damaged):
        unlock_hours.read(store)
    unlock_hours.save(store, "admin", "main", "")
    assert not unlock_hours.read(store).periods
