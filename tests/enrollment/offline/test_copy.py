"""A door's own copy, made from each database."""

import random
import time
from contextlib import closing
from datetime import date
from functools import partial

import pytest

from enrollment.access import access, clock, groups
from enrollment.biometrics import hands, model
from enrollment.crypto import keys
from enrollment.db import schema
from enrollment.db.store import rotate_key
from enrollment.log.chain import LogEntry
from enrollment.offline import tables
from enrollment.offline.copy import RULES, Copy, CopyFailed
from enrollment.offline.spool import Spool
from enrollment.people import people, pins, throttle
from enrollment.privacy import erasure
from tests.support.sites import ACTOR, enroll, jump, live_through, site_bytes

HOURS = 8
on_sqlite = pytest.mark.parametrize("backend", ["sqlite"])


@pytest.fixture
def file(tmp_path):
    return tmp_path / "door" / "copy.db"


def restarted(file, store):
    return closing(Copy(file, store, HOURS))


def fresh(file, store):
    with restarted(file, store) as copy:
        copy.refresh()
    return restarted(file, store)


def test_after_a_restart_it_answers_as_the_site_does_and_its_file_names_nobody(store, file):
    groups.save_schedule(store, ACTOR, "Days", "Mon-Fri 08:00-18:00")
    groups.add_holiday(store, ACTOR, date(2030, 1, 1), "New Year")
    groups.save_group(store, ACTOR, groups.Group("Workshop", None, "Days"))
    key = enroll(store, "lovelace-1815", name="Ada Lovelace").key
    ada = people.edit(store, ACTOR, key, groups=["Workshop"], card=918273645546)
    people.set_pin(store, ACTOR, key, "482913")
    model.save(store, b"the fitted model", [key], hands.revision(store))
    rotate_key(store, ACTOR)
    jump(store)
    with fresh(file, store) as copy:
        assert copy.seconds_left() == pytest.approx(3600 * HOURS, abs=60)
        assert access.read(copy.store, key) == access.read(store, key)
        assert list(hands.templates(copy.store)) == list(hands.templates(store))
        assert model.load(copy.store) == model.load(store)
        assert pins.check(copy.store, ada, "482913") is pins.PinCheck.RIGHT
    on_disk = site_bytes(file.parent).lower()
    template = next(hands.templates(store)).template.lower()
    for secret in (
        b"lovelace",
        b"workshop",
        b"argon2",
        b"fitted model",
        ada.card.to_bytes(6).lower(),
        template,
    ):
        assert secret not in on_disk
    assert (file.stat().st_mode & 0o077, file.parent.stat().st_mode & 0o077) == (0, 0)


def test_a_suspension_and_an_erasure_reach_it_and_leave_no_trace(store, file):
    stays, goes = enroll(store, "1").key, enroll(store, "2").key
    with fresh(file, store) as copy:
        with copy.store.reading() as tx:
            sealed = tx.db.exec_driver_sql("SELECT template FROM scans WHERE person = ?", (goes,)).all()
        assert all(template in site_bytes(file.parent) for (template,) in sealed)
        people.suspend(store, ACTOR, stays)
        erasure.erase(store, ACTOR, goes)
        copy.refresh()
    with restarted(file, store) as copy:
        assert [(it.key, it.suspended) for it in people.search(copy.store)] == [(stays, True)]
    assert not any(template in site_bytes(file.parent) for (template,) in sealed)


def test_after_any_run_of_changes_its_tables_are_the_sites(store, file):
    chance = random.Random(0)
    groups.save_group(store, ACTOR, groups.Group("Lab", ("lab",)))
    members = [enroll(store, str(id)).key for id in range(4)]
    changes = [
        lambda key: people.edit(store, ACTOR, key, groups=chance.sample(["Lab", "Everyone"], 1)),
        lambda key: people.edit(store, ACTOR, key, card=chance.randrange(10**9)),
        lambda key: enroll(store, people.get(store, key).id, replace=True),
        lambda key: erasure.destroy_hands(store, ACTOR, key),
        lambda _: groups.save_group(store, ACTOR, groups.Group("Lab", (f"lab {chance.random()}",))),
        lambda _: groups.add_holiday(store, ACTOR, date(2030, 1, 1), f"Day {chance.random()}"),
        lambda _: model.save(store, chance.randbytes(9), [], hands.revision(store)),
    ]
    with fresh(file, store) as copy:
        for change in chance.sample(3 * changes, 3 * len(changes)):
            change(chance.choice(members))
            copy.refresh()
            with store.reading() as theirs, copy.store.reading() as ours:
                for table in {*RULES, schema.model} - {schema.site}:
                    assert tables.read(ours.db, table) == tables.read(theirs.db, table), table
            assert list(hands.templates(copy.store)) == list(hands.templates(store))


def test_wrong_pins_count_on_both_sides(store, file):
    jump(store)
    throttle.begin_guess(store, "1")
    with fresh(file, store) as copy:
        jump(store, seconds=1)
        assert [throttle.begin_guess(copy.store, "1").id_wait for _ in range(3)] == [0, 0, 5]
    with fresh(file, store) as copy:
        assert throttle.wait(store, "1") == 5
        throttle.clear(store, ACTOR, "1")
        copy.refresh()
        assert throttle.wait(store, "1") == throttle.wait(copy.store, "1") == 0


@on_sqlite
def test_no_setting_of_the_clock_makes_it_younger(store, file):
    with fresh(file, store) as copy:
        jump(store, hours=5)
        assert copy.seconds_left() == pytest.approx(3 * 3600, abs=60)
    jump(store, hours=-4)
    with restarted(file, store) as copy:
        assert copy.seconds_left() == 0
        jump(store, hours=8)
        assert copy.seconds_left() == 0
    jump(store, hours=-4)
    with restarted(file, store) as copy:
        assert copy.seconds_left() == 0
        copy.refresh()
        assert copy.seconds_left() > 0


@on_sqlite
def test_it_believes_a_clock_that_runs_steadily_and_doubts_one_that_jumps(store, file, monkeypatch):
    with fresh(file, store) as copy:
        copy.refresh()
        for in_contact in (True, True, False, False):
            live_through(store, minutes=10)
            monkeypatch.setattr(time, "monotonic", partial(float, time.monotonic() + 600))
            copy.keep_time()
            if in_contact:
                copy.refresh()
            assert not clock.check(copy.store).problem
        jump(store, hours=3)
        copy.keep_time(at_once=True)
        assert clock.check(copy.store).ahead


@on_sqlite
def test_it_and_the_waiting_events_need_only_the_newest_key(store, file):
    spool, entry = Spool(file.parent, store.key_file), LogEntry(store.now(), "door_forced")
    spool.open()
    with fresh(file, store) as copy:
        rotate_key(store, ACTOR)
        keys.write_key_file(store.key_file, keys.read_key_file(store.key_file)[:1])
        copy.refresh()
    spool.append([entry])
    with restarted(file, store) as copy:
        found = Spool(file.parent, store.key_file).open()
        assert (copy.seconds_left() > 0, found.entries) == (True, [entry])


@on_sqlite
def test_a_lockdown_outlasts_a_restart(store, file):
    with fresh(file, store) as copy:
        copy.remember_lockdown(True)
    with restarted(file, store) as copy:
        assert copy.lockdown


@on_sqlite
@pytest.mark.parametrize("spoil", [lambda data: data[:5000], lambda data: b"junk" * 500, lambda data: b""])
def test_a_damaged_file_is_no_copy_and_is_made_anew(store, file, spoil):
    with fresh(file, store):
        pass
    file.write_bytes(spoil(file.read_bytes()))
    with restarted(file, store) as copy:
        assert copy.seconds_left() == 0
        copy.refresh()
        assert copy.seconds_left() > 0


@on_sqlite
def test_another_doors_file_is_no_copy(store, file):
    with fresh(file, store):
        pass
    with restarted(file, store.at("side")) as copy:
        assert copy.seconds_left() == 0


@on_sqlite
def test_a_copy_that_cannot_take_a_change_is_given_up(store, file):
    key = enroll(store, "1").key
    with fresh(file, store) as copy:
        with copy.store.database.engine.connect() as db:
            db.exec_driver_sql("PRAGMA query_only = ON")
        people.suspend(store, ACTOR, key)
        with pytest.raises(CopyFailed):
            copy.refresh()
        assert (copy.seconds_left(), file.exists()) == (0, False)
