"""A whole site for a test: the real `hand-kiosk run`, a relay twin on a pty, and SANE or a scan folder."""

import itertools
import json
import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from unittest.mock import patch

import httpx
from PIL import Image
from prometheus_client.parser import text_string_to_metric_families
from typer.testing import CliRunner

from drivers.scanners.scanner import NATIVE_DPI, Scan
from drivers.simulators.flatbed import BUTTONS, Flatbed
from drivers.simulators.twins import LcusTwin, ModbusTwin
from enrollment.db.store import create_store, open_store
from enrollment.log import events
from enrollment.log.catalogue import Outcome
from enrollment.people import people
from enrollment.people.actor import Actor, Role
from kiosk.cli.main import app
from kiosk.daemon import control
from kiosk.daemon.messages import GetStatus
from kiosk.demo.hands import empty_glass, generate
from kiosk.recognition.placement import examine
from kiosk.recognition.recognizer import Recognizer
from kiosk.settings.loading import load_settings
from kiosk.workflows.enrolment import enrollee, enrolling
from kiosk.workflows.enrolment.enrollee import Purpose
from tests.support.glass import Glass

COMMAND = [sys.executable, "-c", "from kiosk.cli.main import main; main()"]
UNLOCK_SECONDS = 0.2
ACTOR = Actor("test", Role.ADMIN)
WEB = httpx.Client(trust_env=False, timeout=60, headers={"Connection": "close"})

hand = cache(generate)


@cache
def sample(person, placement=0, side="right"):
    return examine(Scan(hand(person, placement, side=side), NATIVE_DPI)).reading


def until(condition, seconds=40):
    """The first true value of `condition`."""
    give_up = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < give_up, "waited in vain"
        time.sleep(0.02)
    return value


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {toml(item)}" for key, item in value.items()) + "}"
    return json.dumps(str(value) if isinstance(value, Path) else value)


class Site:
    """Use it in a `with`. Keyword arguments are sections of the config file, as `door={"mode": "id+hand"}`.

    `scanner` is "folder", "sane" (pnm) or a model of the simulated flatbed, whose habits go in `flatbed`.
    Generated person 7 is enrolled as "7" from placements 0 and 1, so present them with another.
    """

    def __init__(self, folder, scanner="folder", board="modbus", flatbed=None, **sections):
        self.folder = folder
        self.config = folder / "kiosk.toml"
        self.output = folder / "daemon.log"
        self.drop = folder / "scans"
        self.drop.mkdir(parents=True)
        self.glass = Flatbed(folder, scanner, **flatbed or {}) if scanner in BUTTONS else Glass(folder)
        self.twin = {"modbus": ModbusTwin, "lcus": LcusTwin}[board](folder / "relay")
        self.env = os.environ | self.glass.env | {"OMP_NUM_THREADS": "1"}
        self.process = None
        self._scanner = scanner
        self._numbers = itertools.count()
        scanners = {
            "folder": {"driver": "folder", "device": self.drop, "poll_seconds": 0.02},
            "sane": {
                "device": "pnm:0",
                "options": {"filename": folder / "glass.ppm"},
                "trigger": "presence",
                "presence_seconds": 0.05,
            },
        }
        self.sections = {
            "site": {"timezone": "UTC"},
            "scanner": scanners.get(scanner, {"presence_seconds": 0.05}),
            "relay": {"driver": board, "port": self.twin.port},
            "door": {"unlock_seconds": UNLOCK_SECONDS},
            "web": {"listen": "127.0.0.1:0"},
        }
        self.configure(**sections)

    def __enter__(self):
        settings = self.settings
        connect = open_store if settings.store.key_file.exists() else create_store
        self._stack = ExitStack()
        self.store = connect(settings.store.url, settings.store.key_file, settings.door.name)
        self._stack.enter_context(self.store)
        self._stack.enter_context(self.twin)
        return self

    def __exit__(self, error, *_):
        with self._stack:
            self.stop()
            if self.output.exists():
                said = self.output.read_text()
                if error:
                    print(said[-5000:])
                assert "Traceback" not in said, said

    @property
    def settings(self):
        return load_settings(self.config)

    def configure(self, **sections):
        for name, keys in sections.items():
            self.sections[name] = self.sections.get(name, {}) | keys
        lines = (
            f"[{name}]\n" + "".join(f"{key} = {toml(value)}\n" for key, value in keys.items())
            for name, keys in self.sections.items()
        )
        self.config.write_text("".join(lines))

    # The daemon.

    def start(self, wait=True, output=None):
        with output or self.output.open("a") as output:
            command = [*COMMAND, "--config", self.config, "run"]
            self.process = subprocess.Popen(command, env=self.env, stdout=output, stderr=output)
        return self.wait_until_ready() if wait else self

    def wait_until_ready(self):
        def ready():
            assert not self.process or self.process.poll() is None, self.output.read_text()
            return (health := self.health()) and not health["starting"] and health["web"]

        until(ready, 90)
        return self

    def stop(self, how=signal.SIGTERM):
        """Returns the exit code."""
        process, self.process = self.process, None
        if not process:
            return None
        process.send_signal(how)
        try:
            return process.wait(30)
        finally:
            process.kill()

    def reload(self, **sections):
        before = len(self.events("reloaded"))
        self.configure(**sections)
        self.process.send_signal(signal.SIGHUP)
        until(lambda: len(self.events("reloaded")) > before)

    @contextmanager
    def in_process(self):
        """The same daemon on this process's threads, for a test that calls the door as its faces do."""
        from kiosk.daemon.daemon import Daemon

        with patch.dict(os.environ, self.glass.env), Daemon(self.config) as daemon:
            self.wait_until_ready()
            yield daemon.door

    def health(self):
        status = control.ask(self.config, GetStatus())
        return status and vars(status.health) | {"web": status.web}

    def faults(self):
        return self.health()["faults"]

    @property
    def url(self):
        return f"http://{self.health()['web']}"

    def get(self, path):
        return WEB.get(self.url + path)

    def type_pin(self, id, pin="482913"):
        """At the door screen's keypad."""
        form, origin = {"id": id, "pin": pin}, self.url
        WEB.post(f"{origin}/door/pin", data=form, headers={"Origin": origin}).raise_for_status()

    def metrics(self):
        """By name, without its prefix, and then by label."""
        families = text_string_to_metric_families(self.get("/metrics").text)
        samples = (sample for family in families for sample in family.samples)
        return {
            " ".join([it.name.removeprefix("hand_kiosk_"), *it.labels.values()]): it.value for it in samples
        }

    def children(self):
        """The process IDs of the daemon's own."""
        found = []
        for status in Path("/proc").glob("[0-9]*/status"):
            with suppress(OSError):
                if f"\nPPid:\t{self.process.pid}\n" in status.read_text():
                    found.append(int(status.parent.name))
        return found

    # People and hands.

    def enroll(self, person, side="right", id=None, **options):
        return self.enroll_samples(id or str(person), [sample(person, n, side) for n in (0, 1)], **options)

    def enroll_samples(self, id, samples, name="", replace=False):
        """A newcomer gets the groups of anyone who is added without naming one."""
        recognizer = Recognizer.load(self.store, self.settings.matching)
        if person := people.find(self.store, id):
            who = enrollee.known(
                self.store, ACTOR, person.key, "Agreed.", Purpose.REPLACE if replace else Purpose.NEW
            )
        else:
            who = enrollee.Enrollee(None, id, name, (), "Agreed.", 0, Purpose.NEW)
        return enrolling.enroll(
            self.store, recognizer, ACTOR, who, samples, lambda _: None, rename=name
        ).person

    def add_with_pin(self, id, pin="482913", **details):
        person = people.find(self.store, id) or people.add(self.store, ACTOR, id, **details)
        people.set_pin(self.store, ACTOR, person.key, pin)
        return person

    def place(self, pixels):
        """Lay a 45 dpi picture on the glass, or drop it into the folder."""
        if self._scanner != "folder":
            self.glass.show(pixels)
        else:
            Image.fromarray(pixels).save(self.drop / ".new", "BMP", dpi=(45, 45))
            (self.drop / ".new").rename(self.drop / f"{next(self._numbers):06}.bmp")

    def let_scans_pass(self, count=5):
        """Under the presence trigger. Five are a look at each strip, whatever was under way."""
        enough = self.metrics()["scan_seconds_count"] + count
        until(lambda: self.metrics()["scan_seconds_count"] >= enough)

    def lift(self):
        self.place(empty_glass())
        self.let_scans_pass()

    def present(self, pixels):
        """Place a hand, and return the logged outcome."""
        return self.outcome_of(lambda: self.place(pixels))

    def outcome_of(self, action):
        before = len(self.outcomes())
        action()
        [outcome] = until(lambda: self.outcomes()[before:])
        if outcome.kind == "granted":
            until(lambda: len(self.attempt(outcome)) > 1)  # the relay has answered
        return outcome

    # What happened.

    def events(self, *kinds):
        """Of this door, oldest first."""
        wanted = events.Filter(kinds=kinds, door=self.store.door)
        return sorted(events.stream(self.store, wanted), key=lambda event: event.id)

    def outcomes(self):
        return self.events(*Outcome)

    def attempt(self, outcome):
        return [event.kind for event in self.events() if event.attempt == outcome.attempt]

    def cli(self, *arguments, **options):
        """A command, in this process for speed."""
        arguments = map(str, ["--config", self.config, *arguments])
        return CliRunner(env=self.glass.env).invoke(app, list(arguments), catch_exceptions=False, **options)
