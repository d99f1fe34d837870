import os
import signal
import socket
import subprocess
import sys

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import event, text

from enrollment.crypto.keys import DataKey, write_key_file
from enrollment.db import schema
from enrollment.db.store import create_store, open_store
from enrollment.errors import Damaged, SiteError, Unavailable
from enrollment.log import audit, events
from enrollment.people import people
from tests.support.sites import ACTOR, enroll, ids, new_scans, tamper

on_sqlite = pytest.mark.parametrize("backend", ["sqlite"])
on_postgresql = pytest.mark.parametrize("backend", ["postgresql"])


def test_the_migrations_arrive_at_the_schema(store):
    with store.reading() as tx:
        assert compare_metadata(MigrationContext.configure(tx.db), schema.metadata) == []


def test_a_missing_database_is_never_a_fresh_site(site):
    write_key_file(site.key_file, [DataKey()])
    with pytest.raises(SiteError, match="restore"):
        site.open()
    assert list(site.key_file.parent.iterdir()) == [site.key_file]


def test_a_lost_damaged_or_wrong_key_is_named(site, store):
    site.key_file.unlink()
    with pytest.raises(SiteError, match="is missing"):
        site.open()
    with pytest.raises(SiteError, match="already holds a site"):
        create_store(site.url, site.key_file)
    assert not site.key_file.exists()
    for content, cause in [(b"", "damaged"), (b"\xff\xfe", "damaged"), (b"ab" * 32, "wrong key")]:
        site.key_file.write_bytes(content)
        with pytest.raises(SiteError, match=cause):
            site.open()


def test_a_newer_releases_store_is_left_alone_even_by_a_running_door(site, store):
    tamper(store, "UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(SiteError, match="newer release"):
        site.open()
    with pytest.raises(SiteError, match="upgraded"):
        events.record(store, "granted")


@on_sqlite
def test_opening_imports_nothing_slow(site, store):
    script = (
        "import sys, pathlib, enrollment.db.store as s;"
        "import enrollment.roster.roster, enrollment.biometrics.hands;"
        "s.open_store(sys.argv[1], pathlib.Path(sys.argv[2]));"
        "sys.exit(str({'alembic', 'numpy', 'openpyxl', 'psycopg'} & set(sys.modules) or '') or 0)"
    )
    subprocess.run([sys.executable, "-c", script, site.url, site.key_file], check=True)


@on_sqlite
def test_every_file_is_private_and_is_made_so_again(site, store):
    enroll(store, "1")
    site.key_file.chmod(0o644)
    store.database.file.chmod(0o644)
    site.open().close()
    modes = {file.name: file.stat().st_mode & 0o777 for file in site.key_file.parent.iterdir()}
    assert modes == dict.fromkeys(["kiosk.key", "kiosk.db", "kiosk.db-wal", "kiosk.db-shm"], 0o600)


@on_sqlite
def test_a_door_stops_believing_a_database_that_was_taken_away(store):
    enroll(store, "1")
    store.database.file.unlink()
    with pytest.raises(SiteError, match="missing"):
        people.count(store)


@on_sqlite
def test_a_corrupt_file_is_named(site, store):
    store.close()
    store.database.file.write_bytes(b"not a database" * 100)
    with pytest.raises(Damaged, match="restore"):
        site.open()


def test_a_locked_database_still_reads_and_recovers(site, store, backend, monkeypatch):
    monkeypatch.setattr(f"enrollment.db.{backend}.LOCK_WAIT_SECONDS", 0.1)
    with site.open() as door:
        with store.writing():
            assert people.count(door) == 0
            with pytest.raises(Unavailable, match="locked"):
                events.record(door, "granted")
        events.record(door, "granted")
    assert audit.verify(store).events == 1


@on_sqlite
def test_a_full_disk_loses_nothing_and_recovers(store):
    enroll(store, "1")

    def fill(connection, *_):
        connection.execute("PRAGMA max_page_count = 1")  # which means: no more than it has

    event.listen(store.database.engine, "checkout", fill)
    with pytest.raises(Unavailable, match="full"):
        enroll(store, "2", new_scans(size=50_000))
    event.remove(store.database.engine, "checkout", fill)
    store.close()
    enroll(store, "3", new_scans(size=50_000))
    assert ids(store) == ["1", "3"]
    assert not audit.verify(store).problems


@on_postgresql
def test_a_door_outlives_a_restart_of_the_server(store, postgres):
    enroll(store, "1")
    postgres.stop()
    try:
        with pytest.raises(Unavailable, match="unreachable") as failure:
            people.count(store)
    finally:
        postgres.start()
    assert postgres.password not in str(failure.value)
    assert ids(store) == ["1"]


@on_postgresql
def test_a_frozen_server_is_given_up_on(store, monkeypatch):
    monkeypatch.setattr("enrollment.db.postgresql.ANSWER_SECONDS", 0.3)
    with pytest.raises(Unavailable, match="does not answer"), store.reading() as tx:
        server = tx.db.scalar(text("SELECT pg_backend_pid()"))
        os.kill(server, signal.SIGSTOP)
        try:
            tx.db.execute(text("SELECT 1"))
        finally:
            os.kill(server, signal.SIGCONT)
    monkeypatch.undo()
    assert people.add(store, ACTOR, "1")


def test_a_server_that_accepts_but_never_speaks_is_given_up_on(tmp_path):
    pytest.importorskip("psycopg")
    with socket.create_server(("127.0.0.1", 0)) as mute, pytest.raises(Unavailable, match="timeout"):
        open_store(f"postgresql://kiosk@127.0.0.1:{mute.getsockname()[1]}/site", tmp_path / "key")
