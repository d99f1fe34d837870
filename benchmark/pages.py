"""How long each page of the desk takes, as an admin's browser would ask for it."""

from datetime import UTC, datetime, timedelta
from statistics import median

from benchmark.history import HISTORY, other_doors_reporting
from benchmark.results import Row, compared, timed
from benchmark.service import Running
from kiosk.demo.premises import ADMIN

REPEATS = 15
LIMIT = 3
SHOWN = 3  # the pages whose time grows most
PAGES = (
    "/desk/",
    "/desk/people",
    "/desk/people?page=2",
    "/desk/people?q=member",
    "/desk/people?q=nobody",
    "/desk/people?group=Everyone",
    "/desk/people/{key}",
    "/desk/events",
    "/desk/events?person=7",
    "/desk/events?outcome=granted",
    "/desk/events?outcome=refused",
    "/desk/events?outcome=staff",
    "/desk/events?outcome=alarms",
    "/desk/events?since={day}&until={week_later}",
    "/desk/events?door=door+1",
    "/desk/events?door=door+1&outcome=staff",
    "/desk/events?door=door+1&person=7",
    "/desk/door?name=door+1",
    "/desk/alarms",
    "/desk/attendance",
    "/desk/attendance?since={day}&until={week_later}",
    "/desk/attendance?since={day}&until={week_later}&totals=1",
    "/desk/attendance?since={day}&person=7",
    "/desk/access/group",
    "/desk/access/group?edit=Everyone",
    "/desk/access/history?door=door+1&since={day}",
    "/desk/access",
    "/desk/enrol",
    "/desk/import",
    "/desk/tuning",
    "/desk/staff",
    "/desk/holds",
    "/door/",
)


def page_rows(small: Running, large: Running) -> list[Row]:
    for door in (small, large):
        door.web.post("/desk/login", data={"login": ADMIN, "password": door.place.password})
    with (
        other_doors_reporting(small.place.store, small.place.people),
        other_doors_reporting(large.place.store, large.place.people),
    ):
        rows = [_row(page, small, large) for page in PAGES]
    return sorted(rows, key=lambda row: -float(row.ratio))[:SHOWN]


def _row(page: str, small: Running, large: Running) -> Row:
    times = [[timed(_get, door, page) for door in (small, large)] for _ in range(REPEATS)]
    few, many = map(median, zip(*times, strict=True))
    return compared(f"`{page}`", many, f"{small.place.people:,} people", few, LIMIT)


def _get(door: Running, page: str) -> None:
    day = (datetime.now(UTC) - HISTORY / 2).date()
    address = page.format(key=door.place.keys[7], day=day, week_later=day + timedelta(weeks=1))
    door.web.get(address).raise_for_status()  # also for a redirect to the login page
