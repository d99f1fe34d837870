from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kiosk.matching import model as fitting
from kiosk.matching.curves import Curves, equal_error
from kiosk.matching.gallery import Gallery, GalleryEntry
from kiosk.matching.identification import Ambiguous, Match, NoMatch, identify, verify
from kiosk.matching.model import Model, choose_people, fit_model
from kiosk.matching.template import TemplateError
from kiosk.matching.threshold import TAILS, TRIES, choose_threshold
from kiosk.matching.vetting import BOTH_SIDES, NO_MAJORITY, ODD_ONE_OUT, OTHER_SIDE, vet
from tests.support.hands import generated

TAIL = TAILS["fused"]
THRESHOLD = TAIL.threshold(100, 1e-4)


def entries(people):
    return [GalleryEntry(str(person), generated(person, n)) for person in people for n in range(2)]


def with_curves(genuine, impostor, people=10):
    curves = Curves(np.array(genuine), np.array(impostor))
    return Model(None, frozenset(map(str, range(people))), 6, {("fused", "identify"): curves})


def threshold(model, setting="eer", rate=1e-4, people=3):
    return choose_threshold(Gallery(entries(range(people))), model, "identify", setting, rate)


@pytest.fixture(scope="module")
def model():
    return fit_model(entries(range(fitting.MIN_PEOPLE)))


@pytest.mark.parametrize("people", [0, 1, 2, 12])
def test_members_match_and_strangers_do_not_from_the_first_person(people):
    gallery = Gallery(entries(range(people)))
    limit = threshold(fit_model(gallery.entries), people=people).value
    for person in range(14):
        found = identify(gallery, generated(person, 2), limit)
        assert getattr(found, "owner", None) == (str(person) if person < people else None)


def test_two_people_who_both_pass_are_both_named():
    gallery = Gallery(
        [*entries(range(20)), *(GalleryEntry("twin", generated(1, n)) for n in (3, 4, 5, 6, 7))]
    )
    found = identify(gallery, generated(1, 2), THRESHOLD)
    assert isinstance(found, Ambiguous)
    assert set(found.owners) == {"1", "twin"}


def test_a_mirror_image_is_never_compared_with_the_other_side():
    record = np.frombuffer(generated(1).to_bytes(), fitting.stack([]).dtype).copy()
    record["left"] = 1
    mirrored, gallery = replace(generated(1), data=record.tobytes()), Gallery(entries([1]))
    assert isinstance(identify(gallery, mirrored, THRESHOLD), NoMatch)
    assert isinstance(verify(gallery, mirrored, "1", THRESHOLD), NoMatch)


def test_verification_compares_with_the_claimed_person_alone():
    gallery = Gallery(entries(range(3)))
    found = [verify(gallery, generated(1, 2), owner, THRESHOLD) for owner in ("1", "2", "nobody")]
    assert [type(answer) for answer in found] == [Match, NoMatch, NoMatch]


@pytest.mark.parametrize("matcher", ["fused", "ica2"])
def test_an_updated_gallery_equals_one_built_afresh(model, matcher):
    before = Gallery(entries(range(30))).using(matcher, model.basis)
    updated = before.updated({"3", "7", "40"}, entries([7, 40]))
    afresh = Gallery(entries([*(n for n in range(30) if n not in (3, 7)), 7, 40]), matcher, model.basis)
    for person in (3, 7, 40):
        assert updated.search(generated(person, 2)) == pytest.approx(
            afresh.search(generated(person, 2)), abs=1e-4
        )
    assert "3" in before.owners


def test_the_shortlist_finds_what_a_full_search_finds(model):
    gallery = Gallery(entries(range(fitting.MIN_PEOPLE)), "fused", model.basis)
    for person in range(10):
        found = identify(gallery, generated(person, 2), THRESHOLD)
        assert found == Match(
            str(person), pytest.approx(gallery.compare(generated(person, 2)).max(), abs=1e-4)
        )


def test_ica2_alone_admits_nobody_until_it_has_a_basis(model):
    few = fit_model(entries(range(5)))
    assert few.basis is None
    for fitted, expected in ((few, NoMatch), (model, Match)):
        gallery = Gallery(entries(range(5)), "ica2", fitted.basis)
        limit = choose_threshold(gallery, fitted, "identify", "eer", 1e-4).value
        assert isinstance(identify(gallery, generated(1, 1), limit), expected)


def test_no_scan_is_calibrated_by_a_basis_fitted_on_it(monkeypatch):
    fitted_on, probes, real_fit = {}, [], fitting.fit_basis

    def fit(people):
        basis = real_fit(people)
        fitted_on[basis] = {scans[0].owner for scans in people}
        return basis

    monkeypatch.setattr(fitting, "fit_basis", fit)
    monkeypatch.setattr(
        fitting, "_attempts", lambda gallery, probe: probes.append((gallery.basis, probe)) or {}
    )
    fit_model(entries(range(fitting.MIN_PEOPLE)))
    assert len(probes) == 4 * fitting.MIN_PEOPLE
    assert not any(probe.owner in fitted_on[basis] for basis, probe in probes)


def test_a_model_comes_back_from_its_bytes(model):
    again = Model.from_bytes(model.to_bytes())
    assert again.fitted_on == set(map(str, range(fitting.MIN_PEOPLE)))
    assert np.array_equal(again.basis.unmixing, model.basis.unmixing)
    assert threshold(again) == threshold(model)
    assert Model.from_bytes(Model().to_bytes()).fitted_on == frozenset()


@pytest.mark.parametrize("length", [0, 3, 100, -30])
def test_a_truncated_model_is_refused(model, length):
    with pytest.raises(TemplateError):
        Model.from_bytes(model.to_bytes()[:length])


def test_the_sample_is_capped_and_hardly_moves():
    before, after = (set(choose_people(map(str, range(count)))) for count in (3000, 3001))
    assert len(before) == fitting.MAX_PEOPLE
    assert len(before - after) <= 1


def test_in_a_gap_the_equal_error_point_is_the_loosest():
    point = equal_error([0.5, 0.6], [0.1, 0.2])
    assert (point.threshold, point.rate) == (pytest.approx(0.2), 0)
    assert point.threshold > 0.2


def test_the_equal_error_point_decides_where_it_is_stricter_than_the_bound():
    chosen = threshold(with_curves([0.3, 0.4], [0.06, 0.118]))
    assert chosen.bound < chosen.value == pytest.approx(0.118)
    assert "equal-error" in chosen.decided_by


def test_one_hand_under_two_ids_is_left_out_of_the_curves():
    assert threshold(with_curves([0.3, 0.4], [0.06, 0.07, 0.5])).eer_point == pytest.approx(0.07)


def test_a_site_tightens_the_bound_only_from_fifty_people_and_never_loosens_it():
    high, low, built_in = [0.12] * 50, [0.01] * 50, threshold(Model()).bound
    assert threshold(with_curves([0.4], high, people=50)).bound > 0.12 > built_in
    assert threshold(with_curves([0.4], high, people=49)).bound == built_in
    assert threshold(with_curves([0.4], low, people=50)).bound == built_in


def test_a_loose_number_is_refused_with_its_meaning():
    chosen = threshold(Model(), 0.09)
    assert chosen.value == chosen.bound
    assert "1 stranger in 54," in chosen.refusal
    assert "Higher is stricter" in chosen.refusal
    assert threshold(Model(), 0.3).value == 0.3


@settings(max_examples=60)
@given(
    st.lists(st.floats(-1, 1), max_size=8),
    st.lists(st.floats(-1, 1), max_size=8),
    st.just("eer") | st.floats(-1, 1),
    st.floats(1e-9, 0.05),
    st.sampled_from([2, 60]),
)
def test_nothing_makes_the_threshold_looser_than_the_bound(genuine, impostor, setting, rate, people):
    chosen = threshold(with_curves(genuine, impostor, people), setting, rate)
    assert chosen.value >= TAIL.threshold(TRIES["fused"] * 6, rate)
    assert chosen.stranger_rate <= rate * 1.000001


def test_vetting_drops_the_odd_scan_and_the_other_side():
    scans = [generated(2), generated(1), generated(1, side="left"), generated(1, 1)]
    vetting = vet(scans, None, Gallery(), THRESHOLD)
    assert (vetting.kept, vetting.dropped) == ([1, 3], {0: ODD_ONE_OUT, 2: OTHER_SIDE})


def test_vetting_does_not_choose_between_two_hands():
    assert vet([generated(1), generated(2)], None, Gallery(), THRESHOLD).refusal == NO_MAJORITY
    assert vet([generated(1), generated(1, side="left")], None, Gallery(), THRESHOLD).refusal == BOTH_SIDES


@pytest.mark.parametrize("matcher", ["fused", "ica2"])
def test_vetting_finds_a_hand_under_another_owner_only(matcher):
    gallery = Gallery(entries(range(3)), matcher)
    assert vet([generated(1, 2)], None, gallery, THRESHOLD).duplicate_of == "1"
    assert vet([generated(1, 2)], "1", gallery, THRESHOLD).duplicate_of is None
