"""The roster in memory, enrolling into it, rebuilding it and refitting on it."""

import cv2
import numpy as np
import pytest

from enrollment.biometrics import hands, model
from enrollment.db.store import open_store
from enrollment.errors import Refused
from enrollment.privacy import erasure
from kiosk.matching.identification import Match
from kiosk.matching.template import PIPELINE_VERSION
from kiosk.recognition import refit
from kiosk.recognition.recognizer import Recognizer, read_model
from kiosk.vision.reference_scan import encode
from kiosk.workflows.enrolment import enrolling
from tests.support import faults
from tests.support.harness import ACTOR, hand, sample, until


def load(site):
    return Recognizer.load(site.store, site.settings.matching)


def owner(recognizer, person, side="right"):
    found = recognizer.recognize(sample(person, 5, side).template)
    return found.owner if isinstance(found, Match) else None


def store_raw(site, id, scan, pipeline):
    scans = [hands.NewScan(scan, b"of another pipeline", pipeline)]
    return hands.enroll(site.store, ACTOR, id, "right", scans, consent="Agreed.").key


def test_catching_up_reads_only_who_changed(site, monkeypatch):
    first = site.enroll(1).key
    recognizer = load(site)
    assert recognizer.caught_up(site.store) is recognizer
    second = site.enroll(2).key
    read, templates = [], hands.templates
    monkeypatch.setattr(hands, "templates", lambda s, who, **k: read.append(who) or templates(s, who, **k))
    later = recognizer.caught_up(site.store)
    assert read == [{second}]
    assert (owner(later, 1), owner(later, 2), owner(recognizer, 2)) == (first, second, None)
    assert later.thresholds["identify"].bound > recognizer.thresholds["identify"].bound


def test_a_person_may_enrol_both_hands_but_neither_twice(site):
    key = site.enroll(1).key
    site.enroll(1, "left")
    assert owner(load(site), 1, "left") == owner(load(site), 1) == key
    with pytest.raises(Refused, match="already enrolled"):
        site.enroll(1)


@pytest.mark.parametrize("matching", [{}, {"threshold": 0.99}, {"matcher": "ica2"}])
def test_one_hand_is_never_enrolled_under_two_ids(site, matching):
    site.configure(matching=matching)
    site.enroll(1)
    with pytest.raises(Refused, match="already enrolled under '1'"):
        site.enroll_samples("2", [sample(1, 5)])


def test_nor_by_two_desks_at_once(site, monkeypatch):
    def overtaken(it):
        monkeypatch.undo()
        site.enroll(1)
        return encode(it)

    monkeypatch.setattr(enrolling, "encode", overtaken)
    with pytest.raises(Refused, match="already enrolled under '1'"):
        site.enroll_samples("2", [sample(1, 5)])


def test_templates_are_rebuilt_from_kept_scans_and_nothing_is_lost(site):
    blank = cv2.imencode(".png", np.zeros((526, 383), np.uint8))[1].tobytes()
    older = store_raw(site, "older", encode(sample(1).hand), PIPELINE_VERSION - 1)
    newer = store_raw(site, "newer", encode(sample(2).hand), PIPELINE_VERSION + 1)
    lost = {store_raw(site, str(n), scan, PIPELINE_VERSION - 1) for n, scan in enumerate([blank, b"junk"])}
    with site.in_process() as door:
        assert [site.present(hand(person, 5)).person for person in (1, 2)] == [older, newer]
        assert door.recognizer().unusable == lost
        assert "People affected: 2" in door.health().warnings["templates"]
    pipelines = {it.person: it.pipeline - PIPELINE_VERSION for it in hands.templates(site.store)}
    assert pipelines == {older: 0, newer: 1} | dict.fromkeys(lost, -1)
    assert [hands.reference_scan(site.store, it.id) for it in hands.templates(site.store, lost)] == [
        blank,
        b"junk",
    ]
    assert "cannot be read for: 0, 1" in site.cli("calibrate").output


def test_loading_only_reads_and_a_refit_stores_what_was_rebuilt(site):
    older = store_raw(site, "older", encode(sample(1).hand), PIPELINE_VERSION - 1)
    revision = hands.revision(site.store)
    with faults.database_locked(site):
        assert owner(load(site), 1) == older
    assert hands.revision(site.store) == revision
    refit.refit(site.store)
    assert [it.pipeline for it in hands.templates(site.store)] == [PIPELINE_VERSION]


def test_a_model_that_cannot_be_read_is_fitted_again(site):
    key = site.enroll(1).key
    model.save(site.store, b"junk", [key], hands.revision(site.store))
    assert owner(load(site), 1) == key
    refit.refit(site.store)
    assert load(site).model.fitted_on == {key}


def test_refitting_is_done_once_and_by_one_door(site):
    site.enroll(1)
    assert model.take_lease(site.store, "another door", 60)
    refit.refit(site.store)
    assert model.load(site.store) is None
    model.release_lease(site.store, "another door")
    refit.refit(site.store)
    stamp = model.load(site.store).stamp
    with open_store(site.settings.store.url, site.settings.store.key_file, "another door") as other:
        refit.refit(other)
    assert model.load(site.store).stamp == stamp


def test_an_erasure_leaves_a_door_its_calibration_until_the_refit(site):
    stays, goes = site.enroll(1).key, site.enroll(2).key
    refit.refit(site.store)
    before = load(site)
    erasure.erase(site.store, ACTOR, goes)
    after = before.refreshed(site.store, before.settings)
    assert (after.model, owner(after, 2)) == (before.model, None)
    refit.refit(site.store)
    assert after.refreshed(site.store, before.settings).model.fitted_on == {stays}


def test_someone_erased_during_a_fit_is_not_in_the_model(site, monkeypatch):
    stays, goes = site.enroll(1).key, site.enroll(2).key

    def interrupted(entries):
        monkeypatch.undo()
        erasure.erase(site.store, ACTOR, goes)
        return refit.fit_model(entries)

    monkeypatch.setattr(refit, "fit_model", interrupted)
    refit.refit(site.store)
    assert read_model(site.store)[0].fitted_on == {stays}


def test_a_running_door_refits_after_an_erasure_and_goes_on_deciding(site, monkeypatch):
    monkeypatch.setattr(refit, "QUIET_SECONDS", 0)
    stays, goes = site.enroll(1).key, site.enroll(2).key
    refit.refit(site.store)
    with site.in_process() as door:
        assert door.recognizer().model.fitted_on == {stays, goes}
        erasure.erase(site.store, ACTOR, goes)
        assert site.present(hand(1, 5)).kind == "granted"
        until(lambda: door.recognizer().model.fitted_on == {stays}, 120)
