"""Whose hand this is. Whether that person may enter is the door's business."""

from dataclasses import dataclass

from kiosk.matching.gallery import Gallery, GalleryEntry
from kiosk.matching.template import Template
from kiosk.matching.threshold import SEARCH_TRIES, TAILS

NO_SCORE = 0.0  # there was no hand of that side to compare with
SAME_HAND = TAILS["fused"].threshold(SEARCH_TRIES["fused"], rate=1e-4)


@dataclass(frozen=True)
class Match:
    owner: str
    score: float


@dataclass(frozen=True)
class NoMatch:
    score: float


@dataclass(frozen=True)
class Ambiguous:
    """Two people pass, so neither is admitted."""

    owners: tuple[str, str]
    score: float


def identify(gallery: Gallery, template: Template, threshold: float) -> Match | NoMatch | Ambiguous:
    found = gallery.search(template, enough=threshold)
    best = max(found.values(), default=NO_SCORE)
    match [owner for owner, score in found.items() if score >= threshold]:
        case [owner]:
            return Match(owner, best)
        case [first, second, *_]:
            return Ambiguous((first, second), best)
    return NoMatch(best)


def verify(gallery: Gallery, template: Template, owner: str, threshold: float) -> Match | NoMatch:
    score = gallery.score(template, owner, enough=threshold)
    if score is None:
        return NoMatch(NO_SCORE)
    return Match(owner, score) if score >= threshold else NoMatch(score)


def same_hand(one: Template, other: Template) -> bool:
    """By creases alone, so that the answer depends on no gallery."""
    gallery = Gallery(GalleryEntry("other", reading) for reading in other.readings)
    return isinstance(verify(gallery, one, "other", SAME_HAND), Match)
