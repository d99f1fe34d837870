"""Enrolling at a terminal: where the scans come from, and what is said of each."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import typer

from drivers.errors import DeviceError
from drivers.scanners.images import SUFFIXES
from enrollment.db.store import Store
from enrollment.errors import Refused
from enrollment.people import people
from enrollment.text import printable
from kiosk.cli import bench, site
from kiosk.recognition.placement import examine, scan_file
from kiosk.recognition.recognizer import Recognizer
from kiosk.settings.sections import Settings
from kiosk.vision.retry import Retry
from kiosk.workflows import standing
from kiosk.workflows.confirmation import Unconfirmed
from kiosk.workflows.enrolment import enrollee, enrolling
from kiosk.workflows.enrolment.enrollee import Enrollee, Purpose
from kiosk.workflows.enrolment.enrolling import MAX_SCANS, PLACEMENTS, Enrolment
from kiosk.workflows.enrolment.guided import GuidedEnrolment, Stage
from kiosk.workflows.scanner.bench import Bench

MAX_TRIES = 8  # at the scanner; then the hand is saved with the placements that there are


@dataclass
class Enroller:
    store: Store
    settings: Settings
    recognizer: Recognizer
    notice: str  # what they agreed to
    purpose: Purpose
    name: str | None
    groups: Sequence[str]
    dpi: float | None
    yes: bool
    enrolled: int = 0
    refused: int = 0

    def from_folder(self, folder: Path) -> None:
        if not (subfolders := [path for path in _visible(folder) if path.is_dir()]):
            raise Refused(f"{folder} has no subfolders. Put each person's scans in one, named by their ID.")
        for person in subfolders:
            self.from_files(
                person.name, [path for path in _visible(person) if path.suffix.lower() in SUFFIXES]
            )
        typer.echo(f"Enrolled {self.enrolled}, refused {self.refused}.")

    def from_files(self, id: str, files: Sequence[Path]) -> None:
        with self._counting_refusal(id):
            if not 0 < len(files) <= MAX_SCANS:
                raise Refused(f"Found {len(files)} image files; give 1 to {MAX_SCANS}.")
            who, usable, samples = self._enrollee(id), [], []
            for file in files:
                reading = examine(scan_file(file, self.dpi), whole=True).reading
                if isinstance(reading, Retry):
                    _warn(f"{file}: left out. {reading.message}")
                else:
                    usable.append(file)
                    samples.append(reading)
            done = enrolling.enroll(
                self.store, self._current(), site.actor(), who, samples, self._confirm, rename=self.name
            )
            for number, reason in sorted(done.review.dropped.items()):
                _warn(f"{usable[number]}: left out. {reason}")
            self._report(done)

    def from_scanner(self, id: str, config: Path) -> None:
        with self._counting_refusal(id):
            by_id = self.settings.door.mode == "id+hand"
            guided = GuidedEnrolment(
                self.store, self._current, site.actor(), self._enrollee(id), by_id, self.name
            )
            with bench.scanner(config, self.settings) as scanner:
                self._report(self._placements(guided, scanner))
                self._trial(guided, scanner)

    def _placements(self, guided: GuidedEnrolment, scanner: Bench) -> Enrolment:
        for _ in range(MAX_TRIES):
            weak = "The hand is weak, so it takes more. " * (guided.needed > PLACEMENTS)
            step = f"Placement {len(guided.review.kept) + 1} of {guided.needed}"
            self._ask(
                guided, scanner, f"{weak}{step}: lift the hand, and lay it flat with the fingers spread."
            )
            if guided.saved:
                return guided.saved
            if guided.review.duplicate_of:
                raise Refused(guided.review.refusal)
            if guided.latest and guided.latest.advice:
                _warn(guided.latest.advice)
        return guided.save(self._confirm)

    def _trial(self, guided: GuidedEnrolment, scanner: Bench) -> None:
        """The hand is saved by now, so nothing here is a refusal."""
        try:
            self._ask(guided, scanner, "Now a trial: lift the hand, and lay it down as if to enter.")
        except (Refused, DeviceError) as error:
            _warn(f"There was no trial. {error}")
        if guided.stage is Stage.DONE:
            typer.echo("Recognised.")
        elif guided.trial:
            _warn(f"The trial did not pass. {guided.trial.advice}")

    def _ask(self, guided: GuidedEnrolment, scanner: Bench, prompt: str) -> None:
        """For the next placement, on the door screen and in the terminal, and take it."""
        scanner.say(guided.guidance)
        _invite(prompt)
        guided.advance(lambda: examine(scanner.scan().scan, whole=True), self._confirm)

    def _enrollee(self, id: str) -> Enrollee:
        notice, person = self.notice, people.find(self.store, id)
        if person is None and self.purpose is not Purpose.ADD:
            return enrollee.newcomer(self.store, site.actor(), id, notice, self.name or "", self.groups)
        key = people.by_id(self.store, id).key
        return enrollee.known(self.store, site.actor(), key, notice, self.purpose, self.groups)

    def _current(self) -> Recognizer:
        self.recognizer = self.recognizer.caught_up(self.store)
        return self.recognizer

    def _confirm(self, warning: str) -> None:
        if not self.yes and not (site.at_keyboard() and typer.confirm(f"{printable(warning)} Go ahead?")):
            raise Unconfirmed(f"{warning} To go ahead without being asked, add --yes.")

    def _report(self, done: Enrolment) -> None:
        id, count = done.person.id, len(done.review.kept)
        scans = f"{count} scan{'s' * (count > 1)}"
        if self.purpose is Purpose.ADD:
            typer.echo(f"{id}: added {scans} to the {done.side} hand.")
        else:
            typer.echo(f"{id}: enrolled the {done.side} hand, from {scans}.")
        if done.warning:
            _warn(f"{id}: {done.warning}")
        now = standing.of(self.store, people.get(self.store, done.person.key), self.settings)
        if not now.can_enter:
            _warn(f"{id}: {now.sentence}")
        self.enrolled += 1

    @contextmanager
    def _counting_refusal(self, id: str) -> Iterator[None]:
        try:
            yield
        except Refused as refusal:
            _warn(f"{id}: refused. {refusal}")
            self.refused += 1


def _invite(prompt: str) -> None:
    if site.at_keyboard():
        typer.prompt(f"{prompt} Then press Enter", default="", show_default=False, prompt_suffix=". ")
    else:
        typer.echo(prompt)


def _visible(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX")))


def _warn(message: str) -> None:
    typer.echo(printable(message), err=True)
