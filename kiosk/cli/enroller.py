"""Enrolling at a terminal: where the scans come from, and what is said of each."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import typer

from drivers.errors import DeviceError
from drivers.scanners.images import SUFFIXES
from drivers.scanners.scanner import NATIVE_DPI, Scan, Scanner
from drivers.scanners.settings import ScannerSettings
from enrollment.access import groups
from enrollment.db.store import Store
from enrollment.errors import Refused
from enrollment.people import people
from enrollment.text import MAX_ID_LENGTH, checked, printable
from kiosk.cli import site
from kiosk.daemon import control
from kiosk.daemon.messages import BorrowScanner, Picture, ScanHand
from kiosk.door.capture.lease import WAIT_SECONDS
from kiosk.recognition.placement import Sample, examine, scan_file, scan_glass, use_one_thread
from kiosk.recognition.recognizer import Recognizer
from kiosk.settings.sections import Settings
from kiosk.vision.retry import Retry
from kiosk.workflows import enrolling
from kiosk.workflows.enrolling import MAX_SAMPLES, PLACEMENTS

MAX_TRIES = 8  # at the scanner, to get three that agree


class Enroller:
    def __init__(self, store: Store, settings: Settings, *, replace: bool, dpi: float | None) -> None:
        use_one_thread()
        self.enrolled = self.refused = 0
        self._store = store
        self._settings = settings
        self._replace = replace
        self._dpi = dpi
        self._recognizer = Recognizer.load(store, settings.matching)

    def from_folder(self, folder: Path) -> None:
        if not (subfolders := [path for path in _visible(folder) if path.is_dir()]):
            raise Refused(f"{folder} has no subfolders. Put each person's scans in one, named by their ID.")
        for person in subfolders:
            self.from_files(
                person.name, [path for path in _visible(person) if path.suffix.lower() in SUFFIXES]
            )
        typer.echo(f"Enrolled {self.enrolled}, refused {self.refused}.")

    def from_files(self, id: str, files: Sequence[Path], name: str | None = None) -> None:
        if not 0 < len(files) <= MAX_SAMPLES:
            return self._refuse(id, f"Found {len(files)} image files; give 1 to {MAX_SAMPLES}.")
        if refusal := self._lacks_groups(id):
            return self._refuse(id, refusal)
        samples = {}
        for file in files:
            reading = examine(scan_file(file, self._dpi)).reading
            if isinstance(reading, Retry):
                _warn(f"{file}: left out. {reading.message}")
            else:
                samples[str(file)] = reading
        return self._enroll(id, samples, name)

    def from_scanner(self, id: str, config: Path, name: str | None) -> None:
        if refusal := self._lacks_groups(checked(id, "ID", MAX_ID_LENGTH)):
            raise Refused(refusal)
        samples: dict[str, Sample] = {}
        with _scanner(config, self._settings.scanner) as scan:
            for number in range(1, MAX_TRIES + 1):
                _invite(f"Scan {number}: lift the hand, and lay it flat with the fingers spread.")
                reading = examine(scan()).reading
                if isinstance(reading, Retry):
                    _warn(reading.message)
                    continue
                samples[f"Scan {number}"] = reading
                review = enrolling.review(self._store, self._recognizer, id, list(samples.values()))
                if review.duplicate_of or len(review.kept) == PLACEMENTS:
                    break
            self._enroll(id, samples, name)

    def _lacks_groups(self, id: str) -> str | None:
        """A newcomer would be in no group, so a new ID is most likely a mistyped one."""
        if people.find(self._store, id) or groups.for_newcomers(g.name for g in groups.groups(self._store)):
            return None
        return "This ID is new, and the site has groups. First run `hand-kiosk people add ID --group NAME`."

    def _enroll(self, id: str, samples: dict[str, Sample], name: str | None) -> None:
        self._recognizer = self._recognizer.caught_up(self._store)
        try:
            done = enrolling.enroll(
                self._store,
                self._recognizer,
                site.actor(),
                id,
                list(samples.values()),
                consent=self._settings.site.consent_notice,
                name=name,
                replace=self._replace,
            )
        except Refused as refusal:
            self._refuse(id, str(refusal))
            return
        for index, reason in done.review.dropped.items():
            _warn(f"{list(samples)[index]}: left out. {reason}")
        count = len(done.review.kept)
        typer.echo(f"{done.person.id}: enrolled the {done.side} hand, from {count} scan{'s' * (count > 1)}.")
        self.enrolled += 1

    def _refuse(self, id: str, reason: str) -> None:
        _warn(f"{id}: refused. {reason}")
        self.refused += 1


@contextmanager
def _scanner(config: Path, settings: ScannerSettings) -> Iterator[Callable[[], Scan | Retry]]:
    """Borrowed from the running daemon, or else opened here."""
    with control.connection(config, WAIT_SECONDS + 4 * settings.deadline_seconds) as daemon:
        if daemon:
            daemon.ask(BorrowScanner())
            yield lambda: _unpack(daemon.ask(ScanHand()))
            return
    try:
        with closing(settings.make()) as scanner:
            yield lambda: _scan_here(scanner, settings)
    except DeviceError as error:
        site.fail(str(error))


def _unpack(reply: Picture | Retry) -> Scan | Retry:
    if isinstance(reply, Retry):
        return reply
    return Scan(np.frombuffer(reply.pixels, np.uint8).reshape(reply.shape), NATIVE_DPI)


def _scan_here(scanner: Scanner, settings: ScannerSettings) -> Scan | Retry:
    give_up = time.monotonic() + WAIT_SECONDS
    while not scanner.open().on_demand and not scanner.pressed() and time.monotonic() < give_up:
        time.sleep(settings.poll_seconds)
    return scan_glass(scanner)


def _invite(prompt: str) -> None:
    if site.at_keyboard():
        typer.prompt(f"{prompt} Then press Enter", default="", show_default=False, prompt_suffix=". ")
    else:
        typer.echo(prompt)


def _visible(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX")))


def _warn(message: str) -> None:
    typer.echo(printable(message), err=True)
