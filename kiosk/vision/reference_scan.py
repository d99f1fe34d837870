"""Enough of an enrolment scan to make its template again, when the pipeline improves."""

import io

import cv2
import numpy as np
import PIL.Image

from kiosk.vision.geometry import Image, fill
from kiosk.vision.hand import Hand
from kiosk.vision.normalize import normalize

MARGIN = np.ones((25, 25), np.uint8)  # px kept around the outline, for a later and better segmentation
ALIKE = 5  # px by which the palm may seem to move when the background goes
# Lossless, because JPEG, even at quality 95, costs a weak match much of its margin. WebP has no grey.
COLOUR = {"format": "WEBP", "lossless": True, "method": 0, "quality": 0}
GREY = {"format": "PNG"}


def encode(hand: Hand) -> bytes:
    """The hand pixel for pixel, on a flat background that packs small and shows nothing else in the room.

    In difficult light the background itself helps to find the hand. Then the whole scan is kept.
    """
    alone = _without_background(hand)
    file = io.BytesIO()
    picture = PIL.Image.fromarray(alone if _reads_alike(alone, hand) else hand.pixels)
    picture.save(file, **(COLOUR if hand.pixels.ndim == 3 else GREY))
    return file.getvalue()


def decode(kept: bytes) -> Image:
    """The 45 dpi scan. Raises ValueError if the bytes are not from `encode`."""
    try:
        return np.array(PIL.Image.open(io.BytesIO(kept), formats=["WEBP", "PNG"]))
    except OSError as error:
        raise ValueError("the kept scan is damaged") from error


def _without_background(hand: Hand) -> Image:
    near = cv2.dilate(fill(hand.skeleton.outline, hand.pixels.shape[:2]), MARGIN)
    far = hand.pixels[::8, ::8][near[::8, ::8] == 0]
    return cv2.copyTo(hand.pixels, near, np.full_like(hand.pixels, np.median(far, axis=0) if len(far) else 0))


def _reads_alike(pixels: Image, hand: Hand) -> bool:
    again, palm = normalize(pixels), np.array([0, 1, 1j])
    if not isinstance(again, Hand):
        return False
    return bool(np.abs(again.skeleton.frame.to_scan(palm) - hand.skeleton.frame.to_scan(palm)).max() < ALIKE)
