"""The second paper's features that need no training (3.3 and 3.4). Both come lowest orders first."""

import cv2
import numpy as np

from kiosk.vision import canvas
from kiosk.vision.geometry import Image

ORDERS = 20  # radial and angular, which makes the paper's 400 features
RADIUS = 0.55 * canvas.SIDE  # px; the disc holds the largest hand
ANGLES = 256
ART_CIRCLES = 110  # one a pixel


def angular_radial(image: Image) -> Image:
    """Magnitudes of the inner products with exp(jmθ)/2π times 1 for n = 0, else 2cos(πnρ)."""  # noqa: RUF002
    radii, harmonics = _circles(image, _centre(image), ART_CIRCLES)
    radial = 2 * np.cos(np.pi * np.arange(ORDERS)[:, None] * radii)
    radial[0] = 1
    magnitudes = np.abs((radial * radii / ART_CIRCLES) @ harmonics)
    orders = np.add.outer(np.arange(ORDERS), np.arange(ORDERS))
    return magnitudes.ravel()[np.argsort(orders, axis=None, kind="stable")]


def distance_signature(silhouette: Image) -> Image:
    """Fourier magnitudes of the distance to the contour, along circles about the hand's centre."""
    margin = canvas.SIDE // 2  # the circles reach beyond the canvas
    padded = np.pad(silhouette, margin)
    inside = (padded > 0.5).astype(np.uint8)
    distance = sum(
        cv2.distanceTransform(side, cv2.DIST_L2, cv2.DIST_MASK_PRECISE) for side in (inside, 1 - inside)
    )
    return np.abs(_circles(np.asarray(distance), _centre(padded), ORDERS)[1]).T.ravel()


def _centre(image: Image) -> complex:
    moments = cv2.moments(image)
    return complex(moments["m10"], moments["m01"]) / moments["m00"]


def _circles(image: Image, centre: complex, count: int) -> tuple[Image, Image]:
    """The radii of `count` circles in the unit disc, and the image's low Fourier coefficients on each."""
    radii = (np.arange(count) + 0.5) / count
    points = (centre + RADIUS * np.outer(radii, np.exp(2j * np.pi * np.arange(ANGLES) / ANGLES))).astype(
        np.complex64
    )
    profiles = cv2.remap(image, points.real.copy(), points.imag.copy(), cv2.INTER_LINEAR)
    return radii, np.fft.rfft(profiles, norm="forward")[:, :ORDERS]
