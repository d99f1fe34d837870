"""The two ways to search enrolled scans: by creases backed by shape, and by ICA2's shape alone."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from kiosk.matching import ica, scores, shortlist
from kiosk.matching.scores import Matcher, Probe, Scores
from kiosk.matching.template import Template, stack

Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]
Found = tuple[Indices, Scores]

FINALISTS_PER_PERSON = 2  # leaves room for a rival, who would make the match ambiguous
SKETCH_WEIGHT = 0.15  # of a bit of the sketch, against the glance's unit, in choosing the finalists
COMPARED_AT_ONCE = 8  # few enough to stay in the processor's cache
SHAPE_CANDIDATES = 320


class Enrolled(Protocol):
    @property
    def owner(self) -> str: ...
    @property
    def template(self) -> Template: ...


@dataclass(frozen=True)
class Look:
    """One pass of the search: a glance at the nearest scans by sketch, then a comparison with the best."""

    nudged: bool  # the sketch is also tried a little to each side
    glances: int
    roster_share: float  # glance at this share of a large roster instead
    finalists: int


LOOKS = (Look(False, 24, 0.002, 3), Look(True, 150, 0.015, 5))


@dataclass(frozen=True)
class FusedMatcher:
    basis: ica.Basis | None

    def index(self, records: NDArray[Any]) -> NDArray[Any]:
        """What a search reads of every scan."""
        return records["sketch"]

    def looks(
        self, template: Template, entries: Sequence[Enrolled], index: NDArray[Any], eligible: Flags
    ) -> Iterator[Found]:
        """Ever wider searches, each of which scores a few more scans."""
        probe, left = Probe(template), np.flatnonzero(eligible)
        glance = shortlist.Glance(probe.sheet)
        for look in LOOKS:
            near = left
            if len(left) > look.finalists:
                own = shortlist.sketches(probe.sheet) if look.nudged else template["sketch"][None]
                distances = shortlist.distances(own, index)
                near = left[
                    _smallest(distances[left], max(look.glances, int(look.roster_share * len(entries))))
                ]
                likeness = glance.at(np.array([entries[scan].template["glance"] for scan in near.tolist()]))
                near = _finalists(
                    near[np.argsort(SKETCH_WEIGHT * distances[near] - likeness)], entries, look.finalists
                )
            if len(near):
                yield near, self._scores(probe, entries, near)
            left = left[~np.isin(left, near)]

    def compare(self, template: Template, entries: Sequence[Enrolled], scans: Indices) -> Scores:
        probe, batches = (
            Probe(template),
            np.split(scans, range(COMPARED_AT_ONCE, len(scans), COMPARED_AT_ONCE)),
        )
        return np.concatenate([self._scores(probe, entries, batch) for batch in batches])

    def _scores(self, probe: Probe, entries: Sequence[Enrolled], scans: Indices) -> Scores:
        records = stack([*(entries[scan].template for scan in scans), probe.template])
        creases = probe.crease_scores(records[:-1])
        evident = creases > scores.CHANCE  # shape changes no other score, and costs a pass over the basis
        if self.basis and evident.any():
            coefficients = self.basis.project(ica.appearance(records[np.append(evident, True)]))
            shape = scores.shape_scores(coefficients[-1], coefficients[:-1])
            creases[evident] = scores.fuse(creases[evident], shape)
        return creases


@dataclass(frozen=True)
class ShapeMatcher:
    """Without a basis it scores everyone -1."""

    basis: ica.Basis | None

    def index(self, records: NDArray[Any]) -> NDArray[Any]:
        return self.basis.project(ica.appearance(records)) if self.basis else np.empty((len(records), 0))

    def looks(
        self, template: Template, entries: Sequence[Enrolled], index: NDArray[Any], eligible: Flags
    ) -> Iterator[Found]:
        """One, at everyone."""
        scans = np.flatnonzero(eligible)
        found = self._scores(template, index.T)[scans]
        best = _smallest(-found, SHAPE_CANDIDATES)
        yield scans[best], found[best]

    def compare(self, template: Template, entries: Sequence[Enrolled], scans: Indices) -> Scores:
        return self._scores(template, self.index(stack([entries[scan].template for scan in scans])))

    def _scores(self, template: Template, coefficients: ica.Vectors) -> Scores:
        if self.basis is None:
            return np.full(len(coefficients), -1.0)
        return scores.shape_scores(self.index(stack([template]))[0], coefficients)


MATCHERS: dict[Matcher, type[FusedMatcher | ShapeMatcher]] = {"fused": FusedMatcher, "ica2": ShapeMatcher}


def _finalists(ranked: Indices, entries: Sequence[Enrolled], count: int) -> Indices:
    chosen: list[int] = []
    seen: Counter[str] = Counter()
    for scan in ranked.tolist():
        seen[owner := entries[scan].owner] += 1
        if seen[owner] <= FINALISTS_PER_PERSON:
            chosen.append(scan)
        if len(chosen) == count:
            break
    return np.array(chosen, np.intp)


def _smallest(values: NDArray[Any], count: int) -> Indices:
    return np.argpartition(values, count)[:count] if count < len(values) else np.arange(len(values))
