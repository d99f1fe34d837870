"""A folder per person, read through the door's own normalization."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from drivers.scanners.images import SUFFIXES
from kiosk.matching.template import Template
from kiosk.recognition.placement import Sample, examine, scan_file
from kiosk.vision.geometry import Image, Points
from kiosk.vision.retry import Retry

MAX_SCANS = 3000  # every scan is compared with every other; the papers had 1,374


class UnfitData(Exception):
    """The folders cannot be evaluated; the message says what they lack."""


@dataclass(frozen=True)
class Scan:
    person: str
    file: Path
    later: bool  # from a later sitting: only ever a probe


@dataclass(frozen=True, eq=False)
class Specimen:
    """What the methods need of a normalized hand, which is a tenth of its size."""

    outline: Points  # in the standard posture, in hand sizes
    landmarks: list[int]  # tips and valleys in turn, thumb first, as indices into the outline
    size: float  # px at 45 dpi
    texture: Image
    template: Template

    @classmethod
    def of(cls, sample: Sample) -> "Specimen":
        hand, skeleton = sample.hand, sample.hand.skeleton
        landmarks = sorted(skeleton.tips + skeleton.valleys)
        texture = hand.texture().astype(np.float16)
        return cls(hand.pose.outline, landmarks, skeleton.size, texture, sample.template)


@dataclass(frozen=True)
class Collection:
    """Scans are known by their index in `scans`."""

    scans: list[Scan]
    specimens: dict[int, Specimen]
    failures: dict[int, str]  # why each of the others could not be used

    def usable(self, scans: Iterable[int]) -> list[int]:
        return [scan for scan in scans if scan in self.specimens]

    def by_person(self, *, later: bool = False) -> dict[str, list[int]]:
        people: dict[str, list[int]] = {}
        for index, scan in enumerate(self.scans):
            if scan.later == later:
                people.setdefault(scan.person, []).append(index)
        return people


def find_scans(folder: Path, revisit: Path | None = None) -> list[Scan]:
    scans = _listed(folder, later=False)
    people = {scan.person for scan in scans}
    later = _listed(revisit, later=True) if revisit else []
    if unknown := sorted({scan.person for scan in later} - people):
        raise UnfitData(
            f"{revisit} has a folder {unknown[0]} that {folder} lacks. Name each person alike in both."
        )
    if len(scans + later) > MAX_SCANS:
        raise UnfitData(f"There are {len(scans + later):,} scans. Evaluate at most {MAX_SCANS:,} at a time.")
    return scans + later


def read_scans(scans: Iterable[Scan], dpi: float | None = None) -> Collection:
    collection = Collection([], {}, {})
    for index, scan in enumerate(scans):
        collection.scans.append(scan)
        reading = examine(scan_file(scan.file, dpi), whole=True).reading
        if isinstance(reading, Retry):
            collection.failures[index] = reading.message
        else:
            collection.specimens[index] = Specimen.of(reading)
    return collection


def _listed(folder: Path, later: bool) -> list[Scan]:
    files = [file for file in sorted(folder.glob("*/*")) if file.suffix.lower() in SUFFIXES]
    shown = [file for file in files if not (file.name.startswith(".") or file.parent.name.startswith("."))]
    if not shown:
        raise UnfitData(f"{folder} has no scans in subfolders. Give each person a subfolder of image files.")
    return [Scan(file.parent.name, file, later) for file in shown]
