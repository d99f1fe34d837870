import pytest

from enrollment.access import lockdown
from enrollment.db import schema
from enrollment.errors import Conflict, NotFound
from enrollment.log import alarms
from enrollment.people import people
from enrollment.privacy import retention
from tests.support.sites import live_through


def happen(store, kind, **details):
    with store.writing() as tx:
        tx.log(kind, **details)


def let_time_pass(store):
    with store.writing() as tx:
        tx.db.execute(schema.alarms.update().values(next_try=schema.EPOCH))


def test_alarms_stand_gravest_first_until_acknowledged_and_repeats_are_counted(store):
    ada, bob = (people.add(store, "test", id).key for id in ("ada", "bob"))
    for kind in ("fault", "door_forced", "door_closed", "door_forced"):
        happen(store, kind)
    happen(store.at("lab"), "door_forced")
    lockdown.switch(store, "reception", True)
    for key in (ada, bob):
        happen(store, "duress", person=key)
    assert [(it.kind, it.door, it.times, it.event.who) for it in alarms.standing(store)] == [
        ("duress", "main", 1, "bob"),
        ("duress", "main", 1, "ada"),
        ("door_forced", "lab", 1, ""),
        ("door_forced", "main", 2, ""),
        ("lockdown_on", "main", 1, ""),
        ("fault", "main", 1, ""),
    ]

    with pytest.raises(Conflict, match="happened again"):
        alarms.acknowledge(store, "reception", 2, times=1)
    assert alarms.acknowledge(store, "reception", 2, times=2).acknowledged_by == "reception"
    assert alarms.acknowledge(store, "another", 2).acknowledged_by == "reception"
    for number in (0, 99, 2**70):
        with pytest.raises(NotFound):
            alarms.acknowledge(store, "reception", number)
    assert (alarms.count_standing(store), [it.number for it in alarms.acknowledged(store)]) == (5, [2])
    happen(store, "door_forced")
    assert (alarms.standing(store)[2].number, alarms.count_standing(store)) == (7, 6)


def test_one_kiosk_at_a_time_tells_an_alarm_until_it_is_told_and_again_if_it_repeats(store):
    happen(store, "door_forced")
    alarm = alarms.next_to_tell(store)
    assert not alarms.next_to_tell(store.at("lab"))
    alarms.not_told(store, alarm)
    let_time_pass(store)
    alarm = alarms.next_to_tell(store)
    happen(store, "door_forced")  # while the first is on its way
    alarms.told(store, alarm)
    assert not alarms.next_to_tell(store)
    let_time_pass(store)
    alarm = alarms.next_to_tell(store)
    assert alarm.times == 2
    alarms.told(store, alarm)
    let_time_pass(store)
    assert not alarms.next_to_tell(store)


def test_retention_takes_old_acknowledged_alarms_but_none_that_stands(store):
    for kind in ("fault", "door_forced", "duress"):
        happen(store, kind)
    for number in (1, 3):
        alarms.acknowledge(store, "reception", number)
    live_through(store, days=40)
    retention.run(store, retention.Policy(event_days=30))
    assert [(it.number, it.event) for it in alarms.standing(store)] == [(2, None)]
    happen(store, "fault")
    assert [it.number for it in alarms.acknowledged(store) + alarms.standing(store)] == [3, 2, 4]
