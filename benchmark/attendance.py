"""How attendance grows with the site: from the log to the last line of CSV, or of the roll call."""

from collections.abc import Callable, Iterator
from datetime import timedelta
from statistics import median

from benchmark.history import HISTORY
from benchmark.results import Row, compared, timed
from benchmark.sites import Building
from enrollment.log.attendance import present, timesheets
from enrollment.roster.spreadsheet import csv_lines
from kiosk.workflows import attendance

REPEATS = 3
MONTH = timedelta(days=30)
SLACK = 1.5  # over the job's own growth: a larger log has deeper indexes, and less of it is cached
ONE_PERSON_LIMIT = 3


def attendance_rows(usual: Building, large: Building) -> Iterator[Row]:
    growth = SLACK * large.people / usual.people
    jobs: list[tuple[str, Callable[[Building], object], float]] = [
        ("Everyone's month, as CSV", lambda place: _csv(place, MONTH), growth),
        (f"Everyone's {HISTORY.days} days, as CSV", lambda place: _csv(place, HISTORY), growth),
        ("One person's month", lambda place: _csv(place, MONTH, place.keys[7]), ONE_PERSON_LIMIT),
        ("The roll call", lambda place: present(place.store, place.settings.site.longest_shift), growth),
    ]
    for what, job, limit in jobs:
        times = [[timed(job, place) for place in (usual, large)] for _ in range(REPEATS)]
        few, many = map(median, zip(*times, strict=True))
        yield compared(what, many, f"{usual.people:,} people", few, limit)


def _csv(place: Building, span: timedelta, person: str | None = None) -> None:
    site, store = place.settings.site, place.store
    period = attendance.pay_period(store, site, since=str((store.now() - span).date()))
    table = attendance.day_table(timesheets(store, period, person), site.zone)
    if len(list(csv_lines(table.header, table.rows))) < 2:
        raise SystemExit("The attendance report is empty.")
