"""Enrolment's rules, which hold at the desk and on the command line alike."""

from datetime import timedelta

import pytest

from drivers.scanners.scanner import NATIVE_DPI, Scan
from enrollment.access import groups
from enrollment.biometrics import hands
from enrollment.errors import Refused
from enrollment.log.catalogue import Outcome
from enrollment.people import people
from enrollment.people.actor import Actor, Forbidden, Role
from enrollment.privacy import erasure
from kiosk.matching import vetting
from kiosk.recognition.placement import Placement
from kiosk.recognition.recognizer import Recognizer
from kiosk.workflows.confirmation import Unconfirmed
from kiosk.workflows.enrolment import enrollee, enrolling, weak_hands
from kiosk.workflows.enrolment.enrollee import Ended, Purpose
from kiosk.workflows.enrolment.guided import UNMOVED, GuidedEnrolment, Stage
from tests.support.harness import ACTOR, hand, sample

NOTICE = "Agreed."


def load(site):
    return Recognizer.load(site.store, site.settings.matching)


def new(site, id="1", **details):
    return enrollee.newcomer(site.store, ACTOR, id, NOTICE, **details)


def again(site, person, purpose=Purpose.NEW):
    return enrollee.known(site.store, ACTOR, person.key, NOTICE, purpose)


def enroll(site, who, *samples):
    return enrolling.enroll(site.store, load(site), ACTOR, who, samples)


def guide(site, who):
    return GuidedEnrolment(site.store, lambda: load(site), ACTOR, who, by_id=False)


def lay(guided, person, *placements, side="right"):
    for number in placements:
        placement = Placement(Scan(hand(person, number, side=side), NATIVE_DPI), sample(person, number, side))
        guided.advance(lambda placement=placement: placement, pytest.fail)
    return guided.latest and guided.latest.advice


def make_weak(site, person):
    """With a threshold that this hand passes, but not by enough."""
    score = vetting.agreement([sample(person, n).template for n in range(5)], load(site).gallery)
    site.configure(matching={"threshold": round(score * 0.7, 3)})


def test_one_placement_counts_once_and_is_warned_of(site):
    done = enroll(site, new(site), *[sample(1)] * 3)
    assert (done.person.hands, done.warning) == ({"right": 1}, enrolling.SINGLE)
    assert done.review.dropped == {1: enrolling.COPY, 2: enrolling.COPY}

    guided = guide(site, new(site, "2"))
    assert (lay(guided, 2, 0, 0, 0), guided.missing) == (UNMOVED, 2)


def test_a_weak_hand_takes_five_placements_and_is_called_weak(site):
    strong = guide(site, new(site, "2"))
    lay(strong, 2, 0, 1, 2)
    assert (strong.stage, strong.saved.warning) == (Stage.TRIAL, None)

    make_weak(site, 1)
    weak = guide(site, new(site))
    lay(weak, 1, 0, 1, 2)
    assert (weak.stage, weak.missing, people.find(site.store, "1")) == (Stage.PLACING, 2, None)
    lay(weak, 1, 3, 4)
    assert (weak.saved.person.hands, weak.saved.warning) == ({"right": 5}, enrolling.WEAK)


def test_the_trial_is_a_new_placement_of_the_hand_just_saved(site):
    guided = guide(site, again(site, site.enroll(1)))
    lay(guided, 1, 0, 1, 2, side="left")
    assert "the other hand" in lay(guided, 1, 3)
    assert (lay(guided, 1, 2, side="left"), guided.stage) == (UNMOVED, Stage.TRIAL)
    assert (lay(guided, 1, 3, side="left"), guided.stage) == ("", Stage.DONE)


def test_only_new_scans_of_the_same_hand_are_added(site):
    adding = again(site, site.enroll(1), Purpose.ADD)
    for wrong, reason in [
        (sample(2), "do not match the enrolled right hand"),
        (sample(1, 0, "left"), "No left hand is enrolled"),
        (sample(1, 0), "enrolled already"),
    ]:
        with pytest.raises(Refused, match=reason):
            enroll(site, adding, wrong)
    done = enroll(site, adding, sample(1, 1), sample(1, 2))
    assert (done.person.hands, done.warning) == ({"right": 3}, None)


def test_replacing_a_hand_asks_only_if_it_does_not_match(site):
    replacing = again(site, site.enroll(1), Purpose.REPLACE)
    before = list(hands.templates(site.store))
    with pytest.raises(Unconfirmed, match="does not match"):
        enroll(site, replacing, sample(2))
    assert list(hands.templates(site.store)) == before
    assert enroll(site, replacing, sample(1, 2)).person.hands == {"right": 1}


@pytest.mark.parametrize("erase", [erasure.erase, erasure.destroy_hands])
def test_an_erasure_at_the_last_instant_leaves_no_hand_and_no_consent(site, monkeypatch, erase):
    person = site.enroll(1)
    who = again(site, person)
    monkeypatch.setattr(enrolling, "encode", lambda _: erase(site.store, ACTOR, person.key) and b"scan")
    with pytest.raises(Ended):
        enroll(site, who, sample(1, 0, "left"))
    assert not any(it.hands or it.consent_at for it in people.search(site.store))


def test_a_hand_goes_to_the_person_who_agreed_whoever_has_their_id_by_then(site):
    ann = people.add(site.store, ACTOR, "1")
    who, newcomer = again(site, ann), new(site, "3")
    people.edit(site.store, ACTOR, ann.key, id="2")
    people.add(site.store, ACTOR, "1")
    people.add(site.store, ACTOR, "3")
    assert enroll(site, who, sample(1)).person.key == ann.key
    with pytest.raises(Ended):
        enroll(site, newcomer, sample(2))


def test_a_newcomer_needs_a_group_and_a_member_of_staff(site):
    groups.save_group(site.store, ACTOR, groups.Group("Lab"))
    with pytest.raises(Refused, match="in no group"):
        new(site)
    with pytest.raises(Forbidden):
        enrollee.newcomer(site.store, Actor("vi", Role.VIEWER), "1", NOTICE, groups=["Lab"])
    assert enroll(site, new(site, groups=["lab"]), sample(1)).person.groups == ("Lab",)


def test_close_calls_are_listed_until_more_scans_are_added(site):
    close, clear = site.enroll(1), site.enroll(2)
    threshold = weak_hands.threshold(load(site))
    with site.store.writing() as tx:
        for person, margin in [(close, 1.1), (close, 1.3), (clear, 1.1), (clear, 3)]:
            tx.log(Outcome.GRANTED, person=person.key, score=threshold * margin)
        tx.log(Outcome.GRANTED, person=close.key)  # by PIN
    [listed] = weak_hands.close_calls(site.store, load(site))
    assert (listed.person, listed.attempts, listed.mean) == (close, 2, pytest.approx(threshold * 1.2))
    assert site.cli("weak-hands").stdout.splitlines()[1].split()[0] == "1"

    later = site.store.now() + timedelta(seconds=1)
    site.store.now = lambda: later
    enroll(site, again(site, close, Purpose.ADD), sample(1, 2))
    assert not weak_hands.close_calls(site.store, load(site))
