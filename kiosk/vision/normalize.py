"""A scan becomes a normalized hand, or a reason to try again: section II of the first paper, in order."""

from dataclasses import dataclass, replace

from kiosk.vision import quality, scan
from kiosk.vision.geometry import Image
from kiosk.vision.hand import Hand
from kiosk.vision.outline.locate import locate
from kiosk.vision.outline.repairs import bridge_isthmuses
from kiosk.vision.outline.segment import Segmentation
from kiosk.vision.outline.skeleton import Skeleton
from kiosk.vision.retry import Problem, Retry, Unusable


@dataclass
class Trace:
    """What each stage returned, as far as they got."""

    pixels: Image | None = None
    segmentation: Segmentation | None = None
    skeleton: Skeleton | None = None
    hand: Hand | None = None


def normalize(
    pixels: Image,
    dpi: float = scan.DPI,
    trace: Trace | None = None,
    *,
    whole: bool = False,
    corner: complex = 0,
) -> Hand | Retry:
    """`pixels` are 8-bit, grey or RGB, and start at `corner` of the glass. Pass a `trace` to see the stages.

    The palm is enough, unless the `whole` hand is asked for, as it is at enrolment.
    """
    trace = trace or Trace()
    rows = scan.scanned_rows(pixels)
    try:
        trace.pixels = small = scan.shrink(pixels, dpi, rows)
        location = locate(small)
        trace.segmentation = location.segmentation
        trace.skeleton = skeleton = bridge_isthmuses(location.skeleton)
        quality.check_size(skeleton, dpi)
        quality.check_on_glass(skeleton, small, whole)
        trace.hand = hand = Hand(small, skeleton, corner * scan.DPI / dpi)
        quality.check_skin(hand)
    except Unusable as unusable:
        cut_short = rows < len(pixels) and trace.pixels is not None and scan.ends_in_something(trace.pixels)
        return Retry.because(Problem.INCOMPLETE) if cut_short and not trace.hand else unusable.retry
    if location.other_side:
        return replace(hand, other_side=replace(hand, skeleton=location.other_side))
    return hand
