"""How long `people import` takes, and how long it keeps a door from its log."""

import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmark.results import Row, compared, timed
from enrollment.db.sqlite import LOCK_WAIT_SECONDS
from enrollment.db.store import Store
from kiosk.demo.premises import DemoSite

PROGRAM = Path(sys.executable).with_name("hand-kiosk")
PROBE_SECONDS = 0.05
JOBS = {"all new": 2040, "all changed": 2041, "again, unchanged": 2041}  # and the year in which validity ends


def import_rows(cache: Path, few: int, many: int) -> Iterator[Row]:
    small, large = (_measure(cache, people) for people in (few, many))
    for job, (seconds, _) in large.items():
        yield compared(f"`people import`, {job}", seconds, f"{few:,} people", small[job][0], many / few)
    wait = max(wait for _, wait in large.values())
    yield compared(
        "Longest wait for the write lock meanwhile", wait, "a door's limit", LOCK_WAIT_SECONDS, 0.25
    )


def _measure(cache: Path, people: int) -> dict[str, tuple[float, float]]:
    with TemporaryDirectory(dir=cache) as folder:
        site = DemoSite(Path(folder))
        with site.create()[1] as store:
            return {job: _import(site.config, store, people, year) for job, year in JOBS.items()}


def _import(config: Path, store: Store, people: int, year: int) -> tuple[float, float]:
    """The command's seconds, and the longest that another writer had to wait."""
    file = config.with_name("roster.csv")
    rows = (f"E{n};Member {n};{1 + n % 28}.{1 + n % 12}.{year};{n};Active\n" for n in range(people))
    file.write_text("Employee number;Name;End date;Card;Status\n" + "".join(rows))
    line: list[str | Path] = [PROGRAM, "--config", config, "people", "import", file, "--yes"]
    started, waits = time.perf_counter(), [0.0]
    with subprocess.Popen(line, stdout=subprocess.DEVNULL) as command:
        while command.poll() is None:
            waits.append(timed(_take_the_lock, store))
            time.sleep(PROBE_SECONDS)
    if command.returncode:
        raise subprocess.CalledProcessError(command.returncode, command.args)
    return time.perf_counter() - started, max(waits)


def _take_the_lock(store: Store) -> None:
    with store.writing():
        pass
