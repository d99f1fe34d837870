"""The built-in tails and the accuracy floors, held against real hands."""

import numpy as np
import pytest

from kiosk.demo import conditions
from kiosk.matching.gallery import Gallery, GalleryEntry
from kiosk.matching.identification import Match, identify
from kiosk.matching.model import MIN_PEOPLE, fit_basis
from kiosk.matching.template import make_template
from kiosk.matching.threshold import TAILS
from kiosk.vision.hand import Hand
from kiosk.vision.normalize import normalize
from tests.support import spoil
from tests.support.hands import real_scans, real_templates, template_of

CHANGES = {
    "as scanned": lambda pixels: pixels,
    "grey": spoil.grey,
    "soft": lambda pixels: spoil.blurred(pixels, 1),
    "streaked": spoil.streaked,
    "speckled": spoil.speckled,
    "lit": conditions.lit,
    "stamped": conditions.stamped,
    "in part": conditions.stopping_past_the_valleys,
}


def assert_under_tail(strangers, matcher):
    for rate in (0.01, 0.001, 0.0001, 0.00001):
        passed = np.count_nonzero(strangers >= TAILS[matcher].threshold(1, rate))
        assert passed <= np.ceil(rate * len(strangers)), (rate, passed, len(strangers))


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize(("source", "step"), [("flatbed", 1), ("camera", 5)])
def test_strangers_stay_under_the_fused_tail(source, step, change):
    hands = [(person, normalize(CHANGES[change](pixels))) for person, pixels in real_scans(source)[::step]]
    gallery = Gallery(
        GalleryEntry(person, make_template(hand)) for person, hand in hands if isinstance(hand, Hand)
    )
    owners = np.array([entry.owner for entry in gallery.entries])
    assert len(gallery) > 0.8 * len(hands)
    scores = [
        gallery.compare(entry.template, np.flatnonzero(owners > entry.owner)) for entry in gallery.entries
    ]
    assert_under_tail(np.concatenate(scores), "fused")


def test_unseen_strangers_stay_under_the_ica2_tail():
    people = {}
    for person, template in real_templates("camera"):
        people.setdefault(person, []).append(GalleryEntry(person, template))
    members, others = list(people.values())[:MIN_PEOPLE], list(people.values())[MIN_PEOPLE:]
    gallery = Gallery([entry for scans in members for entry in scans], "ica2", fit_basis(members))
    assert_under_tail(
        np.concatenate([gallery.compare(it.template) for scans in others for it in scans]), "ica2"
    )


@pytest.mark.parametrize("change", [CHANGES["as scanned"], spoil.darkened])
def test_flatbed_members_get_in_also_when_darkened_to_forty_percent(change):
    entries = [GalleryEntry(*pair) for pair in real_templates("flatbed")]
    for left_out, (person, pixels) in zip(entries, real_scans("flatbed"), strict=True):
        gallery = Gallery(entry for entry in entries if entry is not left_out)
        found = identify(gallery, template_of(change(pixels)), TAILS["fused"].threshold(len(gallery), 1e-4))
        assert (found.owner if isinstance(found, Match) else None) == (
            person if person in gallery.owners else None
        )


def test_people_get_in_at_a_later_sitting():
    gallery = Gallery(GalleryEntry(*pair) for pair in real_templates("camera"))
    for person, template in real_templates("camera-revisit"):
        assert identify(gallery, template, TAILS["fused"].threshold(len(gallery), 1e-4)).owner == person
