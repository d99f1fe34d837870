"""A scan becomes a normalized hand, or a reason to try again: section II of the first paper, in order."""

from dataclasses import dataclass

from kiosk.vision import quality, scan
from kiosk.vision.anatomy import Skeleton
from kiosk.vision.geometry import Image
from kiosk.vision.hand import Hand
from kiosk.vision.locate import locate
from kiosk.vision.pose import standard_pose
from kiosk.vision.retry import Problem, Retry, Unusable
from kiosk.vision.rings import bridge_isthmuses
from kiosk.vision.segment import Segmentation, segment
from kiosk.vision.skin import read_skin


@dataclass
class Trace:
    """What each stage returned, as far as they got."""

    pixels: Image | None = None
    segmentation: Segmentation | None = None
    skeleton: Skeleton | None = None
    hand: Hand | None = None


def normalize(pixels: Image, dpi: float = scan.DPI, trace: Trace | None = None) -> Hand | Retry:
    """`pixels` are 8-bit, grey or RGB. Pass a `trace` to see the stages."""
    trace = trace or Trace()
    rows = scan.scanned_rows(pixels)
    try:
        trace.pixels = small = scan.shrink(pixels, dpi, rows)
        trace.segmentation = segmentation = segment(small)
        trace.skeleton = skeleton = bridge_isthmuses(locate(segmentation))
        quality.check_size(skeleton, dpi)
        quality.check_whole(skeleton, small)
        trace.hand = hand = Hand(small, skeleton, standard_pose(skeleton), read_skin(small, skeleton))
        quality.check_skin(hand)
    except Unusable as unusable:
        cut_short = rows < len(pixels) and trace.segmentation and trace.segmentation.mask[-1].any()
        return Retry.because(Problem.INCOMPLETE) if cut_short and not trace.hand else unusable.retry
    return hand
