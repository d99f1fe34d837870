"""Hands for tests: generated ones, and real ones where a folder of them lies beside the checkout."""

from functools import cache
from pathlib import Path

import pytest

from drivers.scanners.images import read_image
from kiosk.demo.hands import generate
from kiosk.matching.template import make_template
from kiosk.vision.hand import Hand
from kiosk.vision.normalize import normalize

REAL_HANDS = Path(__file__).parents[3] / "shared" / "hands"


def real_folder(source):
    if not (REAL_HANDS / source).is_dir():
        pytest.skip(f"needs real hands in ../shared/hands/{source}")
    return REAL_HANDS / source


@cache
def real_scans(source):
    """(person, pixels) for every scan of one source."""
    return [(file.parent.name, read_image(file).pixels) for file in sorted(real_folder(source).glob("*/*"))]


@cache
def real_templates(source):
    return [(person, template_of(pixels)) for person, pixels in real_scans(source)]


def hand_of(pixels, dpi=45):
    hand = normalize(pixels, dpi)
    assert isinstance(hand, Hand), hand
    return hand


def template_of(pixels, dpi=45):
    return make_template(hand_of(pixels, dpi))


@cache
def generated(person, placement=0, **options):
    return template_of(generate(person, placement, **options))
