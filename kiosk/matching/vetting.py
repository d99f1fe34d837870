"""Before scans are enrolled: are they one hand, and nobody else's?"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from kiosk.matching.gallery import Gallery
from kiosk.matching.identification import same_hand
from kiosk.matching.template import Template
from kiosk.matching.threshold import TAILS

ODD_ONE_OUT = "It does not match the other scans."
OTHER_SIDE = "It shows the other hand, which is enrolled separately."
NO_MAJORITY = "The scans do not show one and the same hand. Scan that hand again."
BOTH_SIDES = "The scans show a left and a right hand. Enrol one hand at a time."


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
    if gallery.matcher != "fused":  # ICA2 is blind on a small roster, and duplicates must not slip in then
        gallery = gallery.using("fused", None)
        threshold = TAILS["fused"].threshold(len(gallery), 1e-4)
    for number in kept:
        for rival, score in gallery.search(templates[number], threshold, without=owner).items():
            if score >= threshold:
                return Vetting(kept, dropped, duplicate_of=rival)
    return Vetting(kept, dropped)


def _group(templates: Sequence[Template]) -> set[frozenset[int]]:
    """Scans linked by any chain of matches. Two poor scans of a hand may both match only a third."""
    groups = [frozenset([number]) for number in range(len(templates))]
    for one, other in combinations(range(len(templates)), 2):
        if groups[one] != groups[other] and same_hand(templates[one], templates[other]):
            joined = groups[one] | groups[other]
            groups = [joined if number in joined else group for number, group in enumerate(groups)]
    return set(groups)
