import json
import re

from enrollment.people import people
from enrollment.privacy import erasure, holds
from kiosk.web import uploads
from kiosk.workflows.importing import Upload
from tests.support.client import Client, fields, words
from tests.support.harness import ACTOR, until
from tests.support.sites import ZONE, import_file, local


def upload(desk, text):
    return desk.submit("/desk/import", files={"file": ("hr.csv", text.encode("cp1252"))})


def confirm(desk, page, **ticked):
    return desk.submit(page.url.path, seen=fields(page)["seen"], confirm="on", **ticked)


def test_each_tab_confirms_what_it_showed(site, desk):
    ada = people.add(site.store, ACTOR, "1", valid_until=local("2041-01-01"))
    first, second = upload(desk, "ID,Until\n1,2040-12-31T23:00Z\n2,"), upload(desk, "ID,Name\n3,Jörg")
    assert "read as windows-1252" in words(second)
    people.edit(site.store, ACTOR, ada.key, valid_until=local("2026-01-01"))
    fresh = confirm(desk, first)
    assert "Nothing was imported" in words(fresh) and "Gain access 1" in words(fresh)
    assert people.get(site.store, ada.key).valid_until == local("2026-01-01")
    with Client(site.url) as other:
        other.log_in("admin")
        assert "used up" in words(confirm(other, second))
    assert "Imported: 1 new" in words(confirm(desk, second))
    assert "Imported: 1 new, 1 changed" in words(confirm(desk, fresh))
    assert "used up" in words(desk.get(fresh.url, follow_redirects=True))

    # Questions, in the order in which they can be put.
    page = upload(desk, "ID,Last day,Status\n4,01/02/2040,Away")
    for cause, answer in [
        ("may hold an end date", ["column", "Last day", "valid_until"]),
        ("is ambiguous", ["date_order", "", "dmy"]),
        ("'Away' is unknown", ["status", "Away", "lapsed"]),
    ]:
        assert cause in words(page)
        page = desk.submit(page.url.path, answer=["", json.dumps(answer)])
    confirm(desk, page)
    assert (people.by_id(site.store, "4").valid_until.month, people.by_id(site.store, "4").suspended) == (
        2,
        True,
    )

    # An erasure reaches the files that wait, and asks about the reasons that it left.
    page = upload(desk, "ID,Name\n3,Jörg")
    holds.place(site.store, ACTOR, "3 laptops", local("2030-01-01"), local("2030-01-02"))
    key = people.by_id(site.store, "3").key
    seen = fields(desk.get(f"/desk/people/{key}"))["seen"]
    left = desk.submit(f"/desk/people/{key}/erase", confirm="3", seen=seen)
    assert "Jörg" not in words(desk.get(page.url, follow_redirects=True))
    desk.submit("/desk/holds/redact", chosen=fields(left)["chosen"])
    assert (holds.active(site.store)[0].reason, erasure.count(site.store)) == ("[redacted] laptops", 1)


def test_every_loss_is_shown_first_and_can_be_undone_at_once(site, desk):
    import_file(site.store, "ID,Name\n" + "".join(f"{n},Member {n:03}\n" for n in range(301)))
    rows = "".join(f"{n},{n + 1},{'active' if n < 250 else 'terminated'}\n" for n in range(300))
    page = upload(desk, f"ID,Card,Status\n{rows}")
    assert "Lose access 50 Gain access 0 Other changes 250" in words(page)
    assert re.findall(r"Member (\d+)", page.text)[:50] == [str(n) for n in range(250, 300)]
    page = confirm(desk, page, suspend_absent="on", allow_mass_change="on")
    assert "Nothing was imported" in words(page) and "Lose access 51" in words(page)
    assert "51 of 301 people would lose" in words(confirm(desk, page, suspend_absent="on"))
    assert "Imported" in words(confirm(desk, page, suspend_absent="on", allow_mass_change="on"))

    def leavers():
        page = desk.get("/desk/suspended").text
        return re.search(r'"seen" value="(\w+)">\s*<header>\s*<h2>Lapsed in', page)[1]

    seen, one = leavers(), people.by_id(site.store, "250").key
    assert "Resumed: 1." in words(desk.submit("/desk/suspended", seen=seen, whom=one))
    assert "Nothing was done" in words(desk.submit("/desk/suspended", seen=seen, everyone="on"))
    assert "Resumed: 49." in words(desk.submit("/desk/suspended", seen=leavers(), everyone="on"))
    assert [person.id for person in people.search(site.store, limit=None) if person.suspended] == ["300"]


def test_an_erasure_elsewhere_takes_a_waiting_file_out_of_memory(site, monkeypatch):
    monkeypatch.setattr(uploads, "WATCH_SECONDS", 0.01)
    key, waiting = people.add(site.store, ACTOR, "1").key, uploads.Uploads()
    waiting.keep(site.store, uploads.Pending("session", "hr.csv", Upload(b"ID,Name\n1,Ada", ZONE)))
    assert len(waiting) == 1
    erasure.erase(site.store, ACTOR, key)
    until(lambda: len(waiting) == 0)
