"""Who is enrolled with which scans, and which scans are presented. Protocols know nothing of methods."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

People = dict[str, list[int]]  # each person's scans

SUBSETS = 5  # drawn for each population size
FOLDS = 4  # so a quarter of the people are strangers, and the roster stays large


@dataclass(frozen=True)
class Trial:
    enrolled: list[int]
    probes: list[int]  # of enrolled people
    training: list[int]
    strangers: list[int] = field(default_factory=list)


def rotation(people: People, later: People | None = None) -> list[Trial]:
    """Every scan is a probe once against the two that follow it: (A, BC), (B, CA), (C, AB).

    With `later`, those scans are the probes instead.
    """
    turns = max(map(len, (later or people).values()))
    return [_turn(people, turn, later=later) for turn in range(turns)]


def single_rotation(people: People) -> list[Trial]:
    """Every scan is a probe against each of those two alone: (A, B), (A, C), (B, C) and so on."""
    turns = max(map(len, people.values()))
    return [_turn(people, turn, slice(step, step + 1)) for turn in range(turns) for step in (0, 1)]


def subsets(people: People, size: int) -> list[Trial]:
    draw = random.Random(size)
    chosen = (dict(draw.sample(list(people.items()), size)) for _ in range(SUBSETS))
    return [trial for subset in chosen for trial in rotation(subset)]


def halves(people: People, *, unseen: bool) -> Iterator[Trial]:
    """Each half of the people in rotation, with the method trained on them or only on the other half."""
    for half in (0, 1):
        members, others = _split(people, half, 2)
        for turn, trial in enumerate(rotation(members)):
            yield replace(trial, training=_turn(others, turn).enrolled) if unseen else trial


def with_strangers(people: People) -> Iterator[Trial]:
    """Every scan is a stranger's once, against a roster and a training set that hold nothing of its owner."""
    for fold in range(FOLDS):
        strangers, members = _split(people, fold, FOLDS)
        yield replace(
            _turn(members, fold), strangers=[scan for scans in strangers.values() for scan in scans]
        )


def _turn(people: People, turn: int, enrol: slice = slice(2), later: People | None = None) -> Trial:
    """A person with one scan cannot be a probe, but stays enrolled for others to be mistaken for."""
    enrolled, probes = [], []
    for person, scans in people.items():
        start = turn % len(scans)
        others = scans[start + 1 :] + scans[:start]
        enrolled += others[enrol] or others or scans
        if later:
            probes += later.get(person, [])[turn : turn + 1]
        elif others[enrol]:
            probes += scans[turn : turn + 1]
    return Trial(enrolled, probes, training=enrolled)


def _split(people: People, part: int, parts: int) -> tuple[People, People]:
    """One part and the rest, dealt so that each gets its share of the people with many scans."""
    dealt = sorted(people, key=lambda person: -len(people[person]))[part::parts]
    return {person: people[person] for person in dealt}, {
        person: scans for person, scans in people.items() if person not in dealt
    }
