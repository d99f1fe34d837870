"""A site's doors, and the log that they would have written: shifts, with the usual mishaps between."""

import random
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from enrollment.access import doors
from enrollment.access.doors import REPORT_SECONDS, DoorReport
from enrollment.db.store import Store
from enrollment.log.chain import LogEntry

HISTORY = timedelta(days=300)
PEOPLE_A_DOOR = 200
SHIFT = timedelta(hours=8)
PASSAGE = ("granted", "relay_confirmed")
FORGETFUL = 0.02  # the share of shifts with no punch out
MISHAPS = {"retry": 0.25, "no_match": 0.1, "refused": 0.03, "door_forced": 0.001}  # for each shift
EVENTS_A_SHIFT = (len(PASSAGE) + 1) * (2 - FORGETFUL) + sum(MISHAPS.values())
SHIFTS_A_BATCH = 2000


def door_names(store: Store, people: int) -> list[str]:
    """The first is the store's own. Even the smallest site has two, so that its pages have the same parts."""
    return [store.door, *(f"door {number}" for number in range(1, max(2, people // PEOPLE_A_DOOR)))]


def write(store: Store, keys: list[str], events: int, since: datetime) -> None:
    """Shifts begin around the clock, so a third of them cross midnight."""
    draw, names = random.Random(0), door_names(store, len(keys))
    shifts = round(events / EVENTS_A_SHIFT)
    for first in range(0, shifts, SHIFTS_A_BATCH):
        by_door: dict[str, list[LogEntry]] = defaultdict(list)
        for number in range(first, min(first + SHIFTS_A_BATCH, shifts)):
            start = since + (HISTORY - SHIFT) * number / shifts
            by_door[draw.choice(names)] += _shift(draw, keys[number % len(keys)], start)
        for name, entries in by_door.items():
            with store.at(name).writing() as tx:
                tx.entries.extend(sorted(entries, key=lambda entry: entry.time))


@contextmanager
def other_doors_reporting(store: Store, people: int) -> Iterator[None]:
    """As their kiosks would, spread over the interval."""
    names, done = door_names(store, people)[1:], threading.Event()

    def report_all(pause: float) -> None:
        for name in names:
            doors.report(store.at(name), name, DoorReport(open=False))
            done.wait(pause)

    def go_on() -> None:
        while not done.is_set():
            report_all(REPORT_SECONDS / len(names))

    report_all(0)
    thread = threading.Thread(target=go_on)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def _shift(draw: random.Random, key: str, start: datetime) -> list[LogEntry]:
    entries = [LogEntry(start, kind, person=key) for kind in (*PASSAGE, "punched_in")]
    if draw.random() > FORGETFUL:
        entries += [LogEntry(start + SHIFT, kind, person=key) for kind in (*PASSAGE, "punched_out")]
    return entries + [
        LogEntry(start, kind, person=key if kind == "refused" else None)
        for kind, share in MISHAPS.items()
        if draw.random() < share
    ]
