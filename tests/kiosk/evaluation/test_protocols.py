from collections import Counter
from dataclasses import replace
from itertools import count

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest

from kiosk.evaluation import attempts, protocols
from kiosk.evaluation.attempts import Attempts, Rate

quick = settings(max_examples=40)


def numbered(sizes):
    numbers = count()
    return {str(person): [next(numbers) for _ in range(size)] for person, size in enumerate(sizes)}


any_people = st.lists(st.integers(1, 6), min_size=4, max_size=12).map(numbered)


def owners(people, scans):
    return Counter(person for person in people for scan in people[person] if scan in scans)


def by_owner(asked):
    """Scores 1 for the same person and 0 for another, where person p has rows 3p to 3p + 2."""
    return (np.array(asked.probes)[:, None] // 3 == np.array(asked.enrolled) // 3).astype(float)


def test_three_scans_rotate_as_in_the_papers():
    people = numbered([3])
    double = {(*trial.probes, *sorted(trial.enrolled)) for trial in protocols.rotation(people)}
    single = [(*trial.probes, *trial.enrolled) for trial in protocols.single_rotation(people)]
    assert double == {(0, 1, 2), (1, 0, 2), (2, 0, 1)}
    assert sorted(single) == [(0, 1), (0, 2), (1, 0), (1, 2), (2, 0), (2, 1)]


@quick
@given(any_people)
def test_each_scan_is_a_probe_once_against_everyone(people):
    trials = protocols.rotation(people)
    expected = [scan for scans in people.values() if len(scans) > 1 for scan in scans]
    assert sorted(probe for trial in trials for probe in trial.probes) == expected
    for trial in trials:
        assert owners(people, trial.enrolled) == {p: max(1, min(2, len(people[p]) - 1)) for p in people}


@quick
@given(any_people)
def test_no_probe_is_enrolled_or_trained_on(people):
    for trial in [
        *protocols.rotation(people),
        *protocols.single_rotation(people),
        *protocols.subsets(people, 3),
        *protocols.halves(people, unseen=False),
        *protocols.with_strangers(people),
    ]:
        assert not set(trial.probes) & {*trial.enrolled, *trial.training}
        assert set(owners(people, trial.probes)) <= set(owners(people, trial.enrolled))


@quick
@given(any_people)
def test_strangers_and_unseen_people_are_kept_out(people):
    trials = list(protocols.with_strangers(people))
    assert sorted(scan for trial in trials for scan in trial.strangers) == sum(people.values(), [])  # noqa: RUF017
    for trial in trials:
        assert not owners(people, trial.strangers) & owners(people, trial.enrolled + trial.training)
    for trial in protocols.halves(people, unseen=True):
        assert trial.training
        assert not owners(people, trial.training) & owners(people, trial.enrolled + trial.probes)


def test_a_tie_is_a_miss(collection):
    found = attempts.run(
        collection, lambda asked: by_owner(asked) * 0, protocols.rotation(collection.by_person())
    )
    assert found.within_rank().count == 0
    assert found.within_rank(8).count == 24


def test_failures_to_acquire_and_to_enrol_are_misses(collection):
    specimens = {scan: hand for scan, hand in collection.specimens.items() if scan not in (22, 23)}
    spoilt = replace(collection, specimens=specimens, failures={22: "Blurred.", 23: "Blurred."})
    found = attempts.run(spoilt, by_owner, protocols.rotation(spoilt.by_person()))
    assert (found.within_rank().count, found.within_rank().attempts) == (21, 24)
    assert found.within_rank(8).count == 21
    assert found.equal_error_rate().value == pytest.approx(3 / 24 / 2)


def test_a_member_taken_for_another_is_not_admitted():
    genuine, ranks = np.array([0.9, 0.8, 0.7, 0.4]), np.array([1, 2, 1, 1])
    found = Attempts(genuine, ranks, np.array([0.1, 0.2, 0.3]), strangers=np.array([0.2, 0.5]), scans=4)
    assert found.safely_admitted().count == 2
    assert found.strangers_in().count == 1


@quick
@given(st.integers(0, 40), st.integers(0, 400))
def test_intervals_are_clopper_pearson(hits, misses):
    rate = Rate.of([True] * hits + [False] * (misses + 1))
    assert (rate.low, rate.high) == pytest.approx(
        binomtest(hits, hits + misses + 1).proportion_ci(), abs=1e-6
    )


def test_presenting_the_same_scans_again_narrows_no_interval():
    once, again = Rate.of([True] * 9 + [False]), Rate.of([True] * 45 + [False] * 5, scans=10)
    assert (again.low, again.high) == pytest.approx((once.low, once.high))
