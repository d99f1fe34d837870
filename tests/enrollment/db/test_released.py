"""What each released schema wrote must open for good.

released/ holds, for each, a dump of a small site and a backup of it, under a key of zeros. Never remake them.
"""

import sqlite3
from contextlib import closing
from datetime import date

import pytest

from enrollment.access import access, groups, schedules, unlock_hours
from enrollment.backup import format
from enrollment.backup.restore import restore
from enrollment.biometrics import hands, model
from enrollment.db.schema import SCHEMA_VERSION
from enrollment.errors import SiteError
from enrollment.log import alarms, audit, events
from enrollment.people import people, pins, staff
from enrollment.privacy import holds
from tests.enrollment.db.full_site import DURESS_PIN, KEY, PIN, RELEASED
from tests.support.sites import ACTOR, ZONE, enroll, local, opens

VERSIONS = sorted({file.stem for file in RELEASED.iterdir()} | {SCHEMA_VERSION})


def check(site, version):
    with site.open() as store:
        person = people.by_id(store, "007")
        assert (person.name, person.card, person.valid_until) == ("Zoë", 12, local("2031-01-01"))
        assert opens(store, "007", "123456" if version == "0001" else PIN) == person.key
        assert person.groups == ("Lab",)
        (stored,) = hands.templates(store)
        assert (stored.template, hands.reference_scan(store, stored.id)) == (b"template", b"scan")
        assert model.load(store).data == b"basis"
        rules = access.read(store, person.key)
        assert rules.permits("lab", local("2030-01-07 12:00"), ZONE)
        assert rules.holidays == {date(2030, 1, 1)}
        assert holds.active(store)[0].reason == "theft"
        assert events.page(store, events.Filter(kinds=["granted"]))[0].note == "typed"
        assert staff.log_in(store, "boss", "correct horse")
        if version >= "0002":
            check_second(store, person)
        enroll(store, "008")
        assert not audit.verify(store).problems


def check_second(store, person):
    assert pins.check(store, person, DURESS_PIN) is pins.PinCheck.DURESS
    assert [group.admin_only for group in groups.groups(store)] == [False, True]
    assert people.by_id(store, "leaver").lapsed
    assert [account.role for account in staff.everyone(store)] == ["viewer", "admin"]
    assert unlock_hours.read(store).periods == schedules.parse("Sat 10:00-12:00")
    assert alarms.count_standing(store) == 1
    edit = events.page(store, events.Filter(kinds=["person_edited"]))[0]
    assert edit.explain(ZONE) == "card; valid until: no end → 2030-12-31"


def released_site(empty_site, version, changes=""):
    site = empty_site("sqlite")
    site.key_file.write_text(KEY)
    with closing(sqlite3.connect(site.key_file.with_name("kiosk.db"))) as database:
        database.executescript((RELEASED / f"{version}.sql").read_text("utf-8") + changes)
    return site


@pytest.mark.parametrize("version", VERSIONS)
def test_its_database_opens(empty_site, version):
    check(released_site(empty_site, version), version)


def test_a_migration_takes_a_backup_first_or_does_not_happen(empty_site):
    site = released_site(empty_site, "0001", "DELETE FROM memberships;")
    folder = site.key_file.with_name("backups")
    folder.touch()
    with pytest.raises(SiteError, match="Nothing was changed"):
        site.open()
    folder.unlink()
    for _ in range(2):
        site.open().close()
    (made,) = folder.glob("*-before-upgrade.backup")
    with made.open("rb") as file:
        assert format.read(file, site.key_file).schema == "0001"  # so the earlier release restores it

    for backend in ("sqlite", "postgresql"):
        clean = empty_site(backend)
        clean.key_file.write_text(KEY)
        restore(clean.url, clean.key_file, made, ACTOR)
        with clean.open() as store:
            assert people.by_id(store, "007").groups == ("Everyone",)
    assert not restore(site.url, site.key_file, made, ACTOR, replace=True).rolled_back.narrowed


@pytest.mark.parametrize(
    ("own_group", "joined"),
    [
        ("'Lobby', NULL, NULL", "Everyone"),
        ("'EVERYONE', NULL, NULL", "EVERYONE"),
        ("'everyone', NULL, 'Days'", "Everyone (all doors)"),
    ],
)
def test_whoever_had_no_group_keeps_every_door_at_any_hour(empty_site, own_group, joined):
    changes = f"DELETE FROM memberships; INSERT INTO access_groups VALUES ({own_group});"
    with released_site(empty_site, "0001", changes).open() as store:
        person = people.by_id(store, "007")
        assert person.groups == (joined,)
        assert access.read(store, person.key).permits("vault", local("2030-01-06 03:00"), ZONE)
        assert people.add(store, ACTOR, "008").groups == ()


@pytest.mark.parametrize("version", VERSIONS)
def test_its_backup_restores(site, version):
    site.key_file.write_text(KEY)
    restore(site.url, site.key_file, RELEASED / f"{version}.backup", ACTOR)
    check(site, version)
