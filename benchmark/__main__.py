"""Measure speed and memory, and print the tables of docs/speed.md. Exits 1 if a target is missed."""

import argparse
import os
import platform
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from benchmark import (
    api,
    attendance,
    decisions,
    history,
    imports,
    offline,
    pages,
    rival,
    service,
    sites,
    wait,
)
from benchmark.results import HEADER, Row, compared, progress
from benchmark.service import Figures
from benchmark.sites import Building, Probes
from drivers.scanners.images import read_image
from kiosk.recognition.placement import use_one_thread

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "hand-kiosk-benchmark"
REAL_HANDS = Path(__file__).resolve().parents[2] / "shared" / "hands"
EVENTS_EACH = 100
MAX_MEGABYTES = 1000
TROUBLED_EVERY = 3  # of the members


@dataclass(frozen=True)
class Sizes:
    small: int  # people, for the pages
    usual: int
    large: int
    probes: int  # members, and as many strangers
    searches: int  # for the shortlist's loss


FULL, QUICK = Sizes(100, 500, 10_000, 100, 1000), Sizes(50, 100, 1000, 20, 100)


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmark", description=__doc__)
    parser.add_argument("--quick", action="store_true", help=f"{QUICK.large:,} people, not {FULL.large:,}")
    parser.add_argument("--cache", type=Path, default=CACHE, help="for templates, MediaPipe and the sites")
    parser.add_argument("--hands", type=Path, default=REAL_HANDS, help="real hands, used if present")
    options = parser.parse_args()
    sizes, cache = QUICK if options.quick else FULL, options.cache.resolve()
    use_one_thread()
    mediapipe = rival.install(cache)
    print(f"{_processor()}, {os.cpu_count()} cores, Python {platform.python_version()}.")
    rows = _table("The wait at the door, on a simulated flatbed", wait.wait_rows())
    with ExitStack() as stack:
        small, usual, large = (
            stack.enter_context(sites.building(cache, people, EVENTS_EACH * people))
            for people in (sizes.small, sizes.usual, sizes.large)
        )
        scans = sites.probes(usual.people, sizes.probes)
        figures = []
        for place in (usual, large):
            progress(f"Running the daemon for {place.people:,} people")
            with service.running(place) as door:
                figures.append(service.measure(door, scans))
        scans |= sites.troubled(scans["members"][::TROUBLED_EVERY])
        if real := sorted(options.hands.glob("flatbed/*/*")):
            scans["real flatbed scans, as strangers"] = [read_image(file).pixels for file in real]
        rows += _table("Scan to decision", _decision_rows(usual, large, figures, scans, mediapipe))
        rows += _table(f"Upkeep at {large.people:,} people", _upkeep_rows(usual, large, figures))
        rows += _table(
            f"Search among {large.people:,} people",
            decisions.shortlist_loss(large, sizes.searches, options.hands),
        )
        rows += _table(f"Offline at {large.people:,} people", offline.offline_rows(large))
        rows += _table("Light commands", service.light_commands(usual))
        with service.running(small) as few, service.running(large) as many:
            events, doors = EVENTS_EACH * large.people, len(history.door_names(large.store, large.people))
            title = (
                f"The pages that slow most at {doors} doors, {large.people:,} people and {events:,} events"
            )
            rows += _table(title, pages.page_rows(few, many))
            rows += _table(
                f"The API at {large.people:,} people and {events:,} events", api.api_rows(few, many)
            )
        title = f"Attendance at {large.people:,} people and {events:,} events"
        rows += _table(title, attendance.attendance_rows(usual, large))
    title = f"Importing {sizes.large:,} people"
    rows += _table(title, imports.import_rows(cache, sizes.usual, sizes.large))
    return int(any(row.met is False for row in rows))


def _decision_rows(
    usual: Building, large: Building, figures: list[Figures], scans: Probes, mediapipe: Path
) -> Iterator[Row]:
    ours, landmarks = decisions.seconds([usual, large], scans, mediapipe)
    few, many = f"{usual.people:,} people", f"{large.people:,} people"
    for kind in scans:
        paths = {"door's code": ours[kind]}
        if kind in figures[0].match:
            paths["daemon"] = [one.match[kind] for one in figures]
            paths["`identify`, each file"] = [one.identify[kind] for one in figures]
        for path, (at_usual, at_large) in paths.items():
            most = 0.5 if kind == "members" else 1
            yield compared(
                f"{few}, {kind}, {path}",
                at_usual,
                "MediaPipe",
                median(landmarks[kind] or landmarks["members"]),
                most,
            )
            yield compared(f"{many}, {kind}, {path}", at_large, few, at_usual, 2)
    yield compared(
        f"{many}, on to the logged grant and the relay", figures[1].relay, few, figures[0].relay, 2
    )


def _upkeep_rows(usual: Building, large: Building, figures: list[Figures]) -> Iterator[Row]:
    few, many = figures
    for what, at_large, at_usual in [
        ("Start to ready", many.ready, few.ready),
        ("`enroll` one more person", many.enrol, few.enrol),
        ("Refit", large.refit_seconds, usual.refit_seconds),
        ("`calibrate`", many.calibrate, few.calibrate),
        ("`identify`, start to first answer", many.identify_first, few.identify_first),
    ]:
        yield compared(what, at_large, f"{usual.people:,} people", at_usual, large.people / usual.people)
    during = "during `enroll`, the refit and `calibrate`"
    yield compared(f"Median decision {during}", median(many.busy), "otherwise", median(many.idle))
    yield compared(
        f"Slowest of those {len(many.busy)} decisions", max(many.busy), "otherwise", max(many.idle)
    )
    for what, at_large, at_usual in [
        ("The daemon's peak resident memory", many.megabytes, few.megabytes),
        ("The same during a refit, with its child's", many.refit_megabytes, few.refit_megabytes),
    ]:
        against, target = f"{usual.people:,} people: {at_usual:.0f} MB", f"under {MAX_MEGABYTES:,} MB"
        yield Row(
            what,
            f"{at_large:.0f} MB",
            against,
            f"{at_large / at_usual:.2f}",
            target,
            at_large < MAX_MEGABYTES,
        )


def _table(title: str, rows: Iterable[Row]) -> list[Row]:
    progress(title)
    measured = list(rows)
    print(f"\n### {title}\n", HEADER, *measured, sep="\n", flush=True)
    return measured


def _processor() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    return next(
        (line.partition(": ")[2] for line in lines if line.startswith("model name")), platform.machine()
    )


if __name__ == "__main__":
    raise SystemExit(main())
