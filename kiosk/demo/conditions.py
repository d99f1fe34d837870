"""Modelled troubles of an entrance, which a member must get past. Each is a function of a clean scan."""

import zlib
from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import ArrayLike

from kiosk.demo.hands import GLASS_COLOUR
from kiosk.vision import anatomy
from kiosk.vision.geometry import Image, as_xy, blur, fill
from kiosk.vision.outline.locate import locate
from kiosk.vision.outline.skeleton import Skeleton
from kiosk.vision.scan import DPI

MM = DPI / 25.4  # px


def eight_bits(pixels: Image) -> Image:
    return np.clip(pixels, 0, 255).astype(np.uint8)


def _skeleton(pixels: Image) -> Skeleton:
    return locate(pixels).skeleton


def _cover(pixels: Image) -> Image:
    return (fill(_skeleton(pixels).outline, pixels.shape[:2]) / np.float32(255))[..., None]


def _noise(pixels: Image, sigma: float) -> Image:
    """New for every scan."""
    return np.random.default_rng(zlib.crc32(pixels.tobytes())).normal(0, sigma, pixels.shape)


def _painted(pixels: Image, corners: list[complex], paint: ArrayLike) -> Image:
    """`corners` are in the palm's frame."""
    share = fill(_skeleton(pixels).frame.to_scan(np.array(corners)), pixels.shape[:2])[..., None] / 255
    return eight_bits(pixels * (1 - share) + share * np.asarray(paint))


def _upright(pixels: Image) -> tuple[Image, Image]:
    """The scan turned so that the fingers point up, and its three valleys."""
    skeleton = _skeleton(pixels)
    origin, turn = skeleton.frame.origin, np.degrees(np.angle(skeleton.frame.y_axis / 1j))
    matrix: Image = cv2.getRotationMatrix2D((origin.real, origin.imag), turn, 1)
    matrix[:, 2] = matrix[:, 2] + np.array([190 - origin.real, 200 - origin.imag])
    valleys = as_xy(skeleton.outline[skeleton.valleys[1:]]) @ matrix[:, :2].T + matrix[:, 2]
    return cv2.warpAffine(
        pixels, matrix, (382, 526), flags=cv2.INTER_CUBIC, borderValue=GLASS_COLOUR
    ), valleys


def lit(pixels: Image, colour: tuple[float, float, float] = (0.97, 1, 1.04)) -> Image:
    """A flickering lamp behind the hand."""
    y, x = np.mgrid[: pixels.shape[0], : pixels.shape[1]]
    lamp = (60 + 100 * np.exp(-((x - 120) ** 2 + (y - 200) ** 2) / 220**2)) * (1 + 0.12 * np.sin(1.3 * y))
    return eight_bits(pixels + lamp[..., None] * colour * (1 - _cover(pixels)))


def lit_warmly(pixels: Image) -> Image:
    return lit(pixels, (1, 0.9, 0.72))


def under_a_lid(pixels: Image) -> Image:
    cover = _cover(pixels)
    lid = 225 - 120 * blur(cover, 12)[..., None] + _noise(pixels, 2)
    return eight_bits(pixels * cover + lid * (1 - cover))


def on_a_contact_sensor(pixels: Image) -> Image:
    """The hollow of the palm and the roots of the fingers are off the glass: dark, and out of focus."""
    y, x = np.mgrid[: pixels.shape[0], : pixels.shape[1]]
    local = _skeleton(pixels).frame.from_scan(x + 1j * y)
    off = np.exp(-((np.abs(local - anatomy.PALM_CENTRE) / 0.3) ** 2)) + np.exp(
        -(((local.imag + 0.2) / 0.2) ** 2)
    )
    off = off.clip(0, 1)[..., None]
    return eight_bits((pixels * (1 - off) + blur(pixels, 2.5) * off) * (1 - 0.5 * off) + _noise(pixels, 1))


def with_a_noisy_sensor(pixels: Image) -> Image:
    return eight_bits(pixels + _noise(pixels, 3))


def with_darker_skin(pixels: Image) -> Image:
    return eight_bits(pixels * np.array([0.55, 0.47, 0.42]) + 8 + _noise(pixels, 1.2))


def on_another_scanner(pixels: Image) -> Image:
    tinted = eight_bits(255 * (pixels / 255) ** 1.25 * np.array([1, 0.93, 1.05]))
    return cv2.resize(tinted, None, fx=1.03, fy=0.98, interpolation=cv2.INTER_CUBIC)


def grey(pixels: Image) -> Image:
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)


def slipping(pixels: Image) -> Image:
    y, x = np.mgrid[: pixels.shape[0], : pixels.shape[1]].astype(np.float32)
    slip = 2.5 * np.tanh((y - _skeleton(pixels).frame.to_scan(0.5j).imag) / 8)
    return cv2.remap(pixels, (x + slip).astype(np.float32), y, cv2.INTER_CUBIC, None, cv2.BORDER_REPLICATE)


def grimy(pixels: Image) -> Image:
    dirt = blur(_noise(pixels, 1)[..., 0], 1.2)[..., None]
    return eight_bits(pixels * (0.8 + 0.04 * dirt / dirt.std()))


def cold(pixels: Image) -> Image:
    """Paler, with less of the blood's mottling."""
    colour = pixels - pixels.mean(axis=2, keepdims=True)
    return eight_bits(pixels - 0.4 * (colour - blur(colour, 6)) - 0.1 * blur(colour, 6))


def with_a_plaster(pixels: Image) -> Image:
    return _painted(pixels, [-0.2 + 0.3j, 0.5 + 0.5j, 0.42 + 0.78j, -0.28 + 0.58j], (205, 168, 130))


def stamped(pixels: Image) -> Image:
    """The same stamp on everyone's palm."""
    frame, inked = _skeleton(pixels).frame, pixels.copy()
    strokes = np.random.default_rng(4).uniform([-0.25, 0.25], [0.4, 0.8], (14, 2)) @ [1, 1j]
    strokes = frame.to_scan(strokes * 120 / abs(frame.x_axis))
    return cv2.polylines(inked, [as_xy(strokes).astype(np.int32)], False, (50, 40, 110), 1, cv2.LINE_AA)


def in_a_cuff(pixels: Image) -> Image:
    """The same woven cloth for everyone."""
    weave = 205 + 12 * np.random.default_rng(3).normal(size=(700, 700, 1))[: len(pixels), : pixels.shape[1]]
    return _painted(pixels, [-0.6 + 1j, 0.95 + 1.1j, 0.95 + 4j, -0.6 + 4j], weave)


def with_a_short_finger(pixels: Image) -> Image:
    middle = _skeleton(pixels).fingers[2]
    ends = middle.base + middle.direction * (np.array([0.3, 0.3, 1.1, 1.1]) * middle.length)
    corners = ends + middle.direction * 0.7j * (middle.width or 0) * np.array([1, -1, -1, 1])
    return cv2.fillConvexPoly(pixels.copy(), as_xy(corners).astype(np.int32), GLASS_COLOUR)


def stopping_past_the_valleys(pixels: Image) -> Image:
    upright, valleys = _upright(pixels)
    return upright[round(valleys[:, 1].min() - 20 * MM) :]


def without_thumb_or_little_finger(pixels: Image) -> Image:
    upright, valleys = _upright(pixels)
    return upright[:, round(valleys[2, 0] - 14 * MM) : round(valleys[0, 0] + 30 * MM)]


Condition = Callable[[Image], Image]
WHOLE: list[Condition] = [
    lit, lit_warmly, under_a_lid, on_a_contact_sensor, with_a_noisy_sensor, with_darker_skin, grey, slipping,
    on_another_scanner, grimy, cold, with_a_plaster, stamped, in_a_cuff, with_a_short_finger,
]  # fmt: skip
PARTIAL: list[Condition] = [stopping_past_the_valleys, without_thumb_or_little_finger]
