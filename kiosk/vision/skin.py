"""The skin's two pictures, in logarithms, where a change of lamp or skin tone is only an offset."""

from dataclasses import dataclass

import cv2
import numpy as np

from kiosk.vision.geometry import Frame, Image, as_xy, fill
from kiosk.vision.outline.skeleton import Skeleton

LOG = np.log(np.arange(256, dtype=np.float32) + 4)  # the 4 keeps the noise of near-black pixels small
# Shares of red, green and blue.
SHADE = (0.25, 0.5, 0.25)  # creases as relief
# Blood absorbs green. These weights sum to 0, so shadows cancel, and with them the side that the lamp is on.
TINT = (-1, 1.1, -0.1)
RIM = np.ones((5, 5), np.uint8)  # px; the outline's shading says nothing of the skin
HEEL = 1.5  # hand sizes below the roots of the fingers; nothing further down is used


@dataclass(frozen=True)
class Skin:
    """Pictures of the hand's bounding box, down to the heel."""

    corner: complex  # of the box, in the scan
    pixels: Image
    inside: Image  # 255 on the hand, away from its rim

    def within(self, frame: Frame) -> Frame:
        """A frame on the scan, moved onto these pictures."""
        return Frame(frame.origin - self.corner, frame.x_axis, frame.y_axis)

    def around(self, corners: Image) -> "Skin":
        """The part that holds these points of the scan."""
        rows, columns = _box(corners - self.corner, self.inside)
        corner = self.corner + complex(columns.start, rows.start)
        return Skin(corner, self.pixels[rows, columns], self.inside[rows, columns])

    def mixed(self, *mixtures: tuple[float, float, float]) -> Image:
        """One channel for each mixture of the colours' logarithms. Grey counts as three equal colours."""
        rgb = self.pixels if self.pixels.ndim == 3 else cv2.cvtColor(self.pixels, cv2.COLOR_GRAY2RGB)
        return cv2.transform(cv2.LUT(rgb, LOG), np.array(mixtures))


def read_skin(pixels: Image, skeleton: Skeleton) -> Skin:
    rows, columns = _box(skeleton.outline[skeleton.frame.from_scan(skeleton.outline).imag < HEEL], pixels)
    box, corner = pixels[rows, columns], complex(columns.start, rows.start)
    inside = cv2.erode(fill(skeleton.outline[::2] - corner, box.shape[:2]), RIM)
    return Skin(corner, box, cv2.threshold(inside, 128, 255, cv2.THRESH_BINARY)[1])


def _box(points: Image, image: Image) -> tuple[slice, slice]:
    """The rows and columns of `image` that hold these points. Never none."""
    xy, last = as_xy(points), np.array(image.shape[1::-1]) - 1
    (left, top), (right, bottom) = np.clip([xy.min(axis=0), xy.max(axis=0)], 0, last).astype(int).tolist()
    return slice(top, bottom + 1), slice(left, right + 1)
