"""One generated person's hand, off the glass: its shape, and the markings that are fixed to its skin.

Lengths are in hand sizes, in the palm's frame of `kiosk.vision.anatomy`. Every number was chosen by eye.
"""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
from numpy.random import Generator

from kiosk.vision import anatomy
from kiosk.vision.geometry import Image, Points, as_xy, blur

SIZES = (104, 132)  # px at 45 dpi
PER_SIZE = 120  # px of a sheet of skin to one hand size

# From the little finger's root over the knuckles, then down the thumb's side and round the heel.
# fmt: off
PALM = np.array([
    -0.60 + 0.20j, -0.37 + 0.14j, -0.03 - 0.07j, 0.30 - 0.11j, 0.61 - 0.13j, 0.63 + 0.16j, 0.67 + 0.46j,
    0.92 + 0.56j, 0.99 + 0.76j, 0.83 + 1.10j, 0.63 + 1.40j, 0.30 + 1.58j, -0.12 + 1.55j, -0.36 + 1.24j,
    -0.52 + 0.74j,
])
PALM_VARIETY = np.array([1, 0, 0, 0, 1, 2, 2, 2, 2, 4, 3, 2, 3, 4, 2]) * 0.01  # least at the fingers' roots
MAIN_CREASES = np.array([
    [-0.56 + 0.52j, -0.25 + 0.40j, 0.08 + 0.27j, 0.30 + 0.02j],  # heart line
    [0.65 + 0.24j, 0.35 + 0.36j, 0.02 + 0.58j, -0.26 + 0.84j],  # head line
    [0.65 + 0.28j, 0.33 + 0.54j, 0.19 + 0.95j, 0.32 + 1.42j],  # life line
    [0.20 + 1.36j, 0.08 + 0.95j, 0.04 + 0.58j, 0.06 + 0.22j],  # fate line
    [-0.22 + 1.46j, 0.05 + 1.54j, 0.40 + 1.48j, 0.70 + 1.30j],  # wrist
])
# fmt: on
CREASE_DEPTHS = np.array([1, 0.9, 0.9, 0.45, 1.2])
# Where the palm presses on the glass and blanches, and (negative) the hollow that stays off it.
PADS = {
    0.58 + 0.95j: (0.24, 1.0),
    -0.24 + 1.0j: (0.22, 0.7),
    0.42 + 0.08j: (0.15, 0.7),
    -0.2 + 0.22j: (0.15, 0.6),
}
HOLLOW = 0.1 + 0.72j

# Half a finger from inside the palm to the start of its round tip: share of its length, share of its width.
SHAFT = np.array([-0.3, 0, 0.14, 0.33, 0.5, 0.63, 0.78])
GIRTH = np.array([1.1, 1.08, 1.04, 1.09, 1.0, 0.98, 0.96])
THUMB_GIRTH = np.array([1.6, 1.25, 1.04, 0.96, 1.05, 1.08, 1.0])
JOINTS, THUMB_JOINTS = (0.04, 0.35, 0.64), (0.0, 0.48)
WRIST, WRIST_WIDTH = 0.22 + 1.35j, 0.82


@dataclass(frozen=True)
class Sheet:
    """A rectangle of skin. Its channels are the log of brightness, the blood, and how much it covers."""

    corner: complex
    picture: Image


@dataclass(frozen=True)
class Finger:
    """Drawn pointing up from its base, which is the origin of its outline and its skin."""

    base: complex  # in the palm's frame
    length: float
    splay: float  # radians from straight up, as its owner tends to hold it
    outline: Points
    skin: Sheet


@dataclass(frozen=True)
class Body:
    size: float  # px at 45 dpi
    tone: float  # 0 is the palest and 1 the darkest
    palm: Points
    skin: Sheet
    fingers: list[Finger]  # thumb first


@lru_cache(maxsize=8)  # a person's placements are usually asked for together
def grow(person: int, left: bool) -> Body:
    """Both hands of a person have one size and tone, and their own markings."""
    size, tone = np.random.default_rng([0, person]).random(2)
    random = np.random.default_rng([1, person, left])
    breadth, slenderness = random.normal(1, [0.025, 0.045]).clip(0.92, 1.08)
    palm = PALM + _scatter(random, PALM_VARIETY, len(PALM))
    fingers = [_finger(random, number, breadth, slenderness) for number in range(5)]
    rounded = _round_corners(palm.real * breadth + 1j * palm.imag)
    return Body(float(np.interp(size, [0, 1], SIZES)), tone**1.5, rounded, _palm_skin(random), fingers)


def _finger(random: Generator, number: int, breadth: float, slenderness: float) -> Finger:
    base = anatomy.BASES[number]
    length = anatomy.LENGTHS[number] + random.normal(0.02, 0.022)
    half = anatomy.WIDTHS[number] / 2 * slenderness * random.normal(1, 0.02)
    girth = half * (GIRTH if number else THUMB_GIRTH) * random.normal(1, 0.018, len(SHAFT))
    arc = np.linspace(0, np.pi / 2, 9)[1:]
    tip = girth[-1] * np.cos(arc) ** 0.8 - 1j * length * (SHAFT[-1] + (1 - SHAFT[-1]) * np.sin(arc))
    side = np.concatenate([girth - 1j * length * SHAFT, tip])
    outline = np.concatenate([side, -side[::-1].conj()])
    outline += random.normal(0 if number else 0.05, 0.02) * outline.imag**2  # no finger is quite straight
    skin = _finger_skin(random, length, JOINTS if number else THUMB_JOINTS)
    splay = anatomy.SPLAYS[number] + np.radians([4, 7, 0, -4, -6][number] + random.uniform(-1.5, 1.5))
    return Finger(complex(base.real * breadth, base.imag), length, splay, outline, skin)


def _palm_skin(random: Generator) -> Sheet:
    corner, extent = -0.75 - 0.4j, 2.0 + 2.3j
    creases = MAIN_CREASES + _scatter(random, 0.035, MAIN_CREASES.shape) + _scatter(random, 0.045, (5, 1))
    depths = CREASE_DEPTHS * random.uniform(0.6, 1.1, 5)
    starts = random.uniform(-0.5, 0.9, 110) + 1j * random.uniform(0, 1.5, 110)
    wrinkles = _strokes(random, starts, random.uniform(0.06, 0.34, 110), random.uniform(0, 2 * np.pi, 110))
    lines = [*zip(creases, depths, strict=True), *zip(wrinkles, random.uniform(0.1, 0.4, 110), strict=True)]
    sheet, place = _sheet(random, corner, extent, lines)
    for centre, (radius, pressure) in PADS.items():
        pad = pressure * _bump(place, centre + _scatter(random, 0.04, 1)[0], radius)
        sheet.picture[:, :, 0] += 0.07 * pad
        sheet.picture[:, :, 1] -= 0.14 * pad
    hollow = _bump(place, HOLLOW + _scatter(random, 0.04, 1)[0], random.uniform(0.2, 0.3))
    sheet.picture[:, :, 0] -= random.uniform(0.12, 0.24) * hollow
    sheet.picture[:, :, 1] += 0.01 * hollow
    # The forearm rises from the glass, out of the lamp's reach.
    raised = np.clip(((place - WRIST) * np.exp(0.2j)).imag / 0.36, 0, 1).astype(np.float32)
    sheet.picture[:, :, :2] *= (1 - raised**2)[:, :, None]
    sheet.picture[:, :, 0] -= 0.36 * raised
    return sheet


def _finger_skin(random: Generator, length: float, joints: tuple[float, ...]) -> Sheet:
    corner, extent = -0.24 - (length + 0.1) * 1j, 0.48 + (length + 0.2) * 1j
    levels = (np.array(joints) + random.normal(0, 0.025, len(joints))) * length
    folds = np.concatenate([levels, levels[:2] + random.uniform(0.025, 0.06, 2)])
    across = _strokes(
        random, -0.17 - 1j * folds, np.full(len(folds), 0.34), random.normal(0, 0.09, len(folds))
    )
    starts = random.uniform(-0.1, 0.1, 14) - 1j * random.uniform(0, 0.8 * length, 14)
    wrinkles = _strokes(random, starts, random.uniform(0.05, 0.18, 14), random.uniform(0, 2 * np.pi, 14))
    depths = np.concatenate([random.uniform(0.35, 0.85, len(folds)), random.uniform(0.1, 0.3, 14)])
    sheet, place = _sheet(random, corner, extent, list(zip([*across, *wrinkles], depths, strict=True)))
    sheet.picture[:, :, 1] += 0.11 * _bump(place, -1j * length, 0.17)
    sheet.picture[:, :, 1] -= 0.08 * _bump(place, -0.78j * length, 0.09)
    sheet.picture[:, :, 2] = np.clip(0.5 - place.imag / 0.12, 0, 1)
    return sheet


def _sheet(
    random: Generator, corner: complex, extent: complex, lines: list[tuple[Points, float]]
) -> tuple[Sheet, Points]:
    """Mottled skin with these creases, each four points and a depth; and where each of its pixels lies."""
    shape = round(extent.imag * PER_SIZE), round(extent.real * PER_SIZE)
    ink = np.zeros(shape, np.uint8)
    curves = np.array([points for points, _ in lines]) @ _CUBIC
    paths = np.rint(as_xy((curves - corner) * PER_SIZE) * 16).astype(np.int32).reshape(len(lines), -1, 2)
    for number in np.argsort([depth for _, depth in lines]):
        cv2.polylines(ink, [paths[number]], False, (200 * lines[number][1],), 1, cv2.LINE_AA, shift=4)
    mottle, grain = _noise(random, shape, 1.7), _noise(random, shape, 1.1)
    creases = blur(ink / np.float32(200), 0.7) * (1 + 0.25 * grain)
    fold = blur(creases, 3)
    brightness = 0.012 * grain - 0.2 * creases - 0.3 * fold - 0.006 * mottle
    blood = 0.016 * mottle + 0.11 * creases
    rows, columns = (np.arange(side, dtype=np.float32) / PER_SIZE for side in shape)
    return Sheet(corner, cv2.merge([brightness, blood, np.ones_like(blood)])), corner + columns + 1j * rows[
        :, None
    ]


# Four points times this are 24 points on the cubic through them.
_CUBIC = (np.vander(np.linspace(0, 1, 24), 4) @ np.linalg.inv(np.vander(np.linspace(0, 1, 4)))).T


def _strokes(random: Generator, starts: Points, lengths: Image, angles: Image) -> Points:
    along = np.linspace(0, 1, 4) + _scatter(random, 0.025, (len(starts), 4))
    return starts[:, None] + along * (lengths * np.exp(1j * angles))[:, None]


def _noise(random: Generator, shape: tuple[int, int], grain: float) -> Image:
    """Blotches about `grain` px in radius, with a standard deviation of 1."""
    noise = blur(random.random(shape, np.float32) - 0.5, grain)
    return noise / noise.std()


def _bump(place: Points, centre: complex, radius: float) -> Image:
    across, down = place[0].real - centre.real, place[:, 0].imag - centre.imag
    return np.outer(*(np.exp(-((offset / radius) ** 2)).astype(np.float32) for offset in (down, across)))


def _scatter(random: Generator, spread: float | Image, shape: int | tuple[int, ...]) -> Image:
    return (random.standard_normal(shape) + 1j * random.standard_normal(shape)) * spread


def _round_corners(polygon: Points) -> Points:
    """Chaikin's corner cutting."""
    for _ in range(3):
        step = np.roll(polygon, -1) - polygon
        polygon = np.column_stack([polygon + step / 4, polygon + 3 * step / 4]).ravel()
    return polygon
