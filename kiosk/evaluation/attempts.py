"""Run a method through trials, and reduce its scores to rates with confidence intervals."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv

from kiosk.evaluation.methods import USUAL_FEATURES, Compare, Comparison
from kiosk.evaluation.protocols import Trial
from kiosk.evaluation.scans import Collection
from kiosk.matching.curves import equal_error
from kiosk.matching.scores import Scores

CONFIDENCE = 0.95
FAILED = -np.inf  # the score of a scan that could not be used, or of a person with no usable enrolment


@dataclass(frozen=True)
class Rate:
    value: float
    count: int | None  # None for an equal error rate, which is the mean of two rates
    attempts: int
    low: float
    high: float

    @classmethod
    def estimated(cls, value: float, count: int | None, attempts: int, scans: int) -> "Rate":
        """With Clopper and Pearson's interval, for as many trials as there were different scans."""
        hits, tail = value * scans, (1 - CONFIDENCE) / 2
        low = betaincinv(hits, scans - hits + 1, tail) if value > 0 else 0
        high = betaincinv(hits + 1, scans - hits, 1 - tail) if value < 1 else 1
        return cls(value, count, attempts, float(low), float(high))

    @classmethod
    def of(cls, happened: ArrayLike, scans: int | None = None) -> "Rate | None":
        count, attempts = int(np.count_nonzero(happened)), np.size(happened)
        return cls.estimated(count / attempts, count, attempts, scans or attempts) if attempts else None


@dataclass(frozen=True, eq=False)
class Attempts:
    """A probe's score against a person is its best against that person's enrolled scans."""

    genuine: Scores  # each probe against its owner
    ranks: Scores  # of the owner among everyone; a tie counts against the method
    impostor: Scores  # each usable probe against each other person
    strangers: Scores  # each usable stranger against the closest person of the roster
    scans: int  # different probes

    def within_rank(self, rank: int = 1) -> Rate | None:
        return Rate.of(self.ranks <= rank, self.scans)

    def equal_error_rate(self) -> Rate | None:
        return self._equal_error_rate(self.genuine, self.impostor)

    def search_error_rate(self) -> Rate | None:
        """The equal error rate of searching the roster, where a member must also come first."""
        return self._equal_error_rate(self._recognised, self.strangers)

    def strangers_in(self) -> Rate | None:
        """At the papers' threshold: the equal-error point of pairs."""
        if not len(self.impostor):
            return None
        return Rate.of(self.strangers >= equal_error(self.genuine, self.impostor).threshold)

    def safely_admitted(self) -> Rate | None:
        """Members who pass the loosest threshold that no stranger passes."""
        return Rate.of(self._recognised > self.strangers.max(initial=FAILED), self.scans)

    @cached_property
    def _recognised(self) -> Scores:
        return np.where(self.ranks == 1, self.genuine, FAILED)

    def _equal_error_rate(self, genuine: Scores, impostor: Scores) -> Rate | None:
        if not (len(genuine) and len(impostor)):
            return None
        return Rate.estimated(equal_error(genuine, impostor).rate, None, len(genuine), self.scans)


def run(
    collection: Collection, compare: Compare, trials: Iterable[Trial], features: int = USUAL_FEATURES
) -> Attempts:
    genuine, ranks, impostor, strangers, probes = [], [], [], [], set()
    for trial in trials:
        roster, by_scan = _score(collection, compare, trial, features)
        strangers += [by_scan[scan].max() for scan in trial.strangers if scan in by_scan]
        probes.update(trial.probes)
        for probe in trial.probes:
            found = by_scan.get(probe, np.empty(0))
            own = roster[: len(found)] == collection.scans[probe].person
            score = found[own].max(initial=FAILED)
            genuine.append(score)
            ranks.append(np.count_nonzero(found >= score) if own.any() else np.inf)
            impostor += found[~own].tolist()
    return Attempts(np.array(genuine), np.array(ranks), np.array(impostor), np.array(strangers), len(probes))


def _score(
    collection: Collection, compare: Compare, trial: Trial, features: int
) -> tuple[np.ndarray, dict[int, Scores]]:
    """The people who could be enrolled, and each usable scan's score against each of them."""
    row_of = {scan: row for row, scan in enumerate(collection.specimens)}
    usable = [
        collection.usable(scans) for scans in (trial.probes + trial.strangers, trial.enrolled, trial.training)
    ]
    presented, enrolled, training = usable
    roster, owners = np.unique([collection.scans[scan].person for scan in enrolled], return_inverse=True)
    if not presented or not enrolled or len(training) < 2:
        return roster, {}
    people = len({collection.scans[scan].person for scan in training})
    probe_rows, enrolled_rows, training_rows = ([row_of[scan] for scan in scans] for scans in usable)
    scores = compare(Comparison(probe_rows, enrolled_rows, training_rows, people, features))
    best = np.column_stack([scores[:, owners == owner].max(axis=1) for owner in range(len(roster))])
    return roster, dict(zip(presented, best, strict=True))
