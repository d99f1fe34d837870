from datetime import timedelta

import pytest

from enrollment.errors import NotFound, Refused
from enrollment.log import events
from enrollment.people import people, staff, throttle, visitors
from enrollment.people.easy_pins import is_easy
from tests.support.sites import ACTOR, ZONE, jump, kinds, local, opens, site_bytes

PASSWORD = "correct horse"


def test_the_id_is_editable_text_and_the_key_is_permanent(store):
    person = people.add(store, ACTOR, " 007 ", name="Zoë  O'Neil", card=12)
    people.add(store, ACTOR, "7")
    assert (person.id, person.name) == ("007", "Zoë O'Neil")
    assert people.edit(store, ACTOR, person.key, id="A7") == people.by_id(store, "a7")
    assert people.get(store, person.key).card == 12
    assert people.find(store, "007") is None
    assert kinds(store, person=person.key) == ["person_added", "person_edited"]


def test_bad_details_are_refused_and_leave_nothing(store):
    people.add(store, ACTOR, "a1", card=5)
    noon = local("2030-01-01 12:00")
    for id, details, cause in [
        ("A1", {}, "already in use"),
        (" ", {}, "empty"),
        ("x" * 65, {}, "longer"),
        ("b\0", {}, "control"),
        ("b", {"name": "\x1b[2J"}, "control"),
        ("b", {"card": 5}, "belongs to 'a1'"),
        ("b", {"card": 2**63}, "between"),
        ("b", {"groups": ["nobody"]}, "no group"),
        ("b", {"valid_from": noon, "valid_until": noon}, "ends before"),
    ]:
        with pytest.raises(Refused, match=cause):
            people.add(store, ACTOR, id, **details)
    with pytest.raises(NotFound):
        people.suspend(store, ACTOR, "\0\udc80")
    assert kinds(store) == ["person_added"]


def test_search_ignores_case_and_accents_and_takes_wildcards_as_text(store):
    for id, name in [("1", "Zoë Ünal"), ("2", "ada zorn"), ("30", "100% Bob")]:
        people.add(store, ACTOR, id, name=name)

    def found(text, **page):
        return [person.id for person in people.search(store, text, **page)]

    assert found("") == ["30", "2", "1"]
    assert found("", offset=1, limit=1) == ["2"]
    assert found("unal ZOE") == ["1"]
    assert found("%") == found("30") == ["30"]
    assert found("_") == found("\0") == []
    assert people.count(store, "zo") == 2


def test_a_pin_opens_only_for_its_owner(store):
    ada, bob = people.add(store, ACTOR, "1"), people.add(store, ACTOR, "2")
    people.set_pin(store, ACTOR, ada.key, "048291")
    assert opens(store, "1", "048291") == ada.key
    for id, pin in [("1", "48291"), ("2", "048291"), ("2", ""), ("3", "048291")]:
        assert opens(store, id, pin) is None
    with pytest.raises(Refused, match="6 to 12 digits"):
        people.set_pin(store, ACTOR, bob.key, "1234")
    people.set_pin(store, ACTOR, ada.key, None)
    assert opens(store, "1", "048291") is None


@pytest.mark.parametrize("backend", ["sqlite"])
def test_a_pin_that_is_easy_to_guess_cannot_be_chosen(store):
    ada = people.add(store, ACTOR, "58203", card=90417265)
    patterns = "000000 111111 123456 654321 567890 1234567 121212 123123 112233 123321 100000 123450 135790"
    for pin in [*patterns.split(), "246810", "102030", "147258", "159753", "789456123", "058203", "90417265"]:
        with pytest.raises(Refused, match="too easy"):
            people.set_pin(store, ACTOR, ada.key, pin)
    assert not people.get(store, ada.key).has_pin
    assert not any(is_easy(people.random_pin()) for _ in range(2000))
    assert sum(is_easy(f"{number:06}") for number in range(0, 10**6, 97)) < 0.01 * 10**6 / 97


@pytest.mark.parametrize("backend", ["sqlite"])
@pytest.mark.parametrize(
    ("arrival", "end"), [("2030-03-31 01:00", "2030-03-31 22:00"), ("2030-06-01 21:30", "2030-06-02 00:00")]
)
def test_a_visitors_pin_ends_that_evening(store, arrival, end):
    store.now = lambda: local(arrival)
    visitor, pin = visitors.add(store, ACTOR, "Guest", ZONE)
    assert visitor == people.get(store, visitor.key)
    assert (visitor.valid_until, len(pin), visitor.id.isdigit()) == (local(end), 6, True)
    assert opens(store, visitor.id, pin) == visitor.key


def test_failures_bring_a_growing_delay_that_survives_a_restart(site, store):
    jump(store, seconds=0)
    waits = []
    for _ in range(5):
        throttle.fail(store, "typed-by-mistake")
        waits.append(throttle.wait(store, "TYPED-by-mistake"))
    assert waits == [0, 0, 5, 10, 20]
    assert throttle.wait(store, "another") == 0
    assert b"typed-by-mistake" not in site_bytes(site.key_file.parent)
    with site.open() as restarted:
        restarted.now = store.now
        assert throttle.wait(restarted, "typed-by-mistake") == 20
        throttle.clear(restarted, ACTOR, "typed-by-mistake")
    assert throttle.wait(store, "typed-by-mistake") == 0


def test_a_clock_set_back_does_not_prolong_a_delay(store):
    for _ in range(3):
        throttle.fail(store, "1")
    jump(store, days=-400)
    assert throttle.wait(store, "1") == 5
    jump(store, seconds=5)
    assert throttle.wait(store, "1") == 0


def test_the_first_account_is_an_admin_and_the_last_admin_stays(store):
    assert staff.add(store, ACTOR, "First", PASSWORD).is_admin
    assert not staff.add(store, ACTOR, "second", PASSWORD).is_admin
    with pytest.raises(Refused, match="last admin"):
        staff.remove(store, ACTOR, "first")
    with pytest.raises(Refused, match="characters"):
        staff.add(store, ACTOR, "third", "short")
    token = staff.log_in(store, "second", PASSWORD)
    staff.remove(store, ACTOR, "second")
    assert staff.session(store, token) is None
    assert staff.everyone(store) == [staff.Staff("first", "admin")]


def test_sessions_end_by_idleness_age_reset_and_logout(store):
    staff.add(store, ACTOR, "ada", PASSWORD)
    token = staff.log_in(store, "ADA", PASSWORD)
    for _ in range(3):
        jump(store, minutes=20)
        assert staff.session(store, token).login == "ada"
    jump(store, minutes=20)
    assert staff.session(store, token, active=False)
    jump(store, minutes=11)
    assert staff.session(store, token) is None
    jump(store, hours=23)
    assert staff.session(store, token, idle=timedelta(days=9)) is None

    first, second = (staff.log_in(store, "ada", PASSWORD) for _ in range(2))
    staff.log_out(store, first)
    assert staff.session(store, first) is None
    assert staff.session(store, second)
    staff.reset(store, ACTOR, "ada", "another password")
    assert staff.session(store, second) is None


def test_logins_are_throttled_alike_whether_or_not_they_exist(store):
    staff.add(store, ACTOR, "ada", PASSWORD)
    jump(store, seconds=0)
    for login in ("ada", "my password"):
        for _ in range(3):
            with pytest.raises(Refused, match="Wrong login or password"):
                staff.log_in(store, login, "guess")
        with pytest.raises(Refused, match="5 seconds"):
            staff.log_in(store, login, PASSWORD)
    jump(store, seconds=5)
    assert staff.log_in(store, "ada", PASSWORD)
    assert {event.actor for event in events.page(store, events.Filter(kinds=["login_failed"]))} == {
        "ada",
        None,
    }
