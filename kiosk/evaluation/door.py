"""The door's whole decision, as a site would get it: its own model, threshold and shortlist."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from kiosk.evaluation import protocols
from kiosk.evaluation.attempts import Rate
from kiosk.evaluation.protocols import Trial
from kiosk.evaluation.scans import Collection
from kiosk.evaluation.tables import Table
from kiosk.matching.gallery import Gallery, GalleryEntry
from kiosk.matching.identification import Match, identify
from kiosk.matching.model import MATCHERS, Model, Task, fit_model
from kiosk.matching.template import Template
from kiosk.matching.threshold import choose_threshold
from kiosk.settings.sections import MatchingSettings

LOOSE_BOUNDS = (0.05, 0.01)  # stranger rates high enough to count on a few hundred attempts
DEFAULT_BOUND = MatchingSettings().max_stranger_rate
ENROLMENT_SCANS = 3  # for the later sitting, as at the desk

Observation = tuple[str, str, bool]  # a row, a column, and whether it happened on one attempt


@dataclass(frozen=True)
class TrialSite:
    collection: Collection
    gallery: Gallery
    model: Model

    def template(self, scan: int) -> Template:
        return self.collection.specimens[scan].template


def try_the_door(collection: Collection) -> dict[str, Table]:
    people, later = collection.by_person(), collection.by_person(later=True)
    decisions: list[Observation] = []
    estimates: list[Observation] = []
    for trial in protocols.with_strangers(people):
        for site in _sites(collection, trial):
            decisions += _decisions(site, trial, "Members admitted")
            estimates += _estimates(site, collection.usable(trial.strangers))
    if later:
        enrolled = [scan for scans in people.values() for scan in scans[:ENROLMENT_SCANS]]
        trial = Trial(enrolled, [scan for scans in later.values() for scan in scans], enrolled)
        for site in _sites(collection, trial):
            decisions += _decisions(site, trial, "Admitted at a later sitting")
    door = Table(
        "At the door",
        "The door's own threshold and search, at default settings. A quarter of the people in turn are "
        "strangers and the rest enrol two scans. For the later sitting everyone enrols three.",
    )
    estimate = Table(
        "Is the estimated stranger rate honest?",
        "Unseen people who reach the stranger bound when it is set loosely enough to count. "
        "The estimate is honest if no rate exceeds its column's.",
    )
    return {"door": _tally(door, decisions), "estimate": _tally(estimate, estimates)}


def _sites(collection: Collection, trial: Trial) -> Iterator[TrialSite]:
    """One for each matcher that can work on this roster."""
    usable = collection.usable(trial.enrolled)
    entries = [
        GalleryEntry(collection.scans[scan].person, collection.specimens[scan].template) for scan in usable
    ]
    model = fit_model(entries)
    for matcher in MATCHERS if entries else ():
        if matcher == "fused" or model.basis:
            yield TrialSite(collection, Gallery(entries, matcher, model.basis), model)


def _decisions(site: TrialSite, trial: Trial, admitted: str) -> Iterator[Observation]:
    threshold = choose_threshold(site.gallery, site.model, "identify", "eer", DEFAULT_BOUND).value
    row = f"door-{site.gallery.matcher}"

    def let_in_as(scan: int) -> str | None:
        if scan in site.collection.failures:
            return None
        decision = identify(site.gallery, site.template(scan), threshold)
        return decision.owner if isinstance(decision, Match) else None

    for scan in trial.probes:
        owner, named = site.collection.scans[scan].person, let_in_as(scan)
        yield row, admitted, named == owner
        yield row, "Taken for another member", named not in (None, owner)
    for scan in site.collection.usable(trial.strangers):
        yield row, "Strangers let in", let_in_as(scan) is not None


def _estimates(site: TrialSite, strangers: list[int]) -> Iterator[Observation]:
    gallery, owners = site.gallery, list(site.gallery.owners)
    best: dict[Task, list[float | None]] = {
        "identify": [max(gallery.search(site.template(scan)).values(), default=None) for scan in strangers],
        "verify": [gallery.score(site.template(scan), owners[scan % len(owners)]) for scan in strangers],
    }
    for task, rate in product(best, LOOSE_BOUNDS):
        bound = choose_threshold(gallery, site.model, task, "eer", rate).bound
        for score in best[task]:
            yield f"door-{gallery.matcher}, {task}", f"Bound {rate:.0%}", score is not None and score >= bound


def _tally(table: Table, observations: list[Observation]) -> Table:
    cells = defaultdict(list)
    for row, column, happened in observations:
        cells[row, column].append(happened)
    for (row, column), outcomes in cells.items():
        table.add(row, {column: Rate.of(outcomes)})
    return table
