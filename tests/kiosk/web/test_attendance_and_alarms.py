"""Attendance and alarms at the desk and on the command line. One daemon serves them all."""

import csv
import json
from datetime import UTC, datetime, timedelta

import pytest

from enrollment.log import alarms, chain
from enrollment.people import people
from tests.kiosk.web.conftest import staffed
from tests.support.client import HOSTILE, Client, words
from tests.support.harness import ACTOR


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with (
        staffed(tmp_path_factory.mktemp("site"), site={"timezone": "Europe/Berlin"}) as site,
        site.in_process(),
    ):
        yield site


@pytest.fixture(scope="module")
def desk(site):
    with Client(site.url) as client:
        client.log_in("admin")
        yield client


def log(store, *entries):
    with store.writing() as tx:
        tx.entries.extend(entries)


def test_hours_for_payroll_are_the_same_at_the_desk_and_from_the_command(site, desk):
    ada = people.add(site.store, ACTOR, "007", name="=Ada").key
    bob = people.add(site.store, ACTOR, "8", name=HOSTILE).key
    night = datetime(2025, 10, 25, 20, tzinfo=UTC)  # the clocks go back
    log(
        site.store,
        chain.LogEntry(night, "punched_in", person=ada),
        chain.LogEntry(night + timedelta(hours=9), "punched_out", person=ada),
        chain.LogEntry(night, "punched_in", person=bob),
        chain.LogEntry(site.store.now(), "punched_in", person=bob),
    )
    period = ("--since", "2025-10-01", "--until", "2025-10-25")
    printed = site.cli("attendance", *period, "--csv").stdout_bytes
    assert list(csv.reader(printed.decode("utf-8-sig").splitlines())) == [
        ["ID", "Name", "Date", "First in", "Last out", "Hours", "Visits", "Note"],
        ["8", HOSTILE, "2025-10-25", "2025-10-25 22:00:00", "", "", "1", "missing out"],
        ["007", "'=Ada", "2025-10-25", "2025-10-25 22:00:00", "2025-10-26 06:00:00", "9.0", "1", ""],
    ]
    page = desk.get("/desk/attendance?since=2025-10-01&until=2025-10-25")
    assert "=Ada 007 Sat 25 Oct 2025 22:00 06:00 Sun 9.00" in words(page)
    assert "Missing out" in words(page) and "<img" not in page.text
    assert desk.press(page, "Export").content == printed
    assert len(site.events("attendance_exported")) == 2

    assert "=Ada 007 1 1 9.00" in words(desk.get("/desk/attendance?since=2025-10-25&totals=1"))
    totals = site.cli(
        "attendance", "--since", "2025-10-25", "--until", "9999-12-31", "--totals", "--person", "8"
    )
    assert totals.stdout.split()[-4:] == ["2", "2", "0.00", "1"]
    assert "Still in" in words(desk.get("/desk/attendance"))
    for roll_call in (
        words(desk.get("/desk/attendance/present")),
        site.cli("attendance", "--present").stdout,
    ):
        assert HOSTILE in roll_call and "Ada" not in roll_call
    assert "ends before it starts" in words(desk.get("/desk/attendance?since=2025-02-01&until=2025-01-01"))


def test_an_alarm_leads_every_page_until_it_is_acknowledged(site, desk):
    lab = site.store.at("Lab")
    log(lab, chain.LogEntry(lab.now(), "door_forced"))
    page = desk.get("/desk/people")
    assert words(page).index("Door forced open: Lab") < words(page).index("on the roster")
    assert "Door forced open: Lab" in words(desk.get("/desk/alarms/banners"))
    assert "Door forced" in words(desk.get("/desk/events?door=lab")).split("Filter")[1]
    assert "Door forced" not in words(desk.get("/desk/events?door=main")).split("Filter")[1]

    log(lab, chain.LogEntry(lab.now(), "door_forced"))
    again = desk.press(page, "Acknowledge")
    assert "has happened again" in words(again) and "2 times in all" in words(again)
    assert "0 alarms waiting" in words(desk.press(desk.get("/desk/alarms"), "Acknowledge"))
    assert "forced" not in words(desk.get("/desk/people"))

    for switch in ("on", "off"):
        site.cli("lockdown", switch)
    [listed] = map(json.loads, site.cli("alarms", "list", "--json").stdout.splitlines())
    assert "Lockdown ordered from main" in site.cli("alarms", "ack", listed["number"]).stdout
    assert not alarms.standing(site.store)
    assert "door_forced" in site.cli("alarms", "list", "--all").stdout
    assert site.cli("alarms", "ack", 99).exit_code == 1
