"""A true-size sheet that shows where to lay a hand for the shortest pass. Lengths are in millimetres."""

import io
from dataclasses import dataclass

from PIL import Image, ImageDraw, ImageFont

DPI = 200
WIDTH, HEIGHT = 210, 279  # fits A4 and Letter alike
MARGIN = 12
RULER = 100
INK, FILL, PAPER = 40, 232, 255

# A right hand of middling size from above, as strokes with round ends: from, to and breadth. The origin is
# the palm's centre, and the fingers point along the imaginary axis.
HAND = [
    (-14 + 24j, -12 - 22j, 52),
    (14 + 22j, 10 - 26j, 50),
    (-22 - 24j, -78 + 22j, 23),
    (-28 + 30j, -50 + 108j, 19),
    (-6 + 36j, -10 + 124j, 19),
    (14 + 34j, 24 + 114j, 18),
    (31 + 20j, 54 + 88j, 16),
    (-2 - 30j, -2 - 90j, 58),
]
STEPS = (
    "1  Print at actual size. The bar must measure 100 mm. Cut off the strip below the thick line.\n"
    "2  Lay the sheet face up on the glass, its cut edge at the end where the lamp rests.\n"
    "3  Carry the two dotted lines onto the scanner's frame, with tape or a marker.\n"
    "4  Take the sheet off, for paper would hide the hand, and fix it beside the glass.\n"
    "Either hand: the middle of the palm goes on the cross, with the fingers spread."
)


@dataclass(frozen=True)
class Pose:
    title: str
    palm: complex  # from the left end of the thick line, which is the carriage's home
    turn: complex


POSES = (
    Pose("From the short side: the shortest wait", WIDTH / 2 + 55j, 1),
    Pose("From a long side", 55 + 90j, -1j),  # any nearer, and enrolment would miss a fingertip
)


def as_pdf() -> bytes:
    first, *rest = map(sheet, POSES)
    first.save(file := io.BytesIO(), "PDF", resolution=DPI, save_all=True, append_images=rest, quality=90)
    return file.getvalue()


def sheet(pose: Pose) -> Image.Image:
    image = Image.new("L", (round(_dots(WIDTH)), round(_dots(HEIGHT))), PAPER)
    draw = ImageDraw.Draw(image)

    def stroke(start: complex, end: complex, breadth: float, grey: int = INK) -> None:
        draw.line([_at(start), _at(end)], grey, round(_dots(breadth)))
        for point in (start, end):
            draw.circle(_at(point), _dots(breadth) / 2, grey)

    def write(text: str, at: complex, size: float) -> None:
        draw.multiline_text(_at(at), text, INK, ImageFont.load_default(_dots(size)), spacing=_dots(size) / 2)

    for grey, rim in ((INK, 1.6), (FILL, 0)):
        for start, end, breadth in HAND:
            stroke(pose.palm + start * pose.turn, pose.palm + end * pose.turn, breadth + rim, grey)
    for step in range(0, WIDTH, 3):
        for dot in (complex(step, pose.palm.imag), complex(pose.palm.real, step)):
            stroke(dot, dot, 0.6)
    for arm in (6, 6j):
        stroke(pose.palm - arm, pose.palm + arm, 1.2)
    draw.rectangle([_at(0), image.size], PAPER)
    stroke(0, WIDTH, 1.5)

    top = complex(MARGIN, HEIGHT - 2 * MARGIN)
    write(pose.title, top, 7)
    write(STEPS, top - 13j, 4)
    draw.rectangle([_at(top - 46j), _at(top - 48j + RULER)], INK)
    return image


def _dots(length: float) -> float:
    return length * DPI / 25.4


def _at(point: complex) -> tuple[float, float]:
    return _dots(point.real), _dots(HEIGHT - MARGIN - point.imag)
