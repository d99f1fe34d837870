"""Each kind of trouble at an entrance, on generated hands. This proves the plumbing, and no accuracy."""

from dataclasses import replace

import numpy as np
import pytest

from kiosk.demo.conditions import PARTIAL, WHOLE, in_a_cuff, lit, stamped, with_a_plaster
from kiosk.demo.hands import generate
from kiosk.matching.gallery import Gallery, GalleryEntry
from kiosk.matching.identification import Match, identify, same_hand
from kiosk.matching.template import make_template
from kiosk.matching.threshold import TAILS, TRIES
from kiosk.vision import reference_scan
from kiosk.vision.geometry import Frame
from kiosk.vision.normalize import normalize
from kiosk.vision.retry import Problem
from tests.support import spoil
from tests.support.hands import generated, hand_of, template_of

THRESHOLD = TAILS["fused"].threshold(TRIES["fused"] * 1500, 1e-4)  # of a site with 500 people
MEMBERS = range(30)


@pytest.fixture(scope="module")
def gallery():
    return Gallery(GalleryEntry(str(person), generated(person, n)) for person in MEMBERS for n in range(2))


@pytest.mark.parametrize("condition", WHOLE + PARTIAL)
def test_members_get_in_and_a_stranger_does_not(gallery, condition):
    for person in (0, 1, 2, 99):
        found = identify(gallery, template_of(condition(generate(person, 2))), THRESHOLD)
        assert (found.owner if isinstance(found, Match) else None) == (str(person) if person < 99 else None)


@pytest.mark.parametrize("condition", WHOLE)
def test_a_hand_can_be_enrolled_so_and_rebuilt_from_its_reference_scan(condition):
    hand = normalize(condition(generate(3, 0)), whole=True)
    rebuilt = template_of(reference_scan.decode(reference_scan.encode(hand)))
    assert same_hand(rebuilt, make_template(hand))
    assert same_hand(template_of(condition(generate(3, 1))), rebuilt)


@pytest.mark.parametrize("condition", PARTIAL)
def test_enrolment_asks_for_the_whole_hand(condition):
    assert normalize(condition(generate(3)), whole=True).problem is Problem.OFF_GLASS


@pytest.mark.parametrize(
    "shared",
    [lit, stamped, with_a_plaster, in_a_cuff, spoil.streaked, spoil.striped, spoil.speckled, *PARTIAL],
)
def test_strangers_gain_nothing_from_what_they_share(shared):
    gallery = Gallery(GalleryEntry("", template_of(shared(generate(n, rotation=0)))) for n in range(14))
    scores = [gallery.compare(entry.template, np.arange(n)) for n, entry in enumerate(gallery.entries)]
    assert np.concatenate(scores).max() < TAILS["fused"].threshold(1, 1e-3)


def test_marks_on_the_glass_are_known_again_in_a_band_of_it():
    """Two strangers lay on the same spot, and the second scan starts lower down."""
    one, other = (spoil.speckled(generate(person, rotation=0), 8) for person in (0, 1))
    move = hand_of(generate(0, rotation=0)).skeleton.frame.origin - hand_of(other).skeleton.frame.origin
    other = spoil.speckled(np.roll(generate(1, rotation=0), (round(move.imag), round(move.real)), (0, 1)), 8)
    gallery = Gallery([GalleryEntry("", template_of(one))])
    assert gallery.compare(make_template(normalize(other[4:], corner=4j))) < TAILS["fused"].threshold(1, 1e-3)
    assert gallery.compare(make_template(normalize(other[4:]))) > THRESHOLD, (
        "the marks are strong enough to matter"
    )


@pytest.mark.parametrize("degrees", [-10, 10])
def test_a_palm_whose_direction_was_misjudged_is_turned_and_tried_again(gallery, degrees):
    hand = hand_of(generate(4, 2))
    across = np.exp(1j * np.radians(degrees))
    frame = hand.skeleton.frame.holding(Frame(0.5j * (1 - across), across, 1j * across))
    template = make_template(replace(hand, skeleton=replace(hand.skeleton, frame=frame)))
    assert gallery.search(template)["4"] > 1.5 * gallery.compare(template).max()


def test_a_hand_that_could_be_either_side_is_tried_as_both(gallery):
    right, left = hand_of(generate(4, 2)), hand_of(generate(9, side="left"))
    misread = make_template(replace(left, other_side=right))
    assert identify(gallery, misread, THRESHOLD).owner == "4"
    assert gallery.score(misread, "4") > THRESHOLD
