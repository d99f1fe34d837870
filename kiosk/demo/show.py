"""The demo: set up a site, put the real daemon through its paces, and leave it running to be played with."""

import socket
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from drivers.simulators.twins import ModbusTwin
from enrollment.db.store import Store
from enrollment.log.catalogue import Outcome
from enrollment.people import people
from kiosk.daemon.daemon import Daemon
from kiosk.demo.cast import MEMBERS, PIN, PIN_HOLDER, Act, verdict
from kiosk.demo.hands import sample
from kiosk.demo.page import demo_routes
from kiosk.demo.premises import ACTOR, DemoSite, add_admin
from kiosk.door.events import Event, Timing
from kiosk.recognition.recognizer import Recognizer
from kiosk.settings.sections import Settings, WebSettings
from kiosk.workflows.enrolment.enrollee import newcomer
from kiosk.workflows.enrolment.enrolling import PLACEMENTS, enroll

PATIENCE_SECONDS = 30.0  # for any one step, on a small and busy computer


class WentWrong(Exception):
    pass


@dataclass(frozen=True)
class Demo:
    site: DemoSite
    daemon: Daemon
    relay: ModbusTwin
    attempts: list[Event]
    password: str

    def play(self, act: Act) -> str:
        """Lay one hand, and say what the door and its relay did. Raises `WentWrong` if they erred."""
        attempts, pulses = len(self.attempts), len(self.relay.pulses)
        self.site.lay(act.scan(PLACEMENTS))
        wait_for(lambda: len(self.attempts) > attempts, "The door did not decide.")
        event = self.attempts[attempts]
        if event.kind is Outcome.GRANTED:
            wait_for(lambda: len(self.relay.pulses) > pulses and not self.relay.unlocked, "No pulse came.")
        opened = [f"unlocked for {pulse.seconds:.1f} s" for pulse in self.relay.pulses[pulses:]]
        story = f"{verdict(event)}; {', '.join(opened) or 'stayed locked'}"
        if (event.kind, event.person_id, len(opened)) != (act.outcome, act.admits, bool(act.admits)):
            raise WentWrong(f"{act.who}, {act.how}, had the wrong outcome. {story}.")
        return story


@contextmanager
def running() -> Iterator[Demo]:
    attempts: list[Event] = []

    def listen(news: Event | Timing) -> None:
        if isinstance(news, Event) and isinstance(news.kind, Outcome):
            attempts.append(news)

    with TemporaryDirectory(prefix="hand-kiosk-demo-") as folder:
        site = DemoSite(Path(folder))
        settings, store = site.create(_free_port())
        with store:
            password = add_admin(store)
            enrol(settings, store, MEMBERS)
        with (
            ModbusTwin(site.relay) as relay,
            Daemon(site.config, [demo_routes(site, relay, attempts)]) as daemon,
        ):
            daemon.door.listeners.append(listen)
            wait_for(lambda: daemon.door.health().ok, "The door did not come into service.")
            yield Demo(site, daemon, relay, attempts, password)


def wait_for(condition: Callable[[], object], complaint: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise WentWrong(complaint)
        time.sleep(0.01)


def enrol(settings: Settings, store: Store, members: Mapping[str, str]) -> None:
    """Generated people, each by their number and name."""
    recognizer = Recognizer.load(store, settings.matching)
    for id, name in members.items():
        samples = [sample(int(id), placement) for placement in range(PLACEMENTS)]
        member = newcomer(store, ACTOR, id, settings.site.consent_notice, name)
        enroll(store, recognizer, ACTOR, member, samples)
    people.set_pin(store, ACTOR, people.by_id(store, PIN_HOLDER).key, PIN)


def _free_port() -> int:
    """The usual port, or 0 for any if that one is taken."""
    usual = WebSettings().listen
    try:
        socket.create_server((usual.host, usual.port)).close()
    except OSError:
        return 0
    return usual.port
