"""Where on the glass palms lie at this door. Only places are remembered, and only until a restart."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from drivers.scanners.scanner import MM_PER_INCH, NATIVE_DPI
from kiosk.vision.anatomy import OUTER_EDGE, PALM_CENTRE, VALLEYS
from kiosk.vision.hand import Hand

MM_PER_PIXEL = MM_PER_INCH / NATIVE_DPI
# In the palm's frame: a little way up the fingers, both sides, and the heel.
PALM = np.array([*(VALLEYS[1:] - 0.04j), VALLEYS[0], OUTER_EDGE, PALM_CENTRE + 0.4j])
REMEMBERED = 50  # placements; one that the band missed keeps it wide for as many
ENOUGH = 8  # placements to learn from
MARGIN_MM = 10  # for the next hand to lie nearer home than any before it
WORTH_SKIPPING_MM = 30  # less saves under a second, and a miss costs a second pass


@dataclass(frozen=True)
class Band:
    """A stretch of the glass, in mm from the carriage's home."""

    top: float
    bottom: float


def needed(hand: Hand, top: float = 0) -> Band:
    """What must be scanned for this palm to decide. `top` is where its scan began."""
    places = top + hand.skeleton.frame.to_scan(PALM).imag * MM_PER_PIXEL
    return Band(max(0.0, float(places.min())), float(places.max()))


def band_for(palms: Sequence[Band]) -> Band:
    """The carriage hurries to its top. Its bottom is only expected: a pass stops once the palm is seen."""
    top = min(palm.top for palm in palms) - MARGIN_MM
    return Band(top if top >= WORTH_SKIPPING_MM else 0.0, max(palm.bottom for palm in palms))


def learned(palms: Sequence[Band]) -> Band | None:
    return band_for(palms) if len(palms) >= ENOUGH else None
