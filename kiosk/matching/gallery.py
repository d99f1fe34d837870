"""The enrolled scans, in memory, and the search among them."""

import copy
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kiosk.matching import ica
from kiosk.matching.matchers import MATCHERS, Flags, Found, Indices
from kiosk.matching.scores import Matcher, Scores
from kiosk.matching.template import Template, stack

BATCH = 1024  # scans handled at once, to bound memory


@dataclass(frozen=True, slots=True)
class GalleryEntry:
    owner: str
    template: Template


class Gallery:
    """Immutable, so that a search needs no lock while its successor is built."""

    def __init__(
        self, entries: Iterable[GalleryEntry] = (), matcher: Matcher = "fused", basis: ica.Basis | None = None
    ) -> None:
        self.entries, self.matcher, self.basis = tuple(entries), matcher, basis
        self._matcher = MATCHERS[matcher](basis)
        sides, index = [], []
        for start in range(0, len(self.entries) or 1, BATCH):
            records = stack([entry.template for entry in self.entries[start : start + BATCH]])
            sides.append(records["left"].copy())
            index.append(self._matcher.index(records).T.copy())
        # The scans lie along the last axis, where numpy is fastest.
        self._left, self._index = np.concatenate(sides), np.concatenate(index, axis=1)

    def __len__(self) -> int:
        return len(self.entries)

    @property
    def owners(self) -> Collection[str]:
        return self._scans_of.keys()

    @cached_property
    def most_scans(self) -> int:
        """Of any one person."""
        return max(map(len, self._scans_of.values()), default=0)

    def updated(self, owners: Collection[str], entries: Iterable[GalleryEntry]) -> "Gallery":
        """This gallery with the scans of `owners` replaced by `entries`."""
        gone = set(owners)
        stay = [number for number, entry in enumerate(self.entries) if entry.owner not in gone]
        successor = Gallery(entries, self.matcher, self.basis)
        successor.entries = (*(self.entries[number] for number in stay), *successor.entries)
        successor._left = np.concatenate([self._left.take(stay), successor._left])
        successor._index = np.concatenate([self._index.take(stay, axis=1), successor._index], axis=1)
        return successor

    def using(self, matcher: Matcher, basis: ica.Basis | None) -> "Gallery":
        if not matcher == self.matcher == "fused":
            return Gallery(self.entries, matcher, basis)
        successor = copy.copy(self)  # the sketches do not depend on the basis
        successor.basis, successor._matcher = basis, MATCHERS[matcher](basis)
        return successor

    def score(self, template: Template, owner: str, enough: float = np.inf) -> float | None:
        """The best score among one person's scans of the same side; None if there is nothing to compare."""
        own = Gallery(
            (self.entries[scan] for scan in self._scans_of.get(owner, [])), self.matcher, self.basis
        )
        return own.search(template, enough).get(owner)

    def search(
        self, template: Template, enough: float = np.inf, without: str | None = None
    ) -> dict[str, float]:
        """The likeliest owners and their scores, best first. Stops looking once one scores `enough`."""
        others = np.ones(len(self), bool)
        others[self._scans_of.get(without or "", [])] = False
        searches = [
            self._looks(reading, others, self._matcher.handicap if reading is not template else 0)
            for reading in template.readings
        ]
        best: dict[str, float] = {}
        for scans, found in _in_turn(searches):
            for scan, score in zip(scans.tolist(), found.tolist(), strict=True):
                owner = self.entries[scan].owner
                best[owner] = max(score, best.get(owner, score))
            if found.max(initial=-np.inf) >= enough:
                break
        return dict(sorted(best.items(), key=lambda item: -item[1]))

    def compare(self, template: Template, scans: Indices | None = None) -> Scores:
        """One try at each of these scans, or at all, whatever their side: no turn, and no second reading."""
        scans = np.arange(len(self)) if scans is None else scans
        return self._matcher.compare(template, self.entries, scans) if len(scans) else np.empty(0)

    def _looks(self, reading: Template, eligible: Flags, handicap: float) -> Iterator[Found]:
        same_side = eligible & (self._left == reading["left"])
        for scans, found in self._matcher.looks(reading, self.entries, self._index, same_side):
            yield scans, found - handicap

    @cached_property
    def _scans_of(self) -> dict[str, list[int]]:
        scans: dict[str, list[int]] = {}
        for number, entry in enumerate(self.entries):
            scans.setdefault(entry.owner, []).append(number)
        return scans


def _in_turn(searches: list[Iterator[Found]]) -> Iterator[Found]:
    """The first look of each, then the second of each. None is made before it is asked for."""
    while searches:
        search = searches.pop(0)
        if (found := next(search, None)) is not None:
            yield found
            searches.append(search)
