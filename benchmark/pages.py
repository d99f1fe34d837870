"""How long each page of the desk takes, as an admin's browser would ask for it."""

from datetime import UTC, datetime, timedelta
from statistics import median

from benchmark.results import Row, compared, timed
from benchmark.service import Running
from benchmark.sites import HISTORY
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
    "/desk/people/{key}",
    "/desk/events",
    "/desk/events?person=7",
    "/desk/events?outcome=granted",
    "/desk/events?outcome=refused",
    "/desk/events?outcome=staff",
    "/desk/events?outcome=alarms",
    "/desk/events?since={day}&until={week_later}",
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
    rows = []
    for page in PAGES:
        times = [[timed(_get, door, page) for door in (small, large)] for _ in range(REPEATS)]
        few, many = map(median, zip(*times, strict=True))
        rows.append(compared(f"`{page}`", many, f"{small.place.people:,} people", few, LIMIT))
    return sorted(rows, key=lambda row: -float(row.ratio))[:SHOWN]


def _get(door: Running, page: str) -> None:
    day = (datetime.now(UTC) - HISTORY / 2).date()
    address = page.format(key=door.place.keys[7], day=day, week_later=day + timedelta(weeks=1))
    door.web.get(address).raise_for_status()  # also for a redirect to the login page
