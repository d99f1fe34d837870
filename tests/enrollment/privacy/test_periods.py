from enrollment.access import doors
from enrollment.privacy import periods, retention
from enrollment.privacy.retention import Policy, Result
from tests.support.sites import ACTOR, enroll, live_through


def test_the_longest_period_that_any_door_asks_for_counts(site, store):
    short, long = Policy(1, 10, 500), Policy(1, 500, 10)
    enroll(store, "1")
    with site.open("Archive") as archive:
        retention.run(archive, long)
        doors.report(archive, "its computer", doors.DoorReport(stopped=True))
    live_through(store, days=20)
    assert retention.run(store, short) == Result()
    assert "'archive'" in periods.disagreement(store)

    doors.forget(store, ACTOR, "archive")
    assert periods.disagreement(store) is None
    assert retention.run(store, short) == Result(hands=1)
