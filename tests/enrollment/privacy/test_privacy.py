import base64
import json
import os
import random
import re
from collections import Counter
from datetime import timedelta

import pytest
from sqlalchemy import select

import enrollment.db.store
from enrollment.access import clock
from enrollment.biometrics import hands, model
from enrollment.db import schema
from enrollment.errors import Refused
from enrollment.log import audit, events
from enrollment.people import people
from enrollment.privacy import erasure, export, holds, retention
from enrollment.privacy.retention import Policy, Result
from tests.support.sites import (
    ACTOR,
    NOTICE,
    enroll,
    import_file,
    jump,
    kinds,
    live_through,
    local,
    new_scans,
    site_bytes,
    tamper,
)

POLICY = Policy(hand_days_after_validity=30, hand_days_unused=1095, event_days=100)


def with_hands(store):
    return sorted(person.id for person in people.search(store) if person.hands)


@pytest.mark.parametrize("backend", ["sqlite"])
def test_no_byte_of_an_erased_person_remains_while_a_daemon_has_the_site_open(site, store):
    # A crowd in random order splits pages, which leaves stale copies in their slack. Those people go.
    order = random.Random(0)
    names = {f"id{n:04}x": f"Name{order.randbytes(order.randint(4, 40)).hex()}" for n in range(1500)}
    lines = ["ID,Name", *order.sample([f"{id},{name}" for id, name in names.items()], len(names))]
    import_file(store, "\n".join(lines))
    store.close()
    copies = Counter(re.findall(rb"id\d{4}x", site_bytes(site.key_file.parent)))
    leavers = [enroll(store, id.decode(), new_scans(size=20_000)) for id, _ in copies.most_common(12)]
    model.save(store, os.urandom(50_000), [leavers[0].key], hands.revision(store))
    with store.reading() as tx:
        blobs = [*tx.db.scalars(select(schema.scans.c.scan)), *tx.db.scalars(select(schema.scans.c.template))]
        blobs += tx.db.scalars(select(schema.model.c.data))
        traces = [blob[start : start + 24] for blob in blobs for start in (0, 5000, len(blob) - 24)]
        traces += tx.db.scalars(select(schema.people.c.salt).where(schema.people.c.consent_at.is_not(None)))
    traces += [text.encode() for person in leavers for text in (person.id, person.name[1:])]
    before = site_bytes(site.key_file.parent)
    assert sum(trace in before for trace in traces) > 0.9 * len(traces)

    with site.open() as command:
        assert all(erasure.erase(command, ACTOR, person.key).wiped for person in leavers)
    after = site_bytes(site.key_file.parent)
    assert [trace for trace in traces if trace in after] == []
    assert people.count(store) == 1488


@pytest.mark.parametrize("backend", ["sqlite"])
@pytest.mark.parametrize("by_daemon", [True, False])
def test_a_wipe_that_a_reader_held_up_is_finished_later(site, store, monkeypatch, by_daemon):
    monkeypatch.setattr(enrollment.db.store, "SCRUB_PATIENCE_SECONDS", 0)
    person = enroll(store, "1", name="Quennell")
    with store.reading():
        assert not erasure.erase(store, ACTOR, person.key).wiped
    assert b"Quennell" in site_bytes(site.key_file.parent)
    retention.run(store, POLICY) if by_daemon else site.open().close()
    assert b"Quennell" not in site_bytes(site.key_file.parent)


def test_events_stay_under_a_pseudonym_and_typed_reasons_forget_the_name(store):
    person = enroll(store, "0042", name="Zoë de Quennell")
    events.record(
        store, "opened", person=person.key, note="for ZOE quennell's van (0042), bay 10042, de luxe"
    )
    holds.place(store, ACTOR, "Zoë de Quennell fell", local("2030-01-01"), local("2030-01-02"))
    erasure.erase(store, ACTOR, person.key)
    alias = events.pseudonym(person.key)
    (opened,) = events.page(store, events.Filter(kinds=["opened"]))
    assert (opened.who, opened.note) == (
        alias,
        f"for [{alias}] [{alias}]'s van ([{alias}]), bay 10042, de luxe",
    )
    assert holds.active(store)[0].reason == f"[{alias}] fell"
    assert "Quennell" not in repr(events.page(store))
    assert not audit.verify(store).problems


def test_a_person_gets_their_own_data_and_nobody_elses(store):
    scans = new_scans()
    ada, bob = enroll(store, "1", scans, name="Ada"), enroll(store, "2", name="Bob")
    events.record(store, "ambiguous", person=bob.key, other=ada.key, note="Bob came too")
    data = export.person_data(store, ACTOR, ada.key)
    assert (data["person"]["name"], data["consent_notice"]) == ("Ada", NOTICE)
    assert [base64.b64decode(scan["image_base64"]) for scan in data["scans"]] == [new.scan for new in scans]
    assert [event["kind"] for event in data["events"]][:2] == ["data_exported", "ambiguous"]
    assert not any(trace in json.dumps(data["events"]) for trace in ("Bob", bob.key))


def test_hands_are_destroyed_after_validity_or_disuse_unless_held(store):
    leaver, _idle, regular, held = (enroll(store, id) for id in ("leaver", "idle", "regular", "held"))
    people.edit(store, ACTOR, leaver.key, valid_until=store.now() + timedelta(days=10))
    hold = holds.place(store, ACTOR, "incident", local("2030-01-01"), local("2030-01-02"), held.key)
    live_through(store, days=39)
    assert retention.run(store, POLICY) == Result()
    live_through(store, days=2)
    events.record(store, "granted", person=regular.key)
    assert retention.run(store, POLICY) == Result(hands=1)
    assert with_hands(store) == ["held", "idle", "regular"]
    assert people.get(store, leaver.key).consent_at is None
    live_through(store, days=1055)
    retention.run(store, POLICY)
    assert with_hands(store) == ["held", "regular"]
    holds.release(store, ACTOR, hold)
    retention.run(store, POLICY)
    assert with_hands(store) == ["regular"]


def test_old_events_go_around_a_hold_and_the_log_still_verifies(store, monkeypatch):
    monkeypatch.setattr(retention, "LONGEST_RUN", 2)
    for kind in ["old"] * 3 + ["incident"] + ["old"] * 3:
        live_through(store, days=1)
        events.record(store, kind)
        if kind == "incident":
            during = store.now(), store.now() + timedelta(hours=1)
    live_through(store, days=101)
    hold = holds.place(store, ACTOR, "theft", *during)
    assert retention.run(store, POLICY) == Result(events=6)
    assert kinds(store) == ["incident", "hold_placed", "events_expired"]
    assert not audit.verify(store).problems
    holds.release(store, ACTOR, hold)
    assert retention.run(store, POLICY) == Result(events=1)
    assert not audit.verify(store).problems
    tamper(store, "DELETE FROM events WHERE sequence = 8", "UPDATE checkpoints SET last = 8 WHERE last = 7")
    assert audit.verify(store).problems


def test_retention_does_not_carry_off_an_event_that_was_backdated(store):
    events.record(store, "genuine")
    live_through(store, days=101)
    events.record(store, "awkward")
    tamper(store, "UPDATE events SET time = (SELECT min(time) FROM events)")
    retention.run(store, POLICY)
    assert kinds(store) == ["awkward", "events_expired"]
    assert audit.verify(store).problems


@pytest.mark.parametrize("days", [4000, -21000])
def test_a_clock_that_jumped_destroys_nothing(store, days):
    person = enroll(store, "1")
    jump(store, days=days)
    assert clock.tick(store, 0).behind is (days < 0)  # as at a start after being switched off
    live_through(store, days=7)
    events.record(store, "granted", person=person.key)
    assert "clock" in retention.run(store, POLICY).paused
    jump(store, days=-days)
    assert clock.tick(store, 86400).behind is (days > 0)  # by the log, until someone confirms it
    clock.confirm(store, ACTOR)
    assert retention.run(store, POLICY) == Result()
    live_through(store, days=101)
    events.record(store, "later")
    live_through(store, days=101)
    retention.run(store, POLICY)
    assert with_hands(store) == ["1"]
    assert "granted" not in kinds(store)


def test_a_weekend_switched_off_is_believed_within_hours(store):
    jump(store, days=2)
    assert clock.tick(store, 0).ahead
    live_through(store, hours=3)
    assert clock.check(store).ahead
    live_through(store, hours=3)
    assert clock.check(store).problem is None


def test_a_site_set_up_under_a_wrong_clock_is_mended_by_confirming_it(store):
    jump(store, days=-21000)
    enroll(store, "1")
    with pytest.raises(Refused, match="never set"):
        clock.confirm(store, ACTOR)
    jump(store, days=30000)
    clock.confirm(store, ACTOR)
    jump(store, days=-9000)
    assert clock.tick(store, 60).behind
    clock.confirm(store, ACTOR)
    assert retention.run(store, POLICY).paused is None
    assert with_hands(store) == ["1"]
