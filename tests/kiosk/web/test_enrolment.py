"""Guided enrolment when it does not go smoothly. test_browser.py has the plain case."""

import re
from concurrent.futures import ThreadPoolExecutor

from enrollment.access import groups
from enrollment.people import people, staff
from enrollment.privacy import erasure
from tests.support.client import PASSWORD, Client, fields, words
from tests.support.harness import ACTOR, hand, until


def begin(desk, **who):
    return desk.submit("/desk/enrol", agreed=fields(desk.get("/desk/enrol"))["agreed"], **who)


def scan(site, desk, *placements):
    for pixels in placements:
        site.place(pixels)
        answer = desk.submit("/desk/enrol/scan")
    return answer


def test_it_needs_consent_to_todays_notice_and_a_free_id(site, door, desk):
    people.add(site.store, ACTOR, "taken")
    for agreed in ("", "an older version"):
        assert "without consent" in words(desk.submit("/desk/enrol", id="1", agreed=agreed))
    assert "already in use" in words(begin(desk, id="TAKEN"))
    assert door.screen().state == "ready"


def test_a_newcomer_is_kept_to_their_groups_from_the_start(site, desk):
    groups.save_group(site.store, ACTOR, groups.Group("Lab", ("lab",)))
    assert "no door opens" in words(desk.get("/desk/enrol"))
    begin(desk, id="1", name="Ada", groups="Lab")
    scan(site, desk, *(hand(1, n) for n in range(3)))
    desk.submit("/desk/enrol/end")
    assert people.by_id(site.store, "1").name == "Ada"
    assert site.present(hand(1, 3)).reason == "not this door"


def test_a_duplicate_is_named_and_opens_nothing(site, desk):
    site.enroll(1, name="Owner")
    begin(desk, id="2")
    assert "already enrolled as Owner (1)" in words(scan(site, desk, hand(1, 2)))
    assert people.count(site.store) == 1 and not site.twin.pulses


def test_the_odd_scan_is_dropped_and_a_strangers_trial_fails(site, desk):
    begin(desk, id="1")
    assert "do not agree" in words(scan(site, desk, hand(1, 0), hand(2, 0)))
    assert "does not match the other scans" in words(scan(site, desk, hand(1, 1)))
    assert not people.count(site.store)
    scan(site, desk, hand(1, 2))
    assert people.by_id(site.store, "1").hands == {"right": 3}
    assert "Not recognised" in words(scan(site, desk, hand(2, 1)))


def test_the_second_hand_and_enrolling_anew(site, desk):
    key = site.enroll(1).key
    begin(desk, person=key)
    assert "right hand is enrolled already" in words(scan(site, desk, hand(1, 2)))
    scan(site, desk, *(hand(1, n, side="left") for n in range(3)))
    assert people.get(site.store, key).hands == {"right": 2, "left": 3}
    begin(desk, person=key, replace="1")
    scan(site, desk, *(hand(1, n) for n in range(3)))
    assert people.get(site.store, key).hands == {"right": 3, "left": 3}


def test_someone_erased_meanwhile_is_not_brought_back(site, desk):
    key = people.add(site.store, ACTOR, "1").key
    begin(desk, person=key)
    scan(site, desk, hand(1, 0), hand(1, 1))
    erasure.erase(site.store, ACTOR, key)
    assert "no such person" in words(scan(site, desk, hand(1, 2)))
    assert not people.count(site.store)


def test_the_scanner_and_the_pictures_are_one_desks_until_it_cancels(site, door, desk):
    staff.add(site.store, ACTOR, "other", PASSWORD)
    begin(desk, id="1")
    [picture] = re.findall(r'<img src="([^"]*)"', scan(site, desk, hand(1, 0)).text)
    assert desk.get(picture).content.startswith(b"\x89PNG")
    assert desk.get(picture).headers["cache-control"] == "no-store"
    with Client(site.url) as other:
        other.log_in("other")
        assert other.get(picture).status_code == 404
        assert "in use for another enrolment" in words(begin(other, id="2"))
    desk.submit("/desk/enrol/end")
    assert desk.get(picture).status_code == 404 and not people.find(site.store, "1")
    until(lambda: door.screen().state == "ready")


def test_it_goes_on_after_the_door_took_its_scanner_back(site, door, desk):
    begin(desk, id="1")
    door.lend_scanner("admin").give_back()  # as after an idle minute
    assert "the door has its scanner back" in words(desk.get("/desk/enrol/hand"))
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(desk.submit, "/desk/enrol/scan")
        until(lambda: door.screen().state == "enrolling")
        site.place(hand(1, 0))
        assert "Placement 2 of 3" in words(answer.result())
