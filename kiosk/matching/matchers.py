"""The two ways to search enrolled scans: by creases backed by shape, and by ICA2's shape alone."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

import numpy as np
from numpy.typing import NDArray

from kiosk.matching import ica, scores, shortlist
from kiosk.matching.scores import Matcher, Probe, Scores
from kiosk.matching.template import Template, stack

Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]
Found = tuple[Indices, Scores]

SKETCH_WEIGHT = 0.15  # of a bit of the sketch, against the glance's unit, in choosing the finalists
STANDS_OUT, CROWD = 1.6, 16  # times the median glance, among at least this many
COMPARED_AT_ONCE = 4  # few enough to stay in the processor's cache
SHAPE_CANDIDATES = 320


class Enrolled(Protocol):
    @property
    def owner(self) -> str: ...
    @property
    def template(self) -> Template: ...


@dataclass(frozen=True)
class Look:
    """One pass of the search: a glance at the nearest scans by sketch, then a comparison with the best."""

    turn: int  # degrees; a finger that touches its neighbour moves a valley, and so turns the palm's frame
    nudges: int  # how many of the shifted sketches rank the scans
    glances: int
    gallery_share: float  # glance at this share of a large gallery instead
    finalists: int
    each: int  # of them for one person, which leaves room for a rival, who would make the match ambiguous
    choosy: bool  # compare only with scans that stand out at a glance


TURNS = (0, 7, -7)
LOOKS = (
    Look(turn=0, nudges=1, glances=24, gallery_share=0.002, finalists=3, each=1, choosy=True),
    Look(turn=0, nudges=5, glances=100, gallery_share=0.008, finalists=6, each=3, choosy=False),
    *(
        Look(turn, nudges=1, glances=24, gallery_share=0.001, finalists=2, each=2, choosy=True)
        for turn in TURNS[1:]
    ),
)


@dataclass(frozen=True)
class FusedMatcher:
    basis: ica.Basis | None
    # What is taken off the score of a less likely try: a turned palm, or the other side. A stranger then
    # gains only an eighth of a try from it, so the bound need not ask much more of everyone's first try.
    handicap: ClassVar[float] = 0.009
    turns: ClassVar[int] = len(TURNS) - 1

    def index(self, records: NDArray[Any]) -> NDArray[Any]:
        """What a search reads of every scan."""
        return records["sketch"]

    def looks(
        self, template: Template, entries: Sequence[Enrolled], index: NDArray[Any], eligible: Flags
    ) -> Iterator[Found]:
        """Ever wider searches, each of which scores a few more scans."""
        probes = {turn: Probe(template, turn) for turn in TURNS}
        left = {turn: np.flatnonzero(eligible) for turn in TURNS}
        for look in LOOKS:
            finalists = _shortlist(probes[look.turn], look, entries, index, left[look.turn])
            if len(finalists):
                found = self._scores(probes[look.turn], entries, finalists)
                yield finalists, found - (self.handicap if look.turn else 0)
            left[look.turn] = left[look.turn][~np.isin(left[look.turn], finalists)]

    def compare(self, template: Template, entries: Sequence[Enrolled], scans: Indices) -> Scores:
        probe = Probe(template)
        batches = np.split(scans, range(COMPARED_AT_ONCE, len(scans), COMPARED_AT_ONCE))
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
    handicap: ClassVar[float] = 0.05
    turns: ClassVar[int] = 0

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


def _shortlist(
    probe: Probe, look: Look, entries: Sequence[Enrolled], sketches: NDArray[Any], scans: Indices
) -> Indices:
    if len(scans) <= look.finalists:
        return scans
    distances = shortlist.distances(probe.sketches(look.nudges), sketches)
    near = scans[_smallest(distances[scans], max(look.glances, int(look.gallery_share * len(entries))))]
    likeness = probe.glance.at(np.array([entries[scan].template["glance"] for scan in near.tolist()]))
    ranks = np.argsort(SKETCH_WEIGHT * distances[near] - likeness)
    if look.choosy and len(near) >= CROWD:
        ranks = ranks[likeness[ranks] > STANDS_OUT * np.sort(likeness)[len(near) // 2]]
    return _finalists(near[ranks], entries, look)


def _finalists(ranked: Indices, entries: Sequence[Enrolled], look: Look) -> Indices:
    chosen: list[int] = []
    seen: Counter[str] = Counter()
    for scan in ranked.tolist():
        seen[owner := entries[scan].owner] += 1
        if seen[owner] <= look.each:
            chosen.append(scan)
        if len(chosen) == look.finalists:
            break
    return np.array(chosen, np.intp)


def _smallest(values: NDArray[Any], count: int) -> Indices:
    return np.argpartition(values, count)[:count] if count < len(values) else np.arange(len(values))
