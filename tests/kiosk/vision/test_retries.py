from functools import partial

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kiosk.demo.hands import empty_glass, generate
from kiosk.matching.identification import same_hand
from kiosk.matching.template import make_template
from kiosk.vision.normalize import normalize
from kiosk.vision.retry import Problem, Retry
from tests.support import spoil
from tests.support.hands import generated, hand_of, real_scans

SPOILS = {
    "blurred": (spoil.blurred, Problem.BLURRED),
    "overexposed": (spoil.overexposed, Problem.OVEREXPOSED),
    "photocopy": (spoil.photocopied, Problem.NOT_SKIN),
    "cut-out": (spoil.cut_out, Problem.BLURRED),
    "grey cut-out": (lambda pixels: spoil.grey(spoil.cut_out(pixels)), Problem.BLURRED),
    "print on white": (spoil.printed_on_white, Problem.BRIGHT_BACKGROUND),
    "two hands": (lambda pixels: np.hstack([pixels, pixels[:, ::-1]]), Problem.TWO_HANDS),
    **{
        f"padded with {n}": (partial(spoil.stopped_early, padding=n), Problem.INCOMPLETE)
        for n in (0, 128, 255)
    },
}


def problem(pixels, dpi=45):
    return getattr(normalize(pixels, dpi), "problem", None)


def fingers_only():
    pixels = generate(1, rotation=0)
    return pixels[: round(hand_of(pixels).skeleton.frame.to_scan(0.3j).imag)]


def paper():
    return cv2.rectangle(empty_glass(), (30, 40), (350, 480), (240, 240, 235), -1)


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (empty_glass, Problem.NO_HAND),
        (lambda: np.zeros((526, 382), np.uint8), Problem.NO_HAND),
        (lambda: cv2.circle(empty_glass(), (190, 260), 60, (200, 160, 140), -1), Problem.NO_HAND),
        (lambda: np.full((526, 382, 3), 250, np.uint8), Problem.BRIGHT_BACKGROUND),
        (paper, Problem.BRIGHT_BACKGROUND),
        (lambda: generate(1, fingers_together=True), Problem.FINGERS_TOGETHER),
        (fingers_only, Problem.OFF_GLASS),
        (
            lambda: np.maximum(
                *(np.pad(generate(n, rotation=0), ((0, 0), (170 * n, 170 - 170 * n), (0, 0))) for n in (0, 1))
            ),
            Problem.TWO_HANDS,
        ),
    ],
)
def test_what_is_not_one_spread_hand_gets_its_reason(make, expected):
    assert problem(make()) is expected


@pytest.mark.parametrize("name", SPOILS)
def test_a_spoilt_scan_gets_its_reason(name):
    change, expected = SPOILS[name]
    assert problem(change(generate(1))) is expected


@pytest.mark.parametrize("name", SPOILS)
def test_a_spoilt_real_scan_is_refused_and_mostly_for_the_right_reason(name):
    change, expected = SPOILS[name]
    found = [problem(change(pixels)) for _, pixels in real_scans("flatbed")[::4]]
    assert None not in found
    assert found.count(expected) > 0.75 * len(found)


def test_a_grey_scan_saved_as_colour_is_told_so():
    assert "save a grey scan as grey" in normalize(np.dstack([spoil.grey(generate(1))] * 3)).message


def test_a_glove_is_refused():
    assert problem(spoil.gloved(generate(1))) in (Problem.BLURRED, Problem.NOT_SKIN)


@pytest.mark.parametrize(
    ("real", "claimed"), [(45, 96), (45, 300), (45, 1), (90, 45), (110, 45), (300, 45), (300, 72)]
)
def test_a_wrong_resolution_is_named(real, claimed):
    retry = normalize(generate(1, dpi=real), claimed)
    assert retry.problem is Problem.WRONG_SIZE
    assert f"{claimed} dpi" in retry.message


@settings(max_examples=150)
@given(
    st.integers(0, 2**32 - 1),
    st.sampled_from([(1, 1), (180, 181), (526, 382)]),
    st.sampled_from([1, 3, 10, 40, 150]),
    st.booleans(),
)
def test_noise_of_any_grain_is_a_retry(seed, shape, grain, colour):
    random = np.random.default_rng(seed)
    coarse = random.random((shape[0] // grain + 1, shape[1] // grain + 1, 3)) ** random.uniform(1, 6) * 255
    pixels = spoil.eight_bits(cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC))
    assert isinstance(normalize(pixels if colour else spoil.grey(pixels)), Retry)


@settings(max_examples=80)
@given(st.integers(0, 2**32 - 1))
def test_a_damaged_hand_is_never_taken_for_another(seed):
    random = np.random.default_rng(seed)
    pixels = generate(seed % 7)
    for _ in range(random.integers(1, 4)):
        start, end = random.integers(0, 450, (2, 2)).tolist()
        cv2.line(pixels, start, end, [(20,) * 3, (200,) * 3][random.integers(2)], int(random.integers(2, 50)))
    result = normalize(pixels)
    assert isinstance(result, Retry) or not same_hand(make_template(result), generated(7))
