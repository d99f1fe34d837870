"""Real sites of a given size, and the scans that are presented at them."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import PIL.Image

from benchmark import history, roster
from benchmark.results import progress, timed
from drivers.simulators.twins import ModbusTwin
from enrollment.biometrics import hands
from enrollment.db.store import Store
from kiosk.demo import conditions
from kiosk.demo.hands import generate, sample
from kiosk.demo.premises import ACTOR, DemoSite, add_admin
from kiosk.matching.template import PIPELINE_VERSION
from kiosk.recognition.refit import refit
from kiosk.settings.sections import Settings
from kiosk.vision.geometry import Image
from kiosk.vision.reference_scan import encode
from kiosk.workflows.enrolment.enrolling import PLACEMENTS

OUTSIDERS = 10**6  # generated people from this number on are in no roster

HARDEST: dict[str, conditions.Condition] = {
    "in a lit room": conditions.lit_warmly,
    "on a contact sensor in a lit room": lambda scan: conditions.lit(conditions.on_a_contact_sensor(scan)),
    "with darker skin and noise": lambda scan: conditions.with_a_noisy_sensor(
        conditions.with_darker_skin(scan)
    ),
    "with a short finger": conditions.with_a_short_finger,
    "without thumb or little finger": conditions.without_thumb_or_little_finger,
}

Probes = dict[str, list[Image]]  # scans by the kind of person, "members" or "strangers"


@dataclass(frozen=True)
class Building:
    people: int
    site: DemoSite
    settings: Settings
    store: Store
    relay: ModbusTwin
    password: str
    keys: list[str]  # by the generated person's number
    refit_seconds: float

    def command(self, *arguments: object) -> list[str]:
        program = Path(sys.executable).with_name("hand-kiosk")
        return [str(word) for word in (program, "--config", self.site.config, *arguments)]

    def run(self, *arguments: object) -> None:
        subprocess.run(self.command(*arguments), check=True, stdout=subprocess.DEVNULL)

    def save(self, scans: list[Image]) -> list[Path]:
        files = [self.site.config.with_name(f"scan-{number}.bmp") for number in range(len(scans))]
        for file, pixels in zip(files, scans, strict=True):
            PIL.Image.fromarray(pixels).save(file, dpi=(45, 45))
        return files


@contextmanager
def building(cache: Path, people: int, events: int) -> Iterator[Building]:
    # In the cache, because /tmp may be memory, where the log's writes would cost nothing.
    with TemporaryDirectory(dir=cache) as folder:
        site = DemoSite(Path(folder))
        settings, store = site.create()
        with store, ModbusTwin(site.relay) as relay:
            progress(f"Building a site of {people:,} people and {events:,} events")
            opened, clock = datetime.now(UTC) - history.HISTORY, store.now
            store.now = lambda: opened
            keys = _enrol(store, settings, roster.templates(cache, people))
            store.now = clock
            history.write(store, keys, events, opened)
            yield Building(people, site, settings, store, relay, add_admin(store), keys, timed(refit, store))


def probes(people: int, count: int) -> Probes:
    """New placements of members, spread over a roster of this many, and of as many strangers."""
    members = [generate(number * people // count, PLACEMENTS + number) for number in range(count)]
    return {"members": members, "strangers": [generate(OUTSIDERS + number) for number in range(count)]}


def troubled(members: list[Image]) -> Probes:
    """The members' scans under each of the modelled conditions that cost the most time."""
    return {f"members {name}": [condition(scan) for scan in members] for name, condition in HARDEST.items()}


def _enrol(store: Store, settings: Settings, templates: Iterator[list[bytes]]) -> list[str]:
    kept = encode(sample(0).hand)  # never read here, but it gives the database its real size
    return [
        hands.enroll(
            *(
                store,
                ACTOR,
                str(number),
                "right",
                [hands.NewScan(kept, one, PIPELINE_VERSION) for one in own],
            ),
            consent=settings.site.consent_notice,
            name=f"Member {number}",
        ).key
        for number, own in enumerate(templates)
    ]
