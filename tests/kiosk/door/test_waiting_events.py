"""Events that the database cannot take just now."""

import os
import resource
import signal
from datetime import UTC, datetime

import pytest

from enrollment.log import audit
from enrollment.log.catalogue import Kind
from enrollment.log.chain import LogEntry
from enrollment.offline.spool import Spool
from kiosk.door.entrance import own_folder
from kiosk.door.store import backlog
from tests.support import faults
from tests.support.forked import forked
from tests.support.harness import until

SHUT = 2


def force_door(site):
    site.twin.inputs = set()
    until(lambda: site.metrics()["events_total door_forced"])


def spool(site):
    return Spool(own_folder(site.config), site.store.key_file)


@pytest.fixture
def wired(site):
    site.configure(relay={"contact_input": SHUT})
    site.twin.inputs = {SHUT}
    return site


def test_they_outlast_a_kill_and_arrive_once_with_their_own_time(wired):
    site, file = wired, own_folder(wired.config) / "events"
    with forked(site, "run") as daemon:
        until(lambda: site.wait_until_ready().events("started") and not file.stat().st_size)
        with faults.database_locked(site):
            force_door(site)
            forced_by = datetime.now(UTC)
            until(lambda: file.stat().st_size)
            daemon.kill()
            daemon.join()
    waiting = file.read_bytes()
    assert b"door_forced" not in waiting
    for _ in range(2):  # as after a crash between the log's commit and emptying the file
        file.write_bytes(waiting)
        with site.in_process():
            pass
    [forced] = site.events("door_forced")
    assert forced.time < forced_by
    assert (len(site.events("unclean_stop")), site.events("events_missing"), file.stat().st_size) == (
        1,
        [],
        0,
    )
    assert "intact" in site.cli("log", "verify").output


def test_if_the_disk_is_full_too_the_log_says_afterwards_that_some_are_missing(wired):
    site = wired
    with forked(site, "run") as daemon:
        site.wait_until_ready()
        resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (0, 0))
        force_door(site)
        os.kill(daemon.pid, signal.SIGTERM)
        daemon.join(30)
    for _ in range(2):
        with site.in_process():
            pass
    assert (site.events("door_forced"), len(site.events("events_missing"))) == ([], 1)
    assert "some never reached the log" in site.cli("log", "verify").output
    assert not audit.verify(site.store).problems


def test_a_damaged_line_costs_one_event_and_is_told(site):
    entries = [LogEntry(datetime.now(UTC), Kind.EXIT_PRESSED, note=f"Typed {n}") for n in range(3)]
    first = spool(site)
    first.open()
    first.append(entries[:2])
    file = own_folder(site.config) / "events"
    file.write_bytes(file.read_bytes()[:-9])
    first.append(entries[2:])
    found = spool(site).open()
    assert (found.entries, found.lost) == ([entries[0], entries[2]], True)


def test_beyond_the_limit_the_lost_are_counted(site, monkeypatch):
    monkeypatch.setattr(backlog, "LIMIT", 2)
    waiting = backlog.Backlog(spool(site), site.store.now)
    for _ in range(5):
        waiting.add(LogEntry(site.store.now(), Kind.EXIT_PRESSED))
    waiting.remove(waiting.next(10))
    [told] = waiting.next(10).values()
    assert (told.kind, told.detail[:2]) == ("events_missing", "3:")
