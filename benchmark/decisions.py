"""From a finished scan to a decision, through the door's own code in this process."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import cycle
from pathlib import Path
from statistics import median

from benchmark import rival
from benchmark.results import Row, compared, timed
from benchmark.sites import Building, Probes
from drivers.scanners.scanner import Scan
from kiosk.demo import conditions
from kiosk.demo.hands import generate, sample
from kiosk.evaluation.scans import Collection, find_scans, read_scans
from kiosk.matching.gallery import GalleryEntry
from kiosk.matching.identification import Match
from kiosk.matching.template import Template
from kiosk.recognition.placement import Sample, examine
from kiosk.recognition.recognizer import Recognizer
from kiosk.vision.geometry import Image
from kiosk.vision.scan import DPI
from kiosk.workflows.enrolment.enrolling import PLACEMENTS

ROUNDS = 3  # in turn with the yardstick, so that a busy minute slows both
FULL_SEARCHES = 3  # each takes many seconds
REAL_SOURCES = {"flatbed": None, "camera": "camera-revisit"}  # each with its later sitting


def seconds(
    buildings: list[Building], scans: Probes, python: Path
) -> tuple[dict[str, list[float]], dict[str, list[float]]]:
    """For each kind of scan: the median at each building, and all of MediaPipe's times."""
    deciders = [partial(_decide, place, _recognizer(place)) for place in buildings]
    ours: dict[tuple[str, int], list[float]] = defaultdict(list)
    theirs: dict[str, list[float]] = defaultdict(list)
    for _ in range(ROUNDS):
        for kind, pixels in scans.items():
            theirs[kind] += rival.landmark_seconds(python, pixels)
            for number, decide in enumerate(deciders):
                ours[kind, number] += [timed(decide, scan) for scan in pixels]
    return {kind: [median(ours[kind, number]) for number in range(len(buildings))] for kind in scans}, theirs


def shortlist_loss(place: Building, count: int, real_hands: Path) -> Iterator[Row]:
    recognizer = _recognizer(place)
    people = [number * place.people // count for number in range(count)]
    generated = [(place.keys[person], sample(person, PLACEMENTS).template) for person in people]
    yield _loss("generated hands", recognizer, generated)
    yield _against_full_search(recognizer, generated[:: max(1, count // FULL_SEARCHES)])
    troubled = [
        (place.keys[person], examine(Scan(condition(generate(person, PLACEMENTS)), DPI)).reading)
        for person, condition in zip(people, cycle(conditions.WHOLE + conditions.PARTIAL))
    ]
    usable = [(owner, reading.template) for owner, reading in troubled if isinstance(reading, Sample)]
    yield _loss("generated hands under modelled conditions", recognizer, usable)
    for source, later in REAL_SOURCES.items():
        if (real_hands / source).is_dir():
            found = find_scans(real_hands / source, real_hands / later if later else None)
            yield _loss(f"real {source} hands among the generated", *_hide(recognizer, read_scans(found)))


def _recognizer(place: Building) -> Recognizer:
    return Recognizer.load(place.store, place.settings.matching)


def _decide(place: Building, recognizer: Recognizer, pixels: Image) -> None:
    reading = examine(Scan(pixels, DPI)).reading
    if isinstance(reading, Sample):
        recognizer.caught_up(place.store).recognize(reading.template)


def _hide(recognizer: Recognizer, real: Collection) -> tuple[Recognizer, list[tuple[str, Template]]]:
    """Enrol up to two scans of each real person, in memory only. Their other scans are the probes."""
    own = [real.usable(scans) for scans in real.by_person().values()]
    enrolled = {scan for scans in own for scan in scans[1:3] or scans}
    hands = {scan: (real.scans[scan].person, hand.template) for scan, hand in real.specimens.items()}
    gallery = recognizer.gallery.updated((), [GalleryEntry(*hands[scan]) for scan in enrolled])
    return replace(recognizer, gallery=gallery), [hands[scan] for scan in hands if scan not in enrolled]


def _loss(what: str, recognizer: Recognizer, probes: list[tuple[str, Template]]) -> Row:
    """A full search admits nobody whose own scans score under the threshold, so only the rest can be lost."""
    threshold = recognizer.thresholds["identify"].value
    passing = [
        (owner, probe)
        for owner, probe in probes
        if (recognizer.gallery.score(probe, owner, threshold) or 0) >= threshold
    ]
    found = [(owner, recognizer.recognize(probe)) for owner, probe in passing]
    admitted = sum(isinstance(match, Match) and match.owner == owner for owner, match in found)
    return Row(
        f"Shortlist's loss, {what}",
        f"{admitted} of {len(probes)} admitted",
        f"a full search: at most {len(passing)}",
        f"{admitted / max(1, len(passing)):.3f}",
    )


def _against_full_search(recognizer: Recognizer, probes: list[tuple[str, Template]]) -> Row:
    shortlist = median(timed(recognizer.recognize, probe) for _, probe in probes)
    return compared(
        "The search alone, members",
        shortlist,
        "a full search",
        median(timed(recognizer.gallery.compare, probe) for _, probe in probes),
    )
