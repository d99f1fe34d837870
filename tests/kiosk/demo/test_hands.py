import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kiosk.demo import body
from kiosk.demo.hands import empty_glass, generate
from kiosk.matching.identification import same_hand
from kiosk.vision.normalize import normalize
from kiosk.vision.retry import Problem
from tests.support.hands import generated, template_of

quick = settings(max_examples=20)
numbers = st.integers(0, 10**6)


def test_the_same_arguments_give_the_same_scan():
    first = generate(1, 2)
    body.grow.cache_clear()
    assert (first.shape, first.dtype) == ((526, 382, 3), np.uint8)
    assert np.array_equal(first, generate(1, 2))
    assert not np.array_equal(first, generate(1, 3))


@quick
@given(numbers, numbers, st.sampled_from(["left", "right"]))
def test_a_hand_matches_itself_and_not_the_next_person(person, placement, side):
    one = generated(person, placement, side=side)
    assert one.side == side
    assert same_hand(one, generated(person, placement + 1, side=side))
    assert not same_hand(one, generated(person + 1, placement, side=side))


@pytest.mark.parametrize(
    "options",
    [{"rotation": 90}, {"rotation": 180}, {"tone": 0}, {"tone": 1}, {"ring": True}, {"dpi": 150}],
    ids=str,
)
def test_it_is_still_the_same_hand(options):
    assert not np.array_equal(generate(5, 1, **options), generate(5, 1))
    assert same_hand(generated(5), template_of(generate(5, 1, **options), options.get("dpi", 45)))


@quick
@given(numbers)
def test_bad_placements_are_bad_in_the_way_asked(person):
    assert normalize(generate(person, fingers_together=True)).problem == Problem.FINGERS_TOGETHER
    assert normalize(generate(person, off_glass=True)).problem == Problem.OFF_GLASS
    assert normalize(empty_glass(person)).problem == Problem.NO_HAND
