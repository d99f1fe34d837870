"""Before scans are enrolled: are they one hand, laid down anew each time, and nobody else's?"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, product
from statistics import median

import numpy as np

from kiosk.matching.gallery import Gallery, GalleryEntry
from kiosk.matching.identification import same_hand
from kiosk.matching.template import Template
from kiosk.matching.threshold import TAILS, TRIES
from kiosk.vision.hand import Hand

ODD_ONE_OUT = "It does not match the other scans."
OTHER_SIDE = "It shows the other hand, which is enrolled separately."
NO_MAJORITY = "The scans do not show one and the same hand. Scan that hand again."
BOTH_SIDES = "The scans show a left and a right hand. Enrol one hand at a time."

PALM_ENDS = np.array([0, 1j])  # in the palm's frame: the finger roots, and about 70 mm towards the wrist
UNMOVED = 1.0  # px. Nobody lifts a hand and lays it down again within half a millimetre.


@dataclass(frozen=True)
class Vetting:
    kept: list[int]  # the scans of the one hand
    dropped: dict[int, str]  # the others, each with its reason
    duplicate_of: str | None = None  # this hand is already someone else's
    refusal: str | None = None


def vet(templates: Sequence[Template], owner: str | None, gallery: Gallery, threshold: float) -> Vetting:
    """`owner` is whose hand this is to be, if that person is already in the store."""
    hands = sorted(_group(templates), key=len, reverse=True)
    if len(hands) != 1 and (not hands or len(hands[0]) == len(hands[1])):
        both = len({template.side for template in templates}) > 1
        return Vetting([], {}, refusal=BOTH_SIDES if both else NO_MAJORITY)
    kept, side = sorted(hands[0]), templates[min(hands[0])].side
    dropped = {
        number: ODD_ONE_OUT if template.side == side else OTHER_SIDE
        for number, template in enumerate(templates)
        if number not in kept
    }
    if gallery.matcher != "fused":  # ICA2 is blind on a small site, and duplicates must not slip in then
        gallery = gallery.using("fused", None)
        threshold = TAILS["fused"].threshold(TRIES["fused"] * len(gallery), 1e-4)
    for number in kept:
        for rival, score in gallery.search(templates[number], threshold, without=owner).items():
            if score >= threshold:
                return Vetting(kept, dropped, duplicate_of=rival)
    return Vetting(kept, dropped)


def same_placement(one: Hand, other: Hand) -> bool:
    """The hand was not lifted in between, so the second scan tells nothing of how it varies."""
    moved = one.skeleton.frame.to_scan(PALM_ENDS) - other.skeleton.frame.to_scan(PALM_ENDS)
    return one.side == other.side and bool(np.abs(moved).max() < UNMOVED)


def copies(templates: Sequence[Template], enrolled: Sequence[Template]) -> list[int]:
    """Those made from the very pixels of an earlier one, or of one that is enrolled."""
    stored = [template.to_bytes() for template in (*enrolled, *templates)]
    return [
        number for number, it in enumerate(stored[len(enrolled) :]) if it in stored[: len(enrolled) + number]
    ]


def linked(templates: Sequence[Template], others: Sequence[Template]) -> bool:
    """Whether two sets of scans, each of one hand, are of the same."""
    return any(same_hand(one, other) for one, other in product(templates, others))


def agreement(templates: Sequence[Template], gallery: Gallery) -> float:
    """The typical score of one of a hand's scans, by this gallery's matcher, if the others were enrolled."""
    entries = [GalleryEntry("", template) for template in templates]
    own = Gallery(entries, gallery.matcher, gallery.basis)
    return median(float(np.delete(own.compare(it), number).max()) for number, it in enumerate(templates))


def _group(templates: Sequence[Template]) -> set[frozenset[int]]:
    """Scans linked by any chain of matches. Two poor scans of a hand may both match only a third."""
    groups = [frozenset([number]) for number in range(len(templates))]
    for one, other in combinations(range(len(templates)), 2):
        if groups[one] != groups[other] and same_hand(templates[one], templates[other]):
            joined = groups[one] | groups[other]
            groups = [joined if number in joined else group for number, group in enumerate(groups)]
    return set(groups)
