"""The papers' experiments, and those that a door needs besides."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from kiosk.evaluation import attempts, protocols
from kiosk.evaluation.attempts import Attempts
from kiosk.evaluation.door import try_the_door
from kiosk.evaluation.methods import Hands, Method
from kiosk.evaluation.scans import Collection, UnfitData
from kiosk.evaluation.tables import Cells, Table
from kiosk.matching.template import Template

POPULATIONS = (10, 20, 35, 50, 100, 200)  # the papers' sizes, and a smaller one
FEATURE_COUNTS = (10, 20, 40, 100, 200, 400)
LEAST_PEOPLE = protocols.FOLDS

TABLES = {
    "enrolment": (
        "Two enrolment scans, and one",
        "Every scan is a probe against two other scans of its owner, then against each of those alone.",
    ),
    "population": (
        "Rank-1 by population",
        f"Over {protocols.SUBSETS} random subsets of the people for each size.",
    ),
    "population_eer": ("Equal error rate by population", "Over the same subsets."),
    "features": ("Rank-1 by number of features", "A trained method has no more features than people."),
    "lapse": (
        "Time lapse",
        "The people who came back, at their first sitting and later, against everyone's first sitting.",
    ),
    "unseen": (
        "People unseen in training",
        "Half of the people are enrolled. The method is trained on them, or only on the other half.",
    ),
    "strangers": (
        "Strangers against the whole roster",
        "A quarter of the people in turn are strangers, who need only resemble one of the rest.",
    ),
}


@dataclass(frozen=True)
class Evaluation:
    collection: Collection
    hands: Hands
    methods: Sequence[Method]
    tables: dict[str, Table]
    attempts: dict[str, Attempts]  # each method's, with two enrolment scans
    later: dict[str, Attempts]  # and with the later sitting's scans as probes


def evaluate(
    collection: Collection, methods: Sequence[Method], starting: Callable[[str], None] = lambda step: None
) -> Evaluation:
    """`starting` hears of each method as its turn comes, and last of the door."""
    _check(collection)
    tables = {name: Table(*words) for name, words in TABLES.items()}
    evaluation = Evaluation(collection, Hands(list(collection.specimens.values())), methods, tables, {}, {})
    for method in methods:
        starting(method.name)
        for name, cells in _experiments(evaluation, method):
            tables[name].add(method.name, cells)
    starting("the door")
    tables |= try_the_door(collection)
    for name in [name for name, table in tables.items() if not table.rows]:
        del tables[name]
    return evaluation


def _experiments(evaluation: Evaluation, method: Method) -> Iterator[tuple[str, Cells]]:
    collection = evaluation.collection
    people, later = collection.by_person(), collection.by_person(later=True)
    run = partial(attempts.run, collection, method.prepare(evaluation.hands))

    main = evaluation.attempts[method.name] = run(protocols.rotation(people))
    yield "enrolment", _both(main) | _both(run(protocols.single_rotation(people)), ", one scan")
    if method.variant:
        return

    for size in [*(size for size in POPULATIONS if size < len(people)), len(people)]:
        found = run(protocols.subsets(people, size)) if size < len(people) else main
        yield "population", {str(size): found.within_rank()}
        yield "population_eer", {str(size): found.equal_error_rate()}

    for count in FEATURE_COUNTS:
        if count <= method.most_features and (count <= len(people) or not method.trained):
            yield "features", {str(count): run(protocols.rotation(people), count).within_rank()}

    if later:
        same_sitting = {person: people[person] for person in later if len(people[person]) > 1}
        if same_sitting:
            yield "lapse", _both(run(protocols.rotation(people, same_sitting)), ", same sitting")
        evaluation.later[method.name] = run(protocols.rotation(people, later))
        yield "lapse", _both(evaluation.later[method.name], ", later")

    if method.trained:
        yield "unseen", _both(run(protocols.halves(people, unseen=False)), ", seen")
        yield "unseen", _both(run(protocols.halves(people, unseen=True)), ", unseen")

    found = run(protocols.with_strangers(people))
    cells = {
        "EER of the search": found.search_error_rate(),
        "Strangers in at the pairwise EER": found.strangers_in(),
        "Members in with no stranger": found.safely_admitted(),
    }
    yield "strangers", cells


def _both(found: Attempts, condition: str = "") -> Cells:
    return {f"Rank-1{condition}": found.within_rank(), f"EER{condition}": found.equal_error_rate()}


def _check(collection: Collection) -> None:
    regulars = sum(len(collection.usable(scans)) > 1 for scans in collection.by_person().values())
    if regulars < LEAST_PEOPLE:
        advice = f"It takes {LEAST_PEOPLE} people with two usable scans each, and there are {regulars}."
        for scan, reason in list(collection.failures.items())[:1]:
            advice += (
                f" {len(collection.failures)} scans failed, such as {collection.scans[scan].file}: {reason}"
            )
        raise UnfitData(advice)
    files: dict[Template, list[str]] = defaultdict(list)
    for scan, specimen in collection.specimens.items():
        files[specimen.template].append(str(collection.scans[scan].file))
    if copies := [" = ".join(same) for same in files.values() if len(same) > 1]:
        raise UnfitData(
            f"Copies of one scan would flatter every method. Keep one of each: {'; '.join(copies)}"
        )
