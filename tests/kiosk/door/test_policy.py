from datetime import UTC, datetime, timedelta

from hypothesis import given
from hypothesis import strategies as st

from enrollment.access.access import Access
from enrollment.access.clock import ClockState
from enrollment.access.groups import Group
from enrollment.access.schedules import parse
from enrollment.log.catalogue import Reason
from enrollment.people.people import Person
from kiosk.door.policy import refusal

NOON = datetime(2030, 1, 7, 12, tzinfo=UTC)  # a Monday
MINUTE = timedelta(minutes=1)
EVERYONE = (Group("Everyone"),)
OFFICE = (Group("Office", None, "day"),)


def verdict(now=NOON, trusted=NOON, groups=EVERYONE, lockdown=False, holidays=(), **person):
    periods = {"day": parse("Mon-Fri 08:00-18:00")}
    someone = Person("key", "1", NOON, **person)
    return refusal(
        Access(lockdown, ClockState(now, trusted), someone, groups, periods, frozenset(holidays)), "main", UTC
    )


def test_validity_is_to_the_minute():
    assert verdict(valid_from=NOON, valid_until=NOON + MINUTE) is None
    assert verdict(valid_from=NOON + MINUTE) is Reason.NOT_YET_VALID
    assert verdict(valid_until=NOON) is Reason.EXPIRED


def test_a_holiday_is_the_reason_only_within_the_usual_hours():
    office = {"groups": OFFICE, "holidays": [NOON.date()]}
    assert verdict(**office) is Reason.HOLIDAY
    assert verdict(NOON + timedelta(hours=7), **office) is Reason.OUTSIDE_HOURS


def test_a_clock_set_back_bars_only_those_whose_access_depends_on_it():
    wrong = {"trusted": NOON + timedelta(days=1)}
    assert verdict(**wrong) is None
    assert verdict(**wrong, groups=OFFICE) is Reason.CLOCK_WRONG
    assert verdict(**wrong, valid_until=NOON + MINUTE) is Reason.CLOCK_WRONG


def test_a_site_that_was_switched_off_for_a_week_lets_its_people_in():
    assert verdict(trusted=NOON - timedelta(days=7), groups=OFFICE) is None


def test_someone_erased_between_match_and_policy_is_refused():
    gone = Access(False, ClockState(NOON, NOON), None, (), {}, frozenset())
    assert refusal(gone, "main", UTC) is Reason.ERASED


@given(st.datetimes(datetime(1970, 1, 2), datetime(2100, 1, 1), timezones=st.just(UTC)))  # noqa: DTZ001
def test_no_reading_of_the_clock_admits_the_barred(now):
    assert verdict(now, valid_until=NOON - timedelta(hours=1))
    assert verdict(now, suspended=True)
    assert verdict(now, lockdown=True)
