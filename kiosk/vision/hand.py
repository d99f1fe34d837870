"""The normalized hand, and the papers' two pictures of it."""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from kiosk.vision import canvas
from kiosk.vision.anatomy import Skeleton
from kiosk.vision.geometry import Image, blur, warp
from kiosk.vision.pose import Pose
from kiosk.vision.skin import Skin

Side = Literal["left", "right"]

# In hand sizes.
LIGHTING = 0.055  # anything smoother than this is lighting or pressure, not texture
CONTRAST = 0.075  # contrast is evened out over this distance
FLAT = 0.2  # of the hand's own contrast; flatter skin than this is not amplified further


@dataclass(frozen=True)
class Hand:
    pixels: Image  # the scan at 45 dpi
    skeleton: Skeleton
    pose: Pose
    skin: Skin

    @property
    def side(self) -> Side:
        return "left" if self.skeleton.mirrored else "right"

    def silhouette(self, side: int = canvas.SIDE) -> Image:
        """1 on the hand and 0 off it, fading out at the wrist."""
        return canvas.draw(self.pose.outline, side) * canvas.taper(side)

    def texture(self, side: int = canvas.SIDE) -> Image:
        """The skin, its illumination corrected: about -1 in a crease, +1 beside it, 0 off the hand."""
        per_size = side / canvas.EXTENT
        width = round(self.skeleton.size / per_size) | 1  # of one canvas pixel on the scan
        source = canvas.source([self.skin.within(frame) for frame in self.pose.frames], side)
        inside = (warp(self.skin.inside, source) > 0) * canvas.draw(self.pose.outline, side)
        tint = warp(cv2.blur(self.skin.tint, (width, width)), source)
        lighting = blur(tint * inside, LIGHTING * per_size) / (blur(inside, LIGHTING * per_size) + 1e-4)
        detail = (tint - lighting) * inside
        energy = detail * detail
        contrast = np.sqrt(blur(energy, CONTRAST * per_size)) + FLAT * np.sqrt(
            energy.sum() / (inside.sum() + 1)
        )
        return detail / (contrast + 1e-9) * canvas.taper(side)
