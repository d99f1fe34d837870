from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from enrollment import times
from enrollment.access import access, groups, schedules
from enrollment.access.groups import Group
from enrollment.errors import Refused
from enrollment.people import people, visitors
from enrollment.privacy import erasure
from tests.support.sites import ACTOR, ZONE, enroll, import_file, local

quick = settings(derandomize=True, deadline=None, max_examples=150)
zones = st.sampled_from(["Europe/Berlin", "America/Santiago", "Australia/Lord_Howe", "UTC"]).map(ZoneInfo)
minutes = st.integers(0, 24 * 60 - 1)
# Within a day of a clock change in one of those zones, or at any time.
changes = st.sampled_from([(3, 31), (10, 27), (4, 7), (9, 8), (10, 6)]).map(
    lambda day: datetime(2030, *day, tzinfo=UTC)
)
moments = st.builds(
    lambda change, shift: change + timedelta(minutes=shift),
    changes,
    st.integers(-1440, 1440) | st.integers(-(10**6), 10**6),
)


def is_open(hours, when, holidays=(), zone=ZONE):
    return schedules.is_open(schedules.parse(hours), holidays, when, zone)


@pytest.mark.parametrize(
    ("hours", "when", "expected"),
    [
        ("Mon-Fri 08:00-18:00", "2030-01-07 08:00", True),
        ("Mon-Fri 08:00-18:00", "2030-01-07 18:00", False),
        ("Mon-Fri 08:00-18:00", "2030-01-06 12:00", False),
        ("friday - MONDAY: 8.00 - 12.00, 13:00-24:00", "2030-01-06 23:59", True),
        ("Sun 22:00-06:00", "2030-01-07 05:59", True),
        ("Sun 22:00-06:00", "2030-01-06 05:59", False),
        ("Sat 22:00-06:00", "2030-03-31 06:00", False),  # a night of seven hours
        ("Sat 22:00-06:00", "2030-10-27 05:59", True),  # and one of nine
        ("Mon-Sun 08:00-18:00", "2030-12-25 12:00", False),
        ("Mon 08:00-18:00; Hol 10:00-14:00", "2030-12-25 12:00", True),
        ("Tue 22:00-06:00", "2030-12-25 03:00", True),  # the shift began before the holiday
        ("Wed 22:00-06:00", "2030-12-26 03:00", False),
    ],
)
def test_hours(hours, when, expected):
    assert is_open(hours, local(when), {date(2030, 12, 25)}) is expected


@quick
@given(moments, zones, minutes, minutes)
def test_a_period_and_its_reverse_share_out_every_moment(when, zone, start, end):
    first, second = (f"{minute // 60}:{minute % 60:02}" for minute in (start, end))
    if start != end:
        day, night = (
            is_open(f"Mon-Sun {a}-{b}", when, zone=zone) for a, b in [(first, second), (second, first)]
        )
        wall = when.astimezone(zone)
        assert day != night
        assert day == ((wall.hour * 60 + wall.minute - start) % 1440 < (end - start) % 1440)


@quick
@given(moments, zones, st.booleans())
def test_a_time_as_shown_reads_back(when, zone, end):
    assert times.parse_moment(times.show(when, zone, end), zone, end) == when


@pytest.mark.parametrize(
    "hours", ["", "Mon", "08:00-18:00", "T 08:00-09:00", "Mon 8-18", "Mon 08:00-08:00", "Mon 08:00-25:00"]
)
def test_unclear_hours_are_refused(hours):
    with pytest.raises(Refused):
        schedules.parse(hours)


def test_one_group_must_give_both_the_door_and_the_hour(store):
    groups.save_schedule(store, ACTOR, "Days", "Mon-Fri 08:00-18:00")
    groups.save_group(store, ACTOR, Group("Lab", ("Lab",), "days"))
    groups.save_group(store, ACTOR, Group("Lobby", ("front",)))
    groups.add_holiday(store, ACTOR, date(2030, 1, 8))
    member = people.add(store, ACTOR, "1", groups=["lab", "LOBBY"])
    rules = access.read(store, member.key)
    noon, night, holiday = map(local, ["2030-01-07 12:00", "2030-01-07 23:00", "2030-01-08 12:00"])
    assert [rules.permits("lab", when, ZONE) for when in (noon, night, holiday)] == [True, False, False]
    assert rules.permits("front", night, ZONE)
    assert (rules.scheduled("lab"), rules.scheduled("front")) == (True, False)
    assert not rules.permits_door("vault")

    erasure.erase(store, ACTOR, member.key)
    assert not access.read(store, member.key).permits_door("front")


def test_access_comes_only_from_groups(store):
    def arrivals(prefix):
        import_file(store, f"ID,Groups\n{prefix}1,")
        return [
            people.by_id(store, f"{prefix}1"),
            people.add(store, ACTOR, f"{prefix}2", groups=[]),
            visitors.add(store, ACTOR, "Courier", ZONE)[0],
            enroll(store, f"{prefix}3"),
        ]

    def enters(person):
        return access.read(store, person.key).permits("vault", store.now(), ZONE)

    early = arrivals("a")
    groups.save_group(store, ACTOR, Group("Lab", ("lab",)))
    assert [(person.groups, enters(person)) for person in early] == [(("Everyone",), True)] * 4
    assert [(person.groups, enters(person)) for person in arrivals("b")] == [((), False)] * 4
    member = people.add(store, ACTOR, "c", groups=["Lab"])
    assert not enters(people.edit(store, ACTOR, member.key, groups=[]))


def test_deleting_never_widens_access(store):
    groups.save_schedule(store, ACTOR, "Days", "Mon-Fri 08:00-18:00")
    groups.save_group(store, ACTOR, Group("Nowhere", (), "Days"))
    member = people.add(store, ACTOR, "1", groups=["Nowhere"])
    with pytest.raises(Refused, match="uses the schedule"):
        groups.delete_schedule(store, ACTOR, "Days")
    with pytest.raises(Refused, match="still has members"):
        groups.delete_group(store, ACTOR, "Nowhere")
    assert not access.read(store, member.key).permits_door("main")
    people.edit(store, ACTOR, member.key, groups=[])
    groups.delete_group(store, ACTOR, "nowhere")
    groups.delete_schedule(store, ACTOR, "days")
    assert (groups.groups(store), groups.schedules(store)) == ([Group("Everyone")], {})
