"""Admin-only groups, who could enter, and the backup's age, through the desk and the commands."""

import csv
from datetime import UTC, datetime, timedelta

from enrollment.access import groups
from enrollment.people import people, staff
from tests.support.client import HOSTILE, PASSWORD, Client, words
from tests.support.harness import ACTOR


def test_an_admin_reserves_a_group_and_later_asks_who_had_it(site, desk):
    staff.add(site.store, ACTOR, "clerk", PASSWORD)
    desk.submit("/desk/access/group", name="IT", where="listed", doors="Server room", admin_only="true")
    desk.press("/desk/access/group?edit=IT", "Save group")
    assert site.cli("groups", "set", "IT", "--schedule", "").exit_code == 0
    assert [group.admin_only for group in groups.groups(site.store)] == [False, True]

    page = f"/desk/people/{people.add(site.store, ACTOR, '1', name=HOSTILE).key}"
    with Client(site.url) as clerk:
        clerk.log_in("clerk")
        assert "Only an admin may put someone into 'IT'" in words(clerk.press(page, "Save", groups="IT"))
        desk.press(page, "Save", groups="IT")
        clerk.press(page, "Save", groups=[])
        assert "groups: IT → none" in words(clerk.get(page)).replace("Groups", "groups")

        asked = {"door": "Server room", "since": str(datetime.now(UTC).date() - timedelta(days=2))}
        answer = clerk.get("/desk/access/history", params=asked)
        assert "1 person" in words(answer) and HOSTILE in words(answer) and "<img src=x" not in answer.text
        assert "Say when" in words(clerk.get("/desk/access/history", params={"door": "main"}))

    exported = desk.submit("/desk/access/history/export", **asked).text
    _, row = csv.reader(exported.splitlines())
    assert (row[0], *row[4:]) == ("1", "IT", "any hour", "0")
    assert (
        site.cli("log", "who", "--door", "server ROOM", "--since", asked["since"], "--csv").stdout.count("IT")
        == 1
    )


def test_the_first_page_says_how_old_the_last_backup_is(site, desk):
    assert "No backup has been made yet" in words(desk.get("/desk/"))
    assert site.cli("backup").exit_code == 0
    assert "The last backup is under 2 hours old" in words(desk.get("/desk/"))
    assert len(list((site.folder / "backups").iterdir())) == 1
