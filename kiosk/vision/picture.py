"""Pictures for people: every stage of normalization, or one placement with its outline."""

import textwrap

import cv2
import numpy as np

from kiosk.vision import canvas, scan
from kiosk.vision.geometry import Image, Points, as_xy, blur, warp
from kiosk.vision.hand import Hand
from kiosk.vision.normalize import Trace, normalize
from kiosk.vision.outline.skeleton import Skeleton
from kiosk.vision.retry import Retry
from kiosk.vision.skin import TINT

PANEL, CAPTION, COLUMNS = 400, 30, 4  # px, px, panels in a row
OUTLINE, AXIS, TIP, VALLEY, PIVOT = (
    (70, 230, 140),
    (90, 170, 255),
    (255, 220, 60),
    (255, 80, 80),
    (230, 120, 255),
)
Colour = tuple[int, int, int]


def draw_stages(pixels: Image, dpi: float = scan.DPI) -> Image:
    """A sheet with one panel for each stage that the scan reached, and the reason if it was refused."""
    trace = Trace()
    result = normalize(pixels, dpi, trace)
    panels = [_panel("Scan", pixels if trace.pixels is None else trace.pixels)]
    if trace.segmentation:
        panels.append(_panel("The cue that found the hand", trace.segmentation.cue))
        panels.append(_panel("Two classes, less debris", trace.segmentation.mask))
    if trace.skeleton and trace.pixels is not None:
        panels.append(_panel("Tips, valleys and axes", _skeleton(trace.pixels, trace.skeleton)))
    if hand := trace.hand:
        tint = blur(hand.skin.mixed(TINT), 0.9)
        panels.append(_panel("Blood tint", 128 + 450 * (tint - np.median(tint[hand.skin.inside > 0]))))
        panels.append(_panel(f"Fingers turned, pivot line ({hand.side} hand)", _posed(hand)))
        panels.append(_panel("Silhouette, wrist tapered", hand.silhouette() * 255))
        panels.append(
            _panel("Texture, illumination corrected", hand.silhouette() * 150 + hand.texture() * 45)
        )
    if isinstance(result, Retry):
        panels.append(_panel("Refused", _words(result.message)))
    panels += [np.zeros_like(panels[0])] * (-len(panels) % COLUMNS)
    return np.vstack([np.hstack(panels[row : row + COLUMNS]) for row in range(0, len(panels), COLUMNS)])


def draw_placement(pixels: Image, dpi: float = scan.DPI, hand: Hand | None = None) -> Image:
    """The scan at 45 dpi, with the outline of its hand if there is one."""
    if hand is None:
        return _rgb(_fit(pixels, round(min(max(pixels.shape[:2]) * scan.DPI / dpi, 2 * PANEL)) or 1))
    picture = _rgb(hand.pixels)
    _line(picture, hand.skeleton.outline, OUTLINE, 2)
    return picture


def png(picture: Image) -> bytes:
    return cv2.imencode(".png", cv2.cvtColor(picture, cv2.COLOR_RGB2BGR))[1].tobytes()


def _skeleton(pixels: Image, skeleton: Skeleton) -> Image:
    picture = _rgb(pixels)
    for finger in skeleton.fingers:
        _line(picture, np.array([finger.tip, finger.base]), AXIS)
    _line(picture, skeleton.outline, OUTLINE)
    _dots(picture, skeleton.outline[skeleton.tips], TIP)
    _dots(picture, skeleton.outline[skeleton.valleys], VALLEY)
    return picture


def _posed(hand: Hand) -> Image:
    turned = _rgb(warp(hand.pixels, canvas.source(hand.pose.frames, PANEL)))
    picture = _rgb(turned * canvas.draw(hand.pose.outline, PANEL)[:, :, None])
    pivots = canvas.to_canvas(hand.pose.pivots, PANEL)
    _line(picture, pivots[[1, 4]], PIVOT)
    _dots(picture, pivots, PIVOT)
    _line(picture, canvas.to_canvas(np.array([-1, 1]) + 1j * canvas.WRIST_LINE, PANEL), AXIS)
    return picture


def _line(picture: Image, points: Points, colour: Colour, width: int = 1) -> None:
    cv2.polylines(
        picture, [np.rint(as_xy(points) * 16).astype(np.int32)], False, colour, width, cv2.LINE_AA, 4
    )


def _dots(picture: Image, points: Points, colour: Colour) -> None:
    for point in points:
        cv2.circle(picture, (round(point.real), round(point.imag)), 4, colour, -1, cv2.LINE_AA)


def _words(message: str) -> Image:
    picture = np.zeros((PANEL, PANEL, 3), np.uint8)
    for number, line in enumerate(textwrap.wrap(message, 36)):
        _write(picture, line, 40 + 28 * number, TIP)
    return picture


def _write(picture: Image, text: str, baseline: int, colour: Colour) -> None:
    cv2.putText(picture, text, (8, baseline), cv2.FONT_HERSHEY_SIMPLEX, 0.55, colour, 1, cv2.LINE_AA)


def _panel(caption: str, image: Image) -> Image:
    panel = np.zeros((CAPTION + PANEL, PANEL, 3), np.uint8)
    fitted = _rgb(_fit(image, PANEL))
    top, left = CAPTION + (PANEL - fitted.shape[0]) // 2, (PANEL - fitted.shape[1]) // 2
    panel[top : top + fitted.shape[0], left : left + fitted.shape[1]] = fitted
    _write(panel, caption, 21, (235, 235, 235))
    return panel


def _fit(image: Image, longer_side: int) -> Image:
    scale = longer_side / max(image.shape[:2])
    size = [max(1, round(side * scale)) for side in image.shape[1::-1]]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)


def _rgb(image: Image) -> Image:
    eight_bits = np.clip(image, 0, 255).astype(np.uint8)
    return cv2.cvtColor(eight_bits, cv2.COLOR_GRAY2RGB) if image.ndim == 2 else eight_bits
