"""Generated scans, for the demo, the tests and the benchmark. They prove plumbing, never accuracy."""

import cv2
import numpy as np
from numpy.random import Generator

from drivers.scanners.scanner import Scan
from kiosk.demo import body
from kiosk.recognition.placement import Sample, examine
from kiosk.vision.geometry import Frame, Image, Points, as_xy, blur, fill
from kiosk.vision.hand import Side
from kiosk.vision.retry import Retry
from kiosk.vision.scan import DPI

GLASS = (526, 382)  # rows and columns of A4 at 45 dpi
GLASS_COLOUR = (22, 19, 18)
NOISE = 7  # grey levels from the sensor's lowest reading to its highest
PALE, DARK = np.log([222, 176, 160]), np.log([140, 94, 70])
# What the log of red, green and blue gains from a sheet's brightness and from its blood.
PIGMENTS = np.array([[1, 0, 0], [1, -1, 0], [1, -0.6, 0]], np.float32)
MAX_TURN = 22  # degrees either way, unless a rotation is given
SPLAY_VARIETY = np.radians([7, 3, 1.5, 1.5, 4])
CLOSED = np.radians([14, -6, -3, 1, 7])  # splays at which the fingers lie against each other
PIVOT_DEPTH = 0.2  # finger lengths from a finger's base to the knuckle that it turns about
MARGIN = 14  # px kept between the hand and the edge of the glass


def generate(
    person: int,
    placement: int = 0,
    *,
    side: Side = "right",
    dpi: float = DPI,
    rotation: float | None = None,
    tone: float | None = None,
    fingers_together: bool = False,
    off_glass: bool = False,
    ring: bool = False,
) -> Image:
    """An RGB scan of A4 glass with this person's hand on it. The same arguments give the same pixels.

    `rotation` is in degrees clockwise from fingers up, and `tone` from 0, the palest, to 1, the darkest.
    """
    hand = body.grow(person, side == "left")
    random = np.random.default_rng([2, person, side == "left", placement])
    turn = random.uniform(-MAX_TURN, MAX_TURN)
    splays = np.array([finger.splay for finger in hand.fingers]) + SPLAY_VARIETY * random.uniform(-1, 1, 5)
    poses = [_pose(*pair) for pair in zip(hand.fingers, CLOSED if fingers_together else splays, strict=True)]
    digits = [pose.to_scan(finger.outline) for pose, finger in zip(poses, hand.fingers, strict=True)]

    up = (
        -1j
        * hand.size
        * random.normal(1, 0.004)
        * np.exp(1j * np.radians(turn if rotation is None else rotation))
    )
    palm = _lay(random, up, side == "left", np.concatenate([hand.palm, *digits]), off_glass)
    frames = [palm.holding(pose) for pose in poses]
    parts = [palm.to_scan(part) for part in (hand.palm, _forearm(random), *digits)]

    cover = _cover(parts)
    skin = _warp(hand.skin, palm, 0, GLASS)
    for finger, frame, outline in zip(hand.fingers, frames, parts[2:], strict=True):
        _paint_finger(skin, finger.skin, frame, outline)
    skin[:, :, 0] += _lighting(random, cover)
    if ring:
        band = np.array([-0.16 - 0.16j, 0.16 - 0.16j, 0.16 - 0.22j, -0.16 - 0.22j])
        skin[:, :, 0] -= fill(frames[3].to_scan(band), GLASS) / 100
    colour = PALE + (DARK - PALE) * (hand.tone if tone is None else tone) + random.normal(0, 0.008, 3)
    lit = cv2.convertScaleAbs(cv2.exp(cv2.transform(skin, np.column_stack([PIGMENTS, colour]))))
    return _sense(random, cv2.blendLinear(lit, _glass(), cover, 1 - cover), dpi)


def sample(person: int, placement: int = 0) -> Sample:
    """A generated hand as the door reads it."""
    reading = examine(Scan(generate(person, placement), DPI)).reading
    if isinstance(reading, Retry):
        raise ValueError(f"generated hand {person}, placement {placement}: {reading.message}")
    return reading


def empty_glass(placement: int = 0, *, dpi: float = DPI) -> Image:
    return _sense(np.random.default_rng([3, placement]), _glass(), dpi)


def _pose(finger: body.Finger, splay: float) -> Frame:
    """A finger's frame within the palm's, turned about its knuckle."""
    reach = -1j * PIVOT_DEPTH * finger.length
    knuckle = finger.base - reach * np.exp(1j * finger.splay)
    return Frame.pointing(knuckle + reach * np.exp(1j * splay), -1j * np.exp(1j * splay), False)


def _lay(random: Generator, up: complex, mirrored: bool, outline: Points, off_glass: bool) -> Frame:
    """Somewhere on the glass where the whole hand fits, or with most of its palm over the edge."""
    points = as_xy(Frame.pointing(0, up, mirrored).to_scan(outline))
    low, high = MARGIN - points.min(axis=0), np.array(GLASS[::-1]) - MARGIN - points.max(axis=0)
    origin = low + (high - low) * random.uniform([0.15, 0.35], [0.85, 0.85])
    if off_glass:
        origin[1] = GLASS[0] - 0.3 * abs(up)
    return Frame.pointing(complex(*origin), up, mirrored)


def _forearm(random: Generator) -> Points:
    side = np.array([0.5, 0.47 + 0.35j, 0.56 + 1.1j, 0.7 + 2.2j, 0.75 + 6j])
    side = side.real * body.WRIST_WIDTH + 1j * side.imag
    return np.asarray(
        body.WRIST + np.concatenate([side, -side[::-1].conj()]) * np.exp(1j * random.uniform(-0.2, 0.1))
    )


def _cover(parts: list[Points]) -> Image:
    """1 on the hand and 0 off it. Blurring and cutting again rounds the webs between the fingers."""
    union = np.maximum.reduce([fill(part, GLASS) for part in parts])
    return np.clip(blur(union.astype(np.float32), 2.2) / 80 - 1.1, 0, 1)


def _warp(sheet: body.Sheet, frame: Frame, corner: complex, shape: tuple[int, int]) -> Image:
    """The sheet as it lies in the part of the scan that starts at `corner`."""
    columns = np.array(
        [frame.x_axis / body.PER_SIZE, frame.y_axis / body.PER_SIZE, frame.to_scan(sheet.corner) - corner]
    )
    matrix = np.array([columns.real, columns.imag])
    return cv2.warpAffine(sheet.picture, matrix, shape[::-1], borderMode=cv2.BORDER_REPLICATE)


def _paint_finger(skin: Image, sheet: body.Sheet, frame: Frame, outline: Points) -> None:
    left, top, width, height = cv2.boundingRect(as_xy(outline).astype(np.float32))
    corner = complex(max(left - 2, 0), max(top - 2, 0))
    box = skin[int(corner.imag) : max(top + height + 2, 0), int(corner.real) : max(left + width + 2, 0)]
    if box.size:
        finger = _warp(sheet, frame, corner, box.shape[:2])
        inside = cv2.dilate(fill(outline - corner, box.shape[:2]), np.ones((3, 3), np.uint8))
        share = finger[:, :, 2] * inside / 255
        box[:] = cv2.blendLinear(finger, box, share, 1 - share)


def _lighting(random: Generator, cover: Image) -> Image:
    """Skin curves away from the glass at its edges, and the lamp is a little to one side and never even."""
    small = cv2.resize(cover, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    height = blur(small, 2.5)
    uneven = cv2.resize(
        random.normal(0, 0.035, (5, 4)).astype(np.float32), small.shape[::-1], None, 0, 0, cv2.INTER_CUBIC
    )
    from_lamp = cv2.Sobel(height, -1, 1, 0) * random.uniform(0.03, 0.12)
    light = 0.85 * (height - 1) + from_lamp + uneven + random.uniform(-0.1, 0.02)
    return cv2.resize(light, GLASS[::-1])


def _glass() -> Image:
    return cv2.merge([np.full(GLASS, level, np.uint8) for level in GLASS_COLOUR])


def _sense(random: Generator, picture: Image, dpi: float) -> Image:
    if dpi != DPI:
        picture = cv2.resize(
            picture, None, None, dpi / DPI, dpi / DPI, cv2.INTER_CUBIC if dpi > DPI else cv2.INTER_AREA
        )
    noise = np.frombuffer(random.bytes(picture.size), np.uint8).reshape(picture.shape)
    return cv2.addWeighted(picture, 1, noise, NOISE / 255, -NOISE / 2)
