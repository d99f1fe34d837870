"""What is confirmed is what was shown, and what is reported is the outcome. Two staff share one site."""

import itertools
import threading
from datetime import UTC, date, datetime, timedelta

import pytest

from enrollment.access import groups, lockdown
from enrollment.access.groups import Group
from enrollment.errors import Conflict
from enrollment.log import events
from enrollment.people import people, staff, tokens, visitors
from enrollment.privacy import erasure, holds
from tests.kiosk.web.conftest import staffed
from tests.support.client import PASSWORD, Client, fields, words
from tests.support.harness import ACTOR

STALE = "changed while your page was open"
PIN = "482913"
NUMBERS = itertools.count(100)
PAST, FUTURE = datetime(2020, 1, 1, tzinfo=UTC), datetime(2099, 1, 1, tzinfo=UTC)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with staffed(tmp_path_factory.mktemp("site")) as site, site.in_process() as site.door:
        staff.add(site.store, ACTOR, "colleague", PASSWORD, "admin")
        for name in ("Lab", "Yard"):
            groups.save_group(site.store, ACTOR, Group(name, (name.lower(),)))
        yield site


@pytest.fixture(scope="module")
def desks(site):
    with Client(site.url) as mine, Client(site.url) as theirs:
        mine.log_in("admin")
        theirs.log_in("colleague")
        yield mine, theirs


@pytest.fixture
def desk(desks):
    return desks[0]


@pytest.fixture
def colleague(desks):
    return desks[1]


def someone(site, **details):
    person = people.add(site.store, ACTOR, str(next(NUMBERS)), **{"groups": ["Everyone"]} | details)
    return person, f"/desk/people/{person.key}"


def tone(page):
    return page.text.partition('id="notice"')[0].rpartition('class="banner ')[2].partition('"')[0]


def test_an_old_page_does_not_bring_a_group_back(site, desk, colleague):
    person, address = someone(site, groups=["Everyone", "Lab", "Yard"])
    old = desk.get(address)
    colleague.press(address, "Save", groups=["Everyone", "Yard"])

    # A second mistake in the same form must not win it a fresh start.
    again = desk.press(old, "Save", groups=["Everyone", "Lab", "Yard"], card="no number")
    assert STALE in words(again) and people.get(site.store, person.key).groups == ("Everyone", "Yard")
    desk.press(again, "Save", name="Second try", card="")
    saved = people.get(site.store, person.key)
    assert (saved.name, saved.groups) == ("Second try", ("Everyone", "Yard"))


def test_a_stale_form_keeps_what_was_typed_and_hides_nothing_of_a_colleagues(site, desk, colleague):
    person, address = someone(site, name="Bea", groups=["Everyone", "Lab"])
    old = desk.get(address)
    colleague.press(address, "Save", groups=["Everyone"], card="7001", valid_from="2020-01-01")
    typed = {"name": "Bea Roy", "card": "7002", "valid_until": "2099-01-01", "valid_until_time": "12:00"}
    again = desk.press(old, "Save", groups=["Lab", "Yard"], **typed)
    assert STALE in words(again) and "You had typed: 7002" in words(again)
    desk.press(again, "Save")
    saved = people.get(site.store, person.key)
    assert (saved.name, saved.card, saved.groups) == ("Bea Roy", 7001, ("Yard",))
    assert saved.valid_from and saved.valid_until == datetime(2099, 1, 1, 12, tzinfo=site.settings.site.zone)


def test_cancel_on_a_warning_saves_nothing_and_goes_back_to_what_was_typed(site, desk, colleague):
    visitor, _ = visitors.add(site.store, ACTOR, "Guest", UTC, valid_until=FUTURE, groups=["Lab"])
    address = f"/desk/people/{visitor.key}"
    question = desk.press(address, "Save", name="Guest of honour", valid_until="", valid_until_time="")
    colleague.press(address, "Save", groups=["Yard"])
    back = desk.press(question, "Cancel")
    assert people.get(site.store, visitor.key).name == "Guest"
    desk.press(back, "Save", valid_until="2098-01-01")
    saved = people.get(site.store, visitor.key)
    assert (saved.name, saved.groups) == ("Guest of honour", ("Yard",))

    back = desk.press(
        desk.press("/desk/access/schedule", "Save", name="Typo", hours="Mon 9:00-5:00"), "Cancel"
    )
    assert fields(back)["name"] == "Typo" and "Mon 9:00-5:00" in words(back)
    assert "Typo" not in groups.schedules(site.store)


def test_old_buttons_do_not_undo_what_came_later(site, desk, colleague):
    person, address = someone(site)
    desk.press(address, "Set PIN", pin=PIN)
    old = desk.press(address, "Suspend")
    for button in ("Lift suspension", "Suspend"):
        colleague.press(address, button)
    assert STALE in words(desk.press(old, "Lift suspension"))

    old = desk.get(address)
    colleague.press(address, "Set PIN", pin="730518")
    for button in ("Remove PIN", "Set PIN"):
        assert STALE in words(desk.press(old, button, pin=PIN))
    assert people.get(site.store, person.key).suspended
    colleague.press(address, "Lift suspension")
    assert site.door.submit_pin(person.id, "730518").opened


@pytest.mark.parametrize(
    ("kind", "first", "narrower"),
    [
        ("group", {"where": "listed", "doors": "lab\nyard"}, {"picked": "lab"}),
        ("schedule", {"hours": "Mon-Sun 08:00-18:00"}, {"hours": "Mon 08:00-18:00"}),
    ],
)
def test_an_old_rule_is_neither_saved_nor_made_again(site, desk, colleague, kind, first, narrower):
    def rules():
        return groups.groups(site.store), groups.schedules(site.store)

    desk.press(f"/desk/access/{kind}", "Save", name="R & D", **first)
    address = f"/desk/access/{kind}?edit=R+%26+D"
    old = desk.get(address)
    colleague.press(address, "Save", **narrower)
    now = rules()
    assert all(STALE in words(desk.press(old, button)) for button in ("Save", "Delete")) and rules() == now

    old = desk.get(address)
    colleague.press(address, "Delete")
    now = rules()
    assert "nothing was done" in words(desk.press(old, "Save")) and rules() == now


def test_an_old_page_lifts_no_later_lockdown(site, desk, colleague):
    old = desk.press("/desk/", "Lock down")
    for button in ("Lift lockdown", "Lock down"):
        colleague.press("/desk/", button)
    again = desk.press(old, "Lift lockdown")
    assert STALE in words(again) and lockdown.is_on(site.store)
    assert "The lockdown is lifted" in words(desk.press(again, "Lift lockdown"))


def test_a_change_that_wins_the_lock_first_is_seen_by_the_check(site):
    person, _ = someone(site)
    refusals = []

    def unnamed():
        if people.get(site.store, person.key).name:
            raise Conflict

    def rename():
        with pytest.raises(Conflict) as refusal:
            people.edit(site.store.provided(unnamed), ACTOR, person.key, name="Second")
        refusals.append(refusal)

    second = threading.Thread(target=rename)
    people.edit(site.store.provided(second.start), ACTOR, person.key, name="First")
    second.join()
    assert refusals and people.get(site.store, person.key).name == "First"


def test_what_was_pressed_after_a_logout_is_reported_as_not_done(site):
    person, address = someone(site)
    with Client(site.url) as desk:
        desk.log_in("admin")
        old = desk.get(address)
        desk.submit("/desk/logout")
        login = desk.press(old, "Suspend")
        assert "was not done" in words(login)
        back = desk.press(login, "Log in", login="admin", password=PASSWORD)
        assert back.url.path == address and "was not done" in words(back) and tone(back) == "warn"
        assert not people.get(site.store, person.key).suspended

        desk.cookies.clear()
        login = desk.get("/desk/events?outcome=refused&person=a+b", follow_redirects=True)
        back = desk.press(login, "Log in", login="admin", password=PASSWORD)
        assert back.url.query == b"outcome=refused&person=a+b" and "not done" not in words(back)


def test_a_random_pin_replaces_a_working_one_only_when_asked(site, desk):
    person, address = someone(site)
    desk.press(address, "Set PIN", pin=PIN)
    question = desk.press(address, "Set PIN")
    assert "have a PIN already" in words(question) and site.door.submit_pin(person.id, PIN).opened
    assert 'id="new-pin"' in desk.press(question, "Go ahead").text
    assert not site.door.submit_pin(person.id, PIN).opened


def test_a_yes_to_one_hold_is_no_yes_to_the_next(site, desk):
    person, address = someone(site)
    placed = [holds.place(site.store, ACTOR, "Theft", PAST, PAST + timedelta(days=1), person.key)]
    question = desk.press(address, "Erase person", confirm=person.id)
    assert "(Theft) keeps this person's hands" in words(question)
    placed.append(holds.place(site.store, ACTOR, "Fire", PAST, FUTURE))
    question = desk.press(question, "Go ahead")
    assert "(Fire) keeps events of this person" in words(question) and people.find(site.store, person.id)
    assert "The person is erased" in words(desk.press(question, "Go ahead"))
    for number in placed:
        holds.release(site.store, ACTOR, number)


def test_the_desk_and_the_commands_give_the_same_warnings(site, desk):
    visitor, _ = visitors.add(site.store, ACTOR, "Guest", UTC, valid_until=FUTURE)
    groups.add_holiday(site.store, ACTOR, date(2040, 5, 1), "May Day")
    for warning, form, command in [
        (
            "can enter for ever",
            (f"/desk/people/{visitor.key}", "Save", {"valid_until": ""}),
            ("people", "edit", visitor.id, "--until", ""),
        ),
        (
            "already the holiday 'May Day'",
            ("/desk/access", "Add holiday", {"day": "2040-05-01", "name": "Fair"}),
            ("holidays", "add", "2040-05-01", "Fair"),
        ),
        (
            "9:00-5:00 runs through the night, for 20 hours",
            ("/desk/access/schedule", "Save", {"name": "Day", "hours": "Mon-Fri 9:00-5:00"}),
            ("schedules", "set", "Day", "Mon-Fri 9:00-5:00"),
        ),
    ]:
        logged = events.page(site.store, limit=1)
        question, answer = desk.press(*form[:2], **form[2]), site.cli(*command)
        assert warning in words(question) and warning in answer.output and answer.exit_code == 1
        assert events.page(site.store, limit=1) == logged
        assert 'id="notice"' in desk.press(question, "Go ahead").text
        assert site.cli(*command).exit_code == 0  # which now changes nothing, and so asks nothing


@pytest.mark.parametrize(
    ("details", "sentence"),
    [
        ({"groups": ["Lab"], "valid_until": FUTURE}, "Can enter now: lab, at any hour, until 2098-12-31."),
        ({"valid_until": PAST}, "Cannot enter now: their access ended on 2019-12-31."),
        ({"valid_from": FUTURE}, "Cannot enter now: their access starts on 2099-01-01."),
        ({"suspended": True}, "Cannot enter now: they are suspended."),
        ({"groups": []}, "Cannot enter now: they are in no group that has a door."),
    ],
)
def test_a_new_pin_is_green_only_if_it_opens_a_door(site, desk, details, sentence):
    person, address = someone(site, **details)
    answer = desk.press(address, "Set PIN")
    assert tone(answer) == ("warn" if "Cannot" in sentence else "good")
    assert words(answer).count(sentence) == words(desk.get(address)).count(sentence) == 1
    assert sentence in site.cli("people", "show", person.id).output


def test_a_group_has_its_doors_apart_and_shows_its_members(site, desk):
    desk.press("/desk/access/group", "Save", name="Both", where="listed", doors="main, lab")
    assert site.cli("groups", "set", "Both again", "--door", "main; lab").exit_code == 0
    assert [g.doors for g in groups.groups(site.store) if "Both" in g.name] == [("lab", "main")] * 2
    someone(site, name="Member", groups=["Both"])
    someone(site, name="Outsider")
    for address in ("/desk/access/group?edit=Both", "/desk/people?group=Both&page=7"):
        page = words(desk.get(address))
        assert "Member" in page and "Outsider" not in page and "Nobody matches" not in page


def test_events_are_found_by_a_whole_name_or_a_pseudonym(site, desk):
    ann, anna = (someone(site, name=name)[0] for name in ("Ann Lee", "Anna Lee-Park"))
    site.outcome_of(lambda: site.door.submit_pin(ann.id, "000000"))
    attempts = words(desk.get("/desk/events?person=ann+lee&outcome=attempts"))
    assert "Wrong PIN" in attempts and "Person added" not in attempts
    assert f"Ann Lee ({ann.id}), Anna Lee-Park ({anna.id})" in words(desk.get("/desk/events?person=ann"))
    erasure.erase(site.store, ACTOR, ann.key)
    assert "Wrong PIN" in words(desk.get("/desk/events", params={"person": events.pseudonym(ann.key)}))
    assert "wrong_pin" in site.cli("log", "--person", events.pseudonym(ann.key)).output


def test_an_admin_revokes_a_token_at_the_desk(site, desk):
    secret = tokens.add(site.store, ACTOR, "gym", "staff")
    assert "gym is revoked" in words(desk.press("/desk/staff", "Revoke gym"))
    assert not tokens.bearer(site.store, secret)


def test_a_name_of_spaces_is_no_name(desk):
    answer = desk.press("/desk/people/visitor", "Add", name="   ", card="7")
    assert "only spaces" in words(answer) and fields(answer)["card"] == "7"
