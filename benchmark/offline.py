"""A door that decides from its own copy, against one that asks the database."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmark.results import Row, compared, duration, timed
from benchmark.sites import Building
from enrollment.db import database
from enrollment.log.catalogue import Outcome
from enrollment.offline.copy import Copy
from enrollment.people import people
from kiosk.demo.hands import sample
from kiosk.demo.premises import ACTOR
from kiosk.door.entrance import Entrance
from kiosk.door.events import Event, Timing
from kiosk.door.gallery_sync import GallerySync
from kiosk.door.hand_attempts import HandAttempts
from kiosk.door.pin_attempts import PinAttempts
from kiosk.matching.template import Template
from kiosk.settings.sections import Settings
from kiosk.workflows.enrolment.enrolling import PLACEMENTS

ATTEMPTS = 50  # at each door in turn, so that a busy minute slows both
REST_SECONDS = 0.15  # so that no attempt pays for writing the events of the one before
PIN = "482913"


class TimedDoor:
    """The door's own parts from a template onwards, with a virtual relay."""

    def __init__(self, place: Building, folder: Path, offline_hours: int, stack: ExitStack) -> None:
        settings = Settings.model_validate(
            {"relay": {"driver": "virtual"}, "store": {"offline_hours": offline_hours}}
        )
        self.store = replace(place.store)
        self._entrance = entrance = Entrance(lambda: settings, self.store, folder)
        gallery = GallerySync(lambda: settings, self.store, entrance.store, entrance.monitor)
        self._pins = PinAttempts(lambda: settings, entrance.store, entrance.journal, entrance.gate)
        self._hands = HandAttempts(entrance.store, gallery.current, entrance.gate, self._pins)
        self._granted_at = 0.0
        entrance.journal.listeners.append(self._hear)
        entrance.also_run(gallery)
        entrance.start()
        stack.callback(entrance.stop)
        gallery.has_turned.wait()

    def hand(self, template: Template) -> float:
        """The seconds to the logged grant, or less than 0 if there was none."""
        time.sleep(REST_SECONDS)
        started = time.monotonic()
        self._hands.judge(self._hands.recognize(template, None), None, started)
        return self._granted_at - started

    def pin(self, id: str) -> float:
        time.sleep(REST_SECONDS)
        started = time.monotonic()
        self._pins.submit(id, PIN)
        return self._granted_at - started

    def _hear(self, news: Event | Timing) -> None:
        if isinstance(news, Event) and news.kind is Outcome.GRANTED:
            self._granted_at = time.monotonic()

    def cut_off(self, nowhere: Path) -> None:
        self._wait_for(lambda: self._entrance.monitor.health.has_copy)
        nowhere.mkdir(0o700)  # SQLite cannot open a folder
        self.store.database = database.connect(f"sqlite:///{nowhere}")
        self._wait_for(lambda: self._entrance.monitor.health.offline)

    def _wait_for(self, condition: Callable[[], bool]) -> None:
        while not condition():
            time.sleep(0.05)


def offline_rows(place: Building) -> Iterator[Row]:
    """The database is a local SQLite file, which is the hardest to keep up with."""
    people.set_pin(place.store, ACTOR, place.keys[0], PIN)
    members = [sample(number * place.people // ATTEMPTS, PLACEMENTS).template for number in range(ATTEMPTS)]
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(dir=place.site.config.parent)))
        yield from _upkeep(place, folder / "offline" / "copy.db")
        online = TimedDoor(place, folder / "online", 0, stack)
        offline = TimedDoor(place, folder / "offline", 1, stack)
        offline.cut_off(folder / "nowhere")
        hands = [[door.hand(it) for door in (offline, online)] for it in members]
        pins = [[door.pin("0") for door in (offline, online)] for _ in members]
    for what, pairs in [("A member's template", hands), ("ID and PIN", pins)]:
        alone, asking = zip(*(pair for pair in pairs if min(pair) > 0), strict=True)
        yield compared(f"{what} to the logged grant, offline", median(alone), "online", median(asking), 1)


def _upkeep(place: Building, file: Path) -> Iterator[Row]:
    copy = Copy(file, place.store, 1)
    first = timed(copy.refresh)
    yield Row("The first copy", f"{duration(first)}, {file.stat().st_size / 1e6:.0f} MB")
    people.suspend(place.store, ACTOR, place.keys[-1])
    yield Row("Taking a suspension into it", duration(timed(copy.refresh)))
    people.resume(place.store, ACTOR, place.keys[-1])
    copy.close()
