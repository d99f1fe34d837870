"""The three valleys between the fingers. They place the palm, wherever the fingers end."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from kiosk.vision import anatomy
from kiosk.vision.geometry import Frame, Points

SPAN = 22  # px along the outline on either side of a valley
WEB = 7  # px of it that may lie flat between two fingers
MIN_DEPTH = 0.47  # of SPAN, from the valley to the line between those two points
SIDES = np.array([[-12, 12], [-36, 36]])  # px from a valley: the two pairs of points that give its direction
MAX_VALLEYS = 24  # more are no hand, and not worth trying in turn
USUAL_SIZE, SIZE_SPREAD = 125, 0.3  # px, and in its logarithm: wide enough that a wrong dpi can be named
MISSING = 2.8  # spreads that a valley costs where none is seen, as between fingers that touch
OPENING_SPREAD = np.radians(16)
MAX_COST = 20  # summed squares of spreads
READINGS = 2  # for each side

_PROTO = anatomy.VALLEYS[1:]
_OPENINGS = -1j * np.exp(1j * (anatomy.SPLAYS[1:-1] + anatomy.SPLAYS[2:]) / 2)
# Two valleys lay the proto-hand down, and it predicts the third: which is which, for a right and a left hand.
_ROLES = np.array([[0, 2, 1], [0, 1, 2], [1, 2, 0]] * 2)
_MIRRORED = np.repeat([False, True], 3)
_POINTS, _DIRECTIONS = (
    np.where(_MIRRORED[:, None], -proto[_ROLES].conj(), proto[_ROLES]) for proto in (_PROTO, _OPENINGS)
)


@dataclass(frozen=True)
class Landmarks:
    """One reading of an outline, which now runs from the wrist over the thumb to the little finger."""

    outline: Points
    valleys: list[int]  # into the outline, from the index finger's to the little finger's
    roots: Points  # where each valley is, or would be
    openings: Points  # unit vectors, up each gap
    missing: int  # how many of the valleys were not seen
    frame: Frame  # the palm's, as far as the valleys tell
    mirrored: bool  # a left hand


def readings(outline: Points) -> Iterator[Landmarks]:
    """The best few ways to read these valleys as a left hand's and as a right hand's, the likeliest first."""
    found, openings = _find_valleys(outline)
    if not 2 <= len(found) <= MAX_VALLEYS:
        return
    points = outline[found]
    one, other = (numbers[:, None] for numbers in np.nonzero(~np.eye(len(found), dtype=bool)))
    turns = (points[other] - points[one]) / (_POINTS[:, 1] - _POINTS[:, 0]) + 1e-9  # by pair and role
    sizes = np.abs(turns)
    predicted = points[one] + turns * (_POINTS[:, 2] - _POINTS[:, 0])
    gaps = np.abs(predicted[..., None] - points) / (sizes[..., None] * anatomy.VALLEY_SPREAD)
    seen = gaps.min(axis=-1) < MISSING
    costs = np.minimum(gaps.min(axis=-1), MISSING) ** 2
    for role, valley in enumerate((one, other)):
        costs += (np.angle(openings[valley] / (turns * _DIRECTIONS[:, role])) / OPENING_SPREAD) ** 2
    costs += (np.log(sizes / USUAL_SIZE) / SIZE_SPREAD) ** 2

    tried: dict[bool, set[tuple[complex, ...]]] = {False: set(), True: set()}
    for flat in np.argsort(costs, axis=None)[: np.count_nonzero(costs < MAX_COST)].tolist():
        at = pair, role = divmod(flat, len(_ROLES))
        third, order = gaps[at].argmin(), np.argsort(_ROLES[role])
        numbers = np.array([one[pair, 0], other[pair, 0], third])
        roots, ups = points[numbers], openings[numbers]
        if not seen[at]:
            roots[2], ups[2] = predicted[at], turns[at] / sizes[at] * _DIRECTIONS[role, 2]
        mirrored = bool(_MIRRORED[role])
        if len(tried[mirrored]) < READINGS and tuple(roots[order]) not in tried[mirrored]:
            tried[mirrored].add(tuple(roots[order]))
            yield _read(outline, roots[order], ups[order], int(not seen[at]), mirrored)


def lay_proto_hand(roots: Points, up: complex, mirrored: bool) -> Frame:
    """The frame in which the proto-hand's valleys have the same centre as these."""
    frame = Frame.pointing(0, up, mirrored)
    return Frame.pointing(complex(roots.mean() - frame.to_scan(_PROTO.mean())), up, mirrored)


def _find_valleys(outline: Points) -> tuple[NDArray[np.intp], Points]:
    """The bottom of every deep and narrow bay, and the direction in which it opens."""
    count = len(outline)
    ring = outline.take(np.arange(-SPAN, count + SPAN), mode="wrap")
    outwards = (ring[: -2 * SPAN] + ring[2 * SPAN :]) / 2 - outline
    tangents = ring[SPAN + WEB : WEB - SPAN] - ring[SPAN - WEB : -WEB - SPAN]
    depths = (outwards * tangents.conj()).imag / (np.abs(tangents) + 1e-6)  # negative at a fingertip
    around = depths.astype(np.float32).take(np.arange(-SPAN, count + SPAN), mode="wrap")
    deepest = cv2.dilate(around[None], np.ones((1, 2 * SPAN + 1), np.uint8))[0]
    peaks = np.flatnonzero(((around == deepest) & (around > MIN_DEPTH * SPAN))[SPAN:-SPAN])
    peaks = peaks[np.diff(peaks, prepend=-SPAN - 1) > SPAN]

    # Higher up, the fingers' sides are straight, whatever the shape of the web.
    sides = outline.take(peaks[:, None, None] + SIDES, mode="wrap").sum(axis=2)
    openings = np.exp(1j * np.angle(sides[:, 1] - sides[:, 0] + outwards[peaks]))
    near = (peaks[:, None] + np.arange(-SPAN // 2, SPAN // 2 + 1)) % count
    bottoms = (outline[near] / openings[:, None]).real.argmin(axis=1)
    return near[np.arange(len(peaks)), bottoms], openings


def _read(outline: Points, roots: Points, openings: Points, missing: int, mirrored: bool) -> Landmarks:
    across = (roots[0] - roots[2]) / (
        _PROTO[0] - _PROTO[2] if not mirrored else (_PROTO[2] - _PROTO[0]).conj()
    )
    frame = lay_proto_hand(roots, -1j * across, mirrored)
    outline = outline[::-1] if mirrored else outline
    outline = np.roll(outline, -int(np.abs(outline - frame.to_scan(anatomy.WRIST + 1j)).argmin()))
    valleys = np.abs(outline - roots[:, None]).argmin(axis=1)
    return Landmarks(outline, np.sort(valleys).tolist(), roots, openings, missing, frame, mirrored)
