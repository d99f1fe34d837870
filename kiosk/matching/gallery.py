"""The enrolled scans, in memory, and the search among them."""

import copy
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kiosk.matching import ica, scores
from kiosk.matching.elastic import GLANCE_PATCHES, Shifted
from kiosk.matching.scores import Matcher, Scores
from kiosk.matching.template import TEXTURE_CELLS, Template, stack

Indices = NDArray[np.intp]
Columns = dict[str, NDArray[Any]]

GEOMETRY_SPREAD = 0.035  # between two scans of one hand, in the logarithm of a length
GEOMETRY_CAP = 4  # spreads; a ring or a wrong dpi must not rule a hand out
GEOMETRY_BITS = 0.018 * TEXTURE_CELLS  # differing bits of the sketch that one spread is worth
FINALISTS_PER_PERSON = 2  # leaves room for a rival, who would make the match ambiguous
BATCH = 1024  # scans handled at once, to bound memory


@dataclass(frozen=True, slots=True)
class GalleryEntry:
    owner: str
    template: Template


@dataclass(frozen=True)
class Look:
    """One pass of the search: a glance at the nearest scans by sketch, then a comparison with the best."""

    glances: int
    roster_share: float  # glance at this share of a large roster instead
    finalists: int


LOOKS = (Look(24, 0.002, 4), Look(320, 0.025, 6))


class Gallery:
    """Immutable, so that a search needs no lock while its successor is built."""

    def __init__(
        self, entries: Iterable[GalleryEntry] = (), matcher: Matcher = "fused", basis: ica.Basis | None = None
    ) -> None:
        self.entries, self.matcher, self.basis = tuple(entries), matcher, basis
        self._columns = _columns(self.entries, _index_creases) | self._index_shape()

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
        added, gone = tuple(entries), set(owners)
        stay = [number for number, entry in enumerate(self.entries) if entry.owner not in gone]
        successor = Gallery(added, self.matcher, self.basis)
        successor.entries = (*(self.entries[number] for number in stay), *added)
        successor._columns = {
            name: np.concatenate([self._columns[name].take(stay, axis=-1), column], axis=-1)
            for name, column in successor._columns.items()
        }
        return successor

    def using(self, matcher: Matcher, basis: ica.Basis | None) -> "Gallery":
        successor = copy.copy(self)
        successor.matcher, successor.basis = matcher, basis
        kept = {name: column for name, column in self._columns.items() if name != "coefficients"}
        successor._columns = kept | successor._index_shape()
        return successor

    def score(self, template: Template, owner: str) -> float | None:
        """The best score among one person's scans of the same side; None if there is nothing to compare."""
        scans = np.array(self._scans_of.get(owner, []), np.intp)
        scans = scans[self._columns["left"][scans] == template["left"]]
        return self._best_per_owner(scans, self.compare(template, scans)).get(owner)

    def search(
        self, template: Template, enough: float = np.inf, without: str | None = None
    ) -> dict[str, float]:
        """The likeliest owners and their scores, best first. Stops looking once one scores `enough`."""
        eligible = self._columns["left"] == template["left"]
        eligible[self._scans_of.get(without or "", [])] = False
        if self.matcher == "ica2":
            scans = np.flatnonzero(eligible)
            found = self.compare(template, scans)
            best = _smallest(-found, LOOKS[-1].glances)
            return self._best_per_owner(scans[best], found[best])

        probe, distances = Shifted.of(template["creases"]), self._sketch_distances(template)
        scans, found = np.empty(0, np.intp), np.empty(0)
        for look in LOOKS:
            left = np.flatnonzero(eligible)
            near = left[_smallest(distances[left], max(look.glances, int(look.roster_share * len(self))))]
            finalists = self._finalists(probe, near, look.finalists)
            eligible[finalists] = False
            scans = np.append(scans, finalists)
            found = np.append(found, self._fused(template, probe, finalists))
            if found.max(initial=-1) >= enough:
                break
        return self._best_per_owner(scans, found)

    def compare(self, template: Template, scans: Indices | None = None) -> Scores:
        """The full score against each of these scans, or against all, whatever their side."""
        scans = np.arange(len(self)) if scans is None else scans
        if self.matcher == "fused":
            probe = Shifted.of(template["creases"])
            batches = np.split(scans, range(32, len(scans), 32))  # small enough to stay in the cache
            return np.concatenate([self._fused(template, probe, batch) for batch in batches])
        if self.basis is None:
            return np.full(len(scans), -1.0)
        own = self.basis.project(ica.appearance(stack([template])))[0]
        return scores.shape_scores(own, self._columns["coefficients"].T)[scans]

    def _fused(self, template: Template, probe: Shifted, scans: Indices) -> Scores:
        records = stack([*(self.entries[scan].template for scan in scans), template])
        creases = scores.crease_scores(template, probe, records[:-1])
        evident = creases > scores.CHANCE  # shape changes no other score, and costs a pass over the basis
        if self.basis and evident.any():
            coefficients = self.basis.project(ica.appearance(records[np.append(evident, True)]))
            shape = scores.shape_scores(coefficients[-1], coefficients[:-1])
            creases[evident] = scores.fuse(creases[evident], shape)
        return creases

    def _sketch_distances(self, template: Template) -> NDArray[np.float32]:
        gaps = np.abs(self._columns["geometry"] - template["geometry"][:, None])
        distances = np.minimum(gaps, GEOMETRY_CAP * GEOMETRY_SPREAD, out=gaps).mean(axis=0)
        differing = np.zeros(len(self), np.uint16)
        for words, word in zip(self._columns["sketch"], template["sketch"], strict=True):
            differing += np.bitwise_count(words ^ word)
        return distances * (GEOMETRY_BITS / GEOMETRY_SPREAD) + differing

    def _finalists(self, probe: Shifted, scans: Indices, count: int) -> Indices:
        if len(scans) <= count:
            return scans
        ranked = scans[
            np.argsort(-probe.glance(np.moveaxis(self._columns["glance"].take(scans, axis=-1), -1, 0)))
        ]
        chosen: list[int] = []
        seen: Counter[str] = Counter()
        for scan in ranked.tolist():
            owner = self.entries[scan].owner
            seen[owner] += 1
            if seen[owner] <= FINALISTS_PER_PERSON:
                chosen.append(scan)
            if len(chosen) == count:
                break
        return np.array(chosen, np.intp)

    def _best_per_owner(self, scans: Indices, found: Scores) -> dict[str, float]:
        best: dict[str, float] = {}
        for rank in np.argsort(-found):
            best.setdefault(self.entries[scans[rank]].owner, float(found[rank]))
        return best

    @cached_property
    def _scans_of(self) -> dict[str, list[int]]:
        scans: dict[str, list[int]] = {}
        for number, entry in enumerate(self.entries):
            scans.setdefault(entry.owner, []).append(number)
        return scans

    def _index_shape(self) -> Columns:
        """Only ICA2 alone reads every scan's coefficients. The fused matcher projects its few finalists."""
        basis = self.basis
        if self.matcher != "ica2" or basis is None:
            return {}
        return _columns(
            self.entries, lambda records: {"coefficients": basis.project(ica.appearance(records))}
        )


def _index_creases(records: NDArray[Any]) -> Columns:
    fields = {field: records[field] for field in ("left", "geometry", "sketch")}
    return {**fields, "glance": records["creases"][:, *GLANCE_PATCHES]}


def _columns(entries: tuple[GalleryEntry, ...], read: Callable[[NDArray[Any]], Columns]) -> Columns:
    """What `read` takes from each template, with the scans along the last axis, where numpy is fastest."""
    batches = []
    for start in range(0, len(entries) or 1, BATCH):
        batch = read(stack([entry.template for entry in entries[start : start + BATCH]]))
        batches.append({name: np.moveaxis(rows, 0, -1).copy() for name, rows in batch.items()})
    return {name: np.concatenate([batch[name] for batch in batches], axis=-1) for name in batches[0]}


def _smallest(values: NDArray[Any], count: int) -> Indices:
    return np.argpartition(values, count)[:count] if count < len(values) else np.arange(len(values))
