"""The normalized hand, and the papers' two pictures of it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import cv2
import numpy as np

from kiosk.vision import canvas
from kiosk.vision.geometry import Image, blur, warp
from kiosk.vision.outline.skeleton import Skeleton
from kiosk.vision.pose import Pose, standard_pose
from kiosk.vision.skin import SHADE, TINT, Skin, read_skin

Side = Literal["left", "right"]

# In hand sizes.
LIGHTING = 0.055  # anything smoother than this is lighting or pressure, not texture
CONTRAST = 0.075  # contrast is evened out over this distance
FLAT = 0.2  # of the hand's own contrast; flatter skin than this is not amplified further
SHADOWS = 2.0  # px; in a grey scan, only broader forms can be told from creases


@dataclass(frozen=True)
class Hand:
    pixels: Image  # the scan at 45 dpi
    skeleton: Skeleton
    corner: complex = 0  # where the scan starts on the glass, in its own pixels
    other_side: "Hand | None" = None  # the same scan read as the other hand, if it could be either

    @property
    def side(self) -> Side:
        return "left" if self.skeleton.mirrored else "right"

    @cached_property
    def pose(self) -> Pose:
        return standard_pose(self.skeleton)

    @cached_property
    def skin(self) -> Skin:
        return read_skin(self.pixels, self.skeleton)

    def seen(self, side: int = canvas.SIDE) -> Image:
        """True where the canvas was on the scan."""
        source, (height, width) = canvas.source(self.pose.frames, side), self.pixels.shape[:2]
        return cv2.inRange(source, np.array([0, 0]), np.array([width - 1, height - 1])) > 0

    def silhouette(self, side: int = canvas.SIDE) -> Image:
        """1 on the hand and 0 off it, fading out at the wrist."""
        return canvas.draw(self.pose.outline, side) * canvas.taper(side)

    def texture(self, side: int = canvas.SIDE) -> Image:
        """The skin, its illumination corrected: about -1 in a crease, +1 beside it, 0 off the hand."""
        per_size = side / canvas.EXTENT
        width = round(1.2 * self.skeleton.size / per_size) | 1  # a little over one canvas pixel, on the scan
        source = canvas.source([self.skin.within(frame) for frame in self.pose.frames], side)
        deep_inside = cv2.erode(self.skin.inside, np.ones((5, 5), np.uint8))
        inside = (warp(deep_inside, source) > 0) * canvas.draw(self.pose.outline, side)
        tint = warp(cv2.blur(self._tint(), (width, width)), source)
        lighting = blur(tint * inside, LIGHTING * per_size) / (blur(inside, LIGHTING * per_size) + 1e-4)
        detail = (tint - lighting) * inside
        energy = detail * detail
        usual = np.sqrt(energy.sum() / (inside.sum() + 1))
        contrast = np.sqrt(blur(energy, CONTRAST * per_size)) + FLAT * usual
        return detail / (contrast + 1e-9) * canvas.taper(side)

    def _tint(self) -> Image:
        """Of a grey scan, the shade without its shadows."""
        if self.pixels.ndim == 3:
            return self.skin.mixed(TINT)
        shade = self.skin.mixed(SHADE)
        return shade - blur(shade, SHADOWS)
