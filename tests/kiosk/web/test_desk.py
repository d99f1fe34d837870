"""What staff do at the desk, over plain HTTP."""

import html
import re
import tomllib
from datetime import UTC, date, datetime, timedelta

import pytest

from enrollment.access import groups
from enrollment.access.groups import Group
from enrollment.errors import Unavailable
from enrollment.log import events
from enrollment.people import people, staff, throttle
from enrollment.privacy import holds
from kiosk.settings.loading import load_settings
from tests.support.client import HOSTILE, PASSWORD, Client, fields, words
from tests.support.harness import ACTOR, until
from tests.support.sites import import_file


def upload(desk, text, **options):
    return desk.submit("/desk/import", files={"file": (HOSTILE, text.encode())}, **options)


def test_a_refused_form_keeps_what_was_typed(site, desk):
    people.add(site.store, ACTOR, "1")
    typed = {
        "id": "1",
        "name": HOSTILE,
        "valid_until": "2040-01-31",
        "valid_until_time": "17:30",
        "card": "5",
    }
    answer = desk.submit("/desk/people/new", **typed)
    assert answer.status_code == 400 and "already in use" in words(answer)
    assert fields(answer).items() >= typed.items()


def test_a_validity_is_in_site_time_and_needs_no_time_of_day(site):
    site.configure(site={"timezone": "Europe/Istanbul"})
    start = datetime(2030, 1, 1, 8, 0, 30, tzinfo=UTC)
    key = people.add(site.store, ACTOR, "1", valid_from=start).key
    with site.in_process(), Client(site.url) as desk:
        desk.log_in("admin")
        for time, end in [("17:30", (14, 30)), ("", (21, 0))]:
            page = desk.press(f"/desk/people/{key}", "Save", valid_until="2040-01-31", valid_until_time=time)
            assert (fields(page)["valid_until"], fields(page)["valid_until_time"]) == ("2040-01-31", time)
            person = people.get(site.store, key)
            assert (person.valid_from, person.valid_until) == (start, datetime(2040, 1, 31, *end, tzinfo=UTC))


def test_a_visitors_pin_is_shown_once_and_opens_the_door(site, door, desk):
    answer = desk.submit("/desk/people/visitor", name="Guest")
    id, pin = re.search(r"ID (\d+) PIN (\d{6})\b", words(answer)).groups()
    assert pin not in words(desk.get(answer.url))
    assert door.submit_pin(id, pin).opened
    assert people.by_id(site.store, id).valid_until - site.store.now() < timedelta(hours=25)


def test_pins_and_their_delay(site, door, desk):
    page = f"/desk/people/{people.add(site.store, ACTOR, '1').key}"
    refused = desk.press(page, "Set PIN", pin="12x45")
    assert "6 to 12 digits" in words(refused) and "12x45" not in refused.text
    desk.press(page, "Set PIN", pin="730518")
    for _ in range(9):
        throttle.fail(site.store, "1")
    assert "must wait 5 minutes" in words(desk.get(page))
    assert "must wait" not in words(desk.submit(f"{page}/clear-delay"))
    assert door.submit_pin("1", "730518").opened
    desk.press(page, "Remove PIN")
    assert not door.submit_pin("1", "730518").opened


def test_export_and_erasure(site, desk):
    person = site.enroll(1, id='a"/ö;b', name=HOSTILE)
    page = f"/desk/people/{person.key}"
    export = desk.submit(f"{page}/export")
    assert export.headers["content-disposition"] == 'attachment; filename="person-a____b.json"'
    assert export.json()["person"]["name"] == HOSTILE and len(export.json()["scans"]) == 2

    assert "No hand is enrolled" in words(desk.press(page, "Erase hands"))
    assert "Nobody was erased" in words(desk.submit(f"{page}/erase", confirm="another"))
    assert "The person is erased" in words(desk.submit(f"{page}/erase", confirm=person.id))
    assert desk.get(page).status_code == 404
    log = words(desk.get("/desk/events"))
    assert events.pseudonym(person.key) in log and "Çağla" not in log


def test_a_hostile_name_is_plain_text_on_every_page(site, desk):
    name = HOSTILE.replace(";", "")
    staff.add(site.store, ACTOR, name, PASSWORD)
    desk.submit("/desk/access/schedule", name=name, hours="Mon 08:00-09:00")
    desk.submit("/desk/access/group", name=name, doors=name, schedule=name)
    desk.submit("/desk/access/holiday", day="2040-01-01", name=name)
    key = people.add(site.store, ACTOR, "=1+1", name=name, groups=[name]).key
    desk.submit("/desk/holds/place", reason=name, since="2030-01-01", until="2030-01-02", person=name)
    desk.submit("/desk/open", reason=name)
    paths = ["", "people", f"people/{key}", f"enrol?person={key}", "access", "events", "holds", "staff"]
    for answer in [*(desk.get(f"/desk/{path}") for path in paths), upload(desk, "ID\n2")]:
        assert "<img" not in answer.text and '<img src=x onerror="alert(1)">' in words(answer), answer.url
    for export in ("people", "events"):
        assert '"\'=1+1"' in desk.submit(f"/desk/{export}/export").text
    assert len(site.events("roster_exported", "events_exported")) == 2


def test_long_lists_come_in_pages(site, desk):
    text = "ID,Name\n" + "".join(f"{n},Member {n:02}\n" for n in range(60))
    import_file(site.store, text)
    for path, onward in ("/desk/people", "Next"), ("/desk/events", "Older"):
        seen, query = [], [""]
        while query:
            page = desk.get(path + query[0].replace("&amp;", "&"))
            seen += re.findall(r"Member \d\d", page.text)
            query = re.findall(rf'href="([^"]*)">{onward}<', page.text)
        assert sorted(seen) == [f"Member {n:02}" for n in range(60)]
    assert re.findall(r"Member \d\d", desk.get("/desk/people?q=mem+07").text) == ["Member 07"]
    assert re.findall(r"Member \d\d", desk.get("/desk/events?person=7").text) == ["Member 07"]
    assert "Several people match" in words(desk.get("/desk/events?person=member"))
    assert "No such events" in words(desk.get("/desk/events?until=2020-01-01T00:00"))


def test_groups_schedules_and_holidays(site, desk):
    assert "not a day" in words(
        answer := desk.submit("/desk/access/schedule", name="Late", hours="Xy 1:00-2:00")
    )
    assert "Xy 1:00-2:00</textarea>" in answer.text
    desk.submit("/desk/access/schedule", name="Late", hours="Sun 22:00-06:00\r\nHol 10:00-12:00")
    desk.submit("/desk/access/group", name="Night", where="listed", doors="main\r\nyard\r\n", schedule="Late")
    assert "exists already" in words(desk.submit("/desk/access/group", name="night", where="everywhere"))
    assert groups.groups(site.store) == [Group("Everyone"), Group("Night", ("main", "yard"), "Late")]
    assert "uses the schedule" in words(desk.press("/desk/access/schedule?edit=Late", "Delete"))
    assert desk.get("/desk/access").text.count('class="open"') == 3  # Sunday night reaches into Monday

    desk.submit("/desk/access/holiday", day="2040-05-01")
    assert list(groups.holidays(site.store)) == [date(2040, 5, 1)]
    desk.press("/desk/access", "Remove 2040")
    desk.press("/desk/access/group?edit=Night", "Delete")
    desk.press("/desk/access/schedule?edit=Late", "Delete")
    assert not (groups.holidays(site.store) or groups.schedules(site.store))
    assert groups.groups(site.store) == [Group("Everyone")]


def test_opening_once_needs_a_reason_and_no_lockdown(site, desk):
    assert "reason is empty" in words(desk.submit("/desk/open", reason=" "))
    desk.submit("/desk/lockdown/on")
    assert "Not opened: lockdown" in words(desk.submit("/desk/open", reason="A parcel"))
    assert not site.twin.pulses
    desk.press("/desk/", "Lift lockdown")
    desk.submit("/desk/open", reason="A parcel")
    [grant] = site.events("granted")
    assert (grant.actor, grant.note, len(site.twin.pulses)) == ("admin", "A parcel", 1)


def test_staff_accounts_and_holds(site, desk):
    desk.submit("/desk/staff/add", login="clerk", password=PASSWORD, role="staff")
    assert "last admin" in words(desk.submit("/desk/staff/remove?account=admin"))
    with Client(site.url) as clerk:
        clerk.log_in("clerk")
        change = {"new_password": "a better one", "repeated_password": "a better one"}
        assert "Wrong login" in words(clerk.submit("/desk/password", password="not the old", **change))
        assert "password is changed" in words(clerk.submit("/desk/password", password=PASSWORD, **change))
        assert clerk.log_in("clerk", "a better one").status_code == 303
        assert desk.submit("/desk/staff/reset", **change).status_code == 404  # no account is the default
        page = desk.get("/desk/staff/reset?account=clerk")
        assert "A new password for clerk" in words(page)
        assert "clerk has the new password" in words(desk.press(page, "Reset", **change))
        assert clerk.get("/desk/").status_code == 303
    desk.press("/desk/staff", "Remove clerk")
    assert [account.login for account in staff.everyone(site.store)] == ["admin"]

    desk.submit("/desk/holds/place", reason="Theft", since="2030-01-01T08:00", until="2030-01-01T09:00")
    [hold] = holds.active(site.store)
    assert hold.until - hold.since == timedelta(hours=1)
    assert "No holds" in words(desk.submit(f"/desk/holds/{hold.id}/release"))


def test_a_doubtful_clock_is_shown_until_confirmed(site, door, desk):
    door.store.now = lambda: datetime.now(UTC) + timedelta(days=400)
    desk.log_in("admin")
    old = desk.get("/desk/people")
    assert "Check the clock" in words(old)
    assert "Check the clock" in words(desk.press(old, "The clock is right", seen="another day"))
    assert "Check the clock" not in words(desk.press(old, "The clock is right"))


def test_faults_are_plain_pages(site, door, desk, monkeypatch):
    site.twin.unplug()
    cause = until(lambda: door.health().faults.get("relay"))
    assert "Out of service" in words(desk.get("/desk/"))
    assert "Relay has a fault" in words(desk.get("/desk/tuning")), cause

    def unreachable(*_):
        raise Unavailable("The database is out of reach.")

    monkeypatch.setattr(door.store.database.__class__, "transaction", unreachable)
    for answer in desk.get("/desk/people"), desk.log_in("admin"):
        assert answer.status_code == 503 and "out of reach" in words(answer)
    assert desk.get("/door/").status_code == 200
    monkeypatch.undo()


def test_tuning_shows_the_curves_and_gives_lines_that_work(site, door, desk):
    assert "No curves yet" in words(desk.get("/desk/tuning"))
    for person in range(4):
        site.enroll(person)
    until(lambda: len(door.recognizer().model.fitted_on) == 4)
    page = desk.get("/desk/tuning")
    assert f"In force {door.recognizer().thresholds['identify'].value:.3f}" in words(page)
    assert page.text.count("<polyline") == 4 and "Equal error: 0%" in words(page)

    for one_in, threshold, expected in [
        ("10000", "-0.5", "would refuse"),
        ("5", "", "from 20"),
        ("99", "x", "-1"),
    ]:
        assert expected in words(desk.get("/desk/tuning", params={"one_in": one_in, "threshold": threshold}))

    page = desk.get("/desk/tuning", params={"mode": "id+hand", "one_in": "1,000,000", "threshold": "0,999"})
    assert "would be 0.999 , stricter than now" in words(page) and "turn away 100%" in words(page)
    (file := site.folder / "tried.toml").write_text(re.search("<pre>(.*)</pre>", page.text, re.DOTALL)[1])
    matching = load_settings(file).matching
    assert (matching.verify_threshold, matching.max_stranger_rate) == (0.999, pytest.approx(1e-6))


def test_tuning_lines_are_ones_that_a_reload_accepts(site):
    site.configure(matching={"verify_threshold": 0.15})
    with site.in_process() as door, Client(site.url) as desk:
        desk.log_in("admin")
        for one_in in ("30,000", "700,000,000,000"):
            page = desk.get("/desk/tuning", params={"mode": "hand", "one_in": one_in})
            site.configure(
                **tomllib.loads(html.unescape(re.search("<pre>(.*)</pre>", page.text, re.DOTALL)[1]))
            )
            door.reload(site.settings)
            assert fields(desk.get("/desk/tuning"))["one_in"] == one_in
    assert "verify_threshold is too loose" in words(page)
