"""Nothing is destroyed on the strength of one typed date, or one reading of the clock."""

from datetime import timedelta

import pytest

from enrollment.log import audit, events
from enrollment.people import people
from enrollment.privacy import holds, retention
from enrollment.privacy.retention import Policy
from tests.support.sites import ACTOR, enroll, jump, kinds, live_through


@pytest.mark.parametrize("slow_days", [0, 200])
def test_the_grace_period_runs_from_when_the_date_was_set(store, slow_days):
    person = enroll(store, "3")
    live_through(store, days=400)
    last_year = store.now() - timedelta(days=365)
    jump(store, days=-slow_days)
    people.edit(store, ACTOR, person.key, valid_until=last_year)
    jump(store, days=slow_days)
    live_through(store, days=29)
    assert retention.run(store, Policy()).hands == 0
    people.edit(store, ACTOR, person.key, name="Another field")
    live_through(store, days=2)
    assert retention.run(store, Policy()).hands == 1


@pytest.mark.parametrize("door", ["main", "new"])
def test_an_event_from_a_slow_clock_is_as_young_as_its_place(site, store, door):
    live_through(store, days=800)
    events.record(store, "before")
    with site.open(door) as slow:
        slow.now = lambda: store.now() - timedelta(days=732)
        events.record(slow, "slow")
    live_through(store, days=1)
    events.record(store, "after")
    live_through(store, days=728)
    assert retention.run(store, Policy()).events == 0
    live_through(store, days=3)
    retention.run(store, Policy())
    assert kinds(store) == ["events_expired"]
    assert not audit.verify(store).problems


def test_a_hold_keeps_an_event_that_a_slow_clock_dated_before_it(store):
    live_through(store, days=800)
    incident = store.now(), store.now() + timedelta(hours=1)
    events.record(store, "held")
    jump(store, days=-732)
    events.record(store, "slow")
    jump(store, days=732)
    live_through(store, days=1)
    holds.place(store, ACTOR, "theft", *incident)
    live_through(store, days=731)
    retention.run(store, Policy())
    assert kinds(store) == ["slow", "held", "events_expired"]
