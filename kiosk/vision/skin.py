"""The skin's two pictures, in logarithms, where a change of lamp or skin tone is only an offset."""

from dataclasses import dataclass

import cv2
import numpy as np

from kiosk.vision.anatomy import Skeleton
from kiosk.vision.canvas import WRIST_LINE
from kiosk.vision.geometry import Frame, Image, as_xy, blur, fill

LOG = np.log(np.arange(256, dtype=np.float32) + 4)  # the 4 keeps the noise of near-black pixels small
SHADE = (0.0, 1.0, 0.0)  # shares of red, green and blue
# Blood absorbs green. These weights sum to 0, so shadows cancel, and with them the side that the lamp is on.
TINT = (-0.95, 1.3, -0.35)
RIM = np.ones((9, 9), np.uint8)  # px; the outline's shading says nothing of the skin
GRAIN = 0.9  # px; the blur that takes off the sensor's noise
SHADOWS = 2.0  # px; in a grey scan, only broader forms can be told from creases


@dataclass(frozen=True)
class Skin:
    """Pictures of the hand's bounding box, down to the wrist."""

    corner: complex  # of the box, in the scan
    inside: Image  # 255 on skin, away from its rim
    shade: Image  # creases as relief
    tint: Image  # creases and mottling as blood; of a grey scan, the shade without its shadows

    def within(self, frame: Frame) -> Frame:
        """A frame on the scan, moved onto these pictures."""
        return Frame(frame.origin - self.corner, frame.x_axis, frame.y_axis)


def read_skin(pixels: Image, skeleton: Skeleton) -> Skin:
    hand = skeleton.outline[skeleton.frame.from_scan(skeleton.outline).imag < WRIST_LINE]
    left, top, width, height = cv2.boundingRect(as_xy(hand).astype(np.float32))
    box = pixels[max(top, 0) : top + height, max(left, 0) : left + width]
    corner = complex(max(left, 0), max(top, 0))
    inside = cv2.erode(fill(skeleton.outline[::2] - corner, box.shape[:2]), RIM)
    logs = cv2.LUT(box, LOG)
    if pixels.ndim == 2:
        shade = _degrain(logs)
        tint = shade - blur(shade, SHADOWS)
    else:
        shade, tint = (_degrain(cv2.transform(logs, np.array([weights]))) for weights in (SHADE, TINT))
    return Skin(corner, cv2.compare(inside, (128,), cv2.CMP_GT), shade, tint)  # type: ignore[call-overload]


def _degrain(picture: Image) -> Image:
    return cv2.GaussianBlur(picture, (5, 5), GRAIN)
