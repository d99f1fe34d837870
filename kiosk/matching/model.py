"""What a site learns from its own hands: ICA2's basis, and the scores of the door's own decision."""

import hashlib
import io
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import product
from typing import Literal

import numpy as np

from kiosk.matching import ica
from kiosk.matching.curves import Curves
from kiosk.matching.gallery import Gallery, GalleryEntry
from kiosk.matching.scores import Matcher
from kiosk.matching.template import PIPELINE_VERSION, TemplateError, stack

Task = Literal[
    "identify", "verify"
]  # a search of everyone, or a comparison with the person whose ID was typed

MIN_PEOPLE = 50  # with fewer, ICA2 is noise and a site's tail is guesswork
MAX_PEOPLE, MAX_SCANS_EACH, MAX_PROBES = 500, 4, 400  # so that a refit takes seconds at any size
MATCHERS: tuple[Matcher, ...] = ("fused", "ica2")
TASKS: tuple[Task, ...] = ("identify", "verify")
KINDS = ("genuine", "impostor")


@dataclass(frozen=True, eq=False)
class Model:
    basis: ica.Basis | None = None
    fitted_on: frozenset[str] = frozenset()
    scans: int = 0  # how many each impostor was searched among
    scores: Mapping[tuple[Matcher, Task], Curves] = field(default_factory=dict)

    def curves(self, matcher: Matcher, task: Task) -> Curves:
        return self.scores.get((matcher, task), Curves())

    def to_bytes(self) -> bytes:
        arrays = {
            "header": np.array([PIPELINE_VERSION, self.scans]),
            "people": np.array(sorted(self.fitted_on)),
        }
        for (matcher, task), kind in product(self.scores, KINDS):
            arrays[f"{matcher} {task} {kind}"] = getattr(self.scores[matcher, task], kind)
        if self.basis:
            arrays |= {"mean": self.basis.mean, "unmixing": self.basis.unmixing}
        file = io.BytesIO()
        np.savez(file, allow_pickle=False, **arrays)
        return file.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Model":
        try:
            arrays = dict(np.lib.npyio.NpzFile(io.BytesIO(data), allow_pickle=False))
            version, scans = arrays["header"].tolist()
            basis = ica.Basis(arrays["mean"], arrays["unmixing"]) if "mean" in arrays else None
            scores = {
                (matcher, task): Curves(*(arrays[f"{matcher} {task} {kind}"] for kind in KINDS))
                for matcher, task in product(MATCHERS, TASKS)
                if f"{matcher} {task} genuine" in arrays
            }
            model = cls(basis, frozenset(arrays["people"].tolist()), scans, scores)
        except (KeyError, ValueError, EOFError, zipfile.BadZipFile) as error:
            raise TemplateError("the fitted model is damaged") from error
        if version != PIPELINE_VERSION:
            raise TemplateError(f"the fitted model is from pipeline {version}, not {PIPELINE_VERSION}")
        return model


def choose_people(owners: Iterable[str]) -> list[str]:
    """A capped sample in a seeded order. One more enrolment changes at most one of its members."""
    return sorted(set(owners), key=lambda owner: hashlib.sha256(owner.encode()).digest())[:MAX_PEOPLE]


def fit_model(entries: Iterable[GalleryEntry]) -> Model:
    by_owner = defaultdict(list)
    for entry in entries:
        by_owner[entry.owner].append(entry)
    people = [by_owner[owner][:MAX_SCANS_EACH] for owner in choose_people(by_owner)]
    sample = [entry for scans in people for entry in scans]
    enough = len(people) >= MIN_PEOPLE

    # Each half of the people is scored with a basis fitted on the other half.
    found: dict[tuple[Matcher, Task, str], list[float]] = defaultdict(list)
    for half in (0, 1):
        basis = fit_basis(people[1 - half :: 2]) if enough else None
        probes = [entry for scans in people[half::2] for entry in scans][: MAX_PROBES // 2]
        for matcher in MATCHERS if enough else MATCHERS[:1]:
            gallery = Gallery(sample, matcher, basis)
            for probe in probes:
                for (task, kind), score in _attempts(gallery, probe).items():
                    found[matcher, task, kind].append(score)
    scores = {
        (matcher, task): Curves(*(np.array(found[matcher, task, kind]) for kind in KINDS))
        for matcher, task in product(MATCHERS, TASKS)
    }
    owners = frozenset(entry.owner for entry in sample)
    return Model(fit_basis(people) if enough else None, owners, len(sample), scores)


def fit_basis(people: list[list[GalleryEntry]]) -> ica.Basis:
    templates = [entry.template for scans in people for entry in scans]
    return ica.fit_basis(ica.appearance(stack(templates)), len(people))


def _attempts(gallery: Gallery, probe: GalleryEntry) -> dict[tuple[Task, str], float]:
    """One enrolled scan at the door: as its owner, as a stranger, and as one who types another's ID."""
    attempts: dict[tuple[Task, str], float] = {}
    own = [
        number
        for number, entry in enumerate(gallery.entries)
        if entry.owner == probe.owner and entry is not probe and entry.template.side == probe.template.side
    ]
    if own:
        score = float(gallery.compare(probe.template, np.array(own)).max())
        attempts["identify", "genuine"] = attempts["verify", "genuine"] = score
    if rivals := gallery.search(probe.template, without=probe.owner):
        attempts["identify", "impostor"] = max(rivals.values())
        others = [owner for owner in gallery.owners if owner != probe.owner]
        claimed = others[int(probe.template["sketch"][0]) % len(others)]
        if (claim := gallery.score(probe.template, claimed)) is not None:
            attempts["verify", "impostor"] = claim
    return attempts
