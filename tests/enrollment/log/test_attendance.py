from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import accumulate
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from enrollment.log import attendance, chain
from enrollment.log.workdays import PayPeriod, Punch, workdays
from enrollment.people import people
from enrollment.privacy import erasure

BERLIN = ZoneInfo("Europe/Berlin")  # its clocks change on 31 March and 27 October 2030
HOUR = timedelta(hours=1)


def at(text):
    return datetime.fromisoformat(f"2030-{text}").replace(tzinfo=BERLIN).astimezone(UTC)


def punches(text):
    words = (punch.split(" ", 1) for punch in text.split(", "))
    return [Punch(at(time), None if direction == "?" else direction) for direction, time in words]


def shown(day):
    times = (moment and f"{moment.astimezone(BERLIN):%d %H:%M}" for moment in (day.first_in, day.last_out))
    return day.day.day, *times, day.worked and day.worked / HOUR, *day.marks


YEAR = PayPeriod(at("01-01"), at("12-31"), BERLIN, 20 * HOUR)
CASES = {
    "a lunch break is not worked": (
        "in 01-07 08:00, out 01-07 12:00, in 01-07 12:30, out 01-07 17:00",
        [(7, "07 08:00", "07 17:00", 8.5)],
    ),
    "a night shift is one day, also with a break after midnight": (
        "in 01-07 22:00, out 01-08 02:00, in 01-08 02:30, out 01-08 06:00, in 01-08 22:00, out 01-09 06:00",
        [(7, "07 22:00", "08 06:00", 7.5), (8, "08 22:00", "09 06:00", 8)],
    ),
    "the short night": ("in 03-30 22:00, out 03-31 06:00", [(30, "30 22:00", "31 06:00", 7)]),
    "the long night": ("in 10-26 22:00, out 10-27 06:00", [(26, "26 22:00", "27 06:00", 9)]),
    "a split shift is one day": (
        "in 01-07 06:00, out 01-07 09:00, in 01-07 17:00, out 01-07 20:00",
        [(7, "07 06:00", "07 20:00", 6)],
    ),
    "punching twice is punching once": (
        "in 01-07 08:00, in 01-07 08:01, out 01-07 15:59, out 01-07 16:00",
        [(7, "07 08:00", "07 16:00", 8)],
    ),
    "no punch out": (
        "in 01-07 08:00, in 01-08 08:00, out 01-08 16:00",
        [(7, "07 08:00", None, None, "missing_out"), (8, "08 08:00", "08 16:00", 8)],
    ),
    "two missing punches are no shift of 32 hours": (
        "in 01-07 08:00, out 01-08 16:00",
        [(7, "07 08:00", None, None, "missing_out"), (8, None, "08 16:00", None, "missing_in")],
    ),
    "only whole stays count": (
        "in 01-07 08:00, out 01-07 12:00, out 01-07 17:00",
        [(7, "07 08:00", "07 17:00", 4, "missing_in")],
    ),
    "no direction is not guessed": ("? 01-07 08:00, ? 01-07 16:00", [(7, None, None, None, "no_direction")]),
    "not out yet": ("in 12-30 22:00", [(30, "30 22:00", None, None, "still_in")]),
}


@pytest.mark.parametrize("case", CASES)
def test_working_days(case):
    text, days = CASES[case]
    assert [shown(day) for day in workdays(punches(text), YEAR, now=at("12-31"))] == days


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 1800), st.sampled_from(["in", "out"])), max_size=20))
def test_no_hour_is_lost_or_paid_twice_between_two_periods(steps):
    minutes = accumulate(gap for gap, _ in steps)
    times = [at("03-27") + timedelta(minutes=minute) for minute in minutes]
    made = [Punch(time, direction) for time, (_, direction) in zip(times, steps, strict=True)]
    halves = replace(YEAR, until=at("04-01")), replace(YEAR, since=at("04-01"))
    days = workdays(made, YEAR, YEAR.until)
    assert [day for half in halves for day in workdays(made, half, YEAR.until)] == days
    assert all(day.worked <= day.last_out - day.first_in for day in days if day.worked)


@pytest.mark.parametrize("few", [1, 1000])
def test_timesheets_and_the_roll_call_come_from_the_log(store, monkeypatch, few):
    monkeypatch.setattr(attendance, "FEW_PUNCHES", few)
    monkeypatch.setattr(attendance, "BATCH", 2)
    made = {
        "Dee": "in 01-06 22:00, out 01-07 06:00",  # the day before's
        "Cem": "in 01-07 22:00, out 01-08 06:00, in 01-08 22:00",
        "Ada": "in 01-07 08:00, out 01-07 12:00, in 01-07 13:00, out 01-07 17:00",
        "Bob": "in 01-07 20:00",
        "Eve": "in 01-07 08:00, in 01-08 20:00",
    }
    keys = {name: people.add(store, "test", name.lower(), name=name).key for name in made}
    with store.writing() as tx:
        for name, text in made.items():
            for punch in punches(text):
                tx.entries.append(chain.LogEntry(punch.time, "granted", person=keys[name]))
                tx.entries.append(chain.LogEntry(punch.time, f"punched_{punch.direction}", person=keys[name]))
    store.now = lambda: at("01-08 23:00")
    erasure.erase(store, "test", keys["Eve"])

    def sheets(period=replace(YEAR, since=at("01-07"), until=at("01-08")), **options):  # noqa: B008
        found = attendance.timesheets(store, period, **options)
        return [(it.name, it.visits, it.worked / HOUR, it.incomplete_days) for it in found]

    assert sheets() == [("Ada", 2, 8, 0), ("Bob", 1, 0, 1), ("Cem", 1, 8, 0)]
    assert sheets(after=keys["Bob"]) == sheets(person=keys["Cem"]) == [("Cem", 1, 8, 0)]
    assert not sheets(replace(YEAR, since=at("02-01")))
    inside = attendance.present(store, YEAR.longest_shift)
    assert [(it.name, it.since, it.overdue) for it in inside] == [
        ("Bob", at("01-07 20:00"), True),
        ("Cem", at("01-08 22:00"), False),
    ]
