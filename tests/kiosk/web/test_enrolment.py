"""Guided enrolment when it does not go smoothly. test_browser.py has the plain case."""

import gc
import re
import time
from concurrent.futures import ThreadPoolExecutor

from enrollment.access import groups
from enrollment.people import people
from enrollment.privacy import erasure
from kiosk.workflows.enrolment.guided import GuidedEnrolment
from tests.support.client import Client, fields, words
from tests.support.harness import ACTOR, hand, until


def begin(desk, **who):
    """Leaves the page's hidden fields in `desk.shown`, as a tab would hold them."""
    page = desk.submit("/desk/enrol", agreed=fields(desk.get("/desk/enrol"))["agreed"], **who)
    desk.shown = {"enrolment": fields(page).get("enrolment", "")}
    return page


def scan(site, desk, *placements):
    for pixels in placements:
        site.place(pixels)
        answer = desk.submit("/desk/enrol/scan", **desk.shown)
    return answer


def look(desk):
    return desk.get("/desk/enrol/hand", params=desk.shown, follow_redirects=True)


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
    desk.submit("/desk/enrol/end", **desk.shown)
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
    people.suspend(site.store, ACTOR, key)
    begin(desk, person=key)
    assert "right hand is enrolled already" in words(scan(site, desk, hand(1, 2)))
    assert "they are suspended" in words(scan(site, desk, *(hand(1, n, side="left") for n in range(3))))
    people.resume(site.store, ACTOR, key)
    assert people.get(site.store, key).hands == {"right": 2, "left": 3}
    begin(desk, person=key, purpose="replace")
    scan(site, desk, *(hand(1, n) for n in range(3)))
    assert people.get(site.store, key).hands == {"right": 3, "left": 3}


def test_someone_erased_meanwhile_is_not_brought_back(site, desk):
    key = people.add(site.store, ACTOR, "1").key
    begin(desk, person=key)
    scan(site, desk, hand(1, 0), hand(1, 1))
    erasure.erase(site.store, ACTOR, key)
    assert "This enrolment has ended" in words(scan(site, desk, hand(1, 2)))
    assert not people.count(site.store)


def test_the_scanner_and_the_pictures_are_one_desks_until_it_cancels(site, door, desk):
    begin(desk, id="1")
    [picture] = re.findall(r'<img src="([^"]*)"', scan(site, desk, hand(1, 0)).text)
    assert desk.get(picture).content.startswith(b"\x89PNG")
    assert desk.get(picture).headers["cache-control"] == "no-store"
    with Client(site.url) as other:
        other.log_in("admin")  # the same login, at another desk
        assert other.get(picture).status_code == 404
        assert "in use for another enrolment" in words(begin(other, id="2"))
    desk.submit("/desk/enrol/end", **desk.shown)
    assert desk.get(picture).status_code == 404 and not people.find(site.store, "1")
    until(lambda: door.screen().state == "ready")


def test_it_goes_on_after_the_door_took_its_scanner_back(site, door, desk):
    begin(desk, id="1")
    door.lend_scanner(desk.shown["enrolment"]).give_back()  # as after an idle minute
    assert "the door has its scanner back" in words(look(desk))
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(desk.submit, "/desk/enrol/scan", **desk.shown)
        until(lambda: door.screen().state == "enrolling")
        site.place(hand(1, 0))
        assert "Placement 2 of 3" in words(answer.result())


def test_a_tab_whose_enrolment_has_ended_neither_scans_for_the_next_nor_ends_it(site, desk):
    cara = site.enroll(1, name="Cara")
    begin(desk, id="2", name="Erin")
    first_tab = desk.shown
    begin(desk, person=cara.key, purpose="replace")
    for action in ("scan", "end"):
        assert "This enrolment has ended" in words(desk.submit(f"/desk/enrol/{action}", **first_tab))
    assert "Enrol Cara" in words(look(desk)) and "Placement 1 of 3" in words(look(desk))

    question = scan(site, desk, *(hand(2, n) for n in range(3)))
    assert "does not match the right hand" in words(question)
    assert people.get(site.store, cara.key).hands == {"right": 2} and "Not saved yet" in words(look(desk))
    assert "right hand is saved" in words(desk.press(question, "Go ahead"))
    assert people.get(site.store, cara.key).hands == {"right": 3}


def test_erasure_takes_the_name_and_the_pictures_out_of_memory_unasked(site, desk):
    def remembered():
        gc.collect()
        return [
            it for it in gc.get_objects() if type(it) is GuidedEnrolment and it.enrollee.name == "Zuleika"
        ]

    begin(desk, id="1", name="Zuleika")
    picture = re.findall(r'<img src="([^"]*)"', scan(site, desk, *(hand(1, n) for n in range(3))).text)[0]
    assert "Zuleika" in words(desk.get("/desk/enrol")) and remembered()
    erasure.erase(site.store, ACTOR, people.by_id(site.store, "1").key)
    until(lambda: time.sleep(0.5) or not remembered())
    assert "Zuleika" not in words(look(desk)) and desk.get(picture).status_code == 404


def test_finish_after_a_restart_says_that_the_hand_is_saved(site):
    with site.in_process(), Client(site.url) as desk:
        desk.log_in("admin")
        begin(desk, id="1")
        shown, cookies = fields(scan(site, desk, *(hand(1, n) for n in range(3)))), desk.cookies
    with site.in_process(), Client(site.url, cookies=cookies) as desk:
        page = desk.submit("/desk/enrol/end", enrolment=shown["enrolment"], saved=shown["saved"])
    assert "The hand that it saved is enrolled" in words(page) and "/people/" in page.url.path


def test_scans_are_added_and_one_hand_is_removed_from_the_persons_page(site, desk):
    key = site.enroll(1).key
    site.enroll(1, "left")
    with site.store.writing() as tx:
        tx.log("granted", person=key, score=0.01)
    assert f"person={key}&amp;purpose=add" in desk.get("/desk/enrol/weak").text
    begin(desk, person=key, purpose="add")
    scan(site, desk, *(hand(1, n) for n in (2, 3, 4)))
    page = desk.submit("/desk/enrol/end", **desk.shown)
    assert people.get(site.store, key).hands == {"left": 2, "right": 5}
    assert "Nobody's scores" in words(desk.get("/desk/enrol/weak"))

    seen = re.search(r'/erase-hands".*?name="seen" value="(\w+)"', page.text, re.S)[1]
    page = desk.submit(f"/desk/people/{key}/erase-hands", side="left", seen=seen)
    assert "left hand is erased" in words(page)
    assert site.present(hand(1, 5, side="left")).kind == "no_match"
    assert site.present(hand(1, 5)).kind == "granted"
