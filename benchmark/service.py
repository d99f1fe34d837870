"""The real daemon and the real commands, each in a process of its own."""

import json
import os
import re
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import cycle, pairwise
from pathlib import Path
from statistics import median

import httpx
from prometheus_client.parser import text_string_to_metric_families

from benchmark.results import Row, compared, timed
from benchmark.sites import OUTSIDERS, Building, Probes
from enrollment.biometrics import hands
from kiosk.daemon import control
from kiosk.daemon.messages import GetStatus
from kiosk.demo.hands import generate
from kiosk.demo.show import wait_for
from kiosk.vision.geometry import Image
from kiosk.workflows.enrolment.enrolling import PLACEMENTS

NEWCOMER = OUTSIDERS - 1
TAKE_UP_SECONDS = 2.0  # for a door to load the model that its child has stored
REFIT_PATIENCE_SECONDS = 600.0
LIGHT_COMMANDS = ("--help", "lock", "people list")
HEAVY_MODULES = ("cv2", "sklearn")
REPEATS = 5


@dataclass(frozen=True)
class Running:
    place: Building
    pid: int
    web: httpx.Client
    ready_seconds: float

    def present(self, pixels: Image) -> tuple[float, float | None]:
        """Seconds from the finished scan to its match, by the daemon's clock, and to the relay, by ours."""
        before, pulses = self._metrics(), len(self.place.relay.pulses)
        self.place.site.lay(pixels)
        while any(self.place.site.glass.iterdir()):  # the scanner deletes the file once it has read it
            time.sleep(0.0005)
        scanned = time.monotonic()
        time.sleep(0.1)  # asking the daemon would slow what is being timed
        wait_for(lambda: self._metrics()["attempts_total"] > before["attempts_total"], "No decision came.")
        relay = [pulse.start - scanned for pulse in self.place.relay.pulses[pulses:]]
        return self._metrics()["match_seconds_sum"] - before["match_seconds_sum"], next(iter(relay), None)

    def megabytes(self) -> float:
        """The daemon's peak resident memory so far, plus that of a child which is refitting just now."""
        threads = Path(f"/proc/{self.pid}/task").iterdir()
        kilobytes = 0
        with suppress(FileNotFoundError, ProcessLookupError):  # a thread or a child has just ended
            for pid in [
                self.pid,
                *(pid for thread in threads for pid in (thread / "children").read_text().split()),
            ]:
                kilobytes += sum(
                    map(int, re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text()))
                )
        return kilobytes * 1024 / 1e6

    def _metrics(self) -> dict[str, float]:
        totals: dict[str, float] = defaultdict(float)
        for family in text_string_to_metric_families(self.web.get("/metrics").text):
            for sample in family.samples:
                totals[sample.name.removeprefix("hand_kiosk_")] += sample.value
        return totals


@dataclass(frozen=True)
class Figures:
    """Seconds, unless named otherwise."""

    ready: float
    match: dict[str, float]  # by the kind of person
    relay: float
    identify: dict[str, float]  # for each file after the first
    identify_first: float
    enrol: float
    calibrate: float
    idle: list[float]  # every match while nothing else went on,
    busy: list[float]  # and during an enrolment, its refit and a calibration
    megabytes: float
    refit_megabytes: float


@contextmanager
def running(place: Building) -> Iterator[Running]:
    log, started = place.site.config.with_name("daemon.log"), time.perf_counter()
    with log.open("w") as file, subprocess.Popen(place.command("run"), stderr=file) as daemon:
        try:
            while "Ready" not in log.read_text():
                if daemon.poll() is not None:
                    raise SystemExit(f"The daemon did not start:\n{log.read_text()}")
                time.sleep(0.01)
            ready = time.perf_counter() - started
            status = control.ask(place.site.config, GetStatus())
            url = f"http://{status and status.web}"
            with httpx.Client(base_url=url, headers={"Origin": url}, trust_env=False, timeout=60) as web:
                yield Running(place, daemon.pid, web, ready)
        finally:
            daemon.terminate()


def measure(door: Running, scans: Probes) -> Figures:
    place = door.place
    # Members and strangers in turn: a run of strangers would make the door pause.
    mixed = [scan for pair in zip(scans["members"], scans["strangers"], strict=True) for scan in pair]
    idle, relay = zip(*map(door.present, mixed), strict=True)
    match = {"members": median(idle[::2]), "strangers": median(idle[1::2])}
    answers = {kind: _identify(place, scans[kind], kind) for kind in match}

    files = place.save([generate(NEWCOMER, placement) for placement in range(PLACEMENTS)])
    busy: list[float] = []
    megabytes = [door.megabytes()]
    with ThreadPoolExecutor(1) as desk:
        upkeep, queue = desk.submit(_enrol_and_calibrate, place, files), cycle(mixed)
        while not upkeep.done():
            busy.append(door.present(next(queue))[0])
            megabytes.append(door.megabytes())
    return Figures(
        door.ready_seconds,
        match,
        median(seconds for seconds in relay if seconds is not None),
        {
            kind: median(later - earlier for earlier, later in pairwise(times))
            for kind, times in answers.items()
        },
        answers["members"][0],
        *upkeep.result(),
        list(idle),
        busy,
        megabytes[0],
        max(megabytes),
    )


def light_commands(place: Building) -> Iterator[Row]:
    importing = [sys.executable, "-c", "import cv2, sklearn.decomposition"]
    heavy = median(timed(subprocess.check_call, importing) for _ in range(REPEATS))
    for words in LIGHT_COMMANDS:
        environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
        traced = subprocess.run(
            place.command(*words.split()), capture_output=True, text=True, env=environment, check=True
        )
        loaded = {line.rpartition("|")[2].strip() for line in traced.stderr.splitlines()}
        seconds = median(timed(place.run, *words.split()) for _ in range(REPEATS))
        row = compared(f"`{words}`", seconds, "importing OpenCV and scikit-learn", heavy)
        yield replace(row, target="loads neither", met=loaded.isdisjoint(HEAVY_MODULES))


def _identify(place: Building, scans: list[Image], kind: str) -> list[float]:
    """When each answer of one `identify` command arrived. A quick wrong answer is no result."""
    command, started = place.command("identify", "--json", *place.save(scans)), time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as identify:
        answers = [(time.perf_counter() - started, json.loads(line)) for line in identify.stdout or ()]
    expected = "match" if kind == "members" else "no_match"
    if [answer["outcome"] for _, answer in answers] != [expected] * len(scans):
        raise SystemExit(f"Not every answer for the {kind} was {expected}.")
    return [seconds for seconds, _ in answers]


def _enrol_and_calibrate(place: Building, files: list[Path]) -> tuple[float, float]:
    """Also waits for the refit that the daemon starts by itself."""
    old_model, deadline = hands.changes(place.store, 0).model, time.monotonic() + REFIT_PATIENCE_SECONDS
    enrol = timed(place.run, "enroll", "newcomer", "--consent", *files)
    revision = hands.revision(place.store)
    while hands.changes(place.store, revision).model == old_model:
        if time.monotonic() > deadline:
            raise SystemExit("The daemon did not refit.")
        time.sleep(0.5)
    time.sleep(TAKE_UP_SECONDS)
    return enrol, timed(place.run, "calibrate")
