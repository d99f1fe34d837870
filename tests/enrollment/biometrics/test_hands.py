from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select

from enrollment.access import lockdown
from enrollment.biometrics import hands, model
from enrollment.db import turns
from enrollment.db.schema import scans
from enrollment.errors import Conflict, Damaged, Refused
from enrollment.log import audit
from enrollment.people import consent, people
from enrollment.privacy import erasure
from tests.support.sites import ACTOR, NOTICE, enroll, ids, jump, new_scans, site_bytes, tamper


def test_a_hand_comes_back_as_stored_and_is_encrypted(site, store):
    left, right = new_scans(3), new_scans(1)
    enroll(store, "1", left, name="Ada")
    ada = enroll(store, "1", right, "right")
    assert (ada.name, ada.hands) == ("Ada", {"left": 3, "right": 1})
    assert ada.consent_version == consent.version(NOTICE)
    stored = list(hands.templates(store))
    assert [(t.template, hands.reference_scan(store, t.id)) for t in stored] == [
        (new.template, new.scan) for new in left + right
    ]
    with store.reading() as tx:
        raw = b"".join(row.scan + row.template for row in tx.db.execute(select(scans)))
    raw += site_bytes(site.key_file.parent)
    assert not any(new.scan[:16] in raw or new.template[:16] in raw for new in left)


def test_nothing_is_stored_without_consent_or_over_an_enrolled_hand(store):
    with pytest.raises(Refused, match="consent"):
        hands.enroll(store, ACTOR, "1", "left", new_scans(), consent="")
    assert ids(store) == []
    enroll(store, "1")
    with pytest.raises(Refused, match="already enrolled"):
        enroll(store, "1")
    assert enroll(store, "1", new_scans(3), replace=True).hands == {"left": 3}


@pytest.mark.parametrize(
    "change",
    [
        "person = (SELECT key FROM people WHERE id = '2')",
        "template = (SELECT template FROM scans ORDER BY id DESC LIMIT 1)",
        "side = 'right'",
        "template = substr(template, 1, 5)",
    ],
)
def test_a_moved_or_altered_template_is_rejected_and_the_rest_load(store, change):
    enroll(store, "1")
    enroll(store, "2")
    first, *others = hands.templates(store)
    tamper(store, f"UPDATE scans SET {change} WHERE id = {first.id}")
    damaged = []
    assert list(hands.templates(store, on_damage=lambda scan, _: damaged.append(scan))) == others
    assert damaged == [first.id]


def test_a_door_learns_who_changed(store, monkeypatch):
    monkeypatch.setattr(turns, "BATCH", 3)
    ada, bob, cy = (enroll(store, id) for id in "123")
    loaded = hands.revision(store)
    people.suspend(store, ACTOR, ada.key)
    assert hands.changes(store, loaded) == hands.Changes(loaded + 1, frozenset(), None)
    erasure.erase(store, ACTOR, bob.key)
    enroll(store, "3", side="right")
    changed = hands.changes(store, loaded).people
    assert changed == {bob.key, cy.key}
    assert [template.person for template in hands.templates(store, changed)] == [cy.key] * 4
    assert list(hands.templates(store, [])) == []


def test_a_polling_door_misses_nobody_among_concurrent_desks(site, store):
    def work(name):
        with site.open(name) as desk:
            return {enroll(desk, f"{name}{number}").key for number in range(8)}

    seen, revision = set(), 0
    with ThreadPoolExecutor() as pool:
        desks = [pool.submit(work, name) for name in ("a", "b", "A2")]
        finished = False
        while not finished:
            finished = all(desk.done() for desk in desks)
            changes = hands.changes(store, revision)
            seen, revision = seen | changes.people, changes.revision
    assert seen == set.union(*(desk.result() for desk in desks))
    assert audit.verify(store) == audit.Verdict(48, [], {"a": 16, "b": 16, "A2": 16})


def test_only_one_of_two_desks_passes_the_same_duplicate_check(store):
    checked = hands.revision(store)
    people.add(store, ACTOR, "no hand, so no matter")
    with ThreadPoolExecutor() as pool:
        desks = [pool.submit(enroll, store, id, if_revision=checked) for id in "12"]
    assert {type(desk.exception()) for desk in desks} == {Conflict, type(None)}
    assert people.count(store) == 2


def test_outdated_templates_are_replaced_from_the_kept_scans(store):
    ada, bob = enroll(store, "1"), enroll(store, "2")
    enroll(store, "3", new_scans(pipeline=2))
    rebuilt = {
        it.id: hands.reference_scan(store, it.id)[::-1] for it in hands.templates(store) if it.pipeline < 2
    }
    erasure.erase(store, ACTOR, bob.key)
    before = hands.revision(store)
    hands.replace_templates(store, rebuilt, 2)
    assert {it.pipeline for it in hands.templates(store)} == {2}
    assert hands.changes(store, before).people == {ada.key}
    assert [t.template for t in hands.templates(store, [ada.key])] == list(rebuilt.values())[:2]


@pytest.mark.parametrize("remove", [erasure.erase, erasure.destroy_hands])
def test_no_model_outlives_a_hand_that_it_was_fitted_on(store, remove):
    ada, bob = enroll(store, "1"), enroll(store, "2")
    revision = hands.revision(store)
    stamp = model.save(store, b"basis", [ada.key], revision)
    remove(store, ACTOR, bob.key)
    assert model.load(store) == model.StoredModel(b"basis", {ada.key}, revision, stamp)
    remove(store, ACTOR, ada.key)
    assert model.load(store) is hands.changes(store, 0).model is None
    enroll(store, "1")
    with pytest.raises(Conflict):
        model.save(store, b"a fit that began before", [ada.key], revision)


def test_a_model_cannot_be_passed_off_as_fitted_on_others(store):
    model.save(store, b"basis", [enroll(store, "1").key], hands.revision(store))
    tamper(store, "UPDATE model SET fitted_on = '[]'")
    with pytest.raises(Damaged):
        model.load(store)


def test_one_door_holds_the_lease_until_it_lapses(store):
    assert model.take_lease(store, "a", 60)
    assert model.take_lease(store, "a", 60)
    model.release_lease(store, "b")
    assert not model.take_lease(store, "b", 60)
    jump(store, seconds=61)
    assert model.take_lease(store, "b", 60)
    jump(store, days=-400)  # b's clock was wrong
    assert model.take_lease(store, "a", 60)
    model.release_lease(store, "a")
    assert model.take_lease(store, "b", 60)


def test_doors_share_the_lockdown(site, store):
    lockdown.switch(store, ACTOR, True)
    with site.open("side") as other:
        assert lockdown.is_on(other)
