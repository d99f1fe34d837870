"""One laying of a hand on the glass, from the scanner or a file, and what could be read from it."""

from dataclasses import dataclass
from pathlib import Path

import cv2
from threadpoolctl import threadpool_limits

from drivers.errors import BadImage, IncompleteScan
from drivers.scanners.images import read_image
from drivers.scanners.scanner import Scan, Scanner
from kiosk.matching.template import Template, make_template
from kiosk.vision.hand import Hand
from kiosk.vision.normalize import normalize
from kiosk.vision.retry import Problem, Retry


@dataclass(frozen=True)
class Sample:
    hand: Hand
    template: Template


@dataclass(frozen=True)
class Placement:
    scan: Scan | None
    reading: Sample | Retry


def find_hand(scan: Scan, *, whole: bool = False) -> Hand | Retry:
    return normalize(scan.pixels, scan.dpi, whole=whole, corner=scan.corner)


def examine(scan: Scan | Retry, *, whole: bool = False) -> Placement:
    """The palm is enough for the door. Enrolment asks for the `whole` hand."""
    if isinstance(scan, Retry):
        return Placement(None, scan)
    hand = find_hand(scan, whole=whole)
    return Placement(scan, hand if isinstance(hand, Retry) else Sample(hand, make_template(hand)))


def scan_glass(scanner: Scanner) -> Scan | Retry:
    """Raises `DeviceError` only if the scanner itself is at fault."""
    try:
        return scanner.scan()
    except (IncompleteScan, BadImage) as error:
        return unusable(error)


def scan_file(file: Path, dpi: float | None) -> Scan | Retry:
    try:
        return read_image(file, dpi)
    except BadImage as error:
        return unusable(error)


def unusable(error: IncompleteScan | BadImage) -> Retry:
    return (
        Retry(Problem.UNREADABLE, str(error))
        if isinstance(error, BadImage)
        else Retry.because(Problem.INCOMPLETE)
    )


def use_one_thread() -> None:
    """A scan is so small that waking a pool of threads takes longer than the work."""
    cv2.setNumThreads(1)
    threadpool_limits(1)
