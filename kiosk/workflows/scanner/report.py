"""What a scanner test found, and what to improve. The report has figures only, and nothing of a hand."""

import platform
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from itertools import combinations
from statistics import median

import cv2
import numpy as np

from drivers.scanners.scanner import NATIVE_DPI, Scan
from kiosk.door.capture.band import Band, band_for, needed
from kiosk.door.capture.trigger import Trigger
from kiosk.matching.identification import same_hand
from kiosk.recognition.placement import Sample
from kiosk.vision.geometry import Image
from kiosk.vision.retry import Retry
from kiosk.workflows.scanner.steps import EMPTY_PASSES, PRESSES, ScannerTest

# Where advice begins. These are judged from modelled scans. Grey levels are of 255, in red, at 45 dpi.
SLOW_SECONDS = 15.0
NOISY = 3.0
LIT = 60
DIM_SKIN = 70
CLIPPED, CLIPPED_SHARE = 250, 0.05
SPECK, MANY_SPECKS = 20, 15  # above its surroundings; and how many of those
FAR_SHARE = 0.6  # of the glass; a hand laid by the guide needs well under half


@dataclass(frozen=True)
class Finding:
    topic: str
    measured: str
    advice: str = ""
    fatal: bool = False  # people would not get in


def findings(test: ScannerTest) -> list[Finding]:
    """Of the steps that have been taken so far."""
    samples = [look.sample for look in test.hands if look.sample]
    return [
        *_scanner(test),
        *_button(test),
        *_empty_glass(test),
        *_placements(test, samples),
        *_skin(samples),
        *_band(test, samples),
    ]


def as_text(test: ScannerTest) -> str:
    found = findings(test)
    lines = [
        f"hand-kiosk {version('hand-kiosk')} on {platform.machine()}, Python {platform.python_version()}"
    ]
    lines += [f"{finding.topic:<13}{finding.measured}" for finding in found]
    advice = [f"- {finding.advice}" for finding in found if finding.advice]
    return "\n".join([*lines, "", *(["To improve:", *advice] if advice else ["Nothing to improve."])])


def band_words(band: Band | None) -> str:
    return f"{band.top:.0f} to {band.bottom:.0f} mm from the carriage's home" if band else "the whole glass"


def _scanner(test: ScannerTest) -> Iterator[Finding]:
    info, looks = test.status.info, [look for look in (*test.empty, *test.hands) if look.scan]
    window = "can" if info.has_window else "cannot"
    yield Finding("Scanner", f"{info.name}; trigger: {test.status.trigger}; {window} scan part of the glass")
    for fault in dict.fromkeys(test.faults):
        yield Finding("Fault", f"{test.faults.count(fault)} of the steps failed", fault, fatal=True)
    if looks and (scan := looks[0].scan):
        height, width = scan.pixels.shape[:2]
        grey = scan.pixels.ndim == 2
        advice = "Scan in colour: in grey, a photocopy looks like a hand. Check scanner.options."
        yield Finding(
            "Picture", f"{width}x{height} {'grey' if grey else 'colour'} at {scan.dpi:g} dpi", advice * grey
        )
    if looks and info.on_demand:
        seconds = [look.seconds for look in looks]
        advice = "A pass is slow. Try a USB port with no hub, and no higher resolution than the lowest."
        measured = f"{median(seconds):.1f} s for the whole glass; the slowest took {max(seconds):.1f} s"
        yield Finding("Pass", measured, advice * (median(seconds) > SLOW_SECONDS))


def _button(test: ScannerTest) -> Iterator[Finding]:
    if not test.has_button:
        yield Finding("Button", "none to try")
    elif test.presses == PRESSES or test.empty or test.hands:
        advice = "Not every press was seen. Try the scanner's other buttons, or another scanner.trigger."
        missed = test.presses < PRESSES
        needed_here = test.status.trigger in (Trigger.BUTTON, Trigger.INPUT)
        yield Finding(
            "Button", f"{test.presses} of {PRESSES} presses seen", advice * missed, missed and needed_here
        )


def _empty_glass(test: ScannerTest) -> Iterator[Finding]:
    if len(test.empty) < EMPTY_PASSES:
        return
    pictures = [_red(look.scan) for look in test.empty if look.scan and not look.sample]
    if len(pictures) < EMPTY_PASSES or pictures[0].shape != pictures[1].shape:
        yield Finding(
            "Empty glass", "not measured", "Test again, with nothing on the glass when it is to be empty."
        )
        return
    one, other = pictures
    light, brightest = np.percentile(one, [50, 95])
    in_grey = any(look.scan and look.scan.pixels.ndim == 2 for look in test.empty)
    advice = "A grey scan needs a dark background. Scan in colour, or fit a hood that is matt black inside."
    too_bright = in_grey and bool(brightest > LIT)
    yield Finding("Light", f"{light:.0f} of 255, and up to {brightest:.0f}", advice * too_bright)

    noise = float(np.std(one.astype(float) - other) / np.sqrt(2))
    advice = "Noise hides fine creases. Shade the glass from flickering lamps, or try a higher resolution."
    yield Finding("Noise", f"{noise:.1f} grey levels between two passes", advice * (noise > NOISY))

    in_both = np.minimum(*(cv2.subtract(it, cv2.medianBlur(it, 9)) for it in pictures))
    specks = cv2.connectedComponents((in_both > SPECK).astype(np.uint8))[0] - 1
    yield Finding("Dirt", f"{specks} specks", "Clean the glass." * (specks > MANY_SPECKS))


def _placements(test: ScannerTest, samples: Sequence[Sample]) -> Iterator[Finding]:
    if not test.hands:
        return
    retries = [look.reading for look in test.hands if isinstance(look.reading, Retry)]
    advice = " ".join(dict.fromkeys(retry.message for retry in retries))
    yield Finding("Placements", f"{len(samples)} of {len(test.hands)} usable", advice, not samples)
    if pairs := [same_hand(one.template, other.template) for one, other in combinations(samples, 2)]:
        advice = (
            "Not all placements match. If they were of one hand, its palm is not sharp: press it flat. "
            "A contact sensor sees only what touches the glass."
        )
        measured = f"{sum(pairs)} of {len(pairs)} pairs of placements match"
        yield Finding("Matching", measured, advice * (not all(pairs)), not any(pairs))


def _skin(samples: Sequence[Sample]) -> Iterator[Finding]:
    """A verdict and no figure, which would tell whoever reads the report the tester's skin tone."""
    if not samples:
        return
    skin = np.concatenate([_inside_outline(sample) for sample in samples])
    if np.mean(skin >= CLIPPED) > CLIPPED_SHARE:
        yield Finding("Exposure", "too bright", "Lower the scanner's brightness, in scanner.options.")
    elif np.median(skin) < DIM_SKIN:
        yield Finding("Exposure", "too dark", "Raise the scanner's brightness, in scanner.options.")
    else:
        yield Finding("Exposure", "good")


def _band(test: ScannerTest, samples: Sequence[Sample]) -> Iterator[Finding]:
    if not test.status.info.on_demand:
        return
    yield Finding("Band in use", band_words(test.status.band))
    if samples and (glass := next(look.scan for look in test.hands if look.scan)):
        band = band_for([needed(sample.hand) for sample in samples])
        share = min(1.0, band.bottom / glass.bottom)
        advice = "Hands nearer the carriage's home would wait less. Print the guide for hands."
        yield Finding(
            "Band needed", f"{band_words(band)}: {share:.0%} of a pass", advice * (share > FAR_SHARE)
        )


def _red(scan: Scan) -> Image:
    red = scan.pixels[..., 0] if scan.pixels.ndim == 3 else scan.pixels
    size = [max(1, round(side * NATIVE_DPI / scan.dpi)) for side in red.shape[::-1]]
    return cv2.resize(np.ascontiguousarray(red), size, interpolation=cv2.INTER_AREA)


def _inside_outline(sample: Sample) -> Image:
    red, outline = _red(Scan(sample.hand.pixels, NATIVE_DPI)), sample.hand.skeleton.outline
    corners = np.column_stack([outline.real, outline.imag]).round().astype(np.int32)
    return red[cv2.fillPoly(np.zeros_like(red), [corners], (1,)) > 0]
