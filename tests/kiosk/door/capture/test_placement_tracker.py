"""One placement, one decision."""

from hypothesis import given, settings
from hypothesis import strategies as st

from kiosk.door.capture.placement_tracker import LIFTED_SECONDS, Phase, PlacementTracker
from kiosk.vision.retry import Problem
from tests.support.harness import sample

EMPTY, BLURRED, BRIGHT = Problem.NO_HAND, Problem.BLURRED, Problem.BRIGHT_BACKGROUND
ANN, ANN_MOVED, BOB, STRANGER, STRANGER_MOVED = (
    (1, 0, "a"),
    (1, 1, "a"),
    (2, 0, "b"),
    (3, 0, None),
    (3, 1, None),
)


def news(*scans, phase=Phase.FREE, seconds_apart=1.0):
    tracker, answers = PlacementTracker(phase), []
    for number, scan in enumerate(scans):
        now = number * seconds_apart
        if isinstance(scan, Problem):
            tracker, is_news = tracker.problem(scan, now)
        else:
            tracker, is_news = tracker.hand(sample(*scan[:2]).template, scan[2], now)
        answers.append(is_news)
    return [number for number, is_news in enumerate(answers) if is_news]


def test_a_hand_is_news_until_it_is_lifted():
    assert news(ANN, ANN, ANN_MOVED, BLURRED, ANN, EMPTY, ANN) == [0, 6]
    assert news(STRANGER, STRANGER_MOVED, EMPTY, STRANGER) == [0, 3]
    assert news(ANN, ANN, ANN, seconds_apart=3600) == [0]


def test_a_queue_needs_no_empty_glass():
    assert news(ANN, BOB, STRANGER, ANN) == [0, 1, 2, 3]


def test_a_scan_that_fails_to_match_does_not_rearm_the_hand_before_it():
    assert news(ANN, STRANGER, ANN) == [0, 1]


def test_each_problem_is_told_once_and_may_be_corrected_in_place():
    assert news(EMPTY, BLURRED, BLURRED, BRIGHT, BLURRED, ANN, BLURRED, EMPTY, BLURRED) == [1, 3, 5, 8]


def test_a_hand_that_was_there_first_must_be_lifted():
    assert news(ANN, ANN, EMPTY, ANN, phase=Phase.UNWATCHED) == [3]
    assert news(BLURRED, ANN, BOB, phase=Phase.UNWATCHED) == [0, 2]


def test_daylight_does_not_bar_the_last_person_for_ever():
    assert news(ANN, BRIGHT, BRIGHT, ANN, seconds_apart=0.6 * LIFTED_SECONDS) == [0, 3]


@settings(max_examples=50)
@given(st.lists(st.sampled_from([ANN, ANN_MOVED, (1, 1, None), BLURRED, BRIGHT]), max_size=20))
def test_whatever_a_hand_does_on_the_glass_it_gets_one_decision(scans):
    assert len([number for number in news(*scans) if not isinstance(scans[number], Problem)]) <= 1
