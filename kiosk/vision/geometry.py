"""Plane geometry. A point is the complex number x + iy, y downwards, so that to turn is to multiply."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Image = NDArray[Any]
Points = NDArray[np.complex128]


@dataclass(frozen=True)
class Frame:
    """Axes laid on the scan. A left hand's are mirrored, so in its own frame every hand is a right hand."""

    origin: complex
    x_axis: complex
    y_axis: complex

    @classmethod
    def pointing(cls, origin: complex, up: complex, mirrored: bool) -> "Frame":
        """The frame in which `up` is one unit towards the top."""
        return cls(origin, up * (-1j if mirrored else 1j), -up)

    def to_scan(self, points: Any) -> Any:
        return self.origin + points.real * self.x_axis + points.imag * self.y_axis

    def from_scan(self, points: Any) -> Any:
        offset = points - self.origin
        return (offset / self.x_axis).real + 1j * (offset / self.y_axis).real

    def zoomed(self, origin: complex, unit: float) -> "Frame":
        """The frame that starts at this one's `origin`, and whose unit is `unit` of this one's."""
        return Frame(self.to_scan(origin), self.x_axis * unit, self.y_axis * unit)

    @property
    def axes(self) -> list[tuple[float, float]]:
        """The matrix that takes a row (1, x, y) to the scan."""
        return [(vector.real, vector.imag) for vector in (self.origin, self.x_axis, self.y_axis)]

    def holding(self, inner: "Frame") -> "Frame":
        """A frame that is given within this one, as it lies on the scan."""
        origin, right, down = self.to_scan(inner.to_scan(np.array([0, 1, 1j]))).tolist()
        return Frame(origin, right - origin, down - origin)

    def sample(self, image: Image, width: int, height: int | None = None, *, sharp: bool = False) -> Image:
        """The rectangle or square of `image` that starts at the origin, with one pixel to a unit."""
        matrix = np.array(self.axes)[[1, 2, 0]].T
        flags = cv2.WARP_INVERSE_MAP | (cv2.INTER_CUBIC if sharp else cv2.INTER_LINEAR)
        return cv2.warpAffine(image, matrix, (width, height or width), flags=flags)


def unit(vector: complex) -> complex:
    return vector / (abs(vector) or 1)


def as_points(xy: NDArray[Any]) -> Points:
    return np.ascontiguousarray(xy, np.float64).reshape(-1, 2).view(np.complex128).ravel()


def as_xy(points: Points) -> NDArray[np.float64]:
    return np.ascontiguousarray(points).view(np.float64).reshape(-1, 2)


def resample(path: Points, count: int) -> Points:
    """`count` evenly spaced points from one end of `path` to the other."""
    travelled = np.concatenate([[0], np.abs(np.diff(path)).cumsum()])
    return np.interp(np.linspace(0, travelled[-1], count), travelled, path)


def fill(polygon: Points, shape: tuple[int, int]) -> Image:
    """255 inside `polygon` and 0 outside, with sub-pixel edges."""
    canvas = np.zeros(shape, np.uint8)
    cv2.fillPoly(canvas, [np.rint(as_xy(polygon) * 16).astype(np.int32)], (255,), cv2.LINE_AA, shift=4)
    return canvas


def smoothstep(ramp: NDArray[Any]) -> NDArray[Any]:
    """0 up to 0, 1 from 1, and half a cosine between."""
    return np.sin(np.clip(ramp, 0, 1) * np.pi / 2) ** 2


def blur(image: Image, sigma: float) -> Image:
    side = 2 * round(2 * sigma) + 1  # two sigmas each way are enough, and twice as fast as OpenCV's four
    return cv2.GaussianBlur(image, (side, side), sigma)


def at_edge(points: Points, image: Image, margin: float = 1.5) -> NDArray[np.bool_]:
    """Which points lie within `margin` of the border of the image, or beyond it."""
    x, y, (height, width) = points.real, points.imag, image.shape[:2]
    return (np.minimum(x, y) < margin) | (x > width - 1 - margin) | (y > height - 1 - margin)


def warp(image: Image, source: Image) -> Image:
    """The picture whose every pixel comes from that (x, y) of `image`."""
    return cv2.remap(image, source, None, cv2.INTER_LINEAR)
