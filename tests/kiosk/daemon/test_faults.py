"""Whatever breaks: no unlock without a grant, a plain cause, and recovery with nobody's help."""

import fcntl
import os
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import select

from enrollment.db import schema
from enrollment.log import audit
from enrollment.people import people
from kiosk.demo.hands import empty_glass
from tests.support import faults
from tests.support.harness import Site, hand, until


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    scanner = {"trigger": "presence", "deadline_seconds": 2, "device": "PNM file reader"}
    with Site(tmp_path_factory.mktemp("faults"), "sane") as site:
        site.configure(scanner=scanner)
        show_only(site, "pnm:0")
        site.enroll(1)
        site.add_with_pin("pin")
        site.start().lift()
        yield site


@pytest.fixture
def site(shared):
    """Each test ends with the door working again, and every pulse accounted for."""
    yield shared
    until(lambda: not shared.faults())
    assert shared.get("/healthz").status_code == 200
    shared.lift()
    assert shared.present(hand(1, 5)).kind == "granted"
    shared.lift()
    until(lambda: not shared.twin.unlocked)
    assert len(shared.twin.pulses) == len(shared.events("granted"))
    assert len(shared.events("fault")) == len(shared.events("recovered"))
    assert not audit.verify(shared.store).problems


def show_only(site, name):
    """The backend has two devices of one model."""
    hidden = "".join(f"hide {other}\n" for other in ("pnm:0", "pnm:1") if other != name)
    (site.folder / "sane.d" / "dll.aliases").write_text(hidden)


def out_of_service(site, part):
    cause = until(lambda: site.faults().get(part))
    assert site.get("/healthz").status_code == 503
    return cause


@pytest.mark.parametrize("fault", [faults.relay_unplugged, faults.relay_silent, faults.relay_garbled])
def test_without_the_relay_nothing_is_granted_or_saved_for_later(site, fault):
    with fault(site):
        assert "Check" in out_of_service(site, "relay")
        outcome = site.present(hand(1, 5))
        assert (outcome.kind, outcome.person_id) == ("out_of_service", "1")
        assert site.cli("open", "--reason", "Test").exit_code == 1
        assert site.metrics()["part_up relay"] == 0


def test_a_hung_scanner_leaves_the_keypad_alive(site):
    with faults.scanner_hung(site):
        assert "did not answer" in out_of_service(site, "scanner")
        assert site.outcome_of(lambda: site.type_pin("pin")).kind == "granted"


def test_a_crashed_scanner_comes_back_and_the_hand_left_on_it_gets_no_second_grant(site):
    site.present(hand(1, 5))
    outcomes, recoveries = len(site.outcomes()), len(site.events("recovered"))
    with faults.scanner_crashed(site):
        until(lambda: len(site.events("recovered")) > recoveries)
    site.let_scans_pass()
    assert len(site.outcomes()) == outcomes


def test_half_a_scan_is_one_retry_and_no_fault(site):
    site.place(empty_glass())
    before = len(site.outcomes())
    with faults.half_a_scan(site):
        site.let_scans_pass(5)
        assert not site.faults()
    assert [event.reason for event in site.outcomes()[before:]] == ["incomplete"]


def test_a_scanner_that_vanishes_is_found_again_under_another_name(site):
    show_only(site, None)
    with faults.scanner_crashed(site):
        until(lambda: "PNM file reader" in site.faults().get("scanner", ""))
    show_only(site, "pnm:1")
    until(lambda: "pnm:1" in site.health()["scanner"])


@pytest.mark.parametrize(("fault", "cause"), [(faults.disk_full, "full"), (faults.database_locked, "locked")])
def test_a_grant_that_cannot_be_logged_opens_nothing_and_is_logged_later(site, fault, cause):
    pulses, before = len(site.twin.pulses), len(site.outcomes())
    with fault(site):
        site.place(hand(1, 5))
        assert cause in out_of_service(site, "log")
    [outcome] = until(lambda: site.outcomes()[before:])
    assert (outcome.kind, outcome.person_id, len(site.twin.pulses)) == ("out_of_service", "1", pulses)


def test_a_clock_set_back_is_shown_and_bars_a_visitor(site):
    site.add_with_pin("visitor", valid_until=datetime.now(UTC) + timedelta(days=1))
    with faults.clock_jumped(site):
        until(lambda: "clock" in site.health()["warnings"])
        assert site.outcome_of(lambda: site.type_pin("visitor")).reason == "clock wrong"


def test_a_latching_relay_is_locked_on_time_under_a_locked_database_and_first_after_a_replug(tmp_path):
    with Site(tmp_path, board="lcus", door={"unlock_seconds": 1}) as site:
        site.enroll(1)
        site.twin.unplug()  # absent at boot
        site.start()
        assert "does not exist" in out_of_service(site, "relay")
        site.twin.plug()
        until(lambda: not site.faults())
        site.present(hand(1, 5))
        with faults.database_locked(site):
            site.place(hand(2, 5))  # something to log
            until(lambda: not site.twin.unlocked, 4)

        site.reload(door={"unlock_seconds": 60})
        site.present(hand(1, 5))
        with faults.relay_unplugged(site):
            out_of_service(site, "relay")
            assert site.twin.unlocked
        until(lambda: not site.twin.unlocked, 10)
        assert len(site.twin.pulses) == 2


def test_a_terminal_that_takes_no_more_output_does_not_hold_the_door(tmp_path):
    reading, writing = os.pipe()
    os.write(writing, bytes(fcntl.fcntl(writing, fcntl.F_GETPIPE_SZ)))
    with Site(tmp_path, board="lcus") as site, os.fdopen(reading):
        site.enroll(1)
        site.start(output=os.fdopen(writing, "w")).present(hand(1, 5))
        until(lambda: site.twin.pulses and not site.twin.unlocked, 10)


def test_retention_runs_by_itself_but_not_on_a_clock_that_has_jumped(tmp_path, monkeypatch):
    monkeypatch.setattr("kiosk.daemon.maintenance.TICK_SECONDS", 0.05)
    with Site(tmp_path, retention={"hands_unused_days": 1}) as site:
        with faults.clock_jumped(site, timedelta(days=2)), monkeypatch.context() as patch:
            patch.setattr(site.store, "now", lambda: datetime.now(UTC) - timedelta(days=2))
            old = site.enroll(1).key
        recent = site.enroll(2).key
        with faults.clock_jumped(site, timedelta(days=400)), site.in_process() as door:
            assert "retention waits" in door.health().warnings["clock"]
            until(lambda: steady_seconds(site) > 0.2)  # it has ticked several times
            assert people.get(site.store, old).hands
        with site.in_process():
            until(lambda: not people.get(site.store, old).hands)
            assert site.present(hand(1, 5)).kind == "no_match"
        assert people.get(site.store, recent).hands


def steady_seconds(site):
    with site.store.reading() as tx:
        return tx.db.scalar(select(schema.site.c.steady_seconds))
