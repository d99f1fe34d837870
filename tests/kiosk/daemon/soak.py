"""Many placements and injected faults against the real daemon: python -m tests.kiosk.daemon.soak [PLACEMENTS]

The scanner is SANE's `pnm` backend, started by a button on the Modbus twin. Every moment unlocked must
belong to a logged grant or unlock, nobody else may be granted, and the daemon must not grow.
"""

import bisect
import itertools
import random
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

from drivers.outputs.modbus import READ_INPUTS
from enrollment.access import lockdown
from enrollment.log import audit, events
from enrollment.log.catalogue import Outcome
from enrollment.people import people
from enrollment.privacy import erasure
from kiosk.daemon import control
from kiosk.daemon.messages import LockDown
from kiosk.demo.hands import empty_glass
from kiosk.door.lock.controller import UNLOCK_PULSE_SECONDS
from tests.support import faults
from tests.support.harness import ACTOR, UNLOCK_SECONDS, Site, hand, until

BUTTON = 1
MEMBERS, SUSPENDED, STRANGERS, NEWCOMER = range(1, 7), 7, (8, 9), 10
WARM_UP = 0.25  # of the placements, before the daemon's size is first taken
# Connection pools and allocators fill up, and a refit may be under way.
ALLOWED_GROWTH = {"megabytes": 20, "descriptors": 8, "threads": 2, "children": 1}


@contextmanager
def reloaded(site):
    site.reload()
    yield


@contextmanager
def roster_changed(site):
    key = site.enroll(NEWCOMER).key
    yield
    erasure.erase(site.store, ACTOR, key)


@contextmanager
def outage(site):
    until(lambda: site.health()["has_copy"])
    with faults.database_unreachable(site):
        yield
        until(lambda: site.health()["offline"])
    until(lambda: not site.health()["offline"])


def unlock(site):
    end = datetime.now(UTC) + timedelta(hours=1)
    assert site.cli("unlock", "--until", end.isoformat(), "--reason", "Soak").exit_code == 0


@contextmanager
def unlocked(site):
    unlock(site)
    yield
    assert site.twin.unlocked
    assert site.cli("unlock", "--end").exit_code == 0
    assert not site.twin.unlocked


@contextmanager
def unlocked_until_a_lockdown(site):
    """The lockdown is given while the door is cut off."""
    unlock(site)
    yield
    with outage(site):
        until(lambda: site.health()["offline"])
        assert site.twin.unlocked
        control.ask(site.config, LockDown(actor=ACTOR))
        until(lambda: not site.twin.unlocked)
    until(lambda: lockdown.is_on(site.store))
    lockdown.switch(site.store, ACTOR, False)
    until(lambda: not site.health()["lockdown"])


SPARING = (outage, unlocked, unlocked_until_a_lockdown)  # these must cost nobody their entry
QUICK_FAULTS = [
    *(faults.relay_unplugged, faults.relay_silent, faults.relay_garbled),
    *(faults.scanner_crashed, faults.half_a_scan, faults.disk_full, faults.clock_jumped),
    *(reloaded, roster_changed, *SPARING),
]
ALL_FAULTS = [*QUICK_FAULTS, faults.scanner_hung, faults.database_locked]


def soak(folder, placements, fault_every=100, kinds=ALL_FAULTS):
    chance, outcomes, sizes, injected = random.Random(0), Counter(), [], itertools.cycle(kinds)
    with Site(folder, "sane", relay={"trigger_input": BUTTON}) as site:
        site.configure(scanner={"trigger": "input", "deadline_seconds": 3})
        pictures = prepare(site)
        faults.behind_a_link(site)
        site.configure(store={"offline_hours": 1})
        site.start()
        for number in range(1, placements + 1):
            picture, owner, expected = chance.choice(pictures)
            (folder / "next.ppm").unlink(missing_ok=True)
            (folder / "next.ppm").hardlink_to(picture)
            (folder / "next.ppm").replace(site.glass.file)
            fault = None if number % fault_every else next(injected)
            outcome = attempt(site, fault)
            outcomes[outcome.kind] += 1
            excused = ("retry", "out_of_service") if fault not in (None, *SPARING) else ()
            assert outcome.kind in (expected, *excused), outcome
            assert outcome.kind != "granted" or outcome.person_id == owner, outcome
            if number in (int(WARM_UP * placements), placements):
                sizes.append(size(site))
            if number % 1000 == 0:
                print(number, size(site), flush=True)
        assert site.stop() == 0
        assert len(site.outcomes()) == placements
        check_pulses(site)
        verdict = audit.verify(site.store)
        assert (verdict.problems, verdict.gaps) == ([], 0)
        assert all(sizes[1][name] <= sizes[0][name] + more for name, more in ALLOWED_GROWTH.items()), sizes
        return {
            "outcomes": dict(outcomes),
            "faults": placements // fault_every,
            "outages": len(site.events("back_online")),
            "unlocks": len(site.events("unlocked")),
            "pulses": len(site.twin.pulses),
            "after warm-up": sizes[0],
            "at the end": sizes[1],
        }


def prepare(site):
    """Enrol the cast, and return each picture's file, its owner and what it should bring."""
    for person in MEMBERS:
        site.enroll(person)
    people.suspend(site.store, ACTOR, site.enroll(SUSPENDED).key)
    cast = [
        *((hand(person, 5), str(person), "granted") for person in MEMBERS),
        *((hand(person, 5), None, "no_match") for person in STRANGERS),
        (hand(SUSPENDED, 5), None, "refused"),
        (hand(1, 5, fingers_together=True), None, "retry"),
        (empty_glass(), None, "retry"),
    ]
    pictures = []
    for number, (pixels, *truth) in enumerate(cast):
        site.place(pixels)
        pictures.append((site.glass.file.rename(site.folder / f"{number}.ppm"), *truth))
    site.glass.clear()
    return pictures


def attempt(site, fault):
    """Press the button, and return the outcome. A relay's fault begins at about the time of the pulse."""

    def latest():
        return events.page(site.store, events.Filter(kinds=list(Outcome)), limit=1)

    def attempts():
        return sum(count for name, count in site.metrics().items() if name.startswith("attempts_total"))

    before = latest()
    if fault:
        made, at_relay = attempts(), fault.__name__.startswith("relay")
        if at_relay:
            press(site.twin)
        with fault(site):
            if not at_relay:
                press(site.twin)
            until(lambda: attempts() > made and (site.faults() or not at_relay))
        until(lambda: latest() != before and not site.faults())
    else:
        press(site.twin)
    return until(lambda: (it := latest()) != before and it)[0]


def press(twin):
    """Each state lasts until the daemon has read it."""
    for closed in ({BUTTON}, set()):
        twin.inputs = closed
        heard = len(twin.frames)
        until(lambda heard=heard: any(frame[1] == READ_INPUTS for frame in twin.frames[heard + 1 :]))


def size(site):
    process = Path(f"/proc/{site.process.pid}")
    status = dict(line.split(":", 1) for line in (process / "status").read_text().splitlines())
    return {
        "megabytes": int(status["VmRSS"].split()[0]) // 1024,
        "descriptors": len(list((process / "fd").iterdir())),
        "threads": int(status["Threads"]),
        "children": len(site.children()),
    }


def check_pulses(site):
    """Each pulse lies within a logged unlock, or has a grant of its own from just before it."""
    offset = time.time() - time.monotonic()

    def at(event):
        return event.time.timestamp() - offset

    ends = {event.attempt: at(event) for event in site.events("relocked")}
    unlocks = [(at(event), ends[event.attempt]) for event in site.events("unlocked")]

    def in_an_unlock(start, end):
        return any(first <= start and end <= last for first, last in unlocks)

    assert all(pulse.timer and pulse.timer <= UNLOCK_PULSE_SECONDS for pulse in site.twin.pulses)
    pulses = [pulse for pulse in site.twin.pulses if not in_an_unlock(pulse.start, pulse.end)]
    grants = sorted(site.events("granted"), key=at)
    times = list(map(at, grants))
    causes = [bisect.bisect(times, pulse.start) - 1 for pulse in pulses]
    assert len(set(causes)) == len(causes)
    for pulse, cause in zip(pulses, causes, strict=True):
        assert 0 < pulse.start - times[cause] < 15 and pulse.timer == UNLOCK_SECONDS, pulse
    # And each grant that the log says was delivered had its pulse.
    pulsed = {grants[cause].attempt for cause in causes}
    assert all(it.attempt in pulsed or in_an_unlock(at(it), at(it)) for it in site.events("relay_confirmed"))
    assert not site.twin.unlocked


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for name, value in soak(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 10_000).items():
            print(f"{name}: {value}")
