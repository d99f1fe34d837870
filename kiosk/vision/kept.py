"""Enough of an enrolment scan to make its template again, when the pipeline improves."""

import cv2
import numpy as np

from kiosk.vision.geometry import Image, fill
from kiosk.vision.hand import Hand

MARGIN = np.ones((25, 25), np.uint8)  # px kept around the outline, for a later and better segmentation
LOSSLESS = 101  # WebP's quality; even JPEG at 95 costs a quarter of a weak match's margin


def keep(hand: Hand) -> bytes:
    """The hand pixel for pixel, on a flat background that packs small and shows nothing else in the room."""
    near = cv2.dilate(fill(hand.skeleton.outline, hand.pixels.shape[:2]), MARGIN) > 0
    pixels = hand.pixels.copy()
    if not near.all():
        pixels[~near] = np.median(pixels[~near][::16], axis=0)
    if pixels.ndim == 2:  # WebP has no grey
        return cv2.imencode(".png", pixels)[1].tobytes()
    bgr = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".webp", bgr, [cv2.IMWRITE_WEBP_QUALITY, LOSSLESS])[1].tobytes()


def recall(kept: bytes) -> Image:
    """The 45 dpi scan. Raises ValueError if the bytes are not from `keep`."""
    pixels = cv2.imdecode(np.frombuffer(kept, np.uint8), cv2.IMREAD_UNCHANGED) if kept else None
    if pixels is None:
        raise ValueError("the kept scan is damaged")
    return cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB) if pixels.ndim == 3 else pixels
