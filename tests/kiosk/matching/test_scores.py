import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.decomposition import PCA

from kiosk.demo.conditions import stopping_past_the_valleys, with_a_noisy_sensor
from kiosk.demo.hands import generate
from kiosk.matching import creases, elastic, ica, scores, shortlist
from kiosk.matching.correlation import REACH, Windows
from kiosk.matching.scores import Probe
from kiosk.matching.template import RECORD, Template, TemplateError, stack
from kiosk.matching.threshold import TAILS
from kiosk.vision.geometry import blur
from tests.support import spoil
from tests.support.hands import generated, template_of

CLEAR = np.ones((creases.ROWS, creases.COLUMNS), np.float32)


def random_sheet(seed):
    cells = np.random.default_rng(seed).normal(0, 3, (creases.HEIGHT, creases.WIDTH, 2))
    return np.rint(cells).clip(-creases.MOST, creases.MOST).astype(np.float32)


def agreement(one, other):
    return Windows.of(one, CLEAR).agreement(other[None], CLEAR[None])[0, 0]


@settings(max_examples=30)
@given(st.integers(-REACH, REACH), st.integers(-REACH, REACH))
def test_a_shifted_sheet_is_found_within_reach(down, across):
    found = agreement(np.roll(random_sheet(1), (down, across), axis=(0, 1)), random_sheet(1)).sum(axis=(0, 1))
    assert np.unravel_index(found.argmax(), found.shape) == (REACH + down, REACH + across)


@pytest.mark.parametrize(
    "impair",
    [
        lambda sheet: blur(sheet, 2),
        lambda sheet: sheet * np.float32([1, 0]),
        lambda sheet: sheet * (np.arange(80) < 40)[:, None],
    ],
    ids=["blurred", "grey", "half"],
)
def test_chance_agrees_no_more_widely_with_poorer_skin(impair):
    def spread(change):
        return np.mean([agreement(*(change(random_sheet(n + k)) for k in (0, 9))).std() for n in range(4)])

    assert spread(impair) < 1.1 * spread(lambda sheet: sheet)


def test_a_sheet_comes_back_from_its_bytes():
    assert np.array_equal(creases.unpack(creases.pack(random_sheet(1))), random_sheet(1))


def test_noise_lowers_the_weight_of_fine_detail():
    assert (
        template_of(with_a_noisy_sensor(generate(1)))["clarity"].mean() < 0.9 * generated(1)["clarity"].mean()
    )


def test_marks_on_the_glass_do_not_make_strangers_alike():
    templates = [template_of(spoil.speckled(generate(person, 0), 8)) for person in range(40)]
    found = np.array([Probe(template).crease_scores(stack(templates)) for template in templates])
    assert found[~np.eye(40, dtype=bool)].max() < TAILS["fused"].threshold(1, 1e-4)
    assert found.diagonal().min() > 0.9, "a hand that has not moved still matches itself"


def test_the_size_of_the_fingers_adds_to_the_creases_and_is_nothing_alone():
    def scored(other, fingers):
        record = stack([other]).copy()
        record["fingers"] = fingers
        return Probe(generated(1)).crease_scores(record)[0]

    same, larger = generated(1)["fingers"], generated(1)["fingers"] + 0.1
    assert scored(generated(1, 1), same) - scored(generated(1, 1), larger) == pytest.approx(scores.SIZE_BONUS)
    assert scored(generated(1, 1), 0) == scored(generated(1, 1), larger)
    assert scored(generated(2), same) == scored(generated(2), larger)


def test_the_chains_find_what_trying_every_shift_finds():
    chain, costs = np.random.default_rng(0).normal(0, 5, (3, 5, 5, 1)).astype(np.float32), (2, 3)
    shifts = list(np.ndindex(5, 5))

    def link(number, shift, middle):
        distance = np.abs(np.subtract(shift, middle)).max()
        return chain[number][shift][0] - sum(costs[:distance]) if distance <= len(costs) else -999

    for middle in shifts:
        best = chain[1][middle][0] + sum(max(link(end, shift, middle) for shift in shifts) for end in (0, 2))
        assert elastic.align(chain, costs)[middle][0] == pytest.approx(best, abs=1e-4)


def test_sketches_of_nothing_are_not_alike():
    half_seen = [shortlist.sketches(random_sheet(n) * (np.arange(80) < 12)[:, None])[:1] for n in (1, 2)]
    assert shortlist.distances(half_seen[0], half_seen[1].T)[0] > 0.45 * 64 * shortlist.SKETCH_WORDS


def test_ica2_goes_by_as_much_of_the_hand_as_was_seen():
    vectors = ica.appearance(stack([generated(person, n) for person in range(12) for n in range(2)]))
    basis = ica.fit_basis(vectors, 12)
    partial = ica.appearance(stack([template_of(stopping_past_the_valleys(generate(5, 2)))]))
    assert 0.1 < np.isnan(partial).mean() < 0.6
    assert scores.shape_scores(basis.project(partial)[0], basis.project(vectors)).argmax() // 2 == 5


def test_ica2_scores_equal_those_of_whitened_pca():
    templates = [generated(person, n) for person in range(12) for n in range(2)]
    vectors = np.nan_to_num(ica.appearance(stack(templates)))
    ours = ica.fit_basis(vectors, 12).project(vectors)
    white = PCA(12, whiten=True, svd_solver="full").fit_transform(vectors)
    white /= np.linalg.norm(white, axis=1, keepdims=True)
    np.testing.assert_allclose(ours @ ours.T, white @ white.T, atol=0.02)


@pytest.mark.parametrize("components", [50, 200])
def test_strangers_shape_scores_scatter_alike_with_any_number_of_components(components):
    vectors = np.random.default_rng(0).normal(size=(4000, components)).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    assert scores.shape_scores(vectors[0], vectors[1:]).std() * scores.FULL_SHAPE_SCORE == pytest.approx(
        1, abs=0.06
    )


def test_a_perfect_shape_admits_nobody_without_crease_evidence():
    chance = np.linspace(-0.1, scores.CHANCE, 20)
    assert np.array_equal(scores.fuse(chance, np.ones(20)), chance)
    assert chance.max() < TAILS["fused"].threshold(1, 0.001)


def test_a_template_comes_back_from_its_bytes():
    template = generated(1, side="left")
    assert Template.from_bytes(template.to_bytes()) == template
    assert template.side == "left"


@pytest.mark.parametrize(("field", "value"), [("left", 2), ("fingers", 10), ("place", 0), ("place", 2000)])
def test_an_impossible_size_is_refused(field, value):
    record = stack([generated(1)]).copy()
    record[field] = value
    with pytest.raises(TemplateError, match="damaged"):
        Template.from_bytes(record.tobytes())


@settings(max_examples=200)
@given(
    st.integers(0, 60) | st.integers(0, RECORD.itemsize - 12),
    st.binary(max_size=12),
    st.sampled_from([0, 0, 0, 1, RECORD.itemsize]),
)
def test_damaged_bytes_are_refused_or_still_safe_to_score(at, junk, lost):
    data = bytearray(generated(1).to_bytes())
    data[at : at + len(junk)] = junk
    try:
        template = Template.from_bytes(bytes(data[: len(data) - lost]))
    except TemplateError:
        return
    assert not lost
    score = Probe(generated(2)).crease_scores(stack([template]))
    assert 0 < score[0] < TAILS["fused"].threshold(1, 1e-4)
