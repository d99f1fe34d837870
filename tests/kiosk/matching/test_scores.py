import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.decomposition import PCA

from kiosk.demo.hands import generate
from kiosk.matching import creases, elastic, ica, scores
from kiosk.matching.elastic import Shifted
from kiosk.matching.template import RECORD, Template, TemplateError, stack
from kiosk.matching.threshold import TAILS
from tests.support import spoil
from tests.support.hands import generated, template_of

SHEET = (2, creases.ROWS * creases.PATCH, creases.COLUMNS * creases.PATCH)


def pack(sheets):
    patches = sheets.reshape(2, -1, creases.COLUMNS, creases.PATCH).swapaxes(1, 2)
    return np.packbits(patches, bitorder="little").view("<u8").reshape(creases.SHAPE)


def coin_flips(seed):
    return np.random.default_rng(seed).integers(2, size=SHEET, dtype=bool)


@settings(max_examples=30)
@given(st.integers(-elastic.REACH, elastic.REACH), st.integers(-elastic.REACH, elastic.REACH))
def test_a_shifted_sheet_is_found_within_reach(down, across):
    sheets = coin_flips(1)
    others = np.array([pack(np.roll(sheets, (down, across), axis=(1, 2))), pack(coin_flips(2))])
    probe = Shifted.of(pack(sheets))
    blind = np.full((2, creases.COLUMNS, creases.ROWS), np.inf, np.complex64)
    moved, stranger = probe.compare(others, blind)
    assert moved > 1
    assert stranger < 0.07
    blind[:] = complex(-across, -down)
    assert probe.compare(others, blind).max() < 0.07


def test_marks_on_the_glass_do_not_make_strangers_alike():
    templates = [template_of(spoil.speckled(generate(person, 0), 8)) for person in range(40)]
    probes = [(template, Shifted.of(template["creases"])) for template in templates]
    found = np.array([scores.crease_scores(*probe, stack(templates)) for probe in probes])
    assert found[~np.eye(40, dtype=bool)].max() < TAILS["fused"].threshold(1, 1e-4)
    assert found.diagonal().min() > 0.9, "a hand that has not moved still matches itself"


def test_the_chains_find_what_trying_every_shift_finds():
    chain = np.random.default_rng(0).integers(-60, 60, (3, 4, 4, 1)).astype(np.int16)
    shifts = list(np.ndindex(4, 4))

    def link(number, shift, middle):
        distance = np.abs(np.subtract(shift, middle)).max()
        return chain[number][shift][0] - elastic.STRETCH_COST * distance if distance <= 1 else -999

    for middle in shifts:
        best = chain[1][middle][0] + sum(max(link(end, shift, middle) for shift in shifts) for end in (0, 2))
        assert elastic._align(chain)[middle][0] == best


def test_redundancy_is_one_for_coin_flips_and_root_two_for_twin_sheets():
    sheets = coin_flips(1)
    assert Shifted.of(pack(sheets)).redundancy() == pytest.approx(1, abs=0.02)
    assert Shifted.of(pack(sheets[[0, 0]])).redundancy() == pytest.approx(2**0.5, abs=0.03)


def test_ica2_scores_equal_those_of_whitened_pca():
    vectors = ica.appearance(stack([generated(person, n) for person in range(12) for n in range(2)]))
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


@pytest.mark.parametrize(("field", "value"), [("geometry", 10), ("places", 0), ("places", 2000)])
def test_an_impossible_size_is_refused(field, value):
    record = stack([generated(1)]).copy()
    record[field] = value
    with pytest.raises(TemplateError, match="damaged"):
        Template.from_bytes(record.tobytes())


@settings(max_examples=200)
@given(st.integers(0, 270), st.binary(max_size=12), st.sampled_from([0, 0, 0, 1, RECORD.itemsize]))
def test_damaged_bytes_are_refused_or_still_safe_to_score(at, junk, lost):
    data = bytearray(generated(1).to_bytes())
    data[at : at + len(junk)] = junk
    try:
        template = Template.from_bytes(bytes(data[: len(data) - lost]))
    except TemplateError:
        return
    assert not lost
    score = scores.crease_scores(generated(2), Shifted.of(generated(2)["creases"]), stack([template]))
    assert 0 < score[0] < TAILS["fused"].threshold(1, 1e-4)
