import shutil
import threading
from datetime import date

import pytest
from sqlalchemy import select

from enrollment.access import groups, lockdown
from enrollment.backup import backup
from enrollment.backup.restore import Restored, restore
from enrollment.biometrics import hands, model
from enrollment.db import schema
from enrollment.db.store import create_store, rotate_key
from enrollment.errors import Damaged, Refused, SiteError
from enrollment.log import audit, events
from enrollment.people import people, staff
from enrollment.privacy import erasure, holds
from tests.support.sites import ACTOR, enroll, ids, import_file, kinds, local, new_scans, opens

PASSWORD = "correct horse"


@pytest.fixture
def file(tmp_path):
    return tmp_path / "site.backup"


def restore_to(site, file, key_file=None, **options):
    if key_file:
        shutil.copy(key_file, site.key_file)
    return restore(site.url, site.key_file, file, ACTOR, **options)


def contents(store):
    return (
        people.search(store),
        [(t, hands.reference_scan(store, t.id)) for t in hands.templates(store)],
        model.load(store).data,
        (groups.groups(store), groups.schedules(store), groups.holidays(store), holds.active(store)),
        (lockdown.is_on(store), staff.everyone(store)),
        [event for event in events.page(store) if event.kind not in ("backed_up", "restored")],
    )


@pytest.mark.parametrize("destination", ["sqlite", "postgresql"])
def test_everything_comes_back_on_a_clean_machine(store, empty_site, destination, file):
    groups.save_schedule(store, ACTOR, "Days", "Mon 08:00-18:00")
    groups.save_group(store, ACTOR, groups.Group("Lab", ("lab",), "Days"))
    groups.save_group(store, ACTOR, groups.Group("All"))
    groups.add_holiday(store, ACTOR, date(2030, 1, 1), "New Year")
    ada = enroll(store, "007", name="Zoë Quennell")
    people.edit(store, ACTOR, ada.key, groups=["Lab"], card=2**40, valid_until=local("2031-01-01"))
    people.set_pin(store, ACTOR, ada.key, "482913")
    model.save(store, b"basis\0\n", [ada.key], hands.revision(store))
    staff.add(store, ACTOR, "boss", PASSWORD)
    holds.place(store, ACTOR, "theft", local("2030-01-01"), local("2030-01-02"))
    lockdown.switch(store, ACTOR, True)
    events.record(store, "granted", person=ada.key, score=1 / 3, note="typed")
    backup.write(store, ACTOR, file)
    assert b"Quennell" not in file.read_bytes()
    assert file.stat().st_mode & 0o077 == 0

    clean = empty_site(destination)
    create_store(clean.url, clean.key_file).close()  # as `init` does, under a key of its own
    with pytest.raises(SiteError, match="wrong key for this backup"):
        restore_to(clean, file)
    restore_to(clean, file, store.key_file)
    with clean.open() as restored:
        assert contents(restored) == contents(store)
        assert opens(restored, "007", "482913") == ada.key
        assert staff.log_in(restored, "boss", PASSWORD)
        enroll(restored, "008")
        assert not audit.verify(restored).problems


def test_another_sites_people_are_never_overwritten(store, empty_site, backend, file):
    enroll(store, "1")
    backup.write(store, ACTOR, file)
    other = empty_site(backend)
    shutil.copy(store.key_file, other.key_file)
    with create_store(other.url, other.key_file) as running:
        own = enroll(running, "2")
        with pytest.raises(Refused, match="another site, with people"):
            restore_to(other, file, replace=True)
        erasure.erase(running, ACTOR, own.key)
        lockdown.switch(running, ACTOR, True)
        loaded = hands.revision(running)
        with pytest.raises(Refused, match="add --replace"):
            restore_to(other, file)
        assert restore_to(other, file, replace=True) == Restored(people=1, lockdown=True)
        assert people.by_id(running, "1").key in hands.changes(running, loaded).people


@pytest.mark.parametrize("backend", ["sqlite"])
def test_a_damaged_backup_changes_nothing(site, store, file):
    enroll(store, "1")
    backup.write(store, ACTOR, file)
    enroll(store, "2")
    whole = file.read_bytes()
    middle = len(whole) // 2
    flipped = whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :]
    for damaged in (whole[:-32], whole[:middle], whole[:30], flipped, b""):
        file.write_bytes(damaged)
        with pytest.raises((Damaged, Refused), match="backup"):
            restore_to(site, file, replace=True)
    assert ids(store) == ["1", "2"]


@pytest.mark.parametrize("backend", ["sqlite"])
def test_a_backup_overwrites_only_a_backup_and_only_when_asked(store, file):
    backup.write(store, ACTOR, file)
    with pytest.raises(Refused, match="exists"):
        backup.write(store, ACTOR, file)
    backup.write(store, ACTOR, file, replace=True)
    for precious in (store.key_file, store.database.file):
        with pytest.raises(Refused, match="exists"):
            backup.write(store, ACTOR, precious, replace=True)


def test_a_backup_taken_while_the_site_works_is_consistent(store, empty_site, file):
    stop = threading.Event()

    def work():
        while not stop.is_set():
            enroll(store, f"p{people.count(store)}")

    enroll(store, "first")
    desk = threading.Thread(target=work)
    desk.start()
    backup.write(store, ACTOR, file)
    stop.set()
    desk.join()
    copy = empty_site("sqlite")
    done = restore_to(copy, file, store.key_file)
    with copy.open() as restored:
        assert kinds(restored).count("enrolled") == done.people == len(list(hands.templates(restored))) / 2
        assert not audit.verify(restored).problems


def test_rotation_shuts_out_the_old_key_but_not_old_backups_or_a_running_door(site, store, file, tmp_path):
    enroll(store, "1")
    backup.write(store, ACTOR, file)
    old_key = site.key_file.read_bytes()
    with site.open() as command:
        rotate_key(command, ACTOR)
    enroll(store, "2")
    assert restore_to(site, file, replace=True).people == 1
    with site.open() as restarted:
        assert len(list(hands.templates(restarted))) == 2
    site.key_file.write_bytes(old_key)
    with pytest.raises(SiteError, match="wrong key"):
        site.open()


@pytest.mark.parametrize("backend", ["sqlite"])
def test_ten_thousand_people_move_to_postgresql(store, empty_site, file):
    clean = empty_site("postgresql")
    lines = "ID,Name\n" + "".join(f"{number:05},Person {number}\n" for number in range(10_000))
    import_file(store, lines)
    last = enroll(store, "09999", new_scans(3))
    with store.writing() as tx:  # filler: 30,000 scans would take a minute to enrol one by one
        keys = tx.db.scalars(select(schema.people.c.key).where(schema.people.c.key != last.key)).all()
        filler = {"side": "left", "pipeline": 1, "template": b"t" * 40, "scan": b"s" * 40}
        tx.db.execute(
            schema.scans.insert(), [filler | {"id": -n, "person": k} for n, k in enumerate(keys * 3)]
        )
    backup.write(store, ACTOR, file)
    assert restore_to(clean, file, store.key_file).people == 10_000
    with clean.open() as restored:
        assert people.search(restored, limit=None) == people.search(store, limit=None)
        assert list(hands.templates(restored, [last.key])) == list(hands.templates(store, [last.key]))
        verdict = audit.verify(restored)
        assert (verdict.events, verdict.problems) == (10_003, [])
