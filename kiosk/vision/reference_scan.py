"""Enough of an enrolment scan to make its template again, when the pipeline improves."""

import io

import cv2
import numpy as np
import PIL.Image

from kiosk.vision.geometry import Image, fill
from kiosk.vision.hand import Hand

MARGIN = np.ones((25, 25), np.uint8)  # px kept around the outline, for a later and better segmentation
# Lossless, because JPEG, even at quality 95, costs a weak match much of its margin. WebP has no grey.
COLOUR = {"format": "WEBP", "lossless": True, "method": 0, "quality": 0}
GREY = {"format": "PNG"}


def encode(hand: Hand) -> bytes:
    """The hand pixel for pixel, on a flat background that packs small and shows nothing else in the room."""
    near = cv2.dilate(fill(hand.skeleton.outline, hand.pixels.shape[:2]), MARGIN)
    far = hand.pixels[::8, ::8][near[::8, ::8] == 0]
    background = np.full_like(hand.pixels, np.median(far, axis=0) if len(far) else 0)
    file = io.BytesIO()
    picture = PIL.Image.fromarray(cv2.copyTo(hand.pixels, near, background))
    picture.save(file, **(COLOUR if hand.pixels.ndim == 3 else GREY))
    return file.getvalue()


def decode(kept: bytes) -> Image:
    """The 45 dpi scan. Raises ValueError if the bytes are not from `encode`."""
    try:
        return np.array(PIL.Image.open(io.BytesIO(kept), formats=["WEBP", "PNG"]))
    except OSError as error:
        raise ValueError("the kept scan is damaged") from error
